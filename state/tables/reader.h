/* state/tables/reader.h: reads a bucket's keys and their rows, merged over its runs, a block at a
 * time. It only moves forward, and opens a page only if a key that is wanted may be on it, so the
 * same calls serve a scan, a sorted join and a point read. It leaves out repeats and retired
 * rows, so even a scan may list a key with no rows. It belongs to one thread. */
#ifndef CUT_STATE_TABLES_READER_H
#define CUT_STATE_TABLES_READER_H

#include "state/limits.h"
#include "state/tables/page.h"

/* What one run has of a key: rows on a page, or a history. */
typedef struct {
    const cut_run *run;
    cut_span span;
    uint64_t history_rows, history_bytes, history_blob;
} cut_key_piece;

/* It is lent with the block that lists it. */
struct cut_long_key {
    const cut_bucket *bucket;
    const cut_limits *limits;
    const cut_column_ids *columns; /* Those asked of the reader, and the order columns. */
    cut_cell key;
    const cut_key_piece *pieces;
    size_t piece_count;
};

/* Whether some of its rows may be equal to others, in a table where those count once. */
static inline bool cut_long_key_may_repeat(const cut_long_key *key) {
    return key->bucket->layout->is_distinct && key->piece_count > 0 &&
           (key->piece_count > 1 || !key->pieces->run->is_distinct);
}

typedef struct cut_reader cut_reader;

cut_reader *cut_reader_new(const cut_limits *limits);
/* Turns to a bucket, whose layout, page store and runs it borrows. Blocks will have at least the
 * given columns, which it copies. A key is long if it has more than most_key_rows rows. */
void cut_reader_start(cut_reader *reader, cut_bucket bucket, const cut_column_ids *columns,
                      size_t most_key_rows);
/* Each lends a block until the next call. */
/* The next keys that the bucket has; none at its end. */
cut_status cut_reader_next(cut_reader *reader, cut_block *out, cut_error *err);
/* The first one or more of keys, whether the bucket has them or not. None comes before the last key
 * of the previous block. */
cut_status cut_reader_fetch(cut_reader *reader, cut_keys keys, cut_block *out, cut_error *err);
void cut_reader_free(cut_reader *reader);

#endif
