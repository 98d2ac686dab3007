/* discover/label.c: what to predict. */
#include "discover/tree.h"
#include "discover/words.h"

/* The node whose dates a label on this one would go by; NULL if it can have no label. */
static const cut_tree_node *clock_of(const cut_tree_node *node) {
    if (node->follows_lookup) return NULL;
    while (node->above && !cut_tree_node_is_dated(node)) node = node->above;
    return node->above ? node : NULL;
}

/* A cut that suits this table would come before most of a larger one's rows. */
static bool ends_early(const cut_tree *tree, const cut_found_table *table) {
    CUT_EACH(node, tree->nodes) {
        const cut_found_table *other = (*node)->table;
        if (clock_of(*node) == *node && other->rows > table->rows && !table->is_partial &&
            table->span.greatest < other->span.middle)
            return true;
    }
    return false;
}

/* Such a row, like a user's profile, mostly comes with its entity, and so never after the cut. */
static bool is_one_for_each(const cut_tree_node *node) {
    const cut_found_column *column = node->link->parts.items[0];
    return node->link->parts.count == 1 && column->distinct == column->values &&
           column->distinct * 10 >= node->above->table->rows * 9 && node->above->table->source;
}

static bool makes_a_poor_label(const cut_tree *tree, const cut_tree_node *node) {
    return node->link->parts.items[0]->values == 0 || ends_early(tree, clock_of(node)->table) ||
           (node->hops == 1 && is_one_for_each(node));
}

/* Of a table's nodes at one distance, the first, unless another reaches many more entities. */
static bool is_better(const cut_tree *tree, const cut_tree_node *node, const cut_tree_node *best) {
    bool is_poor = makes_a_poor_label(tree, node);
    if (node->table != best->table && is_poor != makes_a_poor_label(tree, best)) return !is_poor;
    if (node->hops != best->hops) return false;
    if (node->table != best->table) return node->table->rows > best->table->rows;
    return node->link->parts.items[0]->distinct > 2 * best->link->parts.items[0]->distinct;
}

static cut_tree_node *find_label_node(const cut_tree *tree, const cut_found_table *table) {
    cut_tree_node *best = NULL;
    CUT_EACH(each, tree->nodes) {
        cut_tree_node *node = *each;
        CUT_ASSERT(node);
        bool fits = table ? node->table == table && clock_of(node) : clock_of(node) == node;
        if (fits && (!best || is_better(tree, node, best))) best = node;
    }
    return best;
}

static const char *write_label(cut_arena *arena, const cut_tree_node *node, cut_target target) {
    const cut_found_column *column = target.column;
    if (target.fragment) return cut_arena_printf(arena, "%s as label", target.fragment);
    if (!column) return "count(*) as count_label";
    const char *name = cut_arena_printf(arena, "%s_%s", node->prefix, column->name);
    const char *value = NULL;
    if (column->is_linked || cut_name_is_identifier(column->name)) {
        value = cut_arena_printf(arena, "count(distinct %s)", name);
    } else if (column->type == CUT_BOOL) {
        value = cut_arena_printf(arena, "coalesce(bool_or(%s), false)", name);
    } else if (column->type == CUT_INT || column->type == CUT_FLOAT) {
        value = cut_arena_printf(arena, "coalesce(sum(%s), 0)", name);
    } else {
        value =
            cut_arena_printf(arena, "%s(%s)", column->type == CUT_STRING ? "mode" : "min", name);
    }
    /* In quotes, since a name may start with a digit. */
    bool needs_quotes = *column->name <= '9';
    return cut_arena_printf(arena, needs_quotes ? "%s as \"%s_label\"" : "%s as %s_label", value,
                            column->name);
}

static const char *why_absent(const cut_tree *tree, const cut_found_table *table) {
    CUT_EACH(each, tree->leaking) {
        if (*each == table) return "it has no date and is left out; choose another --parent";
    }
    return "no keys lead to it within the --hops; give more, or another --parent";
}

