#include "graph/aggregates/exact.h"

#include "base/list.h"
#include "base/timestamp.h"

cut_exact_aggregate cut_exact_new(const cut_aggregate *aggregate, cut_arena *arena) {
    size_t k = cut_type_is_list(aggregate->type) ? (size_t)aggregate->parameter : 0;
    if (aggregate->kind == CUT_AGGREGATE_MODE) k = 1;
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
    exact->seen = exact->repeats = exact->distinct = 0;
    exact->kept = 0;
    exact->previous = (cut_cell){0};
}

/* Values come in ascending order and only a greater count moves ahead, so ties go to the least. */
static void end_repeats(cut_exact_aggregate *exact) {
    if (exact->repeats == 0) return;
    exact->distinct++;
    size_t place = exact->kept;
    for (; place > 0 && exact->counts[place - 1] < exact->repeats; place--) {
        if (place == exact->k) continue;
        exact->values[place] = exact->values[place - 1];
        exact->counts[place] = exact->counts[place - 1];
    }
    if (place < exact->k) {
        exact->values[place] = exact->previous;
        exact->counts[place] = exact->repeats;
        exact->kept = CUT_MIN(exact->kept + 1, exact->k);
    }
    exact->repeats = 0;
}

static void add_repeats(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (exact->repeats > 0 && cut_cell_compare(exact->type, values[i], exact->previous) != 0) {
            end_repeats(exact);
        }
        exact->previous = values[i];
        exact->repeats++;
    }
}

static double quantile_place(const cut_exact_aggregate *exact) {
    return (double)(exact->total - 1) * exact->aggregate->parameter;
}

static void take_if_here(const cut_exact_aggregate *exact, const cut_cell *values, size_t count,
                         double place, double *out) {
    int64_t index = (int64_t)place - exact->seen;
    if (index < 0 || index >= (int64_t)count) return;
    *out = exact->type == CUT_FLOAT ? values[index].real : (double)values[index].integer;
}

static void add_gaps(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t earlier_gaps = exact->seen + (int64_t)i - 1;
        cut_moments gap = {.origin.integer = values[i].integer - exact->previous.integer};
        double gap_us = (double)gap.origin.integer;
        exact->previous = values[i];
        if (earlier_gaps <= 0) {
            exact->low = exact->high = gap_us;
            exact->gaps = gap;
            continue;
        }
        exact->low = CUT_MIN(exact->low, gap_us);
        exact->high = CUT_MAX(exact->high, gap_us);
        cut_moments_merge(CUT_INT, &exact->gaps, earlier_gaps, &gap, 1);
    }
}

void cut_exact_add(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    switch (exact->aggregate->kind) {
    case CUT_AGGREGATE_LAST_K:
        for (size_t i = 0; i < count && exact->kept < exact->k; i++) {
            exact->values[exact->kept++] = values[i];
        }
        break;
    case CUT_AGGREGATE_QUANTILE:
        take_if_here(exact, values, count, floor(quantile_place(exact)), &exact->low);
        take_if_here(exact, values, count, ceil(quantile_place(exact)), &exact->high);
        break;
    case CUT_AGGREGATE_MIN_GAP:
    case CUT_AGGREGATE_MAX_GAP:
    case CUT_AGGREGATE_STDDEV_GAP: add_gaps(exact, values, count); break;
    default: add_repeats(exact, values, count); break;
    }
    exact->seen += (int64_t)count;
}

void cut_exact_keep(cut_exact_aggregate *exact, cut_arena *arena) {
    exact->previous = cut_cell_copy(exact->type, exact->previous, arena);
    for (size_t i = 0; i < exact->kept; i++) {
        exact->values[i] = cut_cell_copy(exact->type, exact->values[i], arena);
    }
}

static double real_result(const cut_exact_aggregate *exact) {
    cut_aggregate_kind kind = exact->aggregate->kind;
    if (kind == CUT_AGGREGATE_QUANTILE) {
        double share = quantile_place(exact) - floor(quantile_place(exact));
        return exact->low == exact->high ? exact->low
                                         : exact->low * (1 - share) + exact->high * share;
    }
    if (exact->total < 2) return NAN;
    double gap_us = kind == CUT_AGGREGATE_MIN_GAP ? exact->low : exact->high;
    if (kind == CUT_AGGREGATE_STDDEV_GAP) {
        gap_us = sqrt(cut_moments_variance(&exact->gaps, exact->total - 1));
    }
    return gap_us / (double)CUT_SECOND_US;
}

void cut_exact_finish(cut_exact_aggregate *exact, cut_column *out, size_t row, cut_arena *arena) {
    end_repeats(exact);
    cut_aggregate_kind kind = exact->aggregate->kind;
    out->nulls[row] = exact->total == 0 && kind != CUT_AGGREGATE_COUNT_DISTINCT;
    if (exact->total == 0 || kind == CUT_AGGREGATE_COUNT_DISTINCT) {
        out->cells[row].integer = exact->distinct;
    } else if (kind == CUT_AGGREGATE_MODE) {
        out->cells[row] = exact->values[0];
    } else if (cut_type_is_list(out->type)) {
        out->cells[row].string = cut_list_new(arena, exact->type, exact->values, exact->kept);
    } else {
        cut_result_set_real(out, row, real_result(exact));
    }
}
