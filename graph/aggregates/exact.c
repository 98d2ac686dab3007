#include "graph/aggregates/exact.h"

cut_exact_aggregate cut_exact_new(const cut_aggregate *aggregate, cut_arena *arena) {
    const cut_aggregate_function *function = aggregate->function;
    bool lists_all = function->output == CUT_TO_LIST && function->form != CUT_WITH_K;
    size_t k = lists_all ? CUT_LONGEST_LIST : cut_aggregate_k(aggregate);
    return (cut_exact_aggregate){
        .aggregate = aggregate,
        .type = cut_expression_type(aggregate->argument),
        .k = k,
        .values = CUT_ARRAY(arena, cut_cell, k),
        .counts = CUT_ARRAY(arena, int64_t, k),
    };
}

void cut_exact_begin(cut_exact_aggregate *exact, size_t total) {
    exact->total = (int64_t)total;
    exact->seen = 0;
    exact->kept = 0;
    exact->previous = (cut_cell){0};
    memset(exact->fields, 0, sizeof exact->fields);
}

void cut_exact_add(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    if (count > 0) exact->aggregate->function->exact.add(exact, values, count);
    exact->seen += (int64_t)count;
}

void cut_exact_keep(cut_exact_aggregate *exact, cut_arena *arena) {
    exact->previous = cut_cell_copy(exact->type, exact->previous, arena);
    for (size_t i = 0; i < exact->kept; i++)
        exact->values[i] = cut_cell_copy(exact->type, exact->values[i], arena);
}

cut_status cut_exact_finish(cut_exact_aggregate *exact, cut_column *out, size_t row,
                            cut_arena *arena, cut_error *err) {
    const cut_aggregate *aggregate = exact->aggregate;
    cut_aggregate_result result = exact->total > 0 ? aggregate->function->exact.finish(exact)
                                                   : cut_aggregate_of_nothing(aggregate);
    return cut_aggregate_set_result(aggregate, &result, out, row, arena, err);
}

/* Puts the values that are not NULL in out, in ascending order. Returns their count. */
static size_t collect(const cut_column *values, size_t first, size_t end, cut_cell *out,
                      cut_cell *spare) {
    size_t count = 0;
    for (size_t row = first; row < end; row++) {
        if (!cut_is_null(values, row)) out[count++] = values->cells[row];
    }
    cut_cells_sort(values->type, out, count, spare);
    return count;
}

cut_status cut_ranges_by_sorting(const cut_aggregate *aggregate, const cut_column *values,
                                 const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                                 cut_error *err) {
    const uint32_t *first = ranges->first;
    const uint32_t *end = ranges->end;
    size_t longest = 0;
    for (size_t i = 0; i < ranges->count; i++) longest = CUT_MAX(longest, end[i] - first[i]);
    cut_cell *cells = cut_resize(NULL, 2 * longest, sizeof *cells);
    cut_exact_aggregate exact = cut_exact_new(aggregate, arena);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ranges->count; i++) {
        size_t count = collect(values, first[i], end[i], cells, cells + longest);
        cut_exact_begin(&exact, count);
        cut_exact_add(&exact, cells, count);
        status = cut_exact_finish(&exact, out, i, arena, err);
    }
    free(cells);
    return status;
}
