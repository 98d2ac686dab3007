/* cluster/shard_rejects.h: a node's quarantined records, from the shards that have them. */
#ifndef CUT_CLUSTER_SHARD_REJECTS_H
#define CUT_CLUSTER_SHARD_REJECTS_H

#include "cluster/part.h"

/* As cut_backend's visit_rejects. The records come shard after shard. */
cut_status cut_ask_for_rejects(const cut_view *view, const cut_node *node, int64_t most,
                               cut_reject_visitor visit, void *context,
                               const cut_observer *observer, cut_error *err);
cut_status cut_answer_with_rejects(cut_part *part, cut_error *err);

#endif
