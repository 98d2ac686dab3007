/* graph/aggregates/quantiles.h: a quantile lies between two of the sorted values. */
#ifndef CUT_GRAPH_AGGREGATES_QUANTILES_H
#define CUT_GRAPH_AGGREGATES_QUANTILES_H

#include "graph/aggregates/function.h"

#include <math.h>

/* Where it lies among so many values, counting from 0. */
static inline double cut_quantile_place(const cut_aggregate *aggregate, int64_t count) {
    return (double)(count - 1) * aggregate->parameter;
}

static inline cut_aggregate_result cut_quantile_between(double below, double above, double place) {
    double share = place - floor(place);
    return (cut_aggregate_result){.value.real =
                                      below == above ? below : below * (1 - share) + above * share};
}

/* Of a window that is not empty. */
cut_aggregate_result cut_quantile_of_counts(const cut_aggregate *aggregate,
                                            const cut_value_counts *counts);

#endif
