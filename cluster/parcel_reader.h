/* cluster/parcel_reader.h: reads a repartitioned node's topic, and turns each batch into a
 * parcel for each partition and shard. It belongs to one thread. */
#ifndef CUT_CLUSTER_PARCEL_READER_H
#define CUT_CLUSTER_PARCEL_READER_H

#include "cluster/group.h"
#include "ingest/source.h"

/* The caller sets the first four, and zeroes the rest. It must not move once it is open. */
typedef struct {
    const cut_group *group;
    const cut_node *node;
    cut_source_options options;
    cut_streams streams; /* Where to read from. The reader frees them. */

    cut_source *source;
    int64_t *parcel_ends; /* For each stream and then each shard, where its last parcel ended. */
    cut_buffer message;
    cut_arena scratch;
} cut_parcel_reader;

/* `take` is lent each encoded parcel. */
typedef struct {
    void *context;
    cut_status (*take)(void *context, uint32_t shard, cut_bytes parcel, cut_error *err);
} cut_parcel_taker;

/* The parcels of the first resumed_count streams start where those stand, and the others' at offset
 * 0. Close it even after a failure. */
cut_status cut_parcel_reader_open(cut_parcel_reader *reader, size_t resumed_count, cut_error *err);
/* Lends the batch that was read until the next call. A parcel with no records is given only under
 * gives_empty. */
cut_status cut_parcel_reader_step(cut_parcel_reader *reader, bool gives_empty,
                                  cut_parcel_taker taker, cut_source_batch *out, cut_error *err);
void cut_parcel_reader_close(cut_parcel_reader *reader);

#endif
