#include "graph/aggregates/ranges.h"

#include "base/processor.h"
#include "graph/aggregates/exact.h"
#include "graph/aggregates/short_ranges.h"

static cut_status by_states(const cut_aggregate *aggregate, const cut_column *values,
                            cut_ranges ranges, cut_column *out, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ranges.count; i++) {
        cut_aggregate_state state =
            cut_aggregate_state_of(aggregate, values, ranges.first[i], ranges.end[i]);
        status = cut_aggregate_state_finish(aggregate, &state, out, i, err);
    }
    return status;
}

static size_t collect(const cut_exact_aggregate *exact, const cut_column *values, size_t first,
                      size_t end, cut_cell *out, cut_cell *spare) {
    size_t count = 0;
    if (cut_exact_wants_newest_first(exact->aggregate)) {
        for (size_t row = end; row-- > first && count < exact->k;) {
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

static void by_sorting(const cut_aggregate *aggregate, const cut_column *values, cut_ranges ranges,
                       cut_column *out, cut_arena *arena) {
    size_t longest = 0;
    for (size_t i = 0; i < ranges.count; i++) {
        longest = CUT_MAX(longest, ranges.end[i] - ranges.first[i]);
    }
    cut_cell *cells = cut_resize(NULL, 2 * longest, sizeof *cells);
    cut_exact_aggregate exact = cut_exact_new(aggregate, arena);
    for (size_t i = 0; i < ranges.count; i++) {
        size_t count =
            collect(&exact, values, ranges.first[i], ranges.end[i], cells, cells + longest);
        cut_exact_begin(&exact, count);
        cut_exact_add(&exact, cells, count);
        cut_exact_finish(&exact, out, i, arena);
    }
    free(cells);
}

/* The rest are shortcuts for the commonest aggregates. Most ranges hold a few rows, so the cost is
 * in the work around each range, which these keep to a compare or two. */

/* Each range's count of values. With running totals of the NULLs, no range needs a loop. */
CUT_FOR_EACH_PROCESSOR static void count_each(const cut_column *values, const cut_ranges *ranges,
                                              uint32_t *restrict out, cut_arena *arena) {
    const uint32_t *first = ranges->first;
    const uint32_t *end = ranges->end;
    size_t count = ranges->count;
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = end[i] - first[i];
        low = CUT_MIN(low, first[i]);
        high = CUT_MAX(high, end[i]);
    }
    if (!values || !values->nulls || low >= high) return;
    const uint8_t *nulls = values->nulls;
    uint32_t *nulls_before = CUT_ARRAY(arena, uint32_t, high - low + 1);
    nulls_before[0] = 0;
    for (uint32_t row = low, total = 0; row < high; row++)
        nulls_before[row + 1 - low] = total += nulls[row];
    for (size_t i = 0; i < count; i++)
        out[i] -= nulls_before[end[i] - low] - nulls_before[first[i] - low];
}

static void sum_reals(const cut_column *values, cut_ranges *ranges, cut_cell *out,
                      cut_arena *arena) {
    if (cut_list_members(ranges, arena)) {
        cut_sum_member_reals(ranges, values, out);
        return;
    }
    for (size_t i = 0; i < ranges->count; i++) {
        double sum = 0;
        for (size_t row = ranges->first[i]; row < ranges->end[i]; row++)
            sum += values->cells[row].real;
        out[i].real = sum;
    }
}

/* False if a sum left 64 bits on its way; the 128-bit states then decide. */
static bool sum_ints(const cut_column *values, cut_ranges *ranges, cut_cell *out,
                     cut_arena *arena) {
    if (cut_list_members(ranges, arena)) return cut_sum_member_ints(ranges, values, out);
    bool overflowed = false;
    for (size_t i = 0; i < ranges->count; i++) {
        int64_t sum = 0;
        for (size_t row = ranges->first[i]; row < ranges->end[i]; row++)
            overflowed |= __builtin_add_overflow(sum, values->cells[row].integer, &sum);
        out[i].integer = sum;
    }
    return !overflowed;
}

/* The rows are in order of these very values. */
static void take_ends(const cut_cell *cells, const cut_ranges *ranges, bool greatest,
                      cut_cell *out) {
    static const cut_cell none = {0};
    for (size_t i = 0; i < ranges->count; i++) {
        uint32_t row = greatest ? ranges->end[i] - 1 : ranges->first[i];
        out[i] = *(ranges->first[i] < ranges->end[i] ? cells + row : &none);
    }
}

static cut_cell find_extreme(const cut_column *values, size_t row, size_t end, bool greatest) {
    while (row < end && cut_is_null(values, row)) row++;
    cut_cell best = row < end ? values->cells[row] : (cut_cell){0};
    for (row++; row < end; row++) {
        cut_cell cell = cut_is_null(values, row) ? best : values->cells[row];
        if (values->type == CUT_FLOAT) {
            best.real = greatest ? CUT_MAX(cell.real, best.real) : CUT_MIN(cell.real, best.real);
        } else {
            best.integer = greatest ? CUT_MAX(cell.integer, best.integer)
                                    : CUT_MIN(cell.integer, best.integer);
        }
    }
    return best;
}

static void find_extremes(const cut_column *values, cut_ranges *ranges, bool greatest,
                          cut_cell *out, cut_arena *arena) {
    if (values->cells == ranges->dates && !values->nulls) {
        take_ends(values->cells, ranges, greatest, out);
    } else if (cut_list_members(ranges, arena)) {
        cut_find_member_extremes(ranges, values, greatest, out);
    } else {
        for (size_t i = 0; i < ranges->count; i++)
            out[i] = find_extreme(values, ranges->first[i], ranges->end[i], greatest);
    }
}

CUT_FOR_EACH_PROCESSOR static void divide_by_counts(cut_cell *restrict sums, bool are_real,
                                                    const uint32_t *counts, size_t count) {
    for (size_t i = 0; !are_real && i < count; i++) sums[i].real = (double)sums[i].integer;
    for (size_t i = 0; i < count; i++) sums[i].real /= (int32_t)counts[i];
}

/* A range with no values has a NULL, and so has a sum of opposite infinities. */
CUT_FOR_EACH_PROCESSOR static void mark_nulls(int64_t *restrict bits, uint8_t *restrict nulls,
                                              bool are_real, const uint32_t *counts, size_t count) {
    int64_t largest = are_real ? (cut_cell){.real = INFINITY}.integer : INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        int64_t is_null = (counts[i] == 0) | ((bits[i] & INT64_MAX) > largest);
        nulls[i] = (uint8_t)is_null;
        bits[i] &= is_null - 1;
    }
}

static bool by_shortcut(const cut_aggregate *aggregate, const cut_column *values,
                        cut_ranges *ranges, cut_column *out, cut_arena *arena) {
    cut_aggregate_kind kind = aggregate->kind;
    bool is_sum = kind == CUT_AGGREGATE_SUM || kind == CUT_AGGREGATE_AVG;
    bool is_extreme = kind == CUT_AGGREGATE_MIN || kind == CUT_AGGREGATE_MAX;
    if (kind != CUT_AGGREGATE_COUNT && !is_sum && (!is_extreme || cut_type_has_bytes(values->type)))
        return false;
    size_t count = ranges->count;
    cut_cell *cells = out->cells;
    uint32_t *counts = CUT_ARRAY(arena, uint32_t, count);
    count_each(values, ranges, counts, arena);
    if (kind == CUT_AGGREGATE_COUNT) {
        for (size_t i = 0; i < count; i++) cells[i].integer = counts[i];
        memset(out->nulls, 0, count);
        return true;
    }
    bool are_real = values->type == CUT_FLOAT;
    if (is_extreme) find_extremes(values, ranges, kind == CUT_AGGREGATE_MAX, cells, arena);
    if (is_sum && are_real) sum_reals(values, ranges, cells, arena);
    if (is_sum && !are_real && !sum_ints(values, ranges, cells, arena)) return false;
    if (kind == CUT_AGGREGATE_AVG) divide_by_counts(cells, are_real, counts, count);
    mark_nulls(&cells->integer, out->nulls, aggregate->type == CUT_FLOAT, counts, count);
    return true;
}

cut_status cut_aggregate_ranges(const cut_aggregate *aggregate, const cut_column *values,
                                cut_ranges *ranges, cut_column *out, cut_arena *arena,
                                cut_error *err) {
    if (by_shortcut(aggregate, values, ranges, out, arena)) return CUT_OK;
    if (cut_aggregate_merges(aggregate)) return by_states(aggregate, values, *ranges, out, err);
    by_sorting(aggregate, values, *ranges, out, arena);
    return CUT_OK;
}
