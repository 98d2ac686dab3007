/* cluster/directory.h: what the owners of the shards have told each other.
 *
 * Each shard has a partition of the group's compacted topic, which only its owner can write to. The
 * messages are JSON, under the keys below. Every worker follows all of the partitions. */
#ifndef CUT_CLUSTER_DIRECTORY_H
#define CUT_CLUSTER_DIRECTORY_H

#include "cluster/group.h"

#include <jansson.h>

#define CUT_REPORT "report"         /* See report.h. */
#define CUT_CHECKPOINT "checkpoint" /* See checkpoint.h. */
/* Only shard 0 has these. */
#define CUT_COPIED_CHECKPOINT "copied"
#define CUT_BOOKMARK "bookmark"

typedef struct cut_directory cut_directory;

/* Borrows its arguments, and reads all that is there. *out is NULL after a failure. An owner that
 * says nothing for patience_us counts as silent. */
cut_status cut_directory_open(const cut_group *group, int64_t patience_us,
                              const cut_observer *observer, cut_directory **out, cut_error *err);
void cut_directory_free(cut_directory *directory);

/* These are for any thread. The caller releases what they give, and changes none of it. */
/* The latest message with that key, or NULL. */
json_t *cut_directory_get(cut_directory *directory, uint32_t shard, const char *key);
/* Each shard's report, with the time of its checkpoint, and a state that allows for silence. */
json_t *cut_directory_reports(cut_directory *directory);

#endif
