/* Variance and standard deviation, from the sums of the values' distances from an origin and of
 * their squares. The origin is one of the values, so a large mean costs no digits and equal values
 * give exactly 0. The sums have twice a float's digits, so that the rounded result is the same
 * however the values were grouped. */
#include "base/double_double.h"
#include "graph/aggregates/function.h"

#include <string.h>

typedef struct {
    cut_cell origin;
    cut_double_double distances, squares;
} spread;

_Static_assert(sizeof(spread) == CUT_STATE_FIELDS * sizeof(cut_cell), "it fills the fields");

static spread spread_of(const cut_aggregate_state *state) {
    spread sums;
    memcpy(&sums, state->fields, sizeof sums);
    return sums;
}

static cut_double_double distance(cut_type type, cut_cell from, cut_cell to) {
    if (type == CUT_FLOAT) return cut_exact_sum(to.real, -from.real);
    /* Each half of an int fits a float. */
    int64_t high = (to.integer >> 32) - (from.integer >> 32);
    int64_t low = (to.integer & UINT32_MAX) - (from.integer & UINT32_MAX);
    return cut_exact_sum((double)high * 0x1p32, (double)low);
}

static void add(cut_aggregate_state *state, const cut_value_range *range) {
    const cut_column *values = range->values;
    size_t row = range->first;
    while (cut_is_null(values, row)) row++;
    spread sums = {.origin = values->cells[row]};
    /* An infinity has no distance even from itself. */
    if (values->type == CUT_FLOAT && isinf(sums.origin.real)) sums.squares.high = NAN;
    while (++row < range->end) {
        if (cut_is_null(values, row)) continue;
        cut_double_double off = distance(values->type, sums.origin, values->cells[row]);
        sums.distances = cut_dd_add(sums.distances, off);
        sums.squares = cut_dd_add(sums.squares, cut_dd_multiply(off, off));
    }
    memcpy(state->fields, &sums, sizeof sums);
}

/* With d from the other origin and g between the two, the square of d + g is d² + g (d + d + g). */
static void merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    spread sums = spread_of(into);
    spread added = spread_of(from);
    cut_double_double gap =
        distance(cut_expression_type(into->aggregate->argument), sums.origin, added.origin);
    cut_double_double moved = cut_dd_add(
        added.distances, cut_dd_multiply(gap, (cut_double_double){(double)from->count, 0}));
    cut_double_double growth = cut_dd_multiply(gap, cut_dd_add(added.distances, moved));
    sums.distances = cut_dd_add(sums.distances, moved);
    sums.squares = cut_dd_add(sums.squares, cut_dd_add(added.squares, growth));
    memcpy(into->fields, &sums, sizeof sums);
}

/* A sample has one degree of freedom less than its count. */
static cut_aggregate_result variance_with(const cut_aggregate_state *state, int64_t freedom) {
    if (freedom < 1) return (cut_aggregate_result){.is_null = true};
    spread sums = spread_of(state);
    double count = (double)state->count;
    cut_double_double of_mean =
        cut_dd_multiply(sums.distances, cut_dd_divide(sums.distances, count));
    cut_double_double about_mean = cut_dd_add(sums.squares, cut_dd_negate(of_mean));
    if (isinf(sums.squares.high)) about_mean = sums.squares;
    return (cut_aggregate_result){.value.real =
                                      cut_dd_round(cut_dd_divide(about_mean, (double)freedom))};
}

static cut_aggregate_result root_of(cut_aggregate_result result) {
    result.value.real = sqrt(result.value.real);
    return result;
}

static cut_aggregate_result variance(const cut_aggregate_state *state) {
    return variance_with(state, state->count - 1);
}
static cut_aggregate_result var_pop(const cut_aggregate_state *state) {
    return variance_with(state, state->count);
}
static cut_aggregate_result stddev(const cut_aggregate_state *state) {
    return root_of(variance(state));
}
static cut_aggregate_result stddev_pop(const cut_aggregate_state *state) {
    return root_of(var_pop(state));
}

static const cut_state_type squares = {7, add, merge, NULL, NULL, NULL};

const cut_aggregate_function cut_variance_aggregates[] = {
    {"variance", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN, CUT_MERGEABLE(&squares, variance, NULL)},
    {"stddev", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN, CUT_MERGEABLE(&squares, stddev, NULL)},
    {"var_samp", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN, CUT_SAME_AS("variance", 0)},
    {"stddev_samp", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN, CUT_SAME_AS("stddev", 0)},
    {"var_pop", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN, CUT_MERGEABLE(&squares, var_pop, NULL)},
    {"stddev_pop", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN,
     CUT_MERGEABLE(&squares, stddev_pop, NULL)},
    {0},
};
