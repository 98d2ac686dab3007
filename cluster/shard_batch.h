/* cluster/shard_batch.h: a message of a repartitioner topic: one shard's rows from a stretch of one
 * partition of a source. The stretches that a sender gives a shard follow one another with no gap,
 * so the shard can tell a row that it has had, whoever sends it again. */
#ifndef CUT_CLUSTER_SHARD_BATCH_H
#define CUT_CLUSTER_SHARD_BATCH_H

#include "base/stream.h"
#include "graph/plan.h"

typedef struct {
    const char *topic;
    int64_t partition;
    int64_t from, next; /* The offsets of the stretch. */
    int64_t newest_us;  /* The partition's latest event time up to there; or INT64_MIN. */
    cut_batch rows;     /* The node's stored columns, in order. */
    cut_rejects rejects;
} cut_shard_batch;

void cut_shard_batch_encode(const cut_shard_batch *shard_batch, cut_buffer *out);
/* *out lives in arena and in bytes. False if it is damaged, or from a later release. */
bool cut_shard_batch_decode(cut_bytes bytes, const cut_batch *shape, cut_arena *arena,
                            cut_shard_batch *out);

#endif
