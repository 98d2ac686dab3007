#include "cluster/held_store.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cluster/repartitioner.h"
#include "cluster/report.h"
#include "cluster/shard_map.h"
#include "service/schedule.h"

#include <stdio.h>
#include <unistd.h>

enum { LOOK_EVERY_US = 20000 };

static bool is_copied(const cut_held_store *held) {
    return held->number == held->worker->group.shards;
}

void cut_held_store_init(cut_held_store *held, const cut_worker *worker, uint32_t number,
                         bool is_standby) {
    const cut_plan *plan = worker->group.plan;
    cut_service_status *shown = cut_service_status_new(plan, worker->frontend->clock);
    *held = (cut_held_store){
        .worker = worker, .number = number, .is_standby = is_standby, .service_status = shown};
    shown->frontend = worker->frontend;
    if (is_copied(held)) {
        shown->slice = worker->group.slice;
        shown->copied = cut_plan_has_events(plan) ? shown : NULL;
        return;
    }
    shown->copied = worker->copied;
    (void)snprintf(shown->label, sizeof shown->label,
                   is_standby ? "standby %u: " : "shard %u: ", number);
}

void cut_held_store_destroy(cut_held_store *held) { cut_service_status_free(held->service_status); }

const char *cut_held_store_folder(const cut_held_store *held, cut_arena *arena) {
    return (held->is_standby ? cut_group_standby_folder
                             : cut_group_store_folder)(&held->worker->group, held->number, arena);
}

/* Each worker's copied nodes go their own way, so their checkpoint is only for one that has none.
 */
