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
const uint32_t *cut_ranges_count(const cut_column *values, cut_ranges *ranges, cut_arena *arena);
/* The ranges' tables of some values, or else new ones. NULL if they have a gap or changes. */
cut_range_tables *cut_ranges_tables(const cut_column *values, const cut_ranges *ranges,
                                    cut_arena *arena);
/* Sets out's nulls, once its cells are set: a row is NULL if its count is 0 or its float is NaN. */
void cut_ranges_mark_nulls(const cut_ranges *ranges, const uint32_t *counts, cut_column *out);
/* The same, where no float is NaN and each cell with a count of 0 is zero already. */
void cut_ranges_mark_empty(const cut_ranges *ranges, const uint32_t *counts, cut_column *out);

#endif
