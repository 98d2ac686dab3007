/* cluster/gather.h: a result that a group's shards compute between them. Rows come shard after
 * shard; but a spine's come in its own order. */
#ifndef CUT_CLUSTER_GATHER_H
#define CUT_CLUSTER_GATHER_H

#include "engine/query/snapshot.h"

typedef struct {
    const cut_snapshot_request *request; /* Its view has a shard map. */
    int64_t last_final_us;               /* Later cuts are left out. */
    const cut_headings *headings;
    const cut_spine *spine; /* Or NULL. */
    const cut_row_consumer *consumer;
    const cut_observer *observer;
} cut_gathering;

cut_status cut_gather(const cut_gathering *what, cut_error *err);

#endif
