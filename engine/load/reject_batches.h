/* engine/load/reject_batches.h: a node's quarantined records, as many of one source at a time as
 * fit in memory, so that they can be decoded again. */
#ifndef CUT_ENGINE_LOAD_REJECT_BATCHES_H
#define CUT_ENGINE_LOAD_REJECT_BATCHES_H

#include "ingest/source.h"
#include "state/writer.h"

typedef struct {
    const cut_writer *writer;
    const cut_node *node;
    const cut_streams *streams; /* The node's. */
    void *context;
    /* A source that is opened with these options gives the batch, which is their `retries`. */
    cut_status (*visit)(void *context, const cut_source_options *options, cut_error *err);
} cut_reject_batches;

cut_status cut_reject_batches_visit(const cut_reject_batches *batches, cut_source_options options,
                                    cut_error *err);

#endif
