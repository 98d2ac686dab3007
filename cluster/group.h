/* cluster/group.h: the names and places that a group's workers have in common. */
#ifndef CUT_CLUSTER_GROUP_H
#define CUT_CLUSTER_GROUP_H

#include "ingest/connectors/address.h"
#include "ingest/kafka/client.h"

/* It never changes once it is open, and must not move. */
typedef struct {
    const cut_plan *plan;
    uint32_t shards;
    cut_uri uri;       /* Its path is the group's name. */
    const char *topic; /* It has a partition for each shard: see shard_registry.h. */
    const char *journal_topic, *heartbeat_topic; /* Each has one partition. */
    const cut_slice *slice;                      /* The entities that the whole group holds. */
    uint64_t slice_digest;                       /* 0 if it holds all. */
    const char *folder;                          /* This worker's stores. */
    cut_address checkpoints;
    cut_arena arena;
} cut_group;

/* It reaches nothing outside. Free out->arena whether this fails or not. */
cut_status cut_group_open(const cut_plan *plan, const cut_slice *slice, const char *store,
                          cut_group *out, cut_error *err);
cut_connection cut_group_connection(const cut_group *group, const cut_observer *observer);

/* A store's number is that of its shard. That of the copied nodes comes after the last. */
const char *cut_group_store_name(const cut_group *group, uint32_t store, cut_arena *arena);
const char *cut_group_store_folder(const cut_group *group, uint32_t store, cut_arena *arena);
const char *cut_group_standby_folder(const cut_group *group, uint32_t shard, cut_arena *arena);
/* The caller owns it. */
cut_slice *cut_group_store_slice(const cut_group *group, uint32_t store);
/* For each shard. An event graph needs none, since every worker has all of it. */
static inline uint32_t cut_group_count_standbys(const cut_group *group) {
    return cut_plan_has_events(group->plan) ? 0 : group->plan->group.standbys;
}
bool cut_group_has_copied_nodes(const cut_group *group);
/* Sets what the options need for their source's route, in the store that has this slice. */
cut_route_kind cut_group_route_options(const cut_group *group, const cut_node *node,
                                       const cut_slice *shard, cut_source_options *options);
/* NULL unless the node is repartitioned. */
const char *cut_group_repartition_topic(const cut_group *group, const cut_node *node,
                                        cut_arena *arena);

/* A consumer of one of the group's topics. It must not move once it is open. */
typedef struct {
    cut_feed_setup setup;
    cut_kafka_client client;
} cut_group_reader;

/* Borrows its arguments. Close its client whether this fails or not. */
cut_status cut_group_read(const cut_group *group, const char *topic, size_t memory_bytes,
                          const cut_observer *observer, cut_group_reader *out, cut_error *err);

#endif
