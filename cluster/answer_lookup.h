/* cluster/answer_lookup.h: the owner's side of a lookup that another worker or a client has
 * forwarded. forward.h describes the question and the answer. */
#ifndef CUT_CLUSTER_ANSWER_LOOKUP_H
#define CUT_CLUSTER_ANSWER_LOOKUP_H

#include "cluster/shard_table.h"

/* What a worker needs to answer the others. */
typedef struct {
    const cut_plan *plan;
    cut_shard_table *shard_table;
    size_t most_parts; /* That are computed at once. More wait. */
    int64_t request_us;
    atomic_size_t parts;
    atomic_bool has_joined;
} cut_host;

/* A cut_own_answerer, whose context is a cut_host. */
void cut_host_answer_lookup(void *context, cut_bytes question, cut_buffer *answer);

#endif
