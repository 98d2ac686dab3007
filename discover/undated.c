/* discover/undated.c: keeps tables with no dates from leaking the future into a graph that has
 * some, or has a label. */
#include "discover/steps.h"
#include "discover/tree.h"

/* A date that the graph does not go by, such as updated_at, still shows that rows come and go. */
static bool is_timeless(const cut_tree *tree) {
    CUT_EACH(node, tree->nodes) {
        const cut_found_table *table = (*node)->table;
        if (table->date || table->dated_by || cut_table_has_versions(table)) return false;
    }
    return !tree->target.table;
}

static bool has_timestamp(const cut_found_table *table) {
    CUT_EACH(column, table->columns) {
        if (column->type == CUT_TIMESTAMP) return true;
    }
    return false;
}

/* An order dates its items, but not its refunds. */
static bool follows_row_above(const cut_tree_node *node, cut_arena *arena) {
    return node->above && !node->goes_to_key && !cut_tree_node_is_dated(node) &&
           !cut_table_has_versions(node->table) && cut_table_holds_sequels(node->table, arena);
}

static bool would_leak(const cut_tree *tree, const cut_tree_node *node, cut_arena *arena) {
    if (node->table->is_static || (tree->is_timeless && !has_timestamp(node->table))) return false;
    CUT_EACH(below, tree->nodes) {
        CUT_ASSERT(*below);
        if ((*below)->above == node && cut_tree_node_dates_above(*below)) return false;
    }
    return (cut_tree_node_is_static(node) && !cut_tree_node_is_part(node)) ||
           follows_row_above(node, arena);
}

/* The highest node that would leak, of this one and those above it; or NULL. */
static const cut_tree_node *find_leak(const cut_tree *tree, const cut_tree_node *node,
                                      cut_arena *arena) {
    const cut_tree_node *leak = NULL;
    for (; node; node = node->above) {
        if (would_leak(tree, node, arena)) leak = node;
    }
    return leak;
}

static void doubt_leak(cut_found_schema *schema, const cut_tree *tree, const cut_tree_node *leak) {
    const char *below = "";
    CUT_EACH(node, tree->nodes) {
        if (*node != leak && find_leak(tree, *node, schema->arena) == leak)
            below = cut_arena_printf(
                schema->arena, "%s%s%s", below,
                *below ? ", " : ". What it leads to is left out with it: ", (*node)->table->name);
    }
    CUT_DOUBT(
        schema->arena, schema->remarks,
        "%s is left out from below %s, since it has no date, and every cut would see its "
        "later rows; add it with a date_key or, if its rows hold at all times, draft the graph "
        "again with --static %s%s",
        leak->table->name, leak->above->table->name, leak->table->name, below);
}

void cut_leave_out_undated(cut_found_schema *schema, cut_tree *tree) {
    tree->is_timeless = is_timeless(tree);
    cut_tree kept = {0};
    CUT_EACH(node, tree->nodes) {
        const cut_tree_node *leak = find_leak(tree, *node, schema->arena);
        if (leak == *node) doubt_leak(schema, tree, leak);
        if (leak) {
            CUT_ARENA_PUSH(schema->arena, tree->leaking, (*node)->table);
        } else {
            CUT_ARENA_PUSH(schema->arena, kept.nodes, *node);
        }
    }
    tree->nodes = kept.nodes;
}
