/* state/changes/log_order.h: the order in which a key's changes were logged. A table has them by
 * version, which is mostly the same, but a clock may go back and a version key may hold anything.
 *
 * Within a stream, the positions decide. A key's streams are merged by the connector's time, where
 * a change counts as no earlier than those before it in its stream; ties go by source order. */
#ifndef CUT_STATE_CHANGES_LOG_ORDER_H
#define CUT_STATE_CHANGES_LOG_ORDER_H

#include "graph/change.h"
#include "state/tables/layout.h"

/* The columns that place stored rows in the log. */
typedef struct {
    const cut_cell *versions, *streams, *positions, *changes;
} cut_log_columns;

/* Adds their ids to a list that lives in arena. */
void cut_log_columns_list(const cut_node *node, cut_column_ids *ids, cut_arena *arena);
cut_log_columns cut_log_columns_of(const cut_node *node, const cut_batch *rows);

static inline cut_log_place cut_log_place_of(const cut_log_columns *columns, size_t row) {
    return (cut_log_place){
        columns->streams[row].integer, columns->positions[row].integer,
        cut_change_time(columns->changes[row].integer, columns->versions[row].integer)};
}

/* Tells whether one key's rows are surely in the log's order as they come. Zeroed, it has had none.
 */
typedef struct {
    bool has_row, has_doubt;
    cut_log_place last;
    int64_t latest_us;
} cut_order_check;

static inline void cut_order_check_add(cut_order_check *check, cut_log_place next) {
    /* Streams that only rise never come back, so each is compared with itself in one stretch. */
    bool follows = next.stream == check->last.stream
                       ? next.position > check->last.position
                       : next.stream > check->last.stream && next.time_us > check->latest_us;
    check->has_doubt |= check->has_row && !follows;
    check->latest_us = check->has_row ? CUT_MAX(check->latest_us, next.time_us) : next.time_us;
    check->has_row = true;
    check->last = next;
}

/* For one key's rows by stream and position: gives the time by which each is merged with those of
 * other streams. Zeroed, it has had none. */
typedef struct {
    bool has_row;
    int64_t stream, time_us;
} cut_merging_clock;

static inline int64_t cut_merging_clock_add(cut_merging_clock *clock, cut_log_place next) {
    if (!clock->has_row || next.stream != clock->stream || next.time_us > clock->time_us)
        *clock = (cut_merging_clock){true, next.stream, next.time_us};
    return clock->time_us;
}

/* The block's rows, with each key's in the log's order. */
cut_batch cut_sort_by_log(const cut_layout *layout, const cut_block *block, cut_arena *arena);

#endif
