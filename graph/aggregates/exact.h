/* graph/aggregates/exact.h: runs any aggregate that needs every value of its window. It is given
 * them in ascending order, a piece at a time, and keeps at most k of them, so they
 * may come from memory or from a sort on disk. It belongs to one thread. */
#ifndef CUT_GRAPH_AGGREGATES_EXACT_H
#define CUT_GRAPH_AGGREGATES_EXACT_H

#include "graph/aggregates/function.h"

/* It lives in arena, and serves any number of windows, one after another. */
cut_exact_aggregate cut_exact_new(const cut_aggregate *aggregate, cut_arena *arena);
void cut_exact_begin(cut_exact_aggregate *exact, size_t total);
void cut_exact_add(cut_exact_aggregate *exact, const cut_cell *values, size_t count); /* No NULL. */
/* Copies the strings that it still points to, before the piece that they came in goes away. */
void cut_exact_keep(cut_exact_aggregate *exact, cut_arena *arena);
/* Sets one row of out, which has a nulls array. A list is made in arena. */
cut_status cut_exact_finish(cut_exact_aggregate *exact, cut_column *out, size_t row,
                            cut_arena *arena, cut_error *err);

/* The first puts each range's values in order, and the second keeps counts of them. */
cut_ranges_method cut_ranges_by_sorting, cut_follow_values;

#endif
