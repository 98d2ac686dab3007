/* cluster/shard_map.h: which worker had each shard at one moment. It comes with a view of the
 * whole group, and never changes. */
#ifndef CUT_CLUSTER_SHARD_MAP_H
#define CUT_CLUSTER_SHARD_MAP_H

#include "cluster/peers.h"
#include "engine/query/freshness.h"
#include "state/view.h"

#include <jansson.h>

typedef struct cut_shard_map {
    json_t *reports;
    cut_peers *peers;
    cut_plan *own_plan; /* If it was fetched; it then owns the peers too. */
} cut_shard_map;

static inline bool cut_names_worker(const char *store) {
    return strncmp(store, "http://", strlen("http://")) == 0 ||
           strncmp(store, "https://", strlen("https://")) == 0;
}

/* Borrows plan and peers, and holds the reports. */
cut_view *cut_shard_map_view(const cut_plan *plan, json_t *reports, cut_peers *peers,
                             const cut_limits *limits);
/* Asks any worker for its own. Either file may be NULL. */
cut_status cut_shard_map_fetch(const char *url, const char *token_file, const char *ca_file,
                               const cut_limits *limits, cut_view **out, cut_error *err);
/* The answer to that. */
json_t *cut_shard_map_json(const cut_view *view);
void cut_shard_map_free(cut_shard_map *shard_map);

/* Fails unless the shard is ready, or is catching up and a stale answer will do. */
cut_status cut_shard_map_owner(const cut_shard_map *shard_map, uint32_t shard,
                               cut_freshness_need need, const char **url, cut_error *err);
/* The shards, for a status. */
json_t *cut_shard_map_describe(const cut_shard_map *shard_map);

#endif
