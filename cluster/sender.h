/* cluster/sender.h: the half of a repartitioner that reads a shard's share of a topic's partitions,
 * and sends each row to its entity's shard. It saves its place only once the brokers have all that
 * came before, so after a crash it sends some rows again and skips none. */
#ifndef CUT_CLUSTER_SENDER_H
#define CUT_CLUSTER_SENDER_H

#include "cluster/group.h"
#include "service/source_reader.h"

typedef struct cut_sender cut_sender;

/* Borrows its arguments. `stored` are the shard's streams of the node. The caller frees *out even
 * after a failure. With no topic it reads no partition, and only watches where they end. */
cut_status cut_sender_open(const cut_group *group, const char *repartition_topic,
                           cut_source_reader *source_reader, const cut_streams *stored,
                           cut_sender **out, cut_error *err);
/* Reads one batch and sends it on. It is lent until the next call. */
cut_status cut_sender_step(cut_sender *sender, cut_source_batch *out, cut_error *err);
/* What its decoder has learnt of the records' fields, as in cut_stream; or NULL. */
const char *cut_sender_fields(const cut_sender *sender);
void cut_sender_free(cut_sender *sender);

#endif
