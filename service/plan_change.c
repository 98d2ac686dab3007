#include "service/plan_change.h"

#include "base/timestamp.h"
#include "engine/load/catch_up_log.h"
#include "service/schedule.h"
#include "service/sink/producer.h"
#include "state/succession.h"

#include <unistd.h>

/* Of the catch-up log, between two commits of the copy. */
enum { REPLAYED_BYTES = 1 << 20 };
enum { NAP_US = 5000 };

typedef struct {
    cut_frontend *frontend;
    cut_store_runner *old, *next;
    const cut_plan *old_plan, *plan;
    const cut_observer *observer;
    cut_catch_up_log *log;
    char *copy_folder;
    bool has_paused_old;
} change;

static const cut_way_to_read usual_way = {NULL, cut_source_reader_read};

/* A topic that was out of reach before is no reason to refuse. */
static cut_status check_sink(const change *at, cut_error *err) {
    const char *old_uri = at->old_plan->sink.uri;
    cut_service_status *running = at->old->committer.service_status;
    pthread_mutex_lock(&running->lock);
    bool was_stalled = running->sink.trouble && strcmp(old_uri, at->plan->sink.uri) == 0;
    pthread_mutex_unlock(&running->lock);
    cut_sink_producer *producer = NULL;
    cut_status status = cut_sink_producer_open(at->plan, NULL, at->observer, &producer, err);
    cut_sink_producer_free(producer);
    return status == CUT_IO && was_stalled ? CUT_OK : status;
}

/* What would end a service that starts must not end one that runs. */
static cut_status check_request(const change *at, const cut_slice *slice, cut_error *err) {
    const cut_slice *held = cut_writer_slice(at->old->committer.writer);
    if (at->plan->group.uri)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s now has `workers`; start those with new stores, and then stop this service",
            at->plan->path);
    if (slice && !(cut_slice_within(held, slice) && cut_slice_within(slice, held)))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s has another slice than the store; restart the service to widen that",
                        at->plan->path);
    cut_status status = at->plan->sink.uri ? check_sink(at, err) : CUT_OK;
    if (status == CUT_OK && at->plan->snapshots.folder) status = cut_schedule_check(at->plan, err);
    if (status == CUT_OK && at->plan->log.folder) status = cut_served_log_check(at->plan, err);
    return status == CUT_OK ? cut_frontend_guard_access_log(at->frontend, at->plan, err) : status;
}

static cut_status start_copy(void *context, cut_error *err) {
    change *at = context;
    cut_status status = cut_writer_make_copy(at->old->committer.writer, &at->copy_folder, err);
    if (status == CUT_OK) at->old->committer.catch_up_log = at->log;
    return status;
}

static cut_service_limits halve(cut_service_limits limits) {
    limits.cache_bytes /= 2;
    limits.writing.flush_bytes = CUT_MAX(limits.writing.flush_bytes / 2, 1);
    return limits;
}

/* The two stores share the memory that one had. */
static cut_status open_copy(change *at, const cut_served_plan *next, cut_error *err) {
    cut_ingest_request request = next->request;
    request.store.folder = at->copy_folder;
    request.store.is_copy = true;
    request.store.slice = NULL;
    request.observer = at->observer;
    request.catch_up_log = at->log;
    cut_service_limits old_half = halve(at->old->limits);
    cut_committer_resize(&at->old->committer, 1, &old_half);
    cut_service_limits whole = at->next->limits;
    at->next->limits = halve(whole);
    cut_status status = cut_store_runner_open(at->next, next->service_status, request, err);
    at->next->limits = whole;
    CUT_EACH(node, at->plan->nodes) {
        if (status == CUT_OK && !cut_catch_up_log_origin(at->log, *node))
            status = cut_store_runner_follow_node(at->next, *node, usual_way, err);
    }
    return status;
}

/* Of the nodes that read their own sources. Their readers try again for ever, and a reload must
 * not. */
