#include "cluster/worker.h"

#include "base/log.h"
#include "cluster/repartitioner.h"
#include "cluster/report.h"

#include "service/schedule.h"
#include <unistd.h>

cut_checkpoint_places cut_worker_checkpoint_places(const cut_worker *worker, uint32_t store,
                                                   const cut_observer *observer, cut_arena *arena) {
    const cut_group *group = &worker->group;
    return (cut_checkpoint_places){
        .store = cut_group_store_folder(group, store, arena),
        .archive = {cut_address_within(&group->checkpoints,
                                       cut_group_store_name(group, store, arena), arena),
                    observer},
        .published = store < group->shards
                         ? cut_shard_registry_get(worker->registry, store, CUT_CHECKPOINT)
                         : cut_shard_registry_get(worker->registry, 0, CUT_COPIED_CHECKPOINT)};
}

/* Each worker's copied nodes go their own way, so their checkpoint is only for one that has none.
 */
static cut_status restore(const cut_worker *worker, uint32_t store,
                          const cut_service_status *service_status, const cut_observer *observer,
                          cut_error *err) {
    cut_arena arena = {0};
    cut_checkpoint_places places = cut_worker_checkpoint_places(worker, store, observer, &arena);
    cut_restored restored = {0};
    cut_status status = store == worker->group.shards && access(places.store, F_OK) == 0
                            ? CUT_OK
                            : cut_checkpoint_restore(&places, &restored, err);
    if (status == CUT_OK && restored.fetched > 0)
        cut_log(CUT_LOG_INFO, "restored", NULL,
                "%sfetched %zu files of its checkpoint, and had %zu already", service_status->label,
                restored.fetched, restored.reused);
    json_decref((json_t *)places.published);
    cut_arena_free(&arena);
    return status;
}

static cut_service_limits share_of(const cut_worker *worker, size_t stores) {
    cut_service_limits limits;
    cut_error ignored; /* The same budget was found sound at the start. */
    cut_service_limits_from_budget(worker->memory_bytes, stores,
                                   cut_count_sources(worker->group.plan), &limits, &ignored);
    return limits;
}

static cut_status read_by_route(cut_source_reader *source_reader, cut_streams *streams,
                                cut_error *err) {
    const cut_group *group = source_reader->way.context;
    const cut_slice *shard = cut_writer_slice(source_reader->task.committer->writer);
    cut_source_options *options = &source_reader->options;
    cut_route_kind route = cut_source_route(group->plan, source_reader->node, options->address);
    if (route == CUT_ROUTE_IN_PLACE || route == CUT_ROUTE_REPARTITIONED) {
        options->keep = NULL;
        options->partitions = shard->partition;
        options->in_place = route == CUT_ROUTE_IN_PLACE ? shard : NULL;
    }
    return route == CUT_ROUTE_REPARTITIONED
               ? cut_repartitioner_read(group, source_reader, streams, err)
               : cut_source_reader_read(source_reader, streams, err);
}

json_t *cut_snapshot_progress_json(const cut_snapshot_progress *progress) {
    return json_pack("[III]", (json_int_t)progress->signature,
                     (json_int_t)progress->done_us[CUT_FEATURES],
                     (json_int_t)progress->done_us[CUT_LABELLED]);
}

static cut_status follow_snapshot_progress(const cut_worker *worker, cut_committer *committer,
                                           cut_error *err) {
    json_t *heard = cut_shard_registry_get(worker->registry, 0, CUT_SNAPSHOT_PROGRESS);
    json_int_t numbers[3];
    bool has_one = worker->group.plan->snapshots.folder && heard &&
                   json_unpack(heard, "[III]", &numbers[0], &numbers[1], &numbers[2]) == 0;
    json_decref(heard);
    return has_one
               ? cut_schedule_follow(
                     committer,
                     &(cut_snapshot_progress){(uint64_t)numbers[0], {numbers[1], numbers[2]}}, err)
               : CUT_OK;
}

cut_status cut_worker_open_store(const cut_worker *worker, uint32_t store, cut_store_runner *runner,
                                 cut_service_status *service_status, const cut_observer *observer,
                                 cut_error *err) {
    const cut_group *group = &worker->group;
    cut_arena arena = {0};
    cut_slice *slice = cut_slice_in_partition(NULL, (cut_shard){store, group->shards},
                                              group->plan->group.partitioner);
    cut_ingest_request request = {.store = {.folder = cut_group_store_folder(group, store, &arena),
                                            .plan = group->plan,
                                            .slice = slice},
                                  .observer = observer};
    runner->limits = share_of(worker, worker->stores);
    cut_status status = restore(worker, store, service_status, observer, err);
    if (status == CUT_OK) status = cut_store_runner_open(runner, service_status, request, err);
    if (status == CUT_OK) status = follow_snapshot_progress(worker, &runner->committer, err);
    if (status == CUT_OK)
        status = cut_store_runner_follow(runner, (cut_way_to_read){group, read_by_route}, err);
    cut_slice_free(slice);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_worker_tend_store(const cut_worker *worker, cut_store_runner *runner,
                                 cut_error *err) {
    cut_committer *committer = &runner->committer;
    size_t stores = worker->stores;
    if (stores != committer->stores) {
        cut_service_limits limits = share_of(worker, stores);
        cut_committer_resize(committer, stores, &limits);
    }
    cut_view *group = cut_take_current_view(worker->frontend).view;
    cut_committer_merge_watermarks(committer, group->store);
    cut_view_release(group);
    /* The store that writes the snapshots is the one that moves the snapshot progress. */
    cut_status status = runner->schedule.thread.is_running
                            ? CUT_OK
                            : follow_snapshot_progress(worker, committer, err);
    return status == CUT_OK ? cut_service_status_failure(committer->service_status, err) : status;
}
