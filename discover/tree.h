/* discover/tree.h: the compute graph, which is a tree chosen out of a schema. It lives in
 * the schema's arena. */
#ifndef CUT_DISCOVER_TREE_H
#define CUT_DISCOVER_TREE_H

#include "base/buffer.h"
#include "base/duration.h"
#include "discover/schema.h"

typedef struct cut_tree_node cut_tree_node;
struct cut_tree_node {
    const char *name, *prefix;
    const cut_found_table *table;
    const cut_tree_node *above; /* NULL for the parent, which has no link either. */
    const cut_found_link *link;
    bool goes_to_key; /* It is at the link's `to`. */
    bool is_looked_up;
    bool follows_lookup;         /* It is a lookup, or is below one. */
    int hops, reductions;        /* On the way from the parent. */
    const cut_tree_node *dating; /* The lookup below it whose date its rows go by; or NULL. */
    bool only_dates;   /* It is such a lookup, of a table whose columns the tree has already. */
    bool ignores_date; /* It is a parent that its date would hide at the cut. */
    /* Or NULL: the reduced node whose newest row has this lookup's key, as with a current team. */
    const cut_tree_node *chooser;
    const char *label; /* A fragment, or NULL. */

    /* Or NULL. For each column of a lookup, its commonest values in the reduced rows above. */
    cut_texts *commonest;
    cut_texts withheld; /* Its columns that may tell of what came after a cut. */
    cut_texts annotations, post_join_annotations, reduce, exclude; /* As YAML. */
    cut_texts totals; /* The features that a reduced node above it reduces further. */
};

/* What --label names. The table may be NULL, and so is one or each of the others. */
typedef struct {
    cut_found_table *table;
    cut_found_column *column;
    const char *fragment; /* With the graph's names for the columns. */
} cut_target;

typedef struct {
    CUT_LIST(cut_tree_node *) nodes; /* The parent, and then the nearest first. */
    const char *cut_date;            /* Or NULL. */
    int64_t cut_us;
    cut_duration label_period; /* us is 0 if there is none. */
    cut_target target;
    bool is_timeless; /* It has no date and no label, so there is no future to leak. */
    CUT_LIST(const cut_found_table *) leaking; /* Left out by cut_leave_out_undated. */
    /* The name of a column or an annotation of the parent that stands as the label; or NULL. */
    const char *fixed_label;
    cut_texts redundant; /* The outputs that a trial found to be constant, or equal to another. */
} cut_tree;

cut_status cut_find_target(const cut_found_schema *schema, const char *typed, cut_target *out,
                           cut_error *err);
/* `typed` is --static, or NULL. */
cut_status cut_mark_static_tables(const cut_found_schema *schema, const char *typed,
                                  cut_error *err);
/* `typed` is --parent, or NULL. A parent that no table lists is added to the schema. */
cut_status cut_choose_parent(cut_found_schema *schema, const char *typed, cut_target target,
                             const cut_found_table **out, cut_error *err);
cut_tree cut_grow_tree(cut_found_schema *schema, const cut_found_table *parent, int most_hops,
                       cut_target target);
/* Where the tree has dates or a label, a reduced table with no date would show the future at every
 * cut. This takes out each that neither a lookup dates nor --static names, and all below it. */
void cut_leave_out_undated(cut_found_schema *schema, cut_tree *tree);
void cut_name_nodes(const cut_found_schema *schema, cut_tree *tree);
/* Also chooses the cut and, unless the tree has one, the label period. */
cut_status cut_choose_label(cut_found_schema *schema, cut_tree *tree, cut_error *err);
/* The label goes by the dates of `table`. */
void cut_choose_cut(cut_found_schema *schema, cut_tree *tree, const cut_found_table *table);
/* With nothing to look ahead to, features may see all of the data. */
void cut_choose_cut_after_data(const cut_found_schema *schema, cut_tree *tree);
/* Lists the columns of each node that no feature may read, and takes out the nodes that they lead
 * to. */
void cut_withhold_columns(cut_found_schema *schema, cut_tree *tree);
/* Fills in `commonest` for each lookup below a reduced node. */
cut_status cut_find_lookup_values(const cut_found_schema *schema, const cut_tree *tree,
                                  cut_error *err);

/* How much is made of the past values of a label's fragment. Not every fragment allows all. */
typedef enum { CUT_NO_HISTORY, CUT_HISTORY_OF_WINDOWS, CUT_HISTORY_OF_ROWS } cut_label_history;
/* It replaces those that it chose before. */
void cut_choose_features(const cut_found_schema *schema, cut_tree *tree, cut_label_history history);

/* Appends the graph file, and adds the doubts in it to `doubts`, the grave ones first. */
void cut_write_graph(const cut_found_schema *schema, const cut_tree *tree, cut_buffer *out,
                     cut_remarks *doubts);
/* The column's line under `columns`. known_at may be NULL. */
const char *cut_declare_column(const cut_found_column *column, const cut_found_column *known_at,
                               cut_arena *arena);

static inline bool cut_texts_hold(const cut_texts *texts, const char *text) {
    CUT_EACH(held, *texts) {
        if (strcmp(*held, text) == 0) return true;
    }
    return false;
}

static inline bool cut_tree_node_is_reduced(const cut_tree_node *node) {
    return node->above && !node->is_looked_up;
}

/* Its own date key, or NULL. A late date would hide a customer until her last change, but never
 * shows an event too soon. */
static inline const cut_found_column *cut_tree_node_date(const cut_tree_node *node) {
    bool hides_rows = node->table->is_dated_late && !cut_tree_node_is_reduced(node);
    return hides_rows || node->ignores_date ? NULL : node->table->date;
}

static inline bool cut_tree_node_is_dated(const cut_tree_node *node) {
    return node->dating || cut_tree_node_date(node);
}

/* Whether it is reduced, and neither it nor a reduced node above it says when its rows came. One
 * beyond a lookup cannot say so: an order does not date the promotions of its product. */
static inline bool cut_tree_node_is_static(const cut_tree_node *node) {
    for (const cut_tree_node *step = node; step && !step->is_looked_up; step = step->above) {
        if (cut_tree_node_is_reduced(step) &&
            (cut_tree_node_is_dated(step) || cut_table_has_versions(step->table)))
            return false;
    }
    return cut_tree_node_is_reduced(node);
}

/* Whether its rows are the parts of the event above, and so show when that does. */
static inline bool cut_tree_node_is_part(const cut_tree_node *node) {
    return node->above && node->link == node->table->dated_by && cut_tree_node_date(node->above);
}

/* Whether it is the first of a static node's rows below that dates it, as a payment does an
 * account. */
static inline bool cut_tree_node_dates_above(const cut_tree_node *node) {
    return cut_tree_node_is_reduced(node) && cut_tree_node_is_dated(node) &&
           cut_tree_node_is_static(node->above) && !cut_tree_node_is_part(node->above);
}

static inline const cut_key_parts *cut_link_end(const cut_found_link *link, bool is_key) {
    return is_key ? &link->key->parts : &link->parts;
}

/* Whether the column says what its rows are, whose they are or when they count. */
bool cut_tree_node_rests_on(const cut_tree_node *node, const cut_found_column *column);
/* Whether the column is in the node's primary key, or at an end of one of its edges. */
bool cut_tree_node_has_key(const cut_tree *tree, const cut_tree_node *node,
                           const cut_found_column *column);
const cut_key_parts *cut_tree_node_primary_key(const cut_tree_node *node); /* Or NULL. */
const cut_tree_node *cut_tree_find(const cut_tree *tree,
                                   const cut_found_table *table); /* Or NULL. */

#endif
