#include "cluster/backend.h"

#include "cluster/forward.h"
#include "cluster/gather.h"
#include "cluster/report.h"
#include "cluster/shard_files.h"
#include "cluster/shard_inspection.h"
#include "cluster/shard_rejects.h"

static cut_status look_up(const cut_view *view, const cut_lookup *lookup, cut_lookup_cache *cache,
                          const cut_lookup_consumer *consumer, const cut_observer *observer,
                          cut_error *err) {
    (void)cache;
    return cut_forward_lookup(cut_shard_map_of(view), lookup, consumer, observer, err);
}

static json_t *describe_shards(const cut_view *view) {
    return cut_shard_map_describe(cut_shard_map_of(view));
}

/* Each shard answers from its own moment, so a group has no one set of positions. */
static json_t *describe_no_positions(const cut_view *view) {
    (void)view;
    return NULL;
}

/* Shards move, so a client asks again. A worker keeps its own map up to date. */
static cut_status refresh(const cut_view *view, cut_view **out, cut_error *err) {
    const cut_shard_map *map = cut_shard_map_of(view);
    return map->url ? cut_cluster_connect(map->url, map->token_file, map->ca_file,
                                          cut_store_limits(view->store), out, err)
                    : CUT_OK;
}

cut_view *cut_cluster_view(cut_shard_map *map, const cut_limits *limits) {
    static const cut_backend cluster = {look_up,
                                        cut_gather,
                                        true,
                                        cut_shard_files_write,
                                        cut_ask_for_rejects,
                                        cut_ask_for_inspection,
                                        describe_shards,
                                        describe_no_positions,
                                        refresh};
    cut_view *view =
        cut_view_new(cut_reports_metadata(map->reports, map->plan, map->slice, limits));
    map->remote.backend = &cluster;
    view->remote = &map->remote;
    return view;
}

cut_status cut_cluster_connect(const char *url, const char *token_file, const char *ca_file,
                               const cut_limits *limits, cut_view **out, cut_error *err) {
    cut_shard_map *map = NULL;
    cut_status status = cut_shard_map_fetch(url, token_file, ca_file, &map, err);
    if (status == CUT_OK) *out = cut_cluster_view(map, limits);
    return status;
}
