/* cluster/repartitioner.h: follows a topic that is not keyed by the entity. Each shard sends on
 * some of its partitions (sender.h), and stores the shard batches that come for it. A row keeps its
 * place in the source, so it is ordered as in a single store, and is stored once however often it
 * is sent. If the repartitioner's topic loses shard batches, the shard that they were for reads the
 * source itself until it has their rows. */
#ifndef CUT_CLUSTER_REPARTITIONER_H
#define CUT_CLUSTER_REPARTITIONER_H

#include "cluster/group.h"
#include "service/source_reader.h"

/* A way to read. It succeeds when the topic has grown, and is to be opened again. A standby only
 * receives, so it does not send. */
cut_status cut_repartitioner_read(const cut_group *group, cut_source_reader *source_reader,
                                  cut_streams *streams, bool sends, cut_error *err);

#endif
