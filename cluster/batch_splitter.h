/* cluster/batch_splitter.h: reads a repartitioned node's topic, and turns each batch into a
 * shard batch for each partition and shard. It belongs to one thread. */
#ifndef CUT_CLUSTER_BATCH_SPLITTER_H
#define CUT_CLUSTER_BATCH_SPLITTER_H

#include "cluster/group.h"
#include "ingest/source.h"

/* The caller sets the first four, and zeroes the rest. It must not move once it is open. */
typedef struct {
    const cut_group *group;
    const cut_node *node;
    cut_source_options options;
    cut_streams streams; /* Where to read from. The reader frees them. */

    cut_source *source;
    int64_t *shard_batch_ends; /* For each stream and then each shard, where its last shard batch
                                  ended. */
    cut_buffer message;
    cut_arena scratch;
} cut_batch_splitter;

/* `take` is lent each encoded shard batch. */
typedef struct {
    void *context;
    cut_status (*take)(void *context, uint32_t shard, cut_bytes shard_batch, cut_error *err);
} cut_shard_batch_taker;

/* The shard batches of the first resumed_count streams start where those stand, and the others' at
 * offset 0. Close it even after a failure. */
cut_status cut_batch_splitter_open(cut_batch_splitter *reader, size_t resumed_count,
                                   cut_error *err);
/* Lends the batch that was read until the next call. A shard batch with no records is given only
 * under gives_empty. */
cut_status cut_batch_splitter_step(cut_batch_splitter *reader, bool gives_empty,
                                   cut_shard_batch_taker taker, cut_source_batch *out,
                                   cut_error *err);
void cut_batch_splitter_close(cut_batch_splitter *reader);

#endif
