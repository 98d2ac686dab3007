/* discover/tree.c: walks out from the parent, breadth first, along links in both directions.
 */
#include "discover/tree.h"

#include "discover/primary_key.h"

/* Well within a graph's limits, and what a person could still read. */
enum { MOST_NODES = 100, MOST_FEATURES = 10000, FEATURES_OF_A_NUMBER = 4, FEATURES_OF_A_DATE = 9 };
enum { MOST_CURRENT_LOOKUPS = 2 };

const cut_tree_node *cut_tree_find(const cut_tree *tree, const cut_found_table *table) {
    CUT_EACH(node, tree->nodes) {
        if ((*node)->table == table) return *node;
    }
    return NULL;
}

/* A reduced node needs none, and its key's parts get no features; so it has only a plain one. */
const cut_key_parts *cut_tree_node_primary_key(const cut_tree_node *node) {
    const cut_found_table *table = node->table;
    if (node->is_looked_up) return cut_link_end(node->link, node->goes_to_key);
    if (table->keys.count == 0) return NULL;
    const cut_key_parts *parts = &table->keys.items[0].parts;
    return !node->above || cut_table_has_versions(table) || cut_has_plain_key(table) ? parts : NULL;
}

bool cut_tree_node_rests_on(const cut_tree_node *node, const cut_found_column *column) {
    const cut_key_parts *primary = cut_tree_node_primary_key(node);
    return (primary && cut_parts_hold(primary, column)) ||
           (node->link && cut_parts_hold(cut_link_end(node->link, node->goes_to_key), column)) ||
           (node->dating && cut_parts_hold(&node->dating->link->parts, column));
}

bool cut_tree_node_has_key(const cut_tree *tree, const cut_tree_node *node,
                           const cut_found_column *column) {
    if (cut_tree_node_rests_on(node, column)) return true;
    CUT_EACH(each, tree->nodes) {
        const cut_tree_node *below = *each;
        if (below->above == node &&
            cut_parts_hold(cut_link_end(below->link, !below->goes_to_key), column))
            return true;
    }
    return false;
}

static bool is_on_path(const cut_tree_node *node, const cut_found_table *table) {
    while (node && node->table != table) node = node->above;
    return node != NULL;
}

typedef struct {
    cut_found_schema *schema;
    cut_tree tree;
    double features;
    bool is_cut_short;
} growth;

/* Entities that no table lists are the keys of the reduced nodes, so there must be one. */
static bool has_other_rows(const cut_found_schema *schema, const cut_found_table *entities) {
    CUT_EACH(link, schema->links) {
        if (link->to == entities && cut_table_date(link->from)) return true;
    }
    return entities->source != NULL;
}

