/* cluster/shard_registry.h: what the owners of the shards have told each other.
 *
 * Each shard has a partition of the group's compacted topic, which only its owner can write to. The
 * messages are JSON, under the keys below. Every worker follows all of the partitions. */
#ifndef CUT_CLUSTER_SHARD_REGISTRY_H
#define CUT_CLUSTER_SHARD_REGISTRY_H

#include "cluster/group.h"

#include <jansson.h>

#define CUT_REPORT "report"         /* See report.h. */
#define CUT_CHECKPOINT "checkpoint" /* See checkpoint.h. */
/* Only shard 0 has these. */
#define CUT_COPIED_CHECKPOINT "copied"
#define CUT_SNAPSHOT_PROGRESS "bookmark"

typedef struct cut_shard_registry cut_shard_registry;

/* Borrows its arguments, and reads all that is there. *out is NULL after a failure. An owner that
 * says nothing for patience_us counts as silent. */
cut_status cut_shard_registry_open(const cut_group *group, int64_t patience_us,
                                   const cut_observer *observer, cut_shard_registry **out,
                                   cut_error *err);
void cut_shard_registry_free(cut_shard_registry *registry);

/* These are for any thread. The caller releases what they give, and changes none of it. */
/* The latest message with that key, or NULL. */
json_t *cut_shard_registry_get(cut_shard_registry *registry, uint32_t shard, const char *key);
/* Each shard's report, with the time of its checkpoint, and a state that allows for silence. */
json_t *cut_shard_registry_reports(cut_shard_registry *registry);

#endif
