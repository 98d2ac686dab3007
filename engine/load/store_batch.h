/* engine/load/store_batch.h: adds one batch from a source to a store, and updates its counts and
 * dates. */
#ifndef CUT_ENGINE_LOAD_STORE_BATCH_H
#define CUT_ENGINE_LOAD_STORE_BATCH_H

#include "ingest/source.h"
#include "state/writer.h"

/* Adds a batch whose records are already counted as read, as retried ones are. */
cut_status cut_store_decoded_batch(cut_writer *writer, const cut_node *node,
                                   const cut_source_batch *batch, cut_error *err);
/* Takes in more of a node's dates. If they show that the watermark followed an outlier, the node
 * has none until the caller sets it again. */
cut_status cut_store_note_dates(cut_writer *writer, const cut_node *node,
                                const cut_latest_dates *dates, cut_error *err);

/* Adds a batch of records that were counted before. */
cut_status cut_store_replayed_batch(cut_writer *writer, const cut_node *node,
                                    const cut_source_batch *batch, cut_error *err);
/* Adds a batch of new records, and counts them. */
cut_status cut_store_new_batch(cut_writer *writer, const cut_node *node,
                               const cut_source_batch *batch, cut_error *err);

#endif
