#include "cluster/site.h"

#include "base/log.h"
#include "cluster/relay.h"
#include "cluster/report.h"

#include <unistd.h>

cut_checkpoint_places cut_site_checkpoint_places(const cut_site *site, uint32_t store,
                                                 const cut_observer *observer, cut_arena *arena) {
    const cut_group *group = &site->group;
    return (cut_checkpoint_places){
        .store = cut_group_store_folder(group, store, arena),
        .archive = {cut_address_within(&group->checkpoints,
                                       cut_group_store_name(group, store, arena), arena),
                    observer},
        .published = store < group->shards
                         ? cut_directory_get(site->directory, store, CUT_CHECKPOINT)
                         : cut_directory_get(site->directory, 0, CUT_COPIED_CHECKPOINT)};
}

/* Each worker's copied nodes go their own way, so their checkpoint is only for one that has none.
 */
static cut_status restore(const cut_site *site, uint32_t store, const cut_board *board,
                          const cut_observer *observer, cut_error *err) {
    cut_arena arena = {0};
    cut_checkpoint_places places = cut_site_checkpoint_places(site, store, observer, &arena);
    cut_restored restored = {0};
    cut_status status = store == site->group.shards && access(places.store, F_OK) == 0
                            ? CUT_OK
                            : cut_checkpoint_restore(&places, &restored, err);
    if (status == CUT_OK && restored.fetched > 0)
        cut_log(CUT_LOG_INFO, "restored", NULL,
                "%sfetched %zu files of its checkpoint, and had %zu already", board->label,
                restored.fetched, restored.reused);
    json_decref((json_t *)places.published);
    cut_arena_free(&arena);
    return status;
}

static cut_service_limits share_of(const cut_site *site, size_t stores) {
    cut_service_limits limits;
    cut_error ignored; /* The same budget was found sound at the start. */
    cut_service_limits_from_budget(site->memory_bytes, stores, cut_count_sources(site->group.plan),
                                   &limits, &ignored);
    return limits;
}

static cut_status read_by_route(cut_follower *follower, cut_streams *streams, cut_error *err) {
    const cut_group *group = follower->way.context;
    const cut_slice *shard = cut_writer_slice(follower->duty.desk->writer);
    cut_source_options *options = &follower->options;
    cut_route_kind route = cut_source_route(group->plan, follower->node, options->address);
    if (route == CUT_ROUTE_IN_PLACE || route == CUT_ROUTE_RELAYED) {
        options->keep = NULL;
        options->partitions = shard->partition;
        options->in_place = route == CUT_ROUTE_IN_PLACE ? shard : NULL;
    }
    return route == CUT_ROUTE_RELAYED ? cut_relay_follow(group, follower, streams, err)
                                      : cut_follower_read(follower, streams, err);
}

json_t *cut_bookmark_json(const cut_bookmark *mark) {
    return json_pack("[III]", (json_int_t)mark->signature, (json_int_t)mark->done_us[CUT_FEATURES],
                     (json_int_t)mark->done_us[CUT_LABELLED]);
}

static cut_status follow_bookmark(const cut_site *site, cut_desk *desk, cut_error *err) {
    json_t *heard = cut_directory_get(site->directory, 0, CUT_BOOKMARK);
    json_int_t numbers[3];
    bool has_one = site->group.plan->snapshots.folder && heard &&
                   json_unpack(heard, "[III]", &numbers[0], &numbers[1], &numbers[2]) == 0;
    json_decref(heard);
    return has_one ? cut_bookmark_follow(
                         desk, &(cut_bookmark){(uint64_t)numbers[0], {numbers[1], numbers[2]}}, err)
                   : CUT_OK;
}

cut_status cut_site_open_store(const cut_site *site, uint32_t store, cut_station *station,
                               cut_board *board, const cut_observer *observer, cut_error *err) {
    const cut_group *group = &site->group;
    cut_arena arena = {0};
    cut_slice *slice = cut_slice_in_partition(NULL, (cut_shard){store, group->shards},
                                              group->plan->group.partitioner);
    cut_ingest_request request = {.store = {.folder = cut_group_store_folder(group, store, &arena),
                                            .plan = group->plan,
                                            .slice = slice},
                                  .observer = observer};
    station->limits = share_of(site, site->stores);
    cut_status status = restore(site, store, board, observer, err);
    if (status == CUT_OK) status = cut_station_open(station, board, request, err);
    if (status == CUT_OK) status = follow_bookmark(site, &station->desk, err);
    if (status == CUT_OK)
        status = cut_station_follow(station, (cut_way_to_read){group, read_by_route}, err);
    cut_slice_free(slice);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_site_tend_store(const cut_site *site, cut_station *station, cut_error *err) {
    cut_desk *desk = &station->desk;
    size_t stores = site->stores;
    if (stores != desk->stores) {
        cut_service_limits limits = share_of(site, stores);
        cut_desk_resize(desk, stores, &limits);
    }
    cut_store_view *group = cut_board_edition(site->front).view;
    cut_desk_hear(desk, group->store);
    cut_view_release(group);
    /* The store that writes the snapshots is the one that moves the bookmark. */
    cut_status status =
        station->schedule.thread.is_running ? CUT_OK : follow_bookmark(site, desk, err);
    return status == CUT_OK ? cut_board_failure(desk->board, err) : status;
}
