/* graph/aggregates/grouped_ranges.h: an aggregate with `by` over many ranges. The rows are put in
 * the order of their keys, and its inner aggregate then runs on ranges of those as it always does.
 */
#ifndef CUT_GRAPH_AGGREGATES_GROUPED_RANGES_H
#define CUT_GRAPH_AGGREGATES_GROUPED_RANGES_H

#include "graph/aggregates/function.h"

/* As cut_aggregate_ranges. */
cut_status cut_grouped_ranges(const cut_aggregate *aggregate, const cut_column *pairs,
                              cut_ranges *ranges, cut_column *out, cut_arena *arena,
                              cut_error *err);

#endif
