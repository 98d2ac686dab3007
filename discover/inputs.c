/* discover/inputs.c: sorts the columns that a reduced node can read by what they are good for. */
#include "discover/features.h"
#include "discover/words.h"

enum { MOST_KINDS = 50, FEWEST_ROWS = 20, INCOMPLETE_ONE_IN = 20 };

typedef struct {
    const cut_tree *tree;
    const cut_tree_node *node;
    cut_arena *arena;
    cut_inputs inputs;
} listing;

bool cut_column_names_rows(const cut_found_column *column) {
    bool is_a_name = column->type == CUT_STRING ||
                     (column->type == CUT_INT && cut_name_is_identifier(column->name));
    return is_a_name && column->values >= FEWEST_ROWS && column->distinct * 2 > column->values &&
           !cut_name_has(column->name, "zip* postcode postal");
}

static bool is_category(const cut_found_column *column) {
    return column->type == CUT_STRING ||
           (column->type == CUT_INT &&
            (column->is_linked || cut_name_is_identifier(column->name) ||
             cut_name_has(cut_last_word(column->name), "status type kind category")));
}

static void add_category(listing *at, const cut_tree_node *owner, const cut_found_column *column,
                         const char *name) {
    bool is_own = owner == at->node;
    cut_inputs *inputs = &at->inputs;
    /* A count of such values is nearly the count of rows. A key's says how far the rows spread. */
    if (cut_column_names_rows(column) && !(is_own && cut_name_is_identifier(column->name))) return;
    bool is_key = is_own && (column->is_linked || cut_name_is_identifier(column->name));
    cut_texts *list = is_key                                     ? &inputs->identifiers
                      : is_own && column->distinct <= MOST_KINDS ? &inputs->kinds
                                                                 : &inputs->other_kinds;
    CUT_ARENA_PUSH(at->arena, *list, name);
    cut_category category = {name, owner->commonest
                                       ? owner->commonest[column - owner->table->columns.items]
                                       : column->commonest};
    /* One value's share tells the other's. */
    if (column->distinct == 2 && category.values.count == 2 && column->nulls == 0)
        category.values.count = 1;
    if (category.values.count > 0) CUT_ARENA_PUSH(at->arena, inputs->categories, category);
}

static void add_number(listing *at, const cut_found_column *column, const char *name,
                       bool describes_row) {
    cut_inputs *inputs = &at->inputs;
    bool is_amount = cut_name_is_measure(column->name) || column == at->tree->target.column;
    cut_texts *list = !describes_row ? &inputs->context
                      : is_amount    ? &inputs->amounts
                                     : &inputs->numbers;
    CUT_ARENA_PUSH(at->arena, *list, name);
}

/* It restates the date. From a year, a model could only learn an era that no later cut is in. */
static bool is_part_of_date(const cut_found_table *table, const cut_found_column *column) {
    return table->date && column->type == CUT_INT &&
           cut_word_is_among(cut_bytes_of_text(column->name), "year quarter month week day minute");
}

/* A key to the node above, or one that tells its own rows apart, says no more than a count. A price
 * that has not changed yet is still worth adding up. */
static bool is_usable(const listing *at, const cut_tree_node *owner,
                      const cut_found_column *column) {
    const cut_found_table *table = owner->table;
    bool is_constant =
        table->rows >= FEWEST_ROWS && !table->is_topic && column->distinct <= 1 &&
        (column->values == 0 || (column->nulls == 0 && !cut_name_is_measure(column->name)));
    const cut_key_parts *primary = cut_tree_node_primary_key(owner);
    if (column->is_secret || is_constant || is_part_of_date(table, column) ||
        cut_texts_hold(&owner->withheld, column->name) ||
        (primary && cut_parts_hold(primary, column) && (primary->count == 1 || owner != at->node)))
        return false;
    return owner == at->node
               ? !cut_parts_hold(cut_link_end(owner->link, owner->goes_to_key), column) &&
                     !(owner->dating && cut_parts_hold(&owner->dating->link->parts, column))
               : !cut_tree_node_has_key(at->tree, owner, column);
}

static void add_columns(listing *at, const cut_tree_node *owner) {
    bool is_own = owner == at->node;
    CUT_EACH(column, owner->table->columns) {
        if (!is_usable(at, owner, column)) continue;
        const char *name = is_own
                               ? column->name
                               : cut_arena_printf(at->arena, "%s_%s", owner->prefix, column->name);
        if (column->type == CUT_TIMESTAMP) {
            if (is_own && column->known_at) CUT_ARENA_PUSH(at->arena, at->inputs.later_times, name);
            continue;
        }
        if (is_category(column)) {
            add_category(at, owner, column, name);
        } else {
            add_number(at, column, name, is_own || owner == at->node->dating);
        }
        if (is_own && !column->known_at && column->nulls > 0 &&
            column->nulls * INCOMPLETE_ONE_IN >= owner->table->rows)
            CUT_ARENA_PUSH(at->arena, at->inputs.incomplete, name);
    }
}

static void add_node(listing *at, const cut_tree_node *owner) {
    add_columns(at, owner);
    CUT_EACH(each, at->tree->nodes) {
        const cut_tree_node *below = *each;
        if (below->above != owner) continue;
        if (below->is_looked_up && !below->only_dates) add_node(at, below);
        CUT_EACH(name, below->totals) CUT_ARENA_PUSH(at->arena, at->inputs.totals, *name);
    }
}

cut_inputs cut_list_inputs(const cut_tree *tree, const cut_tree_node *node, cut_arena *arena) {
    listing at = {.tree = tree, .node = node, .arena = arena};
    add_node(&at, node);
    return at.inputs;
}