static cut_tree_node step_along(const growth *at, const cut_tree_node *above,
                                const cut_found_link *link, bool goes_to_key) {
    const cut_found_table *table = goes_to_key ? link->to : link->from;
    /* A table with one row for each key, and no date, only adds columns to it. */
    bool is_extension = cut_is_whole_primary_key(table, &link->parts) &&
                        has_other_rows(at->schema, link->to) && !cut_table_date(table) &&
                        table != at->tree.target.table;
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

/* Whether the edge to it starts at the key that led to the node above, and so only leads back to
 * what that key already has. */
static bool follows_same_key(const cut_tree_node *node) {
    const cut_tree_node *above = node->above;
    const cut_key_parts *start = cut_link_end(node->link, !node->goes_to_key);
    return above->above && start->count == 1 && (node->goes_to_key || !above->goes_to_key) &&
           cut_parts_hold(cut_link_end(above->link, above->goes_to_key), start->items[0]);
}

static bool is_worth_adding(const cut_tree *tree, const cut_tree_node *node) {
    const cut_tree_node *above = node->above;
    if (!node->table->source) return false;
    /* The point of a current team is its own history, with the rows of its other members. */
    if (above->chooser && !node->is_looked_up)
        return cut_table_date(node->table) && node->table != above->above->table;
    if (node->link == above->link || (above->dating && node->link == above->dating->link))
        return false;
    /* The rest of an event that dates a row is about other entities. */
    if (above->above && above->above->dating == above && !node->is_looked_up) return false;
    /* The same table again says something new only in another role: a manager, or a payee. */
    if (is_on_path(above, node->table))
        return node->goes_to_key && (node->table == above->table ||
                                     (above->above && node->table == above->above->table));
    const cut_tree_node *first = cut_tree_find(tree, node->table);
    if (!first) return true;
    if (follows_same_key(node)) return false;
    if (first->chooser && node->is_looked_up && !above->follows_lookup) return false;
    if (node->is_looked_up) return node->table->columns.count > node->link->parts.count;
    /* Or the tree would go back and forth between its busiest tables, or come to the same rows
     * again by a longer key. */
    return !above->follows_lookup && (node->link->parts.count == 1 || !above->above);
}

/* Each reduction on the way up multiplies a node's columns. */
static double count_features(const cut_tree_node *node) {
    double count = cut_table_date(node->table) && !node->is_looked_up
                       ? (double)FEATURES_OF_A_DATE / FEATURES_OF_A_NUMBER
                       : 0;
    count += (double)node->table->columns.count;
    for (int i = 0; i < node->reductions; i++) count *= FEATURES_OF_A_NUMBER;
    return count;
}

static cut_tree_node *add_node(growth *at, cut_tree_node node) {
    at->features += node.only_dates ? 0 : count_features(&node);
    cut_tree_node *added = CUT_ARRAY(at->schema->arena, cut_tree_node, 1);
    *added = node;
    CUT_ARENA_PUSH(at->schema->arena, at->tree.nodes, added);
    return added;
}

/* The lookup that dates a node comes with it, however many hops that takes. */
static void offer(growth *at, cut_tree_node node) {
    if (!is_worth_adding(&at->tree, &node)) return;
    const cut_found_link *dating = node.table->dated_by;
    bool borrows = dating && dating != node.link && !node.is_looked_up;
    if (at->tree.nodes.count + borrows >= MOST_NODES ||
        at->features + count_features(&node) > MOST_FEATURES) {
        at->is_cut_short = true;
        return;
    }
    cut_tree_node *added = add_node(at, node);
    if (!borrows) return;
    cut_tree_node lookup = step_along(at, added, dating, true);
    lookup.only_dates = cut_tree_find(&at->tree, lookup.table) != NULL;
    added->dating = add_node(at, lookup);
}

/* The label's table goes first, so that it gets the plainest names. */
static void offer_neighbours(growth *at, const cut_tree_node *node) {
    for (int is_target = 1; is_target >= 0; is_target--) {
        CUT_EACH(link, at->schema->links) {
            if ((link->from == at->tree.target.table) != is_target) continue;
            if (link->to == node->table) offer(at, step_along(at, node, link, false));
            if (link->from == node->table) offer(at, step_along(at, node, link, true));
        }
    }
}

/* Of the steady keys to tables that the tree lacks, that of the largest table. */
static cut_tree_node find_current_lookup(const growth *at) {
    cut_tree_node best = {0};
    const cut_tree_node *parent = at->tree.nodes.items[0];
    CUT_EACH(each, at->tree.nodes) {
        const cut_tree_node *node = *each;
        if (node->above != parent || node->is_looked_up || !cut_tree_node_is_dated(node)) continue;
        CUT_EACH(link, node->link->rhythm.steady_links) {
            if (!(*link)->to->source || cut_tree_find(&at->tree, (*link)->to) ||
                (best.chooser && best.chooser->table->rows >= node->table->rows))
                continue;
            best = step_along(at, parent, *link, true);
            best.chooser = node;
            best.hops = node->hops + 1;
        }
    }
    return best;
}

static void offer_current_lookups(growth *at) {
    for (int i = 0; i < MOST_CURRENT_LOOKUPS; i++) {
        cut_tree_node lookup = find_current_lookup(at);
        if (lookup.chooser) offer(at, lookup);
    }
}

/* Below a current lookup, only its own events are wanted, and nothing that they lead to. */
static bool may_grow(const cut_tree_node *node, int most_hops) {
    for (const cut_tree_node *step = node->above; step; step = step->above) {
        if (step->chooser) return false;
    }
    return node->hops < most_hops && !node->only_dates && !is_on_path(node->above, node->table);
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
    growth at = {.schema = schema, .tree.target = target};
    cut_tree_node *root = CUT_ZEROED(schema->arena, cut_tree_node, 1);
    root->table = parent;
    CUT_ARENA_PUSH(schema->arena, at.tree.nodes, root);
    for (size_t i = 0; i < at.tree.nodes.count; i++) {
        const cut_tree_node *node = at.tree.nodes.items[i];
        if (may_grow(node, most_hops)) offer_neighbours(&at, node);
        if (node == root && most_hops > 1) offer_current_lookups(&at);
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
