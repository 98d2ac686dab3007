/* discover/features.c: the features of each node. With no reduction on the way to the parent, a
 * column is exported as it is, unless it is excluded. */
#include "discover/features.h"

#include "discover/steps.h"
#include "discover/words.h"
#include "discover/yaml_text.h"

static bool is_excluded(const cut_tree *tree, const cut_tree_node *node,
                        const cut_found_column *column) {
    const cut_found_table *table = node->table;
    if (!node->above && (cut_parts_hold(&table->keys.items->parts, column) ||
                         (tree->fixed_label && column == tree->target.column)))
        return false;
    if (cut_texts_hold(&node->withheld, column->name)) return true;
    if (column->type == CUT_TIMESTAMP)
        return column != cut_tree_node_date(node) && !cut_table_has_versions(table) &&
               !cut_is_birth_date(column);
    return cut_column_names_rows(column) ||
           (node->above && cut_parts_hold(cut_link_end(node->link, node->goes_to_key), column));
}

/* A model can compare ages across cuts, and not dates. */
static void add_age(cut_tree_node *node, const cut_found_column *column, cut_arena *arena) {
    if (column != cut_tree_node_date(node) && !cut_is_birth_date(column) && !column->known_at)
        return;
    const char *name = cut_arena_printf(arena, "days_since_%s", column->name);
    const char *age = cut_arena_printf(arena, "datediff('day', %s_%s, cut_date) as %s%s",
                                       node->prefix, column->name, name,
                                       cut_table_has_column(node->table, name) ? "__at_cut" : "");
    CUT_ARENA_PUSH(arena, node->post_join_annotations, cut_yaml_scalar(arena, age));
}

static void choose_columns(const cut_tree *tree, cut_tree_node *node, cut_arena *arena) {
    CUT_EACH(column, node->table->columns) {
        if (column->is_secret) continue;
        if (is_excluded(tree, node, column))
            CUT_ARENA_PUSH(arena, node->exclude, cut_yaml_scalar(arena, column->name));
        if (column->type == CUT_TIMESTAMP && tree->label_period.us > 0)
            add_age(node, column, arena);
    }
    CUT_EACH(below, tree->nodes) {
        if ((*below)->above == node && (*below)->chooser)
            CUT_ARENA_PUSH(arena, node->exclude,
                           cut_yaml_scalar(arena, cut_current_key_name(*below, arena)));
    }
    if (!node->above && tree->fixed_label && tree->target.fragment)
        CUT_ARENA_PUSH(
            arena, node->annotations,
            cut_yaml_scalar(arena, cut_arena_printf(arena, "%s as %s", tree->target.fragment,
                                                    tree->fixed_label)));
}

void cut_choose_features(const cut_found_schema *schema, cut_tree *tree,
                         cut_label_history history) {
    /* Each node comes after the one above it. */
    for (size_t i = tree->nodes.count; i-- > 0;) {
        cut_tree_node *node = tree->nodes.items[i];
        node->annotations = node->post_join_annotations = node->reduce = node->exclude =
            node->totals = (cut_texts){0};
        if (cut_tree_node_is_reduced(node))
            cut_choose_reductions(tree, node, history, schema->arena);
        if (node->reductions == 0) choose_columns(tree, node, schema->arena);
    }
}
