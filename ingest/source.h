/* ingest/source.h: reads one of a node's sources from where it was left, to its present end or for
 * ever, and gives rows that are ready to store. A source belongs to one thread, and knows nothing
 * of the store. */
#ifndef CUT_INGEST_SOURCE_H
#define CUT_INGEST_SOURCE_H

#include "ingest/source_options.h"

typedef struct cut_source cut_source;

/* Borrows all of its arguments until it is freed. streams says what earlier runs have read; each
 * read brings it up to the end of its batch. */
cut_status cut_source_open(const cut_plan *plan, const cut_node *node, cut_streams *streams,
                           const cut_source_options *options, cut_source **out, cut_error *err);
/* Lends the next batch until the next call. It returns within about a second even when it has
 * nothing, so that the caller can commit or cancel. After a failure the source can only be freed.
 */
cut_status cut_source_read(cut_source *source, cut_source_batch *out, cut_error *err);
/* Whether a read failed because of a record, rather than being refused or cut off. Accepts NULL. */
bool cut_source_stopped_at_record(const cut_source *source);
/* Says that all batches so far are durable, so that lag monitors may be told. */
void cut_source_committed(cut_source *source);
bool cut_source_tells_of_commits(const cut_source *source);
void cut_source_free(cut_source *source);

/* Of a source that is followed: it has given all that it had at some moment since it was opened. */
static inline bool cut_batch_is_caught_up(const cut_source_batch *batch) {
    CUT_EACH(split, batch->splits) {
        if (split->caught_up_us == 0) return false;
    }
    return batch->splits.count > 0;
}

#endif
