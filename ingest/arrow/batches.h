/* ingest/arrow/batches.h: the names under which a node has been given tables. Each name is a batch,
 * with its own streams. A rebuild drops them all, and a table cannot be read again to get one back.
 */
#ifndef CUT_INGEST_ARROW_BATCHES_H
#define CUT_INGEST_ARROW_BATCHES_H

#include "ingest/feed.h"

/* The name of the streams of the table at hand. It lives in arena. */
const char *cut_batch_stream_name(const cut_feed_setup *setup, cut_arena *arena);
/* Refuses a rebuild that would drop other batches, unless the caller has said that it is to. */
cut_status cut_check_rebuilt_batches(const cut_feed_setup *setup, cut_error *err);
/* For a table that does not start with the rows that were read under its name. */
cut_status cut_refuse_changed_batch(const cut_feed_setup *setup, int64_t rows, cut_error *err);

#endif
