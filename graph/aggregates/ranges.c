#include "graph/aggregates/ranges.h"

#include "base/processor.h"
#include "graph/aggregates/changes.h"
#include "graph/aggregates/exact.h"
#include "graph/aggregates/range_tables.h"
#include "graph/aggregates/sliding.h"
#include "graph/aggregates/state.h"

#include <math.h>

/* Sliding keeps a state for each row of the longest range, and one of k values is large. */
static bool have_room_to_slide(const cut_aggregate *aggregate, const cut_column *values,
                               const cut_ranges *ranges) {
    enum { ITEM_BYTES = 32, MOST_BYTES = 32 << 20 };
    size_t k = cut_aggregate_k(aggregate);
    if (k == 1) return true;
    size_t longest = 0;
    uint32_t row = 0;
    for (size_t i = 0; values->type == CUT_STRING && i < ranges->count; i++) {
        if (i == 0 || ranges->first[i] < ranges->first[i - 1]) row = ranges->first[i];
        for (; row < ranges->end[i]; row++) {
            if (!cut_is_null(values, row))
                longest = CUT_MAX(longest, values->cells[row].string->size);
        }
    }
    size_t gap_bytes = ranges->gap && ranges->gap->bytes ? ranges->gap->bytes->size : 0;
    return ranges->sliding.longest_rows * (k * (longest + ITEM_BYTES) + gap_bytes) <= MOST_BYTES;
}

static cut_ranges_methods methods_of(const cut_aggregate *aggregate) {
    if (!cut_aggregate_merges(aggregate))
        return (cut_ranges_methods){cut_ranges_by_sorting, cut_follow_values};
    cut_ranges_method *own = aggregate->function->mergeable.follow;
    return (cut_ranges_methods){cut_ranges_by_states, own ? own : cut_follow_states};
}

cut_status cut_aggregate_ranges(const cut_aggregate *aggregate, const cut_column *values,
                                cut_ranges *ranges, cut_column *out, cut_arena *arena,
                                cut_error *err) {
    const cut_aggregate_function *function = aggregate->function;
    bool counts_fit = !ranges->gap || ranges->gap->count < INT32_MAX / 2;
    if (function->mergeable.shortcut && counts_fit &&
        function->mergeable.shortcut(aggregate, values, ranges, out, arena))
        return CUT_OK;
    bool slides = !ranges->changes.starts && cut_ranges_should_slide(ranges);
    if (slides && function->exact.slide) {
        function->exact.slide(values, ranges, out, arena);
        return CUT_OK;
    }
    if (slides && cut_aggregate_merges(aggregate) && !function->mergeable.follow &&
        have_room_to_slide(aggregate, values, ranges))
        return cut_slide_states(aggregate, values, ranges, out, arena, err);
    return cut_ranges_follow_or_not(methods_of(aggregate), aggregate, values, ranges, out, arena,
                                    err);
}

static void count_changes(const cut_column *values, const cut_ranges *ranges, uint32_t *out,
                          cut_arena *arena) {
    cut_range_changes changes = ranges->changes;
    uint8_t *is_in = cut_arena_zeroed(arena, changes.end_row - changes.first_row);
    int64_t count = ranges->gap ? ranges->gap->count : 0;
    for (size_t i = 0; i < ranges->count; i++) {
        for (size_t change = changes.starts[i]; change < changes.starts[i + 1]; change++) {
            size_t row = changes.rows[change];
            if (!values || !cut_is_null(values, row))
                count += (is_in[row - changes.first_row] ^= 1) ? 1 : -1;
        }
        out[i] = (uint32_t)count;
    }
}

static cut_range_tables *tables_of(const cut_column *values, const cut_ranges *ranges,
                                   cut_arena *arena) {
    if (ranges->tables && ranges->tables->values == values) return ranges->tables;
    cut_range_tables *tables = CUT_ARRAY(arena, cut_range_tables, 1);
    *tables = cut_range_tables_of(values, ranges, arena);
    return tables;
}

cut_range_tables *cut_ranges_tables(const cut_column *values, const cut_ranges *ranges,
                                    cut_arena *arena) {
    return ranges->gap || ranges->changes.starts ? NULL : tables_of(values, ranges, arena);
}

CUT_FOR_EACH_PROCESSOR static void count_rows(const cut_ranges *ranges, uint32_t *restrict out) {
    const uint32_t *first = ranges->first;
    const uint32_t *end = ranges->end;
    uint32_t in_gap = ranges->gap ? (uint32_t)ranges->gap->count : 0;
    for (size_t i = 0, count = ranges->count; i < count; i++) out[i] = end[i] - first[i] + in_gap;
}

const uint32_t *cut_ranges_count(const cut_column *values, cut_ranges *ranges, cut_arena *arena) {
    const uint8_t *nulls = values ? values->nulls : NULL;
    if (ranges->last_count.counts && ranges->last_count.nulls == nulls)
        return ranges->last_count.counts;
    uint32_t *counts = CUT_ARRAY(arena, uint32_t, ranges->count);
    if (ranges->changes.starts) {
        count_changes(values, ranges, counts, arena);
    } else {
        count_rows(ranges, counts);
        if (nulls)
            cut_range_tables_subtract_nulls(tables_of(values, ranges, arena), ranges, counts);
    }
    ranges->last_count.nulls = nulls;
    return ranges->last_count.counts = counts;
}

/* Without its sign, a NaN's bits are greater than those of infinity. */
CUT_FOR_EACH_PROCESSOR static void mark_nulls(int64_t *restrict bits, uint8_t *restrict nulls,
                                              bool are_real, const uint32_t *counts, size_t count) {
    int64_t largest = are_real ? (cut_cell){.real = INFINITY}.integer : INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        int64_t is_null = (counts[i] == 0) | ((bits[i] & INT64_MAX) > largest);
        nulls[i] = (uint8_t)is_null;
        bits[i] &= is_null - 1;
    }
}

void cut_ranges_mark_nulls(const cut_ranges *ranges, const uint32_t *counts, cut_column *out) {
    mark_nulls(&out->cells->integer, out->nulls, out->type == CUT_FLOAT, counts, ranges->count);
}

CUT_FOR_EACH_PROCESSOR static void mark_empty(const uint32_t *counts, size_t count,
                                              uint8_t *restrict nulls) {
    for (size_t i = 0; i < count; i++) nulls[i] = counts[i] == 0;
}

void cut_ranges_mark_empty(const cut_ranges *ranges, const uint32_t *counts, cut_column *out) {
    mark_empty(counts, ranges->count, out->nulls);
}
