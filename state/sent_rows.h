/* state/sent_rows.h: what a sink's topic holds: a digest of the last row sent for each key that has
 * one. All of these are for any thread. */
#ifndef CUT_STATE_SENT_ROWS_H
#define CUT_STATE_SENT_ROWS_H

#include "state/writer.h"

/* A row's is odd in `low`. Zeroed, it says that the topic may have any row for the key. */
typedef struct {
    uint64_t low, high;
} cut_row_digest;

/* For an entity whose row could not be sent, so that the topic has a tombstone in its place. */
#define CUT_WITHDRAWN_DIGEST ((cut_row_digest){2, 0})

static inline bool cut_digests_equal(cut_row_digest a, cut_row_digest b) {
    return a.low == b.low && a.high == b.high;
}

typedef struct {
    cut_bytes key; /* Its text. */
    bool is_there;
    cut_row_digest digest;
} cut_sent_row;

/* Before any of the others. */
cut_status cut_sent_rows_prepare(cut_writer *writer, cut_error *err);
/* Fills in a row whose key is set. */
cut_status cut_sent_rows_find(cut_writer *writer, cut_sent_row *row, cut_error *err);
/* They are durable on return. */
cut_status cut_sent_rows_save(cut_writer *writer, const cut_sent_row *rows, size_t count,
                              cut_error *err);
/* Visits each row that was there when it began, lending it for the call. */
typedef cut_status (*cut_sent_row_visitor)(void *context, const cut_sent_row *row, cut_error *err);
cut_status cut_sent_rows_visit(cut_writer *writer, cut_sent_row_visitor visit, void *context,
                               cut_error *err);

#endif
