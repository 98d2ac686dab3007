/* cluster/shard_map.h: which worker had each shard at one moment. A view of a whole group has one,
 * and it never changes. */
#ifndef CUT_CLUSTER_SHARD_MAP_H
#define CUT_CLUSTER_SHARD_MAP_H

#include "cluster/peers.h"
#include "engine/query/freshness.h"
#include "state/view.h"

#include <jansson.h>

typedef struct {
    cut_remote_rows remote;
    const cut_plan *plan;
    json_t *reports; /* Each shard's, as in report.h. */
    cut_peers *peers;
    /* How it was fetched, if it was. It then owns these, the plan and the peers. */
    char *url, *token_file, *ca_file;
} cut_shard_map;

static inline const cut_shard_map *cut_shard_map_of(const cut_view *view) {
    return (const cut_shard_map *)view->remote;
}

/* A worker's own. It borrows plan and peers, and holds the reports. */
cut_shard_map *cut_shard_map_new(const cut_plan *plan, json_t *reports, cut_peers *peers);
/* Asks any worker for its own. Either file may be NULL. */
cut_status cut_shard_map_fetch(const char *url, const char *token_file, const char *ca_file,
                               cut_shard_map **out, cut_error *err);
/* The worker's answer to that. */
json_t *cut_shard_map_json(const cut_shard_map *map);

/* Fails unless the shard is ready, or is catching up and a stale answer will do. */
cut_status cut_shard_map_owner(const cut_shard_map *shard_map, uint32_t shard,
                               cut_freshness_need need, const char **url, cut_error *err);
/* The shards, for a status. */
json_t *cut_shard_map_describe(const cut_shard_map *shard_map);

#endif
