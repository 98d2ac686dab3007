/* discover/tree.h: the compute graph, which is a tree chosen out of a schema. It lives in
 * the schema's arena. */
#ifndef CUT_DISCOVER_TREE_H
#define CUT_DISCOVER_TREE_H

#include "base/buffer.h"
#include "discover/schema.h"

typedef struct cut_tree_node cut_tree_node;
struct cut_tree_node {
    const char *name, *prefix;
    const cut_found_table *table;
    const cut_tree_node *above; /* NULL for the parent, which has no link either. */
    const cut_found_link *link;
    bool goes_to_key; /* It is at the link's `to`. */
    bool is_looked_up;
    bool follows_lookup;  /* It is a lookup, or is below one. */
    int hops, reductions; /* On the way from the parent. */
    const char *label;    /* A fragment, or NULL. */
};

typedef struct {
    CUT_LIST(cut_tree_node *) nodes;     /* The parent, and then the nearest first. */
    const char *cut_date, *label_period; /* Or NULL. */
    int64_t cut_us;
    const cut_found_table *label_table;        /* As --label names it; or NULL. */
    CUT_LIST(const cut_found_table *) leaking; /* Left out by cut_leave_out_undated. */
    const cut_found_column *fixed_label; /* A column of the parent that stands as the label. */
} cut_tree;

/* What --label names; the column, or both, may be NULL. */
typedef struct {
    const cut_found_table *table;
    const cut_found_column *column;
} cut_target;

cut_status cut_find_target(const cut_found_schema *schema, const char *typed, cut_target *out,
                           cut_error *err);
/* `typed` is --parent, or NULL. A parent that no table lists is added to the schema. */
cut_status cut_choose_parent(cut_found_schema *schema, const char *typed, cut_target target,
                             const cut_found_table **out, cut_error *err);
cut_tree cut_grow_tree(cut_found_schema *schema, const cut_found_table *parent, int most_hops,
                       cut_target target);
/* Where the tree has dates, a reduced table with none would show the future at every cut. This
 * takes out each that no lookup dates, and all below it. */
void cut_leave_out_undated(cut_found_schema *schema, cut_tree *tree);
void cut_name_nodes(const cut_found_schema *schema, cut_tree *tree);
/* Also chooses the cut and the label period. */
cut_status cut_choose_label(cut_found_schema *schema, cut_tree *tree, cut_target target,
                            cut_error *err);
/* Appends the graph file, and adds the doubts in it to `doubts`. */
void cut_write_graph(const cut_found_schema *schema, const cut_tree *tree, cut_buffer *out,
                     cut_remarks *doubts);

static inline bool cut_tree_node_is_reduced(const cut_tree_node *node) {
    return node->above && !node->is_looked_up;
}

/* A late date would hide a customer until her last change, but never shows an event too soon. */
static inline const cut_found_column *cut_tree_node_date(const cut_tree_node *node) {
    return node->table->is_dated_late && !cut_tree_node_is_reduced(node) ? NULL : node->table->date;
}

/* Whether it is reduced, and neither it nor a reduced node above it says when its rows came. One
 * beyond a lookup cannot say so: an order does not date the promotions of its product. */
static inline bool cut_tree_node_is_static(const cut_tree_node *node) {
    for (const cut_tree_node *step = node; step && !step->is_looked_up; step = step->above) {
        const cut_found_table *table = step->table;
        if (cut_tree_node_is_reduced(step) && (table->date || table->version || table->envelope))
            return false;
    }
    return cut_tree_node_is_reduced(node);
}

/* Whether the static node above it can go by its date: a result is no older than its race. */
static inline bool cut_tree_node_dates_above(const cut_tree_node *node) {
    return node->is_looked_up && cut_tree_node_date(node) && cut_tree_node_is_static(node->above);
}

static inline const cut_key_parts *cut_link_end(const cut_found_link *link, bool is_key) {
    return is_key ? &link->key->parts : &link->parts;
}

const cut_tree_node *cut_tree_find(const cut_tree *tree,
                                   const cut_found_table *table); /* Or NULL. */

#endif
