/* cluster/forward.h: a lookup in a group: each owner is asked once, for all of its keys. If it
 * fails or is slow, the standbys of its shards are asked in its place.
 *
 * The question has how fresh the answer must be, the cut, the role, the columns and any requests,
 * and then for each shard its number, a count and the keys. The answer has, for each shard, a frame
 * of headings and then frames of rows, whose last column is their key's place in the question.
 * Columns and roles go by name, so workers can answer while their graphs differ. */
#ifndef CUT_CLUSTER_FORWARD_H
#define CUT_CLUSTER_FORWARD_H

#include "cluster/shard_map.h"
#include "engine/query/lookup.h"

cut_status cut_forward_lookup(const cut_shard_map *map, const cut_lookup *lookup,
                              const cut_lookup_consumer *consumer, const cut_observer *observer,
                              cut_error *err);

#endif
