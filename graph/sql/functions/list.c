/* Reads the lists and the maps that reductions make. */
#include "base/list.h"
#include "base/map.h"
#include "graph/sql/function.h"

static int64_t count_items(cut_type type, const cut_string *nested) {
    int64_t count = 0;
    cut_map_entry entry;
    for (size_t offset = 0; cut_type_is_map(type) ? cut_map_next(nested, type, &offset, &entry)
                                                  : cut_list_next(nested, cut_type_item_of(type),
                                                                  &offset, &entry.value);)
        count++;
    return count;
}

static bool length(cut_call *call, const cut_cell *in, cut_cell *out) {
    out->integer = count_items(call->arguments[0].type, in[0].string);
    return true;
}

static bool value_under(cut_type type, const cut_string *map, cut_cell key, cut_cell *out) {
    cut_map_entry entry;
    for (size_t offset = 0; cut_map_next(map, type, &offset, &entry);) {
        int order = cut_cell_compare(cut_type_key_of(type), entry.key, key);
        *out = entry.value;
        if (order >= 0) return order == 0 && !entry.is_null;
    }
    return false;
}

/* A list's first item is 1, and its last is -1. */
static bool item_at(cut_call *call, const cut_cell *in, cut_cell *out) {
    cut_type type = call->arguments[0].type;
    if (cut_type_is_map(type)) return value_under(type, in[0].string, in[1], out);
    int64_t left = in[1].integer;
    if (left < 0) left += count_items(type, in[0].string) + 1;
    for (size_t offset = 0;
         left > 0 && cut_list_next(in[0].string, call->out.type, &offset, out);) {
        if (--left == 0) return true;
    }
    return false;
}

static cut_status check_index(cut_expression *call, cut_arena *arena, cut_error *err) {
    (void)arena;
    const cut_expression *index = call->arguments[1];
    if (cut_type_is_list(call->arguments[0]->type) && cut_expression_is_constant(index) &&
        !index->is_null && index->value.integer == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "a list has no item 0; its first is x[1]");
    return CUT_OK;
}

const cut_function cut_list_functions[] = {
    {"[]", "lk>e", .each_row = item_at, .prepare = check_index},
    {"len", "l>i", .each_row = length},
    {0},
};

/* The inputs of a formula of aggregates with `by`, with a row for each entry of their maps. Those
 * all have the same keys. */
typedef struct {
    const cut_call *call;
    cut_flat_maps flat;
    cut_batch entries;
} flattening;

static void flatten_map(void *context, cut_column_id id) {
    flattening *at = context;
    const cut_column *column = cut_batch_column(at->call->evaluation->batch, id);
    if (!cut_type_is_map(column->type) || cut_batch_find(&at->entries, id)) return;
    at->flat = cut_maps_flatten(column, at->call->rows, at->call->arena);
    at->entries.rows = at->flat.starts[at->call->rows];
    cut_batch_put(&at->entries, at->flat.values, at->call->arena);
}

static void repeat_single_value(void *context, cut_column_id id) {
    flattening *at = context;
    if (cut_batch_find(&at->entries, id)) return;
    uint32_t *owners = CUT_ARRAY(at->call->arena, uint32_t, at->entries.rows);
    for (uint32_t row = 0; row < at->call->rows; row++) {
        for (size_t i = at->flat.starts[row]; i < at->flat.starts[row + 1]; i++) owners[i] = row;
    }
    const cut_column *column = cut_batch_column(at->call->evaluation->batch, id);
    cut_batch_put(&at->entries,
                  cut_column_gather(column, owners, at->entries.rows, at->call->arena),
                  at->call->arena);
}

static void for_each_key(cut_call *call) {
    const cut_expression *formula = call->expression->arguments[0];
    flattening at = {.call = call};
    cut_expression_visit_inputs(formula, flatten_map, &at);
    cut_expression_visit_inputs(formula, repeat_single_value, &at);
    const char *const *reasons =
        cut_expression_try(formula, &at.entries, call->arena, &at.flat.values);
    for (size_t row = 0; row < call->rows; row++) {
        call->row = row;
        call->out.cells[row].string = cut_flat_map_at(&at.flat, row, call->arena);
        for (size_t i = at.flat.starts[row]; reasons && i < at.flat.starts[row + 1]; i++) {
            if (reasons[i]) cut_call_fail(call, "%s", reasons[i]);
        }
    }
}

const cut_function cut_for_each_key = {"for each key", "", .lazy = for_each_key};
