/* discover/undated.c: keeps tables with no dates from leaking the future into a graph that has
 * some. */
#include "discover/tree.h"

static bool has_dates(const cut_tree *tree) {
    CUT_EACH(node, tree->nodes) {
        const cut_found_table *table = (*node)->table;
        if (cut_tree_node_date(*node) || table->version || table->envelope) return true;
    }
    return false;
}

/* The user who asks for a label vouches for the way to it, and is told of the doubt. */
static bool leads_to_label(const cut_tree *tree, const cut_tree_node *node) {
    const cut_tree_node *step = tree->label_table ? cut_tree_find(tree, tree->label_table) : NULL;
    while (step && step->above != node) step = step->above;
    return step != NULL;
}

static bool would_leak(const cut_tree *tree, const cut_tree_node *node) {
    if (leads_to_label(tree, node)) return false;
    CUT_EACH(below, tree->nodes) {
        CUT_ASSERT(*below);
        if ((*below)->above == node && cut_tree_node_dates_above(*below)) return false;
    }
    return cut_tree_node_is_static(node);
}

/* The highest node that would leak, of this one and those above it; or NULL. */
static const cut_tree_node *find_leak(const cut_tree *tree, const cut_tree_node *node) {
    const cut_tree_node *leak = NULL;
    for (; node; node = node->above) {
        if (would_leak(tree, node)) leak = node;
    }
    return leak;
}

static void doubt_leak(cut_found_schema *schema, const cut_tree *tree, const cut_tree_node *leak) {
    const char *below = "";
    CUT_EACH(node, tree->nodes) {
        if (*node != leak && find_leak(tree, *node) == leak)
            below = cut_arena_printf(
                schema->arena, "%s%s%s", below,
                *below
                    ? ", "
                    : ". What it leads to is left out with it, unless --label names one of those: ",
                (*node)->table->name);
    }
    CUT_DOUBT(schema->arena, schema->remarks,
              "%s is left out from below %s, since it has no date, and every cut would see its "
              "later rows; add it with a date_key, or with `static: true` if its rows hold at all "
              "times%s",
              leak->table->name, leak->above->table->name, below);
}

void cut_leave_out_undated(cut_found_schema *schema, cut_tree *tree) {
    if (!has_dates(tree)) return;
    cut_tree kept = {0};
    CUT_EACH(node, tree->nodes) {
        const cut_tree_node *leak = find_leak(tree, *node);
        if (leak == *node) doubt_leak(schema, tree, leak);
        if (leak) {
            CUT_ARENA_PUSH(schema->arena, tree->leaking, (*node)->table);
        } else {
            CUT_ARENA_PUSH(schema->arena, kept.nodes, *node);
        }
    }
    tree->nodes = kept.nodes;
}
