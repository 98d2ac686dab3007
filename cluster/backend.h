/* cluster/backend.h: a view of a whole group, whose rows the shards' owners compute. Its store
 * holds only metadata: the plan, and the sum of what the shards have reported. */
#ifndef CUT_CLUSTER_BACKEND_H
#define CUT_CLUSTER_BACKEND_H

#include "cluster/shard_map.h"
#include "engine/query/backend.h"

static inline bool cut_names_worker(const char *store) {
    return strncmp(store, "http://", strlen("http://")) == 0 ||
           strncmp(store, "https://", strlen("https://")) == 0;
}

/* Takes the map. */
cut_view *cut_cluster_view(cut_shard_map *map, const cut_limits *limits);
/* For a client: asks the worker at url. Either file may be NULL. */
cut_status cut_cluster_connect(const char *url, const char *token_file, const char *ca_file,
                               const cut_limits *limits, cut_view **out, cut_error *err);

#endif
