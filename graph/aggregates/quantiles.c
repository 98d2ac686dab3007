/* Quantiles, interpolated between the two nearest values. */
#include "graph/aggregates/function.h"

#include <math.h>

enum { BELOW, ABOVE }; /* The fields: those two values. */

/* Where the quantile lies among the sorted values, counting from 0. */
static double place_of(const cut_exact_aggregate *exact) {
    return (double)(exact->total - 1) * exact->aggregate->parameter;
}

static void add(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    double places[] = {[BELOW] = floor(place_of(exact)), [ABOVE] = ceil(place_of(exact))};
    for (int field = BELOW; field <= ABOVE; field++) {
        int64_t i = (int64_t)places[field] - exact->seen;
        if (i < 0 || i >= (int64_t)count) continue;
        exact->fields[field].real =
            exact->type == CUT_FLOAT ? values[i].real : (double)values[i].integer;
    }
}

static cut_aggregate_result finish(cut_exact_aggregate *exact) {
    double below = exact->fields[BELOW].real;
    double above = exact->fields[ABOVE].real;
    double share = place_of(exact) - floor(place_of(exact));
    double quantile = below == above ? below : below * (1 - share) + above * share;
    return (cut_aggregate_result){.value.real = quantile};
}

const cut_aggregate_function cut_quantile_aggregates[] = {
    {"median", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN, CUT_SAME_AS("quantile", 0.5)},
    {"quantile", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_WITH_FRACTION, CUT_EXACT(add, finish)},
    {0},
};
