/* graph/aggregates/state.h: the aggregates whose state is small and merges: count, sum, avg, min,
 * max, first, last and the moments. Merging two states equals adding their rows, which is what
 * lets the store keep them for long stretches of an entity's history. */
#ifndef CUT_GRAPH_AGGREGATES_STATE_H
#define CUT_GRAPH_AGGREGATES_STATE_H

#include "base/buffer.h"
#include "base/order.h"
#include "graph/aggregate.h"
#include "graph/aggregates/moments.h"

#include <math.h>

/* Zeroed, it has no rows. These bytes are stored, so a change to them is a new store format. */
typedef struct {
    int64_t count; /* Of the values that are not NULL. */
    union {
        struct {
            uint64_t low;
            int64_t high;
        } whole_sum;
        double real_sum;
        cut_moments moments;
        struct {
            cut_cell value;
            int64_t time_us, stream, position; /* Of its row; for first and last only. */
        } chosen;
    };
} cut_aggregate_state;

static inline bool cut_aggregate_merges(const cut_aggregate *aggregate) {
    return aggregate->kind <= CUT_AGGREGATE_KURTOSIS;
}
/* Whether its state holds a pointer to a string. */
bool cut_aggregate_state_has_bytes(const cut_aggregate *aggregate);
/* Bytes that are equal for aggregates whose states are interchangeable, in every release. */
cut_bytes cut_aggregate_state_define(const cut_aggregate *aggregate, cut_arena *arena);

/* The state of values[first..end), whose rows are in order; values is NULL for count(*).
 * It points to values' strings. */
cut_aggregate_state cut_aggregate_state_of(const cut_aggregate *aggregate, const cut_column *values,
                                           size_t first, size_t end);
/* The same for all of rows, which are stored rows: it evaluates the argument, and notes where the
 * first or the last row stands, so that states of overlapping stretches merge in any order. */
cut_status cut_aggregate_state_of_rows(const cut_aggregate *aggregate, const cut_batch *rows,
                                       cut_column_id time, cut_arena *arena,
                                       cut_aggregate_state *out, cut_error *err);
/* With no stream_ranks, from's rows are the later ones. A string that it takes from `from` is
 * copied to *kept, which the caller frees. */
void cut_aggregate_state_merge(const cut_aggregate *aggregate, cut_aggregate_state *into,
                               const cut_aggregate_state *from, const cut_ranks *stream_ranks,
                               cut_buffer *kept);
/* Sets one row of out, which has a nulls array. */
cut_status cut_aggregate_state_finish(const cut_aggregate *aggregate,
                                      const cut_aggregate_state *state, cut_column *out, size_t row,
                                      cut_error *err);

/* Sets one row of out, which has a nulls array, to a float: NULL if it is NaN. */
static inline void cut_result_set_real(cut_column *out, size_t row, double value) {
    out->nulls[row] = isnan(value) != 0;
    out->cells[row] = isnan(value) ? (cut_cell){0} : (cut_cell){.real = value};
}

#endif
