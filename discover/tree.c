/* discover/tree.c: walks out from the parent, breadth first, along links in both directions.
 */
#include "discover/tree.h"

/* Well within a graph's limits, and what a person could still read. */
enum { MOST_NODES = 100, MOST_FEATURES = 10000, FEATURES_OF_A_NUMBER = 4, FEATURES_OF_A_DATE = 9 };

const cut_tree_node *cut_tree_find(const cut_tree *tree, const cut_found_table *table) {
    CUT_EACH(node, tree->nodes) {
        if ((*node)->table == table) return *node;
    }
    return NULL;
}

static bool is_on_path(const cut_tree_node *node, const cut_found_table *table) {
    while (node && node->table != table) node = node->above;
    return node != NULL;
}

static cut_tree_node step_along(const cut_tree_node *above, const cut_found_link *link,
                                bool goes_to_key, cut_target target) {
    const cut_found_table *table = goes_to_key ? link->to : link->from;
    /* A table with one row for each key, and no date, only adds columns to it. */
    bool is_extension = cut_is_whole_primary_key(table, &link->parts) && link->to->source &&
                        !table->date && table != target.table;
    bool is_looked_up = goes_to_key || is_extension;
    return (cut_tree_node){.table = table,
                           .above = above,
                           .link = link,
                           .goes_to_key = goes_to_key,
                           .is_looked_up = is_looked_up,
                           .follows_lookup = above->follows_lookup || is_looked_up,
                           .hops = above->hops + 1,
                           .reductions = above->reductions + !is_looked_up};
}

static bool is_worth_adding(const cut_tree *tree, const cut_tree_node *node) {
    const cut_tree_node *above = node->above;
    if (node->link == above->link || !node->table->source) return false;
    /* The same table again says something new only in another role: a manager, or a payee. */
    if (is_on_path(above, node->table))
        return node->goes_to_key && (node->table == above->table ||
                                     (above->above && node->table == above->above->table));
    if (!cut_tree_find(tree, node->table)) return true;
    if (node->is_looked_up) return node->table->columns.count > node->link->parts.count;
    /* Or the tree would go back and forth between its busiest tables, or come to the same rows
     * again by a longer key. */
    return !above->follows_lookup && (node->link->parts.count == 1 || !above->above);
}

/* Each reduction on the way up multiplies a node's columns. */
static double count_features(const cut_tree_node *node) {
    double count = node->table->date && !node->is_looked_up
                       ? (double)FEATURES_OF_A_DATE / FEATURES_OF_A_NUMBER
                       : 0;
    count += (double)node->table->columns.count;
    for (int i = 0; i < node->reductions; i++) count *= FEATURES_OF_A_NUMBER;
    return count;
}

typedef struct {
    cut_found_schema *schema;
    cut_tree tree;
    cut_target target;
    double features;
    bool is_cut_short;
} growth;

static void offer(growth *at, cut_tree_node node) {
    if (!is_worth_adding(&at->tree, &node)) return;
    if (at->tree.nodes.count == MOST_NODES ||
        at->features + count_features(&node) > MOST_FEATURES) {
        at->is_cut_short = true;
        return;
    }
    at->features += count_features(&node);
    cut_tree_node *added = CUT_ARRAY(at->schema->arena, cut_tree_node, 1);
    *added = node;
    CUT_ARENA_PUSH(at->schema->arena, at->tree.nodes, added);
}

static void doubt_absent_tables(cut_found_schema *schema, const cut_tree *tree, int most_hops) {
    const char *absent = "";
    CUT_EACH(table, schema->tables) {
        if (!cut_tree_find(tree, *table))
            absent = cut_arena_printf(schema->arena, "%s, %s", absent, (*table)->name);
    }
    if (*absent)
        CUT_DOUBT(
            schema->arena, schema->remarks,
            "these tables are left out, since no keys lead to them within --hops %d of %s: %s",
            most_hops, tree->nodes.items[0]->table->name, absent + strlen(", "));
}

cut_tree cut_grow_tree(cut_found_schema *schema, const cut_found_table *parent, int most_hops,
                       cut_target target) {
    growth at = {.schema = schema, .target = target};
    cut_tree_node *root = CUT_ZEROED(schema->arena, cut_tree_node, 1);
    root->table = parent;
    CUT_ARENA_PUSH(schema->arena, at.tree.nodes, root);
    for (size_t i = 0; i < at.tree.nodes.count; i++) {
        const cut_tree_node *node = at.tree.nodes.items[i];
        if (node->hops == most_hops || is_on_path(node->above, node->table)) continue;
        CUT_EACH(link, schema->links) {
            if (link->to == node->table) offer(&at, step_along(node, link, false, target));
            if (link->from == node->table) offer(&at, step_along(node, link, true, target));
        }
    }
    if (at.is_cut_short) {
        CUT_DOUBT(schema->arena, schema->remarks,
                  "some nodes are left out, to stay within %d nodes and about %d features; give "
                  "fewer tables or fewer --hops",
                  MOST_NODES, MOST_FEATURES);
    } else {
        doubt_absent_tables(schema, &at.tree, most_hops);
    }
    return at.tree;
}
