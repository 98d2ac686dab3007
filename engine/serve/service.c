#include "engine/serve/service.h"

#include "base/timestamp.h"
#include "engine/forget.h"
#include "engine/serve/follower.h"
#include "engine/serve/log.h"
#include "engine/serve/schedule.h"
#include "engine/serve/sink/sink.h"

#include <malloc.h>

#define CHORES_EVERY_US (CUT_SECOND_US / 10)
#define TRIM_EVERY_US (10 * CUT_SECOND_US)

typedef struct {
    const cut_plan *plan;
    const cut_observer *caller;
    cut_service_limits limits;
    cut_board *board;
    cut_http_server *server;
    cut_desk desk;
    cut_follower *followers; /* As in the plan. */
    cut_service_worker sink, schedule;
    int64_t trimmed_us;
} service;

static void log_warning(void *context, const char *message) {
    (void)context;
    cut_log(CUT_LOG_WARNING, "starting", NULL, "%s", message);
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    const service *self = context;
    cut_http_tend(self->server);
    return self->caller->progress(self->caller->context, activity, rows, fraction);
}

static cut_status open_store(service *self, cut_ingest_request request, cut_error *err) {
    request.store.limits = self->limits.writing;
    request.store.cache_bytes = self->limits.cache_bytes;
    request.observer = &(cut_observer){self, log_warning, goes_on};
    cut_writer *writer = NULL;
    cut_status status = cut_pipeline_prepare(&request, &writer, err);
    if (status == CUT_OK) status = cut_writer_go_live(writer, &self->limits.reading, err);
    if (status == CUT_OK) return cut_desk_open(&self->desk, self->board, writer, err);
    cut_writer_free(writer);
    return status;
}

static cut_status start_workers(service *self, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, self->plan->nodes) {
        if (status == CUT_OK)
            status = cut_follower_start(&self->followers[(*node)->index], &self->desk, *node,
                                        &self->limits.writing, err);
    }
    if (status == CUT_OK && self->plan->sink.uri)
        status = cut_sink_start(&self->sink, &self->desk, err);
    if (status == CUT_OK && self->plan->snapshots.folder)
        status = cut_schedule_start(&self->schedule, &self->desk, err);
    return status;
}

static void stop_workers(service *self) {
    /* All are told first, so that their waits for a broker overlap. */
    void (*const steps[])(cut_thread *) = {cut_thread_tell_to_stop, cut_thread_stop};
    for (size_t step = 0; step < CUT_COUNT_OF(steps); step++) {
        for (size_t i = 0; i < self->plan->nodes.count; i++)
            steps[step](&self->followers[i].worker.thread);
        steps[step](&self->sink.thread);
        steps[step](&self->schedule.thread);
    }
}

/* The only order is to forget some entities. */
static void take_order(service *self) {
    cut_buffer order = {0};
    cut_buffer report = {0};
    int connection = cut_sharing_take_order(cut_writer_sharing(self->desk.writer), &order);
    if (connection >= 0) {
        cut_error err;
        cut_slice *entities = NULL;
        cut_status status =
            cut_forget_read_order(self->plan, cut_bytes_of(&order), &entities, &err);
        if (status == CUT_OK) status = cut_desk_forget(&self->desk, entities, &report, &err);
        if (status == CUT_OK)
            cut_log(CUT_LOG_INFO, "forgotten", NULL, "%zu erased", entities->key_count);
        cut_sharing_answer(connection, status,
                           status == CUT_OK ? cut_buffer_text(&report) : err.message);
        cut_slice_free(entities);
    }
    cut_buffer_free(&order);
    cut_buffer_free(&report);
}

/* Cached pages outlive the work that read them, so in time each thread's heap grows to hold most
 * of the cache, and keeps that size. Giving its holes back delays lookups, so it is done seldom. */
static void trim_heaps_if_due(service *self) {
    if (cut_steady_us() - self->trimmed_us < TRIM_EVERY_US) return;
    malloc_trim(0);
    self->trimmed_us = cut_steady_us();
}

static cut_status serve(service *self, cut_error *err) {
    bool was_ready = false;
    for (int64_t chores_due_us = 0;;) {
        cut_status status = cut_desk_commit_in_time(&self->desk, err);
        if (status != CUT_OK) return status;
        if (cut_steady_us() < chores_due_us) continue;
        chores_due_us = cut_steady_us() + CHORES_EVERY_US;
        cut_edition edition = cut_board_edition(self->board);
        cut_view_release(edition.view);
        if (edition.is_ready && !was_ready)
            cut_log(CUT_LOG_INFO, "ready", NULL, "caught up with every source");
        was_ready = edition.is_ready;
        take_order(self);
        trim_heaps_if_due(self);
        status = cut_board_failure(self->board, err);
        if (status != CUT_OK || !goes_on(self, "serving", 0, -1)) return status;
    }
}

static cut_status run_on_store(service *self, const cut_ingest_request *request, cut_error *err) {
    cut_status status = open_store(self, *request, err);
    if (status != CUT_OK) return status;
    cut_log(CUT_LOG_INFO, "started", NULL,
            "cutline " CUTLINE_VERSION " is running %s, whose digest is %s, on %s",
            self->plan->path, self->plan->digest.text, request->store.folder);

    status = start_workers(self, err);
    if (status == CUT_OK) status = serve(self, err);
    stop_workers(self);
    /* What was read before a fault in the graph is as good as ever. */
    cut_error last_err;
    cut_status last_status = cut_desk_commit(&self->desk, status == CUT_OK ? err : &last_err);
    return status == CUT_OK ? last_status : status;
}

cut_status cut_service_run(cut_ingest_request request, cut_http_settings http, size_t memory_bytes,
                           cut_error *err) {
    const cut_plan *plan = request.store.plan;
    size_t sources = 0;
    CUT_EACH(node, plan->nodes) sources += cut_node_has_source(*node);
    service self = {.plan = plan, .caller = request.observer};
    cut_status status = cut_service_limits_from_budget(memory_bytes, sources, &self.limits, err);
    if (status != CUT_OK) return status;
    self.board = cut_board_new(plan);
    self.followers = cut_alloc(plan->nodes.count, sizeof(cut_follower));
    http.request_ms = self.limits.reading.request_ms;
    /* It listens first, so that health checks pass during a long rebuild. */
    status = cut_http_start(&http, self.board, &self.server, err);
    if (status == CUT_OK) status = run_on_store(&self, &request, err);
    if (status == CUT_CANCELLED) status = CUT_OK;
    status == CUT_OK ? cut_log(CUT_LOG_INFO, "stopped", NULL, "all that was read is committed")
                     : cut_log(CUT_LOG_ERROR, "failed", NULL, "%s", err->message);
    cut_http_free(self.server);
    cut_desk_close(&self.desk);
    cut_board_free(self.board);
    free(self.followers);
    return status;
}
