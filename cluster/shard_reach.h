/* cluster/shard_reach.h: asks the shards what an erasure leads to (state/erasure_reach.h). */
#ifndef CUT_CLUSTER_SHARD_REACH_H
#define CUT_CLUSTER_SHARD_REACH_H

#include "cluster/part.h"
#include "cluster/shard_map.h"

/* Fills a new reach. It fails unless every shard has all that its sources had when it was asked. */
cut_status cut_ask_for_reach(const cut_shard_map *map, cut_bytes order, cut_slice **reach,
                             const cut_observer *observer, cut_error *err);
cut_status cut_answer_with_reach(cut_part *part, cut_error *err);

#endif
