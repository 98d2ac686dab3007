/* graph/planning/planner.h: what the parts of planning share. phases.c runs them in this order:
 *
 *     tree.c     the nodes, from the parent down
 *     rows.c     each node's own columns, keys, role and filters: all that ingest needs
 *                (delayed_columns.c and borrowed_dates.c do a part of that each)
 *     joins.c    from the leaves up, what is joined, computed and reduced at a cut
 *                (computed_keys.c finds the keys of edges that start at such a column)
 *     storage.c  which columns are stored
 *     readers.c  which roles may see each column
 *     steps.c    the physical plan
 *
 * They only build. Whether what they built is sound is for graph/rules/ to say, so they go on past
 * a fault, with a stand-in for each column that they could not make. */
#ifndef CUT_GRAPH_PLANNING_PLANNER_H
#define CUT_GRAPH_PLANNING_PLANNER_H

#include "graph/file/draft.h"
#include "graph/rules/violations.h"
#include "graph/sql/bind.h"

/* A node while it is being planned. */
typedef struct {
    cut_node *node;
    const cut_draft_node *draft;
    const cut_draft_edge *edge; /* The one that leads to it; NULL for the parent. */
    CUT_LIST(cut_key) keys;     /* Its composite keys. */
    cut_column_ids own;         /* Fields and annotations. */
    cut_column_ids visible;     /* Those, what is joined, and post-join annotations. */
    cut_column_ids labelled;    /* What its labels may read: its own, and a borrowed date. */
    cut_words computed_from;    /* The edge's `from`, in the order of its key, until it is found. */
    cut_column_ids excluded;
    cut_column_ids passed; /* What goes up. */
} cut_planned;

/* What the planner knows of a column beside what the plan keeps. */
typedef struct {
    bool is_stand_in;       /* Its type means nothing, and neither would a fault in reading it. */
    const char *stem;       /* A reduction's name without its window; else NULL. */
    cut_column_id namesake; /* The latest earlier column with its name, or CUT_NO_COLUMN. */
} cut_column_note;

/* A name that means no column where it is written, or a fragment whose types fit no function. */
typedef struct {
    const cut_node *node;
    int line;
    const char *name; /* NULL for a fragment. */
    const char *remark;
} cut_misfit;

typedef struct {
    const cut_draft *draft;
    cut_plan *plan;
    cut_arena *arena;
    cut_planned *nodes; /* As in the plan. */
    cut_trust trust;
    cut_column_ids labels;           /* Of every node. */
    CUT_LIST(cut_column_note) notes; /* By column. */
    struct json_t *latest_by_name;
    struct json_t *aggregates_by_argument; /* To find one that is alike among thousands. */

    CUT_LIST(cut_misfit) misfits;
    cut_violations violations;
    bool has_doubts;   /* It met something that a rule will refuse. */
    bool has_given_up; /* The graph is too large, or too wrong, to bind any further. */
} cut_planner;

void cut_plan_tree(cut_planner *planner);
void cut_plan_rows(cut_planner *planner);
void cut_plan_joins(cut_planner *planner);
void cut_plan_storage(cut_planner *planner);
void cut_plan_readers(cut_plan *plan);
void cut_plan_steps(cut_plan *plan);

/* rows.c */
cut_column_id cut_planner_add_hidden(cut_planner *planner, const cut_node *node, const char *name,
                                     cut_type type);
/* A timestamp among the node's own columns; CUT_NO_COLUMN if the name is not given. */
cut_column_id cut_planner_find_time(cut_planner *planner, const cut_planned *planned,
                                    cut_word name);
/* Gives a node the key at its edge's upper end, from among some columns of the node above. */
void cut_plan_above_key(cut_planner *planner, cut_planned *planned, const cut_column_ids *columns,
                        const cut_words *names);

/* delayed_columns.c: the first once a node has its times, and the second once it has its filters.
 */
