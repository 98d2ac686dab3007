#include "graph/aggregates/tally.h"

#include "base/list.h"
#include "base/timestamp.h"

cut_tally cut_tally_new(const cut_aggregate *aggregate, cut_arena *arena) {
    size_t k = cut_type_is_list(aggregate->type) ? (size_t)aggregate->parameter : 0;
    if (aggregate->kind == CUT_AGGREGATE_MODE) k = 1;
    return (cut_tally){
        .aggregate = aggregate,
        .type = cut_expression_type(aggregate->argument),
        .k = k,
        .values = CUT_ARRAY(arena, cut_cell, k),
        .counts = CUT_ARRAY(arena, int64_t, k),
    };
}

void cut_tally_begin(cut_tally *tally, size_t total) {
    tally->total = (int64_t)total;
    tally->seen = tally->repeats = tally->distinct = 0;
    tally->kept = 0;
    tally->previous = (cut_cell){0};
}

/* Values come in ascending order and only a greater count moves ahead, so ties go to the least. */
static void end_repeats(cut_tally *tally) {
    if (tally->repeats == 0) return;
    tally->distinct++;
    size_t place = tally->kept;
    for (; place > 0 && tally->counts[place - 1] < tally->repeats; place--) {
        if (place == tally->k) continue;
        tally->values[place] = tally->values[place - 1];
        tally->counts[place] = tally->counts[place - 1];
    }
    if (place < tally->k) {
        tally->values[place] = tally->previous;
        tally->counts[place] = tally->repeats;
        tally->kept = CUT_MIN(tally->kept + 1, tally->k);
    }
    tally->repeats = 0;
}

static void add_repeats(cut_tally *tally, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (tally->repeats > 0 && cut_cell_compare(tally->type, values[i], tally->previous) != 0) {
            end_repeats(tally);
        }
        tally->previous = values[i];
        tally->repeats++;
    }
}

static double quantile_place(const cut_tally *tally) {
    return (double)(tally->total - 1) * tally->aggregate->parameter;
}

static void take_if_here(const cut_tally *tally, const cut_cell *values, size_t count, double place,
                         double *out) {
    int64_t index = (int64_t)place - tally->seen;
    if (index < 0 || index >= (int64_t)count) return;
    *out = tally->type == CUT_FLOAT ? values[index].real : (double)values[index].integer;
}

static void add_gaps(cut_tally *tally, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t earlier_gaps = tally->seen + (int64_t)i - 1;
        cut_moments gap = {.origin.integer = values[i].integer - tally->previous.integer};
        double gap_us = (double)gap.origin.integer;
        tally->previous = values[i];
        if (earlier_gaps <= 0) {
            tally->low = tally->high = gap_us;
            tally->gaps = gap;
            continue;
        }
        tally->low = CUT_MIN(tally->low, gap_us);
        tally->high = CUT_MAX(tally->high, gap_us);
        cut_moments_merge(CUT_INT, &tally->gaps, earlier_gaps, &gap, 1);
    }
}

void cut_tally_add(cut_tally *tally, const cut_cell *values, size_t count) {
    switch (tally->aggregate->kind) {
    case CUT_AGGREGATE_LAST_K:
        for (size_t i = 0; i < count && tally->kept < tally->k; i++) {
            tally->values[tally->kept++] = values[i];
        }
        break;
    case CUT_AGGREGATE_QUANTILE:
        take_if_here(tally, values, count, floor(quantile_place(tally)), &tally->low);
        take_if_here(tally, values, count, ceil(quantile_place(tally)), &tally->high);
        break;
    case CUT_AGGREGATE_MIN_GAP:
    case CUT_AGGREGATE_MAX_GAP:
    case CUT_AGGREGATE_STDDEV_GAP: add_gaps(tally, values, count); break;
    default: add_repeats(tally, values, count); break;
    }
    tally->seen += (int64_t)count;
}

void cut_tally_keep(cut_tally *tally, cut_arena *arena) {
    tally->previous = cut_cell_copy(tally->type, tally->previous, arena);
    for (size_t i = 0; i < tally->kept; i++) {
        tally->values[i] = cut_cell_copy(tally->type, tally->values[i], arena);
    }
}

static double real_result(const cut_tally *tally) {
    cut_aggregate_kind kind = tally->aggregate->kind;
    if (kind == CUT_AGGREGATE_QUANTILE) {
        double share = quantile_place(tally) - floor(quantile_place(tally));
        return tally->low == tally->high ? tally->low
                                         : tally->low * (1 - share) + tally->high * share;
    }
    if (tally->total < 2) return NAN;
    double gap_us = kind == CUT_AGGREGATE_MIN_GAP ? tally->low : tally->high;
    if (kind == CUT_AGGREGATE_STDDEV_GAP) {
        gap_us = sqrt(cut_moments_variance(&tally->gaps, tally->total - 1));
    }
    return gap_us / (double)CUT_SECOND_US;
}

void cut_tally_finish(cut_tally *tally, cut_column *out, size_t row, cut_arena *arena) {
    end_repeats(tally);
    cut_aggregate_kind kind = tally->aggregate->kind;
    out->nulls[row] = tally->total == 0 && kind != CUT_AGGREGATE_COUNT_DISTINCT;
    if (tally->total == 0 || kind == CUT_AGGREGATE_COUNT_DISTINCT) {
        out->cells[row].integer = tally->distinct;
    } else if (kind == CUT_AGGREGATE_MODE) {
        out->cells[row] = tally->values[0];
    } else if (cut_type_is_list(out->type)) {
        out->cells[row].string = cut_list_new(arena, tally->type, tally->values, tally->kept);
    } else {
        cut_result_set_real(out, row, real_result(tally));
    }
}