static cut_status check_readers(const change *at, cut_error *err) {
    cut_service_status *service_status = at->next->committer.service_status;
    cut_status status = cut_service_status_failure(service_status, err);
    pthread_mutex_lock(&service_status->lock);
    CUT_EACH(node, at->plan->nodes) {
        const char *trouble = service_status->nodes[(*node)->index].health.trouble;
        if (status == CUT_OK && trouble) status = CUT_FAIL(err, CUT_IO, "%s", trouble);
    }
    pthread_mutex_unlock(&service_status->lock);
    return status;
}

typedef struct {
    const change *change;
    size_t most_bytes;
    bool is_level; /* The copy has all of the log, and has caught up with its own sources. */
    bool is_indexing;
} catching_up;

static cut_status replay(void *context, cut_error *err) {
    catching_up *at = context;
    const change *whole = at->change;
    cut_committer *committer = &whole->next->committer;
    cut_status status =
        cut_catch_up_log_replay(whole->log, committer->writer, at->most_bytes, &at->is_level, err);
    CUT_EACH(node, whole->plan->nodes) {
        if (!cut_catch_up_log_origin(whole->log, *node))
            at->is_level &= committer->watermarks[(*node)->index].caught_up_us > 0;
    }
    at->is_indexing = cut_writer_is_indexing(committer->writer);
    committer->is_dirty = true;
    if (status != CUT_OK) cut_committer_break(committer, status, err);
    return status;
}

static cut_status catch_up(const change *at, bool awaits_indexes, cut_error *err) {
    catching_up round = {at, .most_bytes = REPLAYED_BYTES};
    for (;;) {
        cut_status status = cut_committer_hold(&at->next->committer, replay, &round, err);
        if (status == CUT_OK) status = check_readers(at, err);
        if (status == CUT_OK)
            status = cut_progress(at->observer, round.is_level ? "building indexes" : "catching up",
                                  0, -1, err);
        if (status != CUT_OK || (round.is_level && !(awaits_indexes && round.is_indexing)))
            return status;
        usleep(round.is_level ? 10 * NAP_US : NAP_US);
    }
}

static bool is_read_by_both(const change *at, const cut_node *node) {
    return cut_plan_find(at->old_plan, node->name) && cut_node_has_source(node) &&
           !cut_catch_up_log_origin(at->log, node);
}

/* Their progress is about to be copied. */
static void pause_old_outputs(change *at) {
    at->has_paused_old = true;
    cut_thread_tell_to_stop(&at->old->schedule.thread);
    cut_thread_stop(&at->old->sink.task.thread);
    cut_thread_stop(&at->old->schedule.thread);
}

/* Where both plans read a node's source, the old stops and the new looks again. So no answer will
 * lack a record that an earlier one had. */
static cut_status overtake_old_readers(change *at, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, at->plan->nodes) {
        if (!is_read_by_both(at, *node)) continue;
        const cut_node *old_node = cut_plan_find(at->old_plan, (*node)->name);
        cut_thread_stop(&at->old->source_readers.items[old_node->index].task.thread);
        cut_thread_stop(&at->next->source_readers.items[(*node)->index].task.thread);
        pthread_mutex_lock(&at->next->committer.lock);
        at->next->committer.watermarks[(*node)->index].caught_up_us = 0;
        pthread_mutex_unlock(&at->next->committer.lock);
        if (status == CUT_OK)
            status = cut_store_runner_follow_node(at->next, *node, usual_way, err);
    }
    return status;
}

static void resume_old(const change *at) {
    cut_committer *committer = &at->old->committer;
    cut_error err;
    if (cut_service_status_failure(committer->service_status, &err) != CUT_OK) return;
    cut_status status = cut_store_runner_follow(at->old, usual_way, &err);
    if (status == CUT_OK && at->old_plan->sink.uri)
        status = cut_sink_start(&at->old->sink, committer, NULL, &err);
    if (status == CUT_OK && at->old_plan->snapshots.folder)
        status = cut_schedule_start(&at->old->schedule, committer, &err);
    if (status != CUT_OK) cut_service_status_fail(committer->service_status, status, &err);
}

