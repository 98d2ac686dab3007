/* graph/aggregates/row_place.h: where a value's row stands in time and in the sources. A state
 * keeps that so that it can be merged with those of overlapping stretches. */
#ifndef CUT_GRAPH_AGGREGATES_ROW_PLACE_H
#define CUT_GRAPH_AGGREGATES_ROW_PLACE_H

#include "graph/aggregates/function.h"
#include "graph/plan.h"

typedef struct {
    int64_t time_us, stream, position;
} cut_row_place;

/* Zeros, unless the values are of stored rows. */
static inline cut_row_place cut_place_of_row(const cut_value_range *range, size_t row) {
    const cut_batch *rows = range->rows;
    if (!rows) return (cut_row_place){0};
    return (cut_row_place){
        range->time == CUT_NO_COLUMN ? 0 : cut_batch_column(rows, range->time)->cells[row].integer,
        cut_batch_column(rows, CUT_COLUMN_STREAM)->cells[row].integer,
        cut_batch_column(rows, CUT_COLUMN_POSITION)->cells[row].integer};
}

/* Whether a row of the state that is being merged comes after one of `into`. The rows that
 * one record unnests to have one place, and are merged in their order. */
static inline bool cut_row_is_later(cut_row_place added, cut_row_place held,
                                    const cut_aggregate_state *into) {
    const cut_ranks *ranks = into->stream_ranks;
    if (!ranks) return true;
    if (added.time_us != held.time_us) return added.time_us > held.time_us;
    if (added.stream == held.stream) return added.position >= held.position;
    return cut_rank(ranks, added.stream) > cut_rank(ranks, held.stream);
}

#endif
