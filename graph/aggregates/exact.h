/* graph/aggregates/exact.h: the aggregates that need every value: distinct counts, quantiles, the
 * mode, top_k, last_k and gaps. An exact aggregate is fed the values in order, a piece at a time,
 * and keeps at most k of them, so the values may come from memory or from a sort on disk. */
#ifndef CUT_GRAPH_AGGREGATES_EXACT_H
#define CUT_GRAPH_AGGREGATES_EXACT_H

#include "graph/aggregates/state.h"

typedef struct {
    const cut_aggregate *aggregate;
    cut_type type;
    int64_t total, seen;
    cut_cell previous;
    int64_t repeats; /* Of previous, so far. */
    int64_t distinct;
    double low, high; /* The neighbours of a quantile; the least and greatest gap. */
    cut_moments gaps;
    size_t k, kept;
    cut_cell *values; /* The best k so far. */
    int64_t *counts;
} cut_exact_aggregate;

/* Whether it is fed newest first, rather than in ascending order of value. */
static inline bool cut_exact_wants_newest_first(const cut_aggregate *aggregate) {
    return aggregate->kind == CUT_AGGREGATE_LAST_K;
}

/* One serves any number of groups. It lives in arena. */
cut_exact_aggregate cut_exact_new(const cut_aggregate *aggregate, cut_arena *arena);
void cut_exact_begin(cut_exact_aggregate *exact, size_t total);
void cut_exact_add(cut_exact_aggregate *exact, const cut_cell *values,
                   size_t count); /* None is NULL. */
/* Copies the strings that it still points to, before the piece that they came in goes away. */
void cut_exact_keep(cut_exact_aggregate *exact, cut_arena *arena);
/* Sets one row of out, which has a nulls array. A list is made in arena. */
void cut_exact_finish(cut_exact_aggregate *exact, cut_column *out, size_t row, cut_arena *arena);

#endif
