/* graph/aggregates/ranges.h: one aggregate over many ranges of one column: the windows of a batch
 * of entities and cuts. This is the inner loop of an export. */
#ifndef CUT_GRAPH_AGGREGATES_RANGES_H
#define CUT_GRAPH_AGGREGATES_RANGES_H

#include "graph/aggregate.h"

/* Every row of every range, with the range that it is in. Aggregates fill it in, and share it. */
typedef struct {
    bool was_tried;
    uint32_t *owners, *rows;
    size_t count;
} cut_members;

/* Range i is the rows from first[i] up to end[i], which are in order. */
typedef struct {
    const uint32_t *first, *end;
    size_t count;
    const cut_cell *dates; /* That they are in the order of; or NULL. */
    cut_members members;
} cut_ranges;

/* Sets a row of out, which has a nulls array, for each range. values is NULL for count(*).
 * Results point to values' strings, or into arena. */
cut_status cut_aggregate_ranges(const cut_aggregate *aggregate, const cut_column *values,
                                cut_ranges *ranges, cut_column *out, cut_arena *arena,
                                cut_error *err);

#endif
