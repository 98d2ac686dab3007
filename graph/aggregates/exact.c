#include "graph/aggregates/exact.h"

#include "graph/aggregates/value_counts.h"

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
    exact->seen = exact->repeats = 0;
    exact->kept = 0;
    exact->previous = (cut_cell){0};
    memset(exact->fields, 0, sizeof exact->fields);
}

/* Takes in the previous value, whose last repeat was that many values into the window. */
static void fold_previous(cut_exact_aggregate *exact, int64_t end) {
    const cut_value_fold *fold = exact->aggregate->function->exact.fold;
    cut_cell own[CUT_STATE_FIELDS] = {0};
    bool is_first = exact->repeats == end;
    fold->of_value(exact->type, exact->previous, exact->repeats, is_first ? exact->fields : own);
    if (!is_first) fold->join(exact->type, exact->fields, own);
    exact->repeats = 0;
}

static void fold_values(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count; i++, exact->repeats++) {
        if (exact->repeats > 0 && cut_cell_compare(exact->type, values[i], exact->previous) != 0)
            fold_previous(exact, exact->seen + (int64_t)i);
        exact->previous = values[i];
    }
}

void cut_exact_add(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    const cut_aggregate_function *function = exact->aggregate->function;
    if (count > 0) (function->exact.fold ? fold_values : function->exact.add)(exact, values, count);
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
    if (aggregate->function->exact.fold && exact->repeats > 0) fold_previous(exact, exact->seen);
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
    cut_arena scratch = {0};
    cut_exact_aggregate exact = cut_exact_new(aggregate, &scratch);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ranges->count; i++) {
        size_t count = collect(values, first[i], end[i], cells, cells + longest);
        cut_exact_begin(&exact, count);
        cut_exact_add(&exact, cells, count);
        status = cut_exact_finish(&exact, out, i, arena, err);
    }
    cut_arena_free(&scratch);
    free(cells);
    return status;
}

/* For an aggregate that has no quicker way. */
static void add_all_values(cut_exact_aggregate *exact, const cut_value_counts *counts) {
    while (exact->seen < exact->total) {
        size_t rank = cut_value_counts_after(counts, exact->seen);
        for (int64_t left = cut_value_counts_of(counts, rank); left > 0; left--)
            cut_exact_add(exact, &counts->values.distinct[rank], 1);
    }
}

static cut_status read_counts(cut_exact_aggregate *exact, cut_value_counts *counts, cut_column *out,
                              size_t row, cut_arena *arena, cut_error *err) {
    const cut_aggregate_function *function = exact->aggregate->function;
    cut_exact_begin(exact, (size_t)cut_value_counts_total(counts));
    if (function->exact.read && exact->total > 0) {
        cut_aggregate_result result = function->exact.read(exact, counts);
        return cut_aggregate_set_result(exact->aggregate, &result, out, row, arena, err);
    }
    if (counts->fold) memcpy(exact->fields, counts->folded[1], sizeof exact->fields);
    if (!counts->fold) add_all_values(exact, counts);
    return cut_exact_finish(exact, out, row, arena, err);
}

cut_status cut_follow_values(const cut_aggregate *aggregate, const cut_column *values,
                             const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                             cut_error *err) {
    cut_arena scratch = {0};
    cut_exact_aggregate exact = cut_exact_new(aggregate, &scratch);
    cut_value_counts counts =
        cut_value_counts_new(values, ranges->changes.first_row, ranges->changes.end_row,
                             aggregate->function->exact.fold, &scratch);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ranges->count; i++) {
        cut_value_counts_follow(&counts, &ranges->changes, i);
        status = read_counts(&exact, &counts, out, i, arena, err);
    }
    cut_arena_free(&scratch);
    return status;
}
