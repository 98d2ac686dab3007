/* state/tables/distinct_stream.h: takes the repeats out of one key's rows as they pass in table
 * order. It holds back each tie until that has ended, and sorts one that is too large on disk. */
#ifndef CUT_STATE_TABLES_DISTINCT_STREAM_H
#define CUT_STATE_TABLES_DISTINCT_STREAM_H

#include "state/limits.h"
#include "state/tables/layout.h"

typedef struct cut_distinct_stream cut_distinct_stream;

/* Lends rows that have all of the layout's shape, until the next call; none at the end. */
typedef cut_status (*cut_row_reader)(void *context, cut_batch *out, cut_error *err);

/* Borrows its arguments. */
cut_distinct_stream *cut_distinct_stream_new(const cut_layout *layout, const cut_limits *limits,
                                             cut_row_reader read, void *context);
/* Lends rows of the layout's shape, until the next call; none at the end. */
cut_status cut_distinct_stream_next(cut_distinct_stream *stream, cut_batch *out, cut_error *err);
void cut_distinct_stream_free(cut_distinct_stream *stream);

#endif
