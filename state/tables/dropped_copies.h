/* state/tables/dropped_copies.h: where in their sources the equal rows were that flushes and merges
 * drop. The one that stays is the first in source order, which need not be the first that came. */
#ifndef CUT_STATE_TABLES_DROPPED_COPIES_H
#define CUT_STATE_TABLES_DROPPED_COPIES_H

#include "state/tables/layout.h"

#include <pthread.h>

typedef struct {
    int64_t stream, position;
    int64_t item; /* With `unnest`, its number in its array; else 0. */
} cut_row_origin;

typedef struct {
    cut_row_origin kept, dropped; /* The first may be dropped in its turn. */
} cut_dropped_copy;

/* Any number of threads may add to it. */
struct cut_dropped_copies {
    pthread_mutex_t lock;
    CUT_LIST(cut_dropped_copy) list;
};

/* The column of `unnest`'s numbers, which orders rows last; or CUT_NO_COLUMN. */
static inline cut_column_id cut_layout_item_column(const cut_layout *layout) {
    cut_column_id last = layout->order[layout->order_count - 1];
    return last == CUT_COLUMN_POSITION ? CUT_NO_COLUMN : last;
}

/* rows has the layout's order columns. */
static inline cut_row_origin cut_row_origin_of(const cut_layout *layout, const cut_batch *rows,
                                               size_t row) {
    cut_column_id item = cut_layout_item_column(layout);
    return (cut_row_origin){
        cut_batch_column(rows, CUT_COLUMN_STREAM)->cells[row].integer,
        cut_batch_column(rows, CUT_COLUMN_POSITION)->cells[row].integer,
        item == CUT_NO_COLUMN ? 0 : cut_batch_column(rows, item)->cells[row].integer};
}

static inline void cut_dropped_copies_add(cut_dropped_copies *copies, cut_dropped_copy copy) {
    pthread_mutex_lock(&copies->lock);
    CUT_PUSH(copies->list, copy);
    pthread_mutex_unlock(&copies->lock);
}

#endif
