/* state/tables/key_stream.h: a long key's rows in table order, about a chunk at a time. It holds
 * one chunk of each run, and reads only the chunks that its stretch of time needs. */
#ifndef CUT_STATE_TABLES_KEY_STREAM_H
#define CUT_STATE_TABLES_KEY_STREAM_H

#include "state/tables/reader.h"

typedef struct cut_key_stream cut_key_stream;

/* It gives every row whose time is from first_us to last_us, and the last row before those; it may
 * give some others. In a table with no time, every row's is 0. Borrows key. */
cut_status cut_key_stream_open(const cut_long_key *key, int64_t first_us, int64_t last_us,
                               cut_key_stream **out, cut_error *err);
/* Lends the next rows until the next call; none at the end. */
cut_status cut_key_stream_next(cut_key_stream *stream, cut_batch *out, cut_error *err);
void cut_key_stream_free(cut_key_stream *stream);

/* Decodes a span of a long key's rows. */
cut_status cut_long_key_decode(const cut_long_key *key, cut_span span, cut_arena *arena,
                               cut_batch *out, cut_error *err);
/* The part of a span whose time is from first_us to last_us. */
cut_span cut_span_between(const cut_layout *layout, cut_span span, int64_t first_us,
                          int64_t last_us);

/* Adds the blobs of a history's chunks that hold the rows that such a stream gives. */
typedef CUT_LIST(uint32_t) cut_chunk_list;
cut_status cut_history_chunks(const cut_bucket *bucket, const cut_key_piece *piece,
                              int64_t first_us, int64_t last_us, cut_chunk_list *out,
                              cut_error *err);

#endif
