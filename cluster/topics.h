/* cluster/topics.h: makes the topics that a group needs. */
#ifndef CUT_CLUSTER_TOPICS_H
#define CUT_CLUSTER_TOPICS_H

#include "cluster/group.h"

/* A message of repartitioned rows may hold the largest record. */
#define CUT_LARGEST_SHARD_BATCH_BYTES "33554432"

/* One that is there already need only have a partition for each shard. */
cut_status cut_group_make_topics(const cut_group *group, rd_kafka_t *consumer, cut_error *err);
cut_status cut_group_make_repartition_topic(const cut_group *group, rd_kafka_t *consumer,
                                            const char *name, cut_error *err);

#endif
