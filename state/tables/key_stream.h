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

/* About how many rows such a stream would give. It reads none of them. */
cut_status cut_long_key_estimate_rows(const cut_long_key *key, int64_t first_us, int64_t last_us,
                                      size_t *out, cut_error *err);
/* The time of the first row from first_us on in one of a key's pieces; INT64_MAX if it has none. */
cut_status cut_piece_next_time(const cut_long_key *key, size_t piece, int64_t first_us,
                               int64_t *out_us, cut_error *err);

/* Decodes a span of a long key's rows. */
cut_status cut_long_key_decode(const cut_long_key *key, cut_span span, cut_arena *arena,
                               cut_batch *out, cut_error *err);
/* The part of a span whose time is from first_us to last_us. */
cut_span cut_span_between(const cut_layout *layout, cut_span span, int64_t first_us,
                          int64_t last_us);

/* Lends rows that have all of the layout's shape, until the next call; none at the end. */
typedef cut_status (*cut_row_reader)(void *context, cut_batch *out, cut_error *err);

/* How a stream drops repeated rows. A layout supplies it, since it sorts through key streams
 * itself. */
struct cut_repeat_filter {
    /* Borrows its arguments. */
    void *(*open)(const cut_layout *layout, const cut_limits *limits, cut_row_reader read,
                  void *context);
    cut_status (*next)(void *stream, cut_batch *out, cut_error *err);
    void (*free)(void *stream);
};

#endif
