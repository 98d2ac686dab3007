#include "graph/aggregates/function.h"

#include "base/list.h"

#include <math.h>

extern const cut_aggregate_function cut_sum_aggregates[], cut_extreme_aggregates[],
    cut_variance_aggregates[], cut_moment_aggregates[], cut_quantile_aggregates[],
    cut_ranked_aggregates[], cut_frequency_aggregates[], cut_gap_aggregates[],
    cut_distinct_aggregates[], cut_regression_aggregates[], cut_decayed_aggregates[],
    cut_distinct_sketch_aggregates[], cut_quantile_sketch_aggregates[];

const cut_aggregate_function *const cut_aggregate_families[] = {
    cut_sum_aggregates,
    cut_extreme_aggregates,
    cut_variance_aggregates,
    cut_moment_aggregates,
    cut_quantile_aggregates,
    cut_ranked_aggregates,
    cut_distinct_aggregates,
    cut_regression_aggregates,
    cut_decayed_aggregates,
    cut_frequency_aggregates,
    cut_gap_aggregates,
    cut_distinct_sketch_aggregates,
    cut_quantile_sketch_aggregates,
    NULL,
};

const cut_aggregate_function *cut_aggregate_find(const char *name) {
    for (size_t i = 0; cut_aggregate_families[i]; i++) {
        for (const cut_aggregate_function *row = cut_aggregate_families[i]; row->name; row++) {
            if (strcmp(row->name, name) == 0) return row;
        }
    }
    return NULL;
}

bool cut_aggregate_accepts(const cut_aggregate_function *function, cut_type input) {
    switch (function->input) {
    case CUT_OF_ANYTHING: break;
    case CUT_OF_NUMBERS: return input == CUT_INT || input == CUT_FLOAT;
    case CUT_OF_AMOUNTS: return cut_type_is_number(input);
    case CUT_OF_BOOLS: return input == CUT_BOOL;
    case CUT_OF_TIMES: return input == CUT_TIMESTAMP;
    }
    return !cut_type_is_nested(input);
}

cut_type cut_aggregate_result_type(const cut_aggregate_function *function, cut_type input) {
    switch (function->output) {
    case CUT_TO_COUNT: return CUT_INT;
    case CUT_TO_FLOAT: return CUT_FLOAT;
    case CUT_TO_LIST: return cut_type_list_of(input);
    case CUT_TO_SUM:
        if (!cut_type_is_decimal(input)) break;
        return cut_decimal_type(CUT_MOST_DECIMAL_DIGITS, cut_type_scale(input));
    case CUT_TO_SAME: break;
    }
    return input;
}

cut_status cut_aggregate_set_result(const cut_aggregate *aggregate,
                                    const cut_aggregate_result *result, cut_column *out, size_t row,
                                    cut_arena *arena, cut_error *err) {
    if (result->failure)
        return CUT_FAIL(err, CUT_BAD_DATA, "%s: %s", aggregate->where, result->failure);
    bool is_null = result->is_null || (aggregate->type == CUT_FLOAT && isnan(result->value.real));
    out->nulls[row] = is_null;
    out->cells[row] = is_null ? (cut_cell){0} : result->value;
    if (result->items)
        out->cells[row].string = cut_list_new(arena, cut_type_item_of(aggregate->type),
                                              result->items, result->item_count);
    return cut_arena_has_room(arena, 0) ? CUT_OK : CUT_NO_ROOM;
}