static cut_status restore(const cut_held_store *held, const char *folder,
                          const cut_observer *observer, cut_error *err) {
    cut_arena arena = {0};
    cut_checkpoint_places places =
        cut_worker_checkpoint_places(held->worker, held->number, observer, &arena);
    places.store = folder;
    cut_restored restored = {0};
    cut_status status = is_copied(held) && access(folder, F_OK) == 0
                            ? CUT_OK
                            : cut_checkpoint_restore(&places, &restored, err);
    if (status == CUT_OK && restored.fetched > 0)
        cut_log(CUT_LOG_INFO, "restored", NULL,
                "%sfetched %zu files of its checkpoint, and had %zu already",
                held->service_status->label, restored.fetched, restored.reused);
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
    const cut_held_store *held = source_reader->way.context;
    const cut_group *group = &held->worker->group;
    cut_route_kind route = cut_group_route_options(group, source_reader->node,
                                                   cut_writer_slice(held->runner.committer.writer),
                                                   &source_reader->options);
    /* Lag monitors are to see the owner's positions. */
    if (held->is_standby) source_reader->tell_due_us = INT64_MAX;
    return route == CUT_ROUTE_REPARTITIONED
               ? cut_repartitioner_read(group, source_reader, streams, !held->is_standby, err)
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

static cut_status open_runner(cut_held_store *held, const char *folder,
                              const cut_observer *observer, cut_error *err) {
    const cut_group *group = &held->worker->group;
    cut_slice *slice = cut_group_store_slice(group, held->number);
    cut_ingest_request request = {.store = {.folder = folder, .plan = group->plan, .slice = slice},
                                  .observer = observer};
    held->runner.limits = share_of(held->worker, cut_worker_count_stores(held->worker));
    cut_status status = cut_store_runner_open(&held->runner, held->service_status, request, err);
    cut_slice_free(slice);
    return status;
}

cut_status cut_held_store_open(cut_held_store *held, const cut_observer *observer, cut_error *err) {
    cut_store_runner *runner = &held->runner;
    cut_arena arena = {0};
    const char *folder = cut_held_store_folder(held, &arena);
    held->journal_reader.is_outdated = false;
    cut_status status = restore(held, folder, observer, err);
    if (status == CUT_OK) status = open_runner(held, folder, observer, err);
    if (status == CUT_OK) status = follow_snapshot_progress(held->worker, &runner->committer, err);
    if (status == CUT_OK)
        status = cut_store_runner_follow(runner, (cut_way_to_read){held, read_by_route}, err);
    if (status == CUT_OK)
        status = cut_journal_reader_start(&held->journal_reader, held->worker, runner, held->number,
                                          held->is_standby, err);
    held->is_open = status == CUT_OK;
    cut_arena_free(&arena);
    return status;
}

/* A shard that is restored looks back as far as the sink had got in its checkpoint. */
static void follow_sink(cut_held_store *held, const cut_view *group) {
    int64_t cut_us = cut_reports_earliest(cut_shard_map_of(group)->reports, "checkpoint_sink_cut");
    if (held->worker->group.plan->sink.uri && cut_us != INT64_MIN)
        cut_committer_keep_cuts_from(&held->runner.committer, CUT_NOTE_SINK, cut_us);
}

/* Tells the store how the rest of the group is doing. */
static cut_status follow_group(cut_held_store *held, cut_error *err) {
    const cut_worker *worker = held->worker;
    cut_committer *committer = &held->runner.committer;
    size_t stores = cut_worker_count_stores(worker);
    if (stores != committer->stores) {
        cut_service_limits limits = share_of(worker, stores);
        cut_committer_resize(committer, stores, &limits);
    }
    cut_view *group = cut_take_current_view(worker->frontend).view;
    cut_committer_merge_watermarks(committer, group->store);
    if (held->is_standby || is_copied(held)) follow_sink(held, group);
    cut_view_release(group);
    /* The store that writes the snapshots is the one that moves the snapshot progress. */
    cut_status status = held->runner.schedule.thread.is_running
                            ? CUT_OK
                            : follow_snapshot_progress(worker, committer, err);
    return status == CUT_OK ? cut_service_status_failure(held->service_status, err) : status;
}

typedef struct {
    cut_held_store *held;
    cut_status (*tend)(void *context, cut_error *err);
    void *context;
} running;

static cut_status tend_store(void *context, cut_error *err) {
    const running *at = context;
    if (cut_held_store_is_outdated(at->held)) return CUT_FAIL(err, CUT_CANCELLED, "cancelled");
    cut_status status = at->tend(at->context, err);
    return status == CUT_OK ? follow_group(at->held, err) : status;
}

static void pass_order_on(void *context, cut_bytes order, int connection) {
    const cut_worker *worker = ((const running *)context)->held->worker;
    worker->take_order(worker->order_context, order, connection);
}

cut_status cut_held_store_run(cut_held_store *held,
                              cut_status (*tend)(void *context, cut_error *err), void *context,
                              cut_error *err) {
    return cut_store_runner_run(
        &held->runner,
        (cut_runner_hooks){&(running){held, tend, context}, tend_store, pass_order_on}, err);
}

static void discard_outdated(cut_held_store *held) {
    cut_log(CUT_LOG_WARNING, "store_outdated", NULL,
            "%sthe store has missed entries of the journal, so the last checkpoint takes its place",
            held->service_status->label);
    cut_arena arena = {0};
    cut_store_discard(cut_held_store_folder(held, &arena));
    cut_arena_free(&arena);
    pthread_mutex_lock(&held->service_status->lock);
    held->service_status->watermark_us = INT64_MIN;
    held->service_status->is_ready = false;
    pthread_mutex_unlock(&held->service_status->lock);
}

cut_status cut_held_store_close(cut_held_store *held, cut_status status, cut_error *err) {
    held->is_open = false;
    while (held->request_count > 0) usleep(LOOK_EVERY_US);
    cut_journal_reader_stop(&held->journal_reader);
    status = cut_store_runner_stop(&held->runner, status, err);
    cut_store_runner_close(&held->runner);
    if (cut_held_store_is_outdated(held)) discard_outdated(held);
    return status;
}

/* Rows may have been erased while this worker could not hear of it. */
static const char *why_out_of_touch(const cut_held_store *held) {
    const cut_worker *worker = held->worker;
    cut_journal_extent extent = cut_journal_last_extent(worker->journal);
    if (extent.asked_us == 0 || cut_steady_us() - extent.asked_us >= worker->timeout_us)
        return "is on a worker that is out of touch with Kafka";
    int64_t next = CUT_MIN((int64_t)held->journal_reader.position.next,
                           (int64_t)worker->copied_reader->position.next);
    return next < extent.first ? "is being restored" : NULL;
}

cut_status cut_held_store_enter(cut_held_store *held, cut_error *err) {
    held->request_count++;
    const char *why = held->is_open     ? why_out_of_touch(held)
                      : is_copied(held) ? "is being opened"
                                        : "is moving";
    if (!why) return CUT_OK;
    held->request_count--;
    return is_copied(held)
               ? CUT_FAIL(err, CUT_IO, "the store of the events %s; try again shortly", why)
               : CUT_FAIL(err, CUT_IO, "shard %u %s; try again shortly", held->number, why);
}

void cut_held_store_leave(cut_held_store *held) { held->request_count--; }

void cut_held_store_name_in_error(const cut_held_store *held, cut_error *err) {
    if (!is_copied(held)) cut_error_prefix(err, "shard %u", held->number);
}
