/* A mean whose weights halve with each half-life from the cut. Only their ratios count, so they are
 * reckoned from the row that is nearest to it. However old the rows, they never all round to 0. */
#include "graph/aggregates/function.h"
#include "graph/pair.h"

#include <math.h>

enum { NEAREST_US, SUM, WEIGHT }; /* The fields. */

/* How many half-lives nearer to the cut a time is than another. */
static double halvings(const cut_aggregate_state *state, int64_t time_us, int64_t other_us) {
    return (double)(time_us - other_us) / state->aggregate->parameter;
}

/* Takes in a sum and its weight, which are reckoned from a time of their own. */
static void take_in(cut_aggregate_state *state, int64_t time_us, double sum, double weight) {
    cut_cell *fields = state->fields;
    double nearer = halvings(state, time_us, fields[NEAREST_US].integer);
    double own_share = exp2(-fmax(nearer, 0));
    double other_share = exp2(fmin(nearer, 0));
    if (nearer > 0) fields[NEAREST_US].integer = time_us;
    fields[SUM].real = fields[SUM].real * own_share + sum * other_share;
    fields[WEIGHT].real = fields[WEIGHT].real * own_share + weight * other_share;
}

static void add(cut_aggregate_state *state, const cut_value_range *range) {
    for (size_t row = range->first; row < range->end; row++) {
        if (cut_is_null(range->values, row)) continue;
        cut_pair pair = cut_pair_of(range->values->cells[row]);
        if (state->fields[WEIGHT].real == 0) state->fields[NEAREST_US] = pair.second.cell;
        take_in(state, pair.second.cell.integer, pair.first.cell.real, 1);
    }
}

static void merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    take_in(into, from->fields[NEAREST_US].integer, from->fields[SUM].real,
            from->fields[WEIGHT].real);
}

static cut_aggregate_result mean(const cut_aggregate_state *state) {
    return (cut_aggregate_result){.value.real =
                                      state->fields[SUM].real / state->fields[WEIGHT].real};
}

static const cut_state_type weighted = {14, add, merge, NULL, NULL, NULL};

const cut_aggregate_function cut_decayed_aggregates[] = {
    {"decayed_avg", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_WITH_WEIGHTS,
     CUT_MERGEABLE(&weighted, mean, NULL)},
    {0},
};
