/* ingest/storable.h: picks out of a batch of admitted records what the store is to be given. */
#ifndef CUT_INGEST_STORABLE_H
#define CUT_INGEST_STORABLE_H

#include "graph/admit.h"
#include "ingest/feed.h"

/* For the records that the decoder could not drop itself. */
void cut_mark_outside_slice(const cut_feed_setup *setup, cut_admitted *admitted);
/* A record is quarantined and retried whole, so none of its items count if one is bad. */
void cut_mark_rows_of_bad_records(cut_admitted *admitted);
/* Sets the batch's rows, history_keys and keyless. They live in arena, or in the records. */
void cut_take_storable(const cut_feed_setup *setup, const cut_admitted *admitted, cut_arena *arena,
                       cut_source_batch *out);

#endif
