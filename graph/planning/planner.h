/* graph/planning/planner.h: what the phases of planning share. They run in this order, and each
 * returns false after noting a fault:
 *
 *     tree.c     the edges make a tree
 *     rows.c     each node's own columns, keys, role and filters: all that ingest needs
 *     joins.c    from the leaves up, what is joined, computed and reduced at a cut
 *     lifetimes.c  handovers, retention and the sink suit the nodes as planned
 */
#ifndef CUT_GRAPH_PLANNING_PLANNER_H
#define CUT_GRAPH_PLANNING_PLANNER_H

#include "graph/file/draft.h"
#include "graph/sql/bind.h"

/* A node while it is being planned. */
typedef struct {
    cut_node *node;
    const cut_draft_node *draft;
    const cut_draft_edge *edge; /* The one that leads to it; NULL for the parent. */
    CUT_LIST(cut_key) keys;     /* Its composite keys. */
    cut_column_ids own;         /* Fields and annotations. */
    cut_column_ids visible;     /* Those, what is joined, and post-join annotations. */
    cut_column_ids excluded;
    cut_column_ids passed; /* What goes up. */
} cut_planned;

typedef struct {
    const cut_draft *draft;
    cut_plan *plan;
    cut_arena *arena;
    cut_planned *nodes;    /* As in the plan. */
    cut_column_ids labels; /* Of every node. */
    cut_faults faults;
} cut_planner;

bool cut_plan_tree(cut_planner *planner);
bool cut_plan_rows(cut_planner *planner);
bool cut_plan_joins(cut_planner *planner);
bool cut_plan_lifetimes(cut_planner *planner);

/* signature.c: fills in the node's signatures, once its rows are planned. */
void cut_sign_node(cut_node *node);

/* names.c */

/* When a fragment runs, which settles what it may read. */
typedef enum { CUT_AT_INGEST, CUT_AFTER_JOINS, CUT_IN_FEATURE, CUT_IN_LABEL } cut_stage;

cut_column_id cut_planner_add_column(cut_planner *planner, const cut_node *node, const char *name,
                                     cut_type type);
/* The fragment's name with the node's prefix. */
const char *cut_planner_full_name(cut_planner *planner, const cut_node *node,
                                  const cut_fragment *fragment);
/* A name from the graph file, among a node's `columns`. CUT_NO_COLUMN after a fault. */
cut_column_id cut_planner_find(cut_planner *planner, const cut_planned *planned,
                               const cut_column_ids *columns, cut_word name);
/* Adds a column to a list, in which no other may have its name. */
bool cut_planner_list(cut_planner *planner, cut_column_ids *columns, cut_column_id id, int line);
/* A fragment with no name is a condition. Aggregates go to the node's features or labels, with
 * `window` if that is not NULL. NULL after a fault. */
const cut_expression *cut_planner_bind(cut_planner *planner, const cut_planned *planned,
                                       cut_stage stage, const cut_fragment *fragment,
                                       const cut_duration *window);
/* Binds annotations, each of which joins `columns` for the later ones to read. */
bool cut_planner_annotate(cut_planner *planner, cut_planned *planned, cut_stage stage,
                          const cut_fragments *fragments, cut_computed_list *out);
bool cut_planner_filter(cut_planner *planner, const cut_planned *planned, cut_stage stage,
                        const cut_fragments *fragments, cut_filter_list *out);

/* families.c: adds the reductions that a family stands for. */
bool cut_expand_family(cut_planner *planner, const cut_planned *planned,
                       const cut_fragment *fragment, cut_fragments *out);

#endif
