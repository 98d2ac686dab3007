/* Counts, sums and averages. Ints and decimals add up in 128 bits, so that only a result can
 * overflow, and floats in about 106, so that only a result is rounded. */
#include "graph/aggregates/sums.h"

#include "base/double_double.h"
#include "base/processor.h"
#include "graph/aggregates/range_tables.h"
#include "graph/aggregates/ranges.h"
#include "graph/aggregates/sliding.h"

/* A count needs no more than the count that every state has. */
static void add_nothing(cut_aggregate_state *state, const cut_value_range *range) {
    (void)state, (void)range;
}

static void merge_nothing(cut_aggregate_state *into, const cut_aggregate_state *from) {
    (void)into, (void)from;
}

static bool remove_nothing(cut_aggregate_state *from, const cut_aggregate_state *part) {
    (void)from, (void)part;
    return true;
}

static cut_aggregate_result finish_count(const cut_aggregate_state *state) {
    return (cut_aggregate_result){.value.integer = state->count};
}

CUT_FOR_EACH_PROCESSOR static void widen_counts(const uint32_t *counts, size_t count,
                                                cut_cell *restrict out) {
    for (size_t i = 0; i < count; i++) out[i].integer = counts[i];
}

static bool count_ranges(const cut_aggregate *aggregate, const cut_column *values,
                         cut_ranges *ranges, cut_column *out, cut_arena *arena) {
    (void)aggregate;
    widen_counts(cut_ranges_count(values, ranges, arena), ranges->count, out->cells);
    memset(out->nulls, 0, ranges->count);
    return true;
}

static bool is_real(const cut_aggregate_state *state) {
    return cut_expression_type(state->aggregate->argument) == CUT_FLOAT;
}

static cut_double_double real_sum(const cut_cell *fields) {
    return (cut_double_double){fields[0].real, fields[1].real};
}

static void set_real_sum(cut_cell *fields, cut_double_double sum) {
    fields[0].real = sum.high;
    fields[1].real = sum.low;
}

/* A NULL's cell is zero, so no sum looks for NULLs. */
static inline cut_double_double add_reals(const cut_cell *cells, size_t first, size_t end) {
    cut_double_double sum = {0};
    for (size_t row = first; row < end; row++) sum = cut_dd_add_float(sum, cells[row].real);
    return sum;
}

static void add_sum(cut_aggregate_state *state, const cut_value_range *range) {
    const cut_cell *cells = range->values->cells;
    if (range->values->type == CUT_FLOAT) {
        set_real_sum(state->fields, add_reals(cells, range->first, range->end));
        return;
    }
    cut_wide_int sum = 0;
    for (size_t row = range->first; row < range->end; row++) sum += cells[row].integer;
    cut_set_wide_int(state->fields, sum);
}

void cut_sum_merge(cut_type type, cut_cell *into, const cut_cell *from) {
    if (type == CUT_FLOAT) {
        set_real_sum(into, cut_dd_add(real_sum(into), real_sum(from)));
    } else {
        cut_set_wide_int(into, cut_wide_int_in(into) + cut_wide_int_in(from));
    }
}

static void merge_sums(cut_aggregate_state *into, const cut_aggregate_state *from) {
    cut_sum_merge(cut_expression_type(into->aggregate->argument), into->fields, from->fields);
}

/* Subtracting a float would not bring back the digits that adding it rounded away. */
static bool remove_sum(cut_aggregate_state *from, const cut_aggregate_state *part) {
    if (is_real(from)) return false;
    cut_set_wide_int(from->fields, cut_wide_int_in(from->fields) - cut_wide_int_in(part->fields));
    return true;
}

cut_aggregate_result cut_sum_finish(const cut_aggregate *aggregate, const cut_cell *fields) {
    if (aggregate->type == CUT_FLOAT)
        return (cut_aggregate_result){.value.real = cut_dd_round(real_sum(fields))};
    cut_wide_int sum = cut_wide_int_in(fields);
    if (cut_units_fit(aggregate->type, sum))
        return (cut_aggregate_result){.value.integer = (int64_t)sum};
    return (cut_aggregate_result){
        .failure =
            aggregate->type == CUT_INT
                ? "the sum overflows a 64-bit int; sum the values as float instead"
                : "the sum has over 18 digits; use fewer decimals, or sum the values as float"};
}

static cut_aggregate_result finish_sum(const cut_aggregate_state *state) {
    return cut_sum_finish(state->aggregate, state->fields);
}

/* How many of a sum's units make 1. */
static double units_in_one(cut_type type) { return (double)cut_power_of_ten(cut_type_scale(type)); }

static cut_aggregate_result finish_avg(const cut_aggregate_state *state) {
    double sum = is_real(state) ? cut_dd_round(real_sum(state->fields))
                                : (double)cut_wide_int_in(state->fields);
    double units = units_in_one(cut_expression_type(state->aggregate->argument));
    return (cut_aggregate_result){.value.real = sum / ((double)state->count * units)};
}

static inline cut_double_double as_reals(cut_small_state sum) {
    return (cut_double_double){sum.first.real, sum.second.real};
}
static inline cut_small_state of_reals(cut_double_double sum) {
    return (cut_small_state){{.real = sum.high}, {.real = sum.low}};
}
static inline cut_small_state add_real(cut_small_state sum, cut_cell value) {
    return of_reals(cut_dd_add_float(as_reals(sum), value.real));
}
static inline cut_small_state merge_reals(cut_small_state a, cut_small_state b) {
    return of_reals(cut_dd_add(as_reals(a), as_reals(b)));
}
static inline bool finish_reals(cut_small_state sum, cut_cell *out) {
    out->real = cut_dd_round(as_reals(sum));
    return true;
}

