/* Reads the lists that aggregates make. */
#include "base/list.h"
#include "graph/sql/function.h"

static int64_t count_items(const cut_string *list, cut_type item_type) {
    int64_t count = 0;
    cut_cell item;
    for (size_t offset = 0; cut_list_next(list, item_type, &offset, &item);) count++;
    return count;
}

static bool length(cut_call *call, const cut_cell *in, cut_cell *out) {
    out->integer = count_items(in[0].string, cut_type_item_of(call->arguments[0].type));
    return true;
}

/* The first is 1, and the last is -1. */
static bool item_at(cut_call *call, const cut_cell *in, cut_cell *out) {
    int64_t left = in[1].integer;
    if (left < 0) left += count_items(in[0].string, call->out.type) + 1;
    for (size_t offset = 0;
         left > 0 && cut_list_next(in[0].string, call->out.type, &offset, out);) {
        if (--left == 0) return true;
    }
    return false;
}

static cut_status check_index(cut_expression *call, cut_arena *arena, cut_error *err) {
    (void)arena;
    const cut_expression *index = call->arguments[1];
    if (cut_expression_is_constant(index) && !index->is_null && index->value.integer == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "a list has no item 0; its first is x[1]");
    return CUT_OK;
}

const cut_function cut_list_functions[] = {
    {"[]", "Bi>b", .each_row = item_at, .prepare = check_index},
    {"[]", "Ii>i", .each_row = item_at, .prepare = check_index},
    {"[]", "Fi>f", .each_row = item_at, .prepare = check_index},
    {"[]", "Si>s", .each_row = item_at, .prepare = check_index},
    {"[]", "Ti>t", .each_row = item_at, .prepare = check_index},
    {"len", "l>i", .each_row = length},
    {0},
};
