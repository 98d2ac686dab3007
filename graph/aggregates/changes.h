/* graph/aggregates/changes.h: aggregates over ranges that are told by how each differs from the one
 * before. That is how rows that come and go are followed, and how an aggregate slides if its states
 * cannot. The cost of a range is that of its changes. */
#ifndef CUT_GRAPH_AGGREGATES_CHANGES_H
#define CUT_GRAPH_AGGREGATES_CHANGES_H

#include "graph/aggregates/function.h"

typedef struct {
    cut_ranges_method *one_by_one; /* It gets no changes, and no gap. */
    cut_ranges_method *follow;     /* It gets changes. */
} cut_ranges_methods;

/* Follows the ranges' own changes, or those of each run of ranges that overlap enough. */
cut_status cut_ranges_follow_or_not(cut_ranges_methods methods, const cut_aggregate *aggregate,
                                    const cut_column *values, cut_ranges *ranges, cut_column *out,
                                    cut_arena *arena, cut_error *err);

/* Follows changes with a tree of an aggregate's states. */
cut_ranges_method cut_follow_states;

#endif