static void sum_reals(const cut_cell *cells, cut_ranges *ranges, cut_cell *out, cut_arena *arena) {
    if (cut_ranges_should_slide(ranges)) {
        cut_small_aggregate sum = {.add = add_real, .merge = merge_reals, .finish = finish_reals};
        cut_slide_small(sum, cells, NULL, ranges, out, arena);
    } else {
        for (size_t i = 0; i < ranges->count; i++)
            out[i].real = cut_dd_round(add_reals(cells, ranges->first[i], ranges->end[i]));
    }
}

static inline cut_wide_int as_int(cut_small_state sum) {
    cut_wide_int wide;
    memcpy(&wide, &sum, sizeof wide);
    return wide;
}
static inline cut_small_state of_int(cut_wide_int wide) {
    cut_small_state sum;
    memcpy(&sum, &wide, sizeof sum);
    return sum;
}
static inline cut_small_state add_int(cut_small_state sum, cut_cell value) {
    return of_int(as_int(sum) + value.integer);
}
static inline cut_small_state merge_ints(cut_small_state a, cut_small_state b) {
    return of_int(as_int(a) + as_int(b));
}
static inline bool finish_ints(cut_small_state sum, cut_cell *out) {
    out->integer = (int64_t)as_int(sum);
    return out->integer == as_int(sum);
}

/* False if a sum left 64 bits on its way. States, which have 128, then decide. */
static bool sum_ints(const cut_cell *cells, cut_ranges *ranges, cut_cell *out, cut_arena *arena) {
    cut_small_aggregate wide = {.add = add_int, .merge = merge_ints, .finish = finish_ints};
    if (cut_ranges_should_slide(ranges))
        return cut_slide_small(wide, cells, NULL, ranges, out, arena);
    bool overflowed = false;
    for (size_t i = 0; i < ranges->count; i++) {
        int64_t sum = 0;
        for (size_t row = ranges->first[i]; row < ranges->end[i]; row++)
            overflowed |= __builtin_add_overflow(sum, cells[row].integer, &sum);
        out[i].integer = sum;
    }
    return !overflowed;
}

/* A sum of no values stays zero. */
CUT_FOR_EACH_PROCESSOR static void divide_by_counts(double *restrict sums, double units,
                                                    const uint32_t *counts, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] /= (int32_t)(counts[i] | (counts[i] - 1) >> 31) * units;
}

/* If out stays as it is, a mean of the same values can start from it. */
static bool sum_by_tables(const cut_column *values, cut_ranges *ranges, bool stays, cut_cell *out,
                          cut_arena *arena) {
    if (ranges->last_sum.sums && ranges->last_sum.values == values->cells) {
        memcpy(out, ranges->last_sum.sums, ranges->count * sizeof *out);
        return true;
    }
    cut_range_tables *tables = cut_ranges_tables(values, ranges, arena);
    if (!tables || !cut_range_tables_sum(tables, ranges, out)) return false;
    ranges->last_sum.values = values->cells;
    ranges->last_sum.sums = stays ? out : NULL;
    return true;
}

static bool add_up_ranges(const cut_column *values, cut_ranges *ranges, bool averages,
                          cut_column *out, cut_arena *arena) {
    bool are_real = values->type == CUT_FLOAT;
    bool are_finite = sum_by_tables(values, ranges, !averages, out->cells, arena);
    if (!are_finite && are_real) sum_reals(values->cells, ranges, out->cells, arena);
    if (!are_finite && !are_real && !sum_ints(values->cells, ranges, out->cells, arena))
        return false;
    for (size_t i = 0; cut_type_is_decimal(out->type) && i < ranges->count; i++) {
        if (!cut_units_fit(out->type, out->cells[i].integer)) return false;
    }
    const uint32_t *counts = cut_ranges_count(values, ranges, arena);
    for (size_t i = 0; averages && !are_real && i < ranges->count; i++)
        out->cells[i].real = (double)out->cells[i].integer;
    if (averages)
        divide_by_counts(&out->cells->real, units_in_one(values->type), counts, ranges->count);
    (are_finite ? cut_ranges_mark_empty : cut_ranges_mark_nulls)(ranges, counts, out);
    return true;
}

static bool sum_ranges(const cut_aggregate *aggregate, const cut_column *values, cut_ranges *ranges,
                       cut_column *out, cut_arena *arena) {
    (void)aggregate;
    return add_up_ranges(values, ranges, false, out, arena);
}

static bool avg_ranges(const cut_aggregate *aggregate, const cut_column *values, cut_ranges *ranges,
                       cut_column *out, cut_arena *arena) {
    (void)aggregate;
    return add_up_ranges(values, ranges, true, out, arena);
}

static const cut_state_type counted = {0, add_nothing, merge_nothing, remove_nothing, NULL, NULL};
static const cut_state_type summed = {1, add_sum, merge_sums, remove_sum, NULL, NULL};

const cut_aggregate_function cut_sum_aggregates[] = {
    {"count", CUT_OF_ANYTHING, CUT_TO_COUNT, CUT_PLAIN,
     CUT_MERGEABLE(&counted, finish_count, count_ranges)},
    {"sum", CUT_OF_AMOUNTS, CUT_TO_SUM, CUT_PLAIN, CUT_MERGEABLE(&summed, finish_sum, sum_ranges)},
    {"avg", CUT_OF_AMOUNTS, CUT_TO_FLOAT, CUT_PLAIN,
     CUT_MERGEABLE(&summed, finish_avg, avg_ranges)},
    {0},
};

const cut_aggregate cut_row_count = {
    .function = &cut_sum_aggregates[0], .type = CUT_INT, .where = "count(*)"};
