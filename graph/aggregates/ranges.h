/* graph/aggregates/ranges.h: one aggregate over many ranges of one column. This is the inner loop
 * of an export. Most ranges hold a few rows, so the cost is in the work around each range, which
 * the commonest aggregates avoid with a shortcut that handles all ranges at once. */
#ifndef CUT_GRAPH_AGGREGATES_RANGES_H
#define CUT_GRAPH_AGGREGATES_RANGES_H

#include "graph/aggregates/function.h"

/* Chooses a cut_ranges_method for an aggregate with no `by`, and runs it. */
cut_status cut_aggregate_ranges(const cut_aggregate *aggregate, const cut_column *values,
                                cut_ranges *ranges, cut_column *out, cut_arena *arena,
                                cut_error *err);

/* For shortcuts. */

/* Each range's count of values that are not NULL. */
const uint32_t *cut_ranges_count(const cut_column *values, const cut_ranges *ranges,
                                 cut_arena *arena);
/* Sets out's nulls, once its cells are set: a row is NULL if its count is 0 or its float is NaN. */
void cut_ranges_mark_nulls(const cut_ranges *ranges, const uint32_t *counts, cut_column *out);
/* Fills in ranges->members, once for all the aggregates of a window. One loop over that list beats
 * a loop for each short range, whose end the processor would mostly mispredict. False if the ranges
 * are too few or too long for that, or have a gap or changes. */
bool cut_ranges_list_members(cut_ranges *ranges, cut_arena *arena);

#endif
