/* cluster/shard_map.h: which worker had each shard at one moment. A view of a whole group has one,
 * and it never changes. */
#ifndef CUT_CLUSTER_SHARD_MAP_H
#define CUT_CLUSTER_SHARD_MAP_H

#include "cluster/group.h"
#include "cluster/peers.h"
#include "engine/query/freshness.h"
#include "state/view.h"

#include <jansson.h>

typedef struct {
    cut_remote_rows remote;
    const cut_plan *plan;
    json_t *reports;        /* Each shard's, as in report.h. */
    const cut_slice *slice; /* The entities that the group holds. */
    uint64_t slice_digest;
    char *worker; /* The address of the one that made it. */
    cut_peers *peers;
    /* How it was fetched, if it was. It then owns these, the plan, the slice and the peers. */
    char *url, *token_file, *ca_file;
} cut_shard_map;

static inline const cut_shard_map *cut_shard_map_of(const cut_view *view) {
    return (const cut_shard_map *)view->remote;
}

/* A worker's own. It borrows group and peers, and holds the reports. */
cut_shard_map *cut_shard_map_new(const cut_group *group, const char *worker, json_t *reports,
                                 cut_peers *peers);
/* Asks any worker for its own. Either file may be NULL. */
cut_status cut_shard_map_fetch(const char *url, const char *token_file, const char *ca_file,
                               cut_shard_map **out, cut_error *err);
/* The worker's answer to that. */
json_t *cut_shard_map_json(const cut_shard_map *map);

/* Every worker has all of an event graph, in the store whose number comes after the last shard's.
 */
uint32_t cut_shard_map_store_of_key(const cut_shard_map *map, cut_type type, cut_cell key);
/* Fails unless the shard is ready, or is catching up and a stale answer will do. For the store
 * after the last shard, it gives the worker that made the map. */
cut_status cut_shard_map_owner(const cut_shard_map *shard_map, uint32_t shard,
                               cut_freshness_need need, const char **url, cut_error *err);
/* For a lookup: the owner and the standbys that can answer, best first, in arena. */
cut_status cut_shard_map_answerers(const cut_shard_map *shard_map, uint32_t shard,
                                   cut_freshness_need need, cut_names *urls, cut_arena *arena,
                                   cut_error *err);
/* The shards, for a status. */
json_t *cut_shard_map_describe(const cut_shard_map *shard_map);

#endif
