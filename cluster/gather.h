/* cluster/gather.h: an export or a query that a group's shards compute between them. Rows come
 * shard after shard; but a spine's come in its own order. */
#ifndef CUT_CLUSTER_GATHER_H
#define CUT_CLUSTER_GATHER_H

#include "engine/query/backend.h"

/* The request's view is of a whole group. */
cut_status cut_gather(const cut_snapshot_run *what, cut_error *err);

#endif
