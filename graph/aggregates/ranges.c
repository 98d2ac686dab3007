#include "graph/aggregates/ranges.h"

#include "graph/aggregates/tally.h"

static cut_status by_partials(const cut_aggregate *aggregate, const cut_column *values,
                              cut_ranges ranges, cut_column *out, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ranges.count; i++) {
        cut_partial partial = cut_partial_of(aggregate, values, ranges.first[i], ranges.end[i]);
        status = cut_partial_finish(aggregate, &partial, out, i, err);
    }
    return status;
}

static size_t collect(const cut_tally *tally, const cut_column *values, size_t first, size_t end,
                      cut_cell *out, cut_cell *spare) {
    size_t count = 0;
    if (cut_tally_wants_newest_first(tally->aggregate)) {
        for (size_t row = end; row-- > first && count < tally->k;) {
            if (!cut_is_null(values, row)) out[count++] = values->cells[row];
        }
        return count;
    }
    for (size_t row = first; row < end; row++) {
        if (!cut_is_null(values, row)) out[count++] = values->cells[row];
    }
    cut_cells_sort(values->type, out, count, spare);
    return count;
}

static void by_tally(const cut_aggregate *aggregate, const cut_column *values, cut_ranges ranges,
                     cut_column *out, cut_arena *arena) {
    size_t longest = 0;
    for (size_t i = 0; i < ranges.count; i++) {
        longest = CUT_MAX(longest, ranges.end[i] - ranges.first[i]);
    }
    cut_cell *cells = cut_resize(NULL, 2 * longest, sizeof *cells);
    cut_tally tally = cut_tally_new(aggregate, arena);
    for (size_t i = 0; i < ranges.count; i++) {
        size_t count =
            collect(&tally, values, ranges.first[i], ranges.end[i], cells, cells + longest);
        cut_tally_begin(&tally, count);
        cut_tally_add(&tally, cells, count);
        cut_tally_finish(&tally, out, i, arena);
    }
    free(cells);
}

/* The rest are shortcuts for the commonest aggregates. Most ranges hold a few rows, so the cost is
 * in the work around each range, which these keep to a compare or two. */

/* Each range's count of values. With running totals of the NULLs, no range needs a loop. */
static void count_each(const cut_column *values, cut_ranges ranges, cut_cell *out,
                       cut_arena *arena) {
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (size_t i = 0; i < ranges.count; i++) {
        out[i].integer = ranges.end[i] - ranges.first[i];
        low = CUT_MIN(low, ranges.first[i]);
        high = CUT_MAX(high, ranges.end[i]);
    }
    if (!values || !values->nulls || low >= high) return;
    uint32_t *nulls_before = CUT_ARRAY(arena, uint32_t, high - low + 1);
    nulls_before[0] = 0;
    for (uint32_t row = low, total = 0; row < high; row++)
        nulls_before[row + 1 - low] = total += values->nulls[row];
    for (size_t i = 0; i < ranges.count; i++)
        out[i].integer -= nulls_before[ranges.end[i] - low] - nulls_before[ranges.first[i] - low];
}

/* For these two, out's cells start as the counts. */
static void sum_reals(const cut_column *values, cut_ranges ranges, bool average, cut_column *out) {
    for (size_t i = 0; i < ranges.count; i++) {
        int64_t count = out->cells[i].integer;
        double sum = 0;
        for (size_t row = ranges.first[i]; row < ranges.end[i]; row++) {
            sum += values->cells[row].real;
        }
        double result = average ? sum / (double)count : sum;
        cut_result_set_real(out, i, count > 0 ? result : NAN);
    }
}

/* False if a sum left 64 bits on its way; the 128-bit partials then decide. */
static bool sum_ints(const cut_column *values, cut_ranges ranges, bool average, cut_column *out) {
    bool overflowed = false;
    for (size_t i = 0; i < ranges.count; i++) {
        int64_t count = out->cells[i].integer;
        int64_t sum = 0;
        for (size_t row = ranges.first[i]; row < ranges.end[i]; row++) {
            overflowed |= __builtin_add_overflow(sum, values->cells[row].integer, &sum);
        }
        out->cells[i].integer = sum;
        out->nulls[i] = count == 0;
        if (average) out->cells[i].real = (double)sum / (double)CUT_MAX(count, 1);
    }
    return !overflowed;
}

static void extremes(const cut_column *values, cut_ranges ranges, bool is_real, bool greatest,
                     cut_column *out) {
    for (size_t i = 0; i < ranges.count; i++) {
        size_t row = ranges.first[i];
        size_t end = ranges.end[i];
        while (row < end && cut_is_null(values, row)) row++;
        out->nulls[i] = row == end;
        cut_cell best = row < end ? values->cells[row] : (cut_cell){0};
        for (row++; row < end; row++) {
            cut_cell cell = cut_is_null(values, row) ? best : values->cells[row];
            if (is_real) {
                best.real =
                    greatest ? CUT_MAX(cell.real, best.real) : CUT_MIN(cell.real, best.real);
            } else {
                best.integer = greatest ? CUT_MAX(cell.integer, best.integer)
                                        : CUT_MIN(cell.integer, best.integer);
            }
        }
        out->cells[i] = best;
    }
}

static bool by_shortcut(const cut_aggregate *aggregate, const cut_column *values, cut_ranges ranges,
                        cut_column *out, cut_arena *arena) {
    cut_aggregate_kind kind = aggregate->kind;
    if (kind == CUT_AGGREGATE_COUNT) {
        count_each(values, ranges, out->cells, arena);
        memset(out->nulls, 0, ranges.count);
        return true;
    }
    bool is_real = values->type == CUT_FLOAT;
    if (kind == CUT_AGGREGATE_SUM || kind == CUT_AGGREGATE_AVG) {
        count_each(values, ranges, out->cells, arena);
        if (!is_real) return sum_ints(values, ranges, kind == CUT_AGGREGATE_AVG, out);
        sum_reals(values, ranges, kind == CUT_AGGREGATE_AVG, out);
        return true;
    }
    bool is_extreme = kind == CUT_AGGREGATE_MIN || kind == CUT_AGGREGATE_MAX;
    if (!is_extreme || cut_type_has_bytes(values->type)) return false;
    extremes(values, ranges, is_real, kind == CUT_AGGREGATE_MAX, out);
    return true;
}

cut_status cut_aggregate_ranges(const cut_aggregate *aggregate, const cut_column *values,
                                cut_ranges ranges, cut_column *out, cut_arena *arena,
                                cut_error *err) {
    if (by_shortcut(aggregate, values, ranges, out, arena)) return CUT_OK;
    if (cut_aggregate_merges(aggregate)) return by_partials(aggregate, values, ranges, out, err);
    by_tally(aggregate, values, ranges, out, arena);
    return CUT_OK;
}
