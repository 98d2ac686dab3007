/* cluster/routes.h: what a worker answers to the others. These paths are no part of the API.
 */
#ifndef CUT_CLUSTER_ROUTES_H
#define CUT_CLUSTER_ROUTES_H

#include "cluster/shard_table.h"
#include "service/http/routes.h"

/* The context of the routes. */
typedef struct {
    const cut_plan *plan;
    cut_shard_table *shard_table;
    size_t most_parts; /* That are computed at once. More wait. */
    int64_t request_us;
    atomic_size_t parts;
    atomic_bool has_joined;
} cut_host;

extern const cut_route cut_group_routes[];

/* A cut_own_answerer, whose context is a cut_host. */
void cut_host_answer_lookup(void *context, cut_bytes question, cut_buffer *answer);

#endif
