/* cluster/host.h: what a worker needs to answer the others, and which of its stores answers. */
#ifndef CUT_CLUSTER_HOST_H
#define CUT_CLUSTER_HOST_H

#include "cluster/standbys.h"

typedef struct {
    const cut_worker *worker;
    cut_shard_table *shard_table;
    cut_standbys *standbys;
    cut_held_store copied;
    size_t most_parts; /* That are computed at once. More wait. */
    int64_t request_us;
    atomic_size_t parts;
    atomic_bool is_set_up; /* Requests may come before the worker has an address or any store. */
    atomic_bool has_joined;
} cut_host;

/* These are for any thread. The caller gives *out to cut_held_store_leave. */

/* A shard that this worker owns, or an event graph's one store. */
cut_status cut_host_enter(cut_host *host, uint32_t store, cut_held_store **out, cut_error *err);
/* The same, or else a standby. Only for a lookup, which tells its own age: an export goes by the
 * watermarks that the owners have reported, and a standby may be behind those. */
cut_status cut_host_enter_any(cut_host *host, uint32_t store, cut_held_store **out, cut_error *err);

#endif
