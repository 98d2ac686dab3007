/* service/fence.h: a worker's right to write for one shard.
 *
 * It writes in transactions. Each ends by committing an offset as a member of the consumer group,
 * which the brokers refuse once the group has gone on without it. And each new owner of the shard
 * takes over the same transactional names, which aborts whatever an earlier one left open. */
#ifndef CUT_SERVICE_FENCE_H
#define CUT_SERVICE_FENCE_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    struct rd_kafka_s *member; /* The group's consumer. */
    const char *topic;         /* Whose partitions that is assigned. */
    int32_t shard;
    atomic_bool is_lost; /* It is set before the consumer gives the partition up. */
} cut_fence;

#endif
