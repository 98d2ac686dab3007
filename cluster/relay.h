/* cluster/relay.h: follows a topic that is not keyed by the entity. Each shard sends on some
 * of its partitions (sender.h), and stores the parcels that come for it. A row keeps its place in
 * the source, so it is ordered as in a single store, and is stored once however often it is sent.
 * If the relay's topic loses parcels, the shard that they were for reads the source itself until it
 * has their rows. */
#ifndef CUT_CLUSTER_RELAY_H
#define CUT_CLUSTER_RELAY_H

#include "cluster/group.h"
#include "service/follower.h"

/* A way to read. It succeeds when the topic has grown, and is to be opened again. */
cut_status cut_relay_follow(const cut_group *group, cut_follower *follower, cut_streams *streams,
                            cut_error *err);

#endif
