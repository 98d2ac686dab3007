/* A sum and a mean whose weights halve with each half-life from the cut.
 *
 * A row's weight is a power of two, for the whole half-lives since 1970, times a factor for the
 * rest. The factor depends on the row alone, and a power of two scales a float without rounding. So
 * states give the same bits however they are grouped. They are scaled to the row that is nearest to
 * the cut, and so the weights never all round to 0. */
#include "base/calendar.h"
#include "base/double_double.h"
#include "base/timestamp.h"
#include "graph/aggregates/function.h"
#include "graph/pair.h"

typedef struct {
    int64_t half_lives;
    cut_double_double sum, weight;
} weighted_sum;

_Static_assert(sizeof(weighted_sum) == CUT_STATE_FIELDS * sizeof(cut_cell), "it fills the fields");

static weighted_sum sum_of(const cut_aggregate_state *state) {
    weighted_sum sum;
    memcpy(&sum, state->fields, sizeof sum);
    return sum;
}

/* The factor is from 1/2 up to 1, so that no value overflows. */
static weighted_sum weigh(const cut_aggregate *aggregate, int64_t time_us, double value) {
    int64_t half_life_us = (int64_t)fabs(aggregate->parameter);
    if (aggregate->parameter < 0) time_us = -time_us;
    int64_t half_lives = cut_floor_divide(time_us, half_life_us);
    double rest = (double)(time_us - half_lives * half_life_us) / (double)half_life_us;
    cut_double_double factor = {exp2(rest - 1), 0};
    return (weighted_sum){half_lives, cut_dd_multiply(factor, (cut_double_double){value, 0}),
                          factor};
}

static cut_double_double scale(cut_double_double number, int64_t doublings) {
    enum { ALL_EXPONENTS = 2200 };
    if (doublings == 0) return number;
    int exponent = (int)CUT_MAX(CUT_MIN(doublings, ALL_EXPONENTS), -ALL_EXPONENTS);
    return (cut_double_double){ldexp(number.high, exponent), ldexp(number.low, exponent)};
}

static weighted_sum combine(weighted_sum a, weighted_sum b) {
    if (a.half_lives < b.half_lives) return combine(b, a);
    int64_t doublings = b.half_lives - a.half_lives;
    return (weighted_sum){a.half_lives, cut_dd_add(a.sum, scale(b.sum, doublings)),
                          cut_dd_add(a.weight, scale(b.weight, doublings))};
}

static void add(cut_aggregate_state *state, const cut_value_range *range) {
    weighted_sum all = {0};
    for (size_t row = range->first; row < range->end; row++) {
        if (cut_is_null(range->values, row)) continue;
        cut_pair pair = cut_pair_of(range->values->cells[row]);
        weighted_sum own = weigh(state->aggregate, pair.second.cell.integer, pair.first.cell.real);
        all = all.weight.high == 0 ? own : combine(all, own);
    }
    memcpy(state->fields, &all, sizeof all);
}

static void merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    weighted_sum all = combine(sum_of(into), sum_of(from));
    memcpy(into->fields, &all, sizeof all);
}

static double divide(cut_double_double a, cut_double_double b) {
    if (!isfinite(a.high)) return a.high;
    b = cut_exact_sum(b.high, b.low);
    cut_double_double quotient = cut_dd_divide(cut_exact_sum(a.high, a.low), b.high);
    return cut_dd_round(cut_dd_add_float(quotient, -quotient.high * b.low / b.high));
}

static cut_aggregate_result mean(const cut_aggregate_state *state) {
    weighted_sum all = sum_of(state);
    return (cut_aggregate_result){.value.real = divide(all.sum, all.weight)};
}

static cut_aggregate_result sum_at_cut(const cut_aggregate_state *state) {
    weighted_sum all = sum_of(state);
    weighted_sum cut = weigh(state->aggregate, state->cut_us, 1);
    return (cut_aggregate_result){
        .value.real = divide(scale(all.sum, all.half_lives - cut.half_lives), cut.weight)};
}

static const cut_state_type weighted = {15, add, merge, NULL, NULL, NULL};

const cut_aggregate_function cut_decayed_aggregates[] = {
    {"decayed_sum", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_WITH_HALF_LIFE,
     CUT_MERGEABLE(&weighted, sum_at_cut, NULL)},
    {"decayed_avg", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_WITH_WEIGHTS,
     CUT_MERGEABLE(&weighted, mean, NULL)},
    {0},
};