void cut_plan_delayed_columns(cut_planner *planner, const cut_planned *planned);
void cut_plan_delayed_filters(cut_planner *planner, const cut_planned *planned);

/* borrowed_dates.c: once every node has its own columns. */
void cut_plan_borrowed_date(cut_planner *planner, cut_planned *planned);

/* computed_keys.c: for the edges from a node that has all of its visible columns. */
void cut_plan_computed_keys(cut_planner *planner, const cut_planned *planned);

/* definition.c and signature.c, for a node whose rows are planned. */
void cut_define_node(cut_node *node, cut_arena *arena);
void cut_define_field_type(cut_buffer *facet, const cut_field *field);
void cut_define_keys(cut_buffer *facet, const cut_node *node);
void cut_define_handover_times(cut_buffer *facet, const cut_node *node);
uint64_t cut_node_signature(const cut_node *node);

/* columns.c */

/* It gains the tags of its inputs, and is a label if one of them is. */
cut_column_id cut_planner_add_column(cut_planner *planner, const cut_node *node,
                                     cut_plan_column column);
cut_column_id cut_planner_add_stand_in(cut_planner *planner, const cut_node *node, cut_word name);
/* Fills in what a column reads, from an expression. */
void cut_planner_trace(cut_planner *planner, const cut_expression *expression,
                       cut_plan_column *column);
/* Adds a column to a list, in which no other may have its name. */
void cut_planner_list(cut_planner *planner, cut_column_ids *columns, cut_column_id id);
/* For a fault that is no matter of structure, and so has no rule. */
void cut_planner_object(cut_planner *planner, int line, const char *format, ...) CUT_PRINTF(3, 4);
void cut_planner_add_misfit(cut_planner *planner, cut_misfit misfit);

/* names.c */

/* The fragment's name with the node's prefix. */
const char *cut_planner_full_name(cut_planner *planner, const cut_node *node,
                                  const cut_fragment *fragment);
/* The name that a node's own column may also go by; else NULL. */
const char *cut_bare_name(const cut_plan *plan, const cut_node *node, cut_column_id id);
/* A name from the graph file, among a node's `columns`. */
cut_column_id cut_planner_find(cut_planner *planner, const cut_planned *planned,
                               const cut_column_ids *columns, cut_word name);
/* Whether that would find any. */
bool cut_planner_has(const cut_planner *planner, const cut_planned *planned,
                     const cut_column_ids *columns, const char *name);
/* A name in a fragment that makes a column of some kind, which settles what it may read. */
cut_column_id cut_planner_find_in_sql(cut_planner *planner, const cut_planned *planned,
                                      cut_column_kind reader, const cut_fragment *fragment,
                                      const char *text);

/* fragments.c */

/* Makes a fragment's column, whose expression is NULL if it is a stand-in. Aggregates go to the
 * node's features or labels, with `window` and `frame` if they are not NULL. */
cut_computed cut_planner_compute(cut_planner *planner, const cut_planned *planned,
                                 cut_column_kind kind, const cut_fragment *fragment,
                                 const cut_duration *window, const cut_window_frame *frame);
/* Each annotation joins the node's columns, for the later ones to read. */
void cut_planner_annotate(cut_planner *planner, cut_planned *planned, cut_column_kind kind,
                          const cut_fragments *fragments, cut_computed_list *out);
void cut_planner_filter(cut_planner *planner, const cut_planned *planned, cut_column_kind kind,
                        const cut_fragments *fragments, cut_filter_list *out);

/* exclusions.c: a node's `exclude`. Its reductions are made after its columns have left, since an
 * excluded column gets no automatic feature. */
void cut_exclude_columns(cut_planner *planner, cut_planned *planned);
void cut_exclude_reductions(cut_planner *planner, const cut_planned *planned);

/* families.c: adds the reductions that a family stands for. */
void cut_expand_family(cut_planner *planner, const cut_planned *planned,
                       const cut_fragment *fragment, cut_fragments *members);

#endif
