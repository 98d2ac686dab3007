/* cluster/membership.h: this worker's place in the consumer group, which says what shards it
 * has. The group subscribes to one topic, whose partitions stand for the shards. */
#ifndef CUT_CLUSTER_MEMBERSHIP_H
#define CUT_CLUSTER_MEMBERSHIP_H

#include "cluster/group.h"

typedef CUT_LIST(uint32_t) cut_shard_numbers;

/* Both are called on the membership's thread. */
typedef struct {
    void *context;
    void (*take)(void *context, const cut_shard_numbers *shards);
    /* Nobody else gets them until it returns; unless they are lost, which means that the group has
     * gone on without this worker. */
    void (*give_up)(void *context, const cut_shard_numbers *shards, bool are_lost);
} cut_shard_keeper;

typedef struct cut_membership cut_membership;

/* Borrows its arguments, and does not join yet. The caller frees *out even after a failure. */
cut_status cut_membership_open(const cut_group *group, const cut_observer *observer,
                               cut_membership **out, cut_error *err);
rd_kafka_t *cut_membership_consumer(const cut_membership *membership);
/* How long the group waits for a worker that has fallen silent. */
int64_t cut_membership_timeout_us(const cut_membership *membership);
cut_status cut_membership_join(cut_membership *membership, cut_shard_keeper keeper, cut_error *err);
/* Fails once the brokers have put this worker out for good. */
cut_status cut_membership_check(const cut_membership *membership, cut_error *err);
/* Gives up every shard, and leaves. */
void cut_membership_free(cut_membership *membership);

#endif
