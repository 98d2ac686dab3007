/* graph/aggregates/short_ranges.h: sums and extremes of many ranges that hold a few rows each.
 * A loop over each range would mostly guess its end wrongly. So the rows of all are listed once for
 * a window, and each aggregate is one loop over that list, with nothing to guess. */
#ifndef CUT_GRAPH_AGGREGATES_SHORT_RANGES_H
#define CUT_GRAPH_AGGREGATES_SHORT_RANGES_H

#include "graph/aggregates/ranges.h"

/* Fills in ranges->members, unless that was tried before. False if they are too few or too long. */
bool cut_list_members(cut_ranges *ranges, cut_arena *arena);

/* Each sets a cell of out for every range; that of a range with no values means nothing. Values
 * are added in the order of their rows, as a plain loop would. */
void cut_sum_member_reals(const cut_ranges *ranges, const cut_column *values, cut_cell *out);
bool cut_sum_member_ints(const cut_ranges *ranges, const cut_column *values,
                         cut_cell *out); /* False on overflow. */
void cut_find_member_extremes(const cut_ranges *ranges, const cut_column *values, bool greatest,
                              cut_cell *out);

#endif