/* Both committers are held. The copy is as fresh as the store that it was fed from. */
static cut_status level_with_old(void *context, cut_error *err) {
    const change *at = context;
    const cut_committer *old = &at->old->committer;
    cut_committer *next = &at->next->committer;
    CUT_EACH(node, at->plan->nodes) {
        const cut_node *origin = cut_catch_up_log_origin(at->log, *node);
        if (!origin) continue;
        cut_watermark *watermark = &next->watermarks[(*node)->index];
        watermark->caught_up_us = old->watermarks[origin->index].caught_up_us;
        if ((*node)->source.lateness.us == origin->source.lateness.us)
            watermark->graph_watermark_us = old->watermarks[origin->index].graph_watermark_us;
    }
    next->next_date_us = old->next_date_us;
    cut_writer_pass_epoch(old->writer, next->writer);
    return replay(&(catching_up){at, .most_bytes = SIZE_MAX}, err);
}

static cut_status take_over_store(void *context, cut_error *err) {
    const change *at = context;
    return cut_writer_hand_over(at->old->committer.writer, at->next->committer.writer, err);
}

static cut_status start_next(const change *at, cut_error *err) {
    cut_committer *committer = &at->next->committer;
    committer->service_status->committer = committer;
    at->next->defers_orders = true;
    cut_service_status_inherit(committer->service_status, at->old->committer.service_status);
    cut_committer_resize(committer, 1, &at->next->limits);
    cut_status status = cut_store_runner_follow(at->next, usual_way, err);
    return status == CUT_OK ? cut_store_runner_start_outputs(at->next, NULL, err) : status;
}

/* The old committer is held, so requests that record wait, and are then repeated on the new plan.
 */
static cut_status swap(void *context, cut_error *err) {
    const change *at = context;
    cut_committer *old = &at->old->committer;
    cut_committer *next = &at->next->committer;
    cut_status status = cut_committer_hold(next, level_with_old, context, err);
    if (status == CUT_OK) status = cut_committer_commit(next, err);
    if (status != CUT_OK) return status;
    status = cut_committer_hold(next, take_over_store, context, err);
    if (status == CUT_OK) status = start_next(at, err);
    if (status != CUT_OK) {
        /* The store may now be either of the two, so the service ends. */
        cut_committer_break(old, status, err);
        return status;
    }
    CUT_EACH(reader, at->old->source_readers) cut_thread_tell_to_stop(&reader->task.thread);
    old->is_replaced = true;
    cut_http_switch(at->frontend->server, next->service_status);
    return CUT_OK;
}

static cut_status build_and_swap(change *at, const cut_served_plan *next, cut_error *err) {
    cut_committer *old = &at->old->committer;
    cut_status status = cut_committer_hold(old, start_copy, at, err);
    if (status == CUT_OK) status = open_copy(at, next, err);
    if (status == CUT_OK) status = catch_up(at, true, err);
    if (status != CUT_OK) return status;
    pause_old_outputs(at);
    status = cut_writer_copy_notes(old->writer, at->next->committer.writer, err);
    if (status == CUT_OK) status = overtake_old_readers(at, err);
    if (status == CUT_OK) status = catch_up(at, false, err);
    return status == CUT_OK ? cut_committer_hold(old, swap, at, err) : status;
}

cut_status cut_plan_change_run(cut_frontend *frontend, cut_served_plan *running,
                               cut_served_plan *next, const cut_observer *observer,
                               cut_error *err) {
    change at = {frontend,
                 &running->runner,
                 &next->runner,
                 running->request.store.plan,
                 next->request.store.plan,
                 .observer = observer};
    cut_status status = check_request(&at, next->request.store.slice, err);
    if (status != CUT_OK) return status;
    at.log = cut_catch_up_log_new(at.old_plan, running->request.store.folder);
    status = build_and_swap(&at, next, err);
    cut_committer *old = &at.old->committer;
    pthread_mutex_lock(&old->lock);
    old->catch_up_log = NULL;
    pthread_mutex_unlock(&old->lock);
    cut_catch_up_log_free(at.log);
    free(at.copy_folder);
    if (status != CUT_OK) cut_committer_resize(old, 1, &at.old->limits);
    if (status != CUT_OK && at.has_paused_old) resume_old(&at);
    return status;
}