static cut_status refuse_target(const cut_tree *tree, cut_target target, cut_error *err) {
    const cut_tree_node *node = cut_tree_find(tree, target.table);
    const char *why =
        !node          ? why_absent(tree, target.table)
        : !node->above ? "it is the parent; name one of its columns, or a table of its events"
        : node->follows_lookup
            ? "it is looked up, or is below a lookup; choose a --parent that it refers to"
        : cut_tree_node_is_part(node)
            ? "its rows come with that row, and never after a cut; choose another --parent"
            : "neither it nor a table between them has a column that is read as a time";
    return CUT_FAIL(err, CUT_BAD_REQUEST, "--label: %s can give no label for %s, since %s",
                    target.table->name, tree->nodes.items[0]->name, why);
}

static bool is_key_of_parent(const cut_tree *tree, const cut_found_column *column) {
    const cut_tree_node *parent = tree->nodes.items[0];
    CUT_EACH(each, tree->nodes) {
        const cut_tree_node *node = *each;
        if (node->above == parent &&
            cut_parts_hold(cut_link_end(node->link, !node->goes_to_key), column))
            return true;
    }
    return column == cut_tree_node_date(parent) || column == parent->table->version ||
           cut_parts_hold(&parent->table->keys.items[0].parts, column);
}

static void label_node(cut_found_schema *schema, cut_tree *tree, cut_tree_node *node) {
    cut_arena *arena = schema->arena;
    cut_target target = tree->target;
    node->label = write_label(arena, node, target);
    cut_choose_cut(schema, tree, clock_of(node)->table);
    if (!target.column && !target.fragment && node->hops == 1 && is_one_for_each(node))
        CUT_DOUBT_GRAVELY(arena, schema->remarks,
                          "%s has one row for each of %s, so the label may be 0 for them all",
                          node->table->name, node->above->name);
    const char *stem = target.column ? target.column->name : "count";
    CUT_REMARK(arena, schema->remarks, target.table ? CUT_NO_DOUBT : CUT_GRAVE_DOUBT,
               "the label, %s_%slabel, is of the %s in the %s from the cut%s", node->prefix,
               target.fragment ? "" : cut_arena_printf(arena, "%s_", stem), node->name,
               tree->label_period.spelling, target.table ? "" : "; --label chooses another");
}

static cut_status label_parent(cut_found_schema *schema, cut_tree *tree, cut_error *err) {
    const cut_tree_node *parent = tree->nodes.items[0];
    const cut_found_column *column = tree->target.column;
    if (column && is_key_of_parent(tree, column))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "--label: %s.%s is a key or a date that features rest on, so it cannot be "
                        "the label; name another column, or another --parent",
                        parent->table->name, column->name);
    if (!column && cut_table_has_column(parent->table, "label"))
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "--label: the fragment would take the name of the column %s.label; give that "
            "column as the label, and edit the graph",
            parent->table->name);
    tree->fixed_label = column ? column->name : "label";
    CUT_DOUBT_GRAVELY(
        schema->arena, schema->remarks,
        "the label is the column %s_%s as it stands; nothing says when it became known, so "
        "set a cut_date before that, or features will have seen the outcome",
        parent->prefix, tree->fixed_label);
    return CUT_OK;
}

cut_status cut_choose_label(cut_found_schema *schema, cut_tree *tree, cut_error *err) {
    cut_target target = tree->target;
    cut_tree_node *node = find_label_node(tree, target.table);
    if (node) {
        label_node(schema, tree, node);
        return CUT_OK;
    }
    const cut_tree_node *parent = tree->nodes.items[0];
    if (target.table && (target.table != parent->table || !(target.column || target.fragment)))
        return refuse_target(tree, target, err);
    if (tree->label_period.us > 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "--label-period needs a label from a dated table that refers to %s; name "
                        "one with --label, or remove the flag",
                        parent->name);
    cut_choose_cut_after_data(schema, tree);
    if (target.table) return label_parent(schema, tree, err);
    CUT_DOUBT_GRAVELY(schema->arena, schema->remarks,
                      "there is no label, since no table with dates refers to %s", parent->name);
    return CUT_OK;
}
