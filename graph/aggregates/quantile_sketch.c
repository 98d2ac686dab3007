/* An approximate quantile: that of the values once each is rounded to 7 significant bits, which
 * moves it by at most 1/128. As in DDSketch, there are then few enough values to count each. */
#include "graph/aggregates/quantiles.h"
#include "graph/aggregates/state.h"
#include "graph/aggregates/value_counts.h"

#include <float.h>

/* A bucket is a rounded value, as a number that ascends with it. Each power of two has 64. */
enum { STEPS = 64, LEAST_EXPONENT = -1080, INFINITE = 2200 * STEPS, BUCKET_OF_ZERO = 1 << 18 };

/* A state's bytes are entries in their order: a bucket in the high bits, and its count below. */
enum { COUNT_BITS = 44 };
typedef uint64_t entry __attribute__((aligned(1), may_alias));

static int64_t bucket_of(cut_type type, cut_cell cell) {
    double value = type == CUT_FLOAT ? cell.real : (double)cell.integer;
    if (value == 0) return BUCKET_OF_ZERO;
    int exponent = 0;
    double fraction = frexp(fabs(value), &exponent);
    int64_t size = isinf(value) ? INFINITE
                                : (int64_t)(exponent - LEAST_EXPONENT - 1) * STEPS +
                                      (int64_t)(fraction * 2 * STEPS + 0.5);
    return BUCKET_OF_ZERO + (value < 0 ? -size : size);
}

static double value_of(int64_t bucket) {
    int64_t size = llabs(bucket - BUCKET_OF_ZERO);
    double fraction = (double)(size % STEPS + STEPS) / (2 * STEPS);
    double value = size == INFINITE
                       ? INFINITY
                       : fmin(ldexp(fraction, (int)(size / STEPS) + LEAST_EXPONENT), DBL_MAX);
    return size == 0 ? 0 : bucket < BUCKET_OF_ZERO ? -value : value;
}

static int64_t bucket_in(uint64_t bits) { return (int64_t)(bits >> COUNT_BITS); }
static int64_t count_in(uint64_t bits) { return (int64_t)(bits % (UINT64_C(1) << COUNT_BITS)); }

static const entry *entries_of(const cut_aggregate_state *state) {
    return (const entry *)(const void *)state->bytes->bytes;
}

static size_t count_entries(const cut_aggregate_state *state) {
    return state->bytes->size / sizeof(entry);
}

/* Adds one that is not before the last. Returns how many there are then. */
static size_t append(uint64_t *entries, size_t count, uint64_t added) {
    bool is_new = count == 0 || bucket_in(entries[count - 1]) != bucket_in(added);
    if (is_new) entries[count] = added;
    if (!is_new) entries[count - 1] += (uint64_t)count_in(added);
    return count + is_new;
}

/* Frees entries. */
static void set_entries(cut_aggregate_state *state, uint64_t *entries, size_t count) {
    size_t size = count * sizeof *entries;
    memcpy(cut_aggregate_state_resize(state, size), entries, size);
    free(entries);
}

static void add(cut_aggregate_state *state, const cut_value_range *range) {
    size_t count = 0;
    cut_cell *buckets = cut_resize(NULL, 2 * (size_t)state->count, sizeof *buckets);
    for (size_t row = range->first; row < range->end; row++) {
        if (!cut_is_null(range->values, row))
            buckets[count++].integer = bucket_of(range->values->type, range->values->cells[row]);
    }
    cut_cells_sort(CUT_INT, buckets, count, buckets + count);
    uint64_t *entries = cut_resize(NULL, count, sizeof *entries);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        distinct = append(entries, distinct, (uint64_t)buckets[i].integer << COUNT_BITS | 1);
    set_entries(state, entries, distinct);
    free(buckets);
}

static void merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    const entry *a = entries_of(into);
    const entry *b = entries_of(from);
    const entry *a_end = a + count_entries(into);
    const entry *b_end = b + count_entries(from);
    uint64_t *entries =
        cut_resize(NULL, count_entries(into) + count_entries(from), sizeof *entries);
    size_t count = 0;
    while (a < a_end || b < b_end)
        count = append(entries, count, b == b_end || (a < a_end && *a < *b) ? *a++ : *b++);
    set_entries(into, entries, count);
}

/* The value that so many others come before. */
static double value_after(const cut_aggregate_state *state, int64_t others) {
    const entry *next = entries_of(state);
    for (; others >= count_in(*next); next++) others -= count_in(*next);
    return value_of(bucket_in(*next));
}

static cut_aggregate_result finish(const cut_aggregate_state *state) {
    double place = cut_quantile_place(state->aggregate, state->count);
    return cut_quantile_between(value_after(state, (int64_t)floor(place)),
                                value_after(state, (int64_t)ceil(place)), place);
}

static bool decode(cut_aggregate_state *state, cut_bytes heap) {
    if (!cut_decode_state_bytes(state, heap) || state->bytes->size % sizeof(entry) != 0)
        return false;
    uint64_t total = 0;
    for (size_t i = 0; i < count_entries(state); i++)
        total += (uint64_t)count_in(entries_of(state)[i]);
    return total == (uint64_t)state->count && total < UINT64_C(1) << (COUNT_BITS - 4);
}

/* The counts of the rows' rounded values, with those of the gap in the window. */
static cut_value_counts start_counts(const cut_column *values, const cut_ranges *ranges,
                                     cut_arena *arena) {
    size_t first = ranges->changes.first_row;
    size_t rows = ranges->changes.end_row - first;
    size_t in_gap = ranges->gap ? count_entries(ranges->gap) : 0;
    cut_column rounded = cut_column_of_nulls(arena, CUT_NO_COLUMN, CUT_FLOAT, rows + in_gap);
    for (size_t i = 0; i < rows + in_gap; i++) {
        rounded.nulls[i] = i < rows && cut_is_null(values, first + i);
        rounded.cells[i].real =
            value_of(i < rows ? bucket_of(values->type, values->cells[first + i])
                              : bucket_in(entries_of(ranges->gap)[i - rows]));
    }
    cut_value_counts counts = cut_value_counts_new(&rounded, 0, rows + in_gap, NULL, arena);
    for (size_t i = 0; i < in_gap; i++)
        cut_value_counts_add(&counts, counts.values.ranks[rows + i],
                             count_in(entries_of(ranges->gap)[i]));
    return counts;
}

static cut_status follow(const cut_aggregate *aggregate, const cut_column *values,
                         const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                         cut_error *err) {
    cut_arena scratch = {0};
    cut_value_counts counts = start_counts(values, ranges, &scratch);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ranges->count; i++) {
        cut_value_counts_follow(&counts, &ranges->changes, i);
        cut_aggregate_result result = cut_value_counts_total(&counts) > 0
                                          ? cut_quantile_of_counts(aggregate, &counts)
                                          : cut_aggregate_of_nothing(aggregate);
        status = cut_aggregate_set_result(aggregate, &result, out, i, arena, err);
    }
    cut_arena_free(&scratch);
    return status;
}

static const cut_state_type rounded = {19, add, merge, NULL, cut_encode_state_bytes, decode};

const cut_aggregate_function cut_quantile_sketch_aggregates[] = {
    {"approx_quantile", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_WITH_FRACTION,
     CUT_SKETCH(&rounded, finish, follow)},
    {0},
};
