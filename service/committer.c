#include "service/committer.h"

#include "base/timestamp.h"
#include "engine/load/borrowed_dates.h"
#include "engine/load/catch_up_log.h"
#include "engine/load/erased_rejects.h"
#include "engine/load/store_batch.h"
#include "engine/load/stored_copies.h"

#include <time.h>
#include <unistd.h>

/* Commits come this far apart: soon enough to be fresh or, behind a backlog, few enough to be
 * cheap. A service with several stores makes about as many between them, up to a point. */
enum { PACE_US = 15000, BACKLOG_PACE_US = 100000, BACKLOG_LAG = 100000, MOST_SLOWING = 8 };
enum { IDLE_NS = 100000000, SLOWED_ROWS = 60000 };

static int64_t steady_us(const cut_committer *committer) {
    return cut_clock_steady(cut_writer_clock(committer->writer));
}

static int64_t slowing(const cut_committer *committer) {
    return (int64_t)CUT_MIN(committer->stores, MOST_SLOWING);
}

static const cut_plan *plan_of(const cut_committer *committer) {
    return committer->service_status->plan;
}

void cut_committer_break(cut_committer *committer, cut_status status, const cut_error *err) {
    cut_service_status_fail(committer->service_status, status, err);
    committer->is_broken = true;
}

static cut_status check(cut_committer *committer, cut_status status, cut_error *err) {
    if (status != CUT_OK) cut_committer_break(committer, status, err);
    return status;
}

static cut_status refuse_as_replaced(cut_error *err) {
    return CUT_FAIL(err, CUT_CANCELLED, "the service has taken on another graph");
}

static cut_status publish(cut_committer *committer, cut_error *err) {
    committer->commit_us = steady_us(committer);
    cut_store *store = NULL;
    cut_status status = cut_writer_publish(committer->writer, committer->is_ready, &store, err);
    if (status != CUT_OK) return check(committer, status, err);
    cut_service_status_publish(committer->service_status, cut_view_new(store));
    if (committer->catch_up_log) cut_catch_up_log_end_commit(committer->catch_up_log);
    cut_latencies_add(&committer->service_status->frontend->commits,
                      steady_us(committer) - committer->commit_us);
    committer->is_dirty = false;
    committer->waiting_rows = 0;
    memset(committer->has_unpublished, 0, sizeof committer->has_unpublished);
    return CUT_OK;
}

/* The lock is held. */
static cut_status commit(cut_committer *committer, cut_error *err) {
    if (committer->is_broken) return cut_service_status_failure(committer->service_status, err);
    if (committer->is_replaced) return CUT_OK;
    int64_t watermark_us = INT64_MAX;
    int64_t caught_up_us = committer->journal_caught_up_us;
    CUT_EACH(node, plan_of(committer)->nodes) {
        const cut_watermark *watermark = &committer->watermarks[(*node)->index];
        watermark_us = CUT_MIN(watermark_us, watermark->graph_watermark_us);
        caught_up_us = CUT_MIN(caught_up_us, watermark->caught_up_us);
        cut_service_status_set_node(committer->service_status, *node, watermark,
                                    cut_writer_node_state(committer->writer, *node)->records);
    }
    if (watermark_us == INT64_MAX) watermark_us = cut_graph_event_time(committer->writer);
    bool is_ready = caught_up_us > 0;
    committer->is_dirty |=
        is_ready != committer->is_ready || cut_writer_needs_tending(committer->writer);
    committer->is_ready = is_ready;
    cut_status status = committer->is_dirty ? publish(committer, err) : CUT_OK;
    if (status == CUT_OK)
        cut_service_status_set_progress(committer->service_status, watermark_us, is_ready,
                                        caught_up_us);
    return status;
}

cut_status cut_committer_open(cut_committer *committer, cut_service_status *service_status,
                              cut_writer *writer, cut_error *err) {
    size_t count = service_status->plan->nodes.count;
    *committer =
        (cut_committer){.service_status = service_status,
                        .writer = writer,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_news = PTHREAD_COND_INITIALIZER,
                        .watermarks = cut_alloc(count, sizeof(cut_watermark)),
                        .stores = 1,
                        .journal_caught_up_us = service_status->plan->group.uri ? 0 : INT64_MAX,
                        .is_dirty = true};
    for (size_t i = 0; i < count; i++) committer->watermarks[i].graph_watermark_us = INT64_MIN;
    return cut_committer_commit(committer, err);
}

void cut_committer_close(cut_committer *committer) {
    if (!committer->writer) return;
    cut_service_status_publish(committer->service_status, NULL);
    for (size_t i = 0; i < plan_of(committer)->nodes.count; i++)
        free(committer->watermarks[i].split_states.items);
    free(committer->watermarks);
    /* Pages that the last views held may be those of an entity that was erased. */
    cut_error ignored;
    if (!committer->is_broken) cut_writer_drop_retired(committer->writer, &ignored);
    cut_writer_free(committer->writer);
}

void cut_committer_copy_streams(cut_committer *committer, const cut_node *node,
                                cut_streams *streams) {
    cut_streams_free(streams);
    pthread_mutex_lock(&committer->lock);
    cut_streams_update(streams, &cut_writer_node_state(committer->writer, node)->streams);
    pthread_mutex_unlock(&committer->lock);
}

static cut_status add(cut_committer *committer, const cut_node *node, const cut_source_batch *batch,
                      cut_streams *streams, bool is_followed, cut_error *err) {
    if (committer->is_replaced) return refuse_as_replaced(err);
    cut_node_state *state = cut_writer_node_state(committer->writer, node);
    int64_t watermark_us = state->watermark_us;
    cut_status status =
        check(committer, cut_store_new_batch(committer->writer, node, batch, err), err);
    if (status != CUT_OK) return status;
    cut_streams_update(&state->streams, streams);
    if (is_followed)
        cut_watermark_advance(&committer->watermarks[node->index], state, batch,
                              cut_graph_event_time(committer->writer), steady_us(committer));
    bool has_news = batch->records > 0 || state->watermark_us != watermark_us;
    CUT_EACH(stream, *streams) {
        has_news |= stream->changed;
        stream->changed = false;
    }
    if (has_news && committer->catch_up_log)
        cut_catch_up_log_add(committer->catch_up_log, committer->writer, node, batch);
    if (has_news && !committer->is_dirty) pthread_cond_signal(&committer->has_news);
    committer->is_dirty |= has_news;
    return CUT_OK;
}

/* A reader that never pauses could keep the lock from the thread that commits. And with several
 * stores, each would hold as many rows as one of them alone. */
static bool is_overdue(const cut_committer *committer) {
    return steady_us(committer) - committer->commit_us > 2 * slowing(committer) * BACKLOG_PACE_US ||
           (committer->stores > 1 && committer->waiting_rows > SLOWED_ROWS);
}

cut_status cut_committer_add(cut_committer *committer, const cut_node *node,
                             const cut_source_batch *batch, cut_streams *streams, bool is_followed,
                             cut_error *err) {
    pthread_mutex_lock(&committer->lock);
    cut_status status = committer->is_broken
                            ? cut_service_status_failure(committer->service_status, err)
                            : add(committer, node, batch, streams, is_followed, err);
    committer->waiting_rows += batch->rows.rows;
    if (status == CUT_OK && batch->records > 0 && is_overdue(committer))
        status = commit(committer, err);
    pthread_mutex_unlock(&committer->lock);
    return status;
}

static size_t bucket_of_row(const cut_column *keys, size_t row) {
    return cut_bucket_of(cut_key_place(keys->type, keys->cells[row]));
}

/* The first attempt of a row may itself still await its commit. */
static cut_status keep_first_dates(cut_committer *committer, const cut_request_rows *rows,
                                   int64_t now_us, cut_arena *arena, cut_admitted *admitted,
                                   cut_error *err) {
    const cut_column *keys = cut_batch_column(&admitted->records, rows->node->key.id);
    bool may_be_waiting = false;
    for (size_t row = 0; row < admitted->records.rows; row++)
        may_be_waiting |= committer->has_unpublished[bucket_of_row(keys, row)];
    cut_status status = may_be_waiting ? commit(committer, err) : CUT_OK;
    if (status != CUT_OK) return status;
    for (size_t row = 0; row < admitted->records.rows; row++)
        committer->has_unpublished[bucket_of_row(keys, row)] = true;
    cut_view *view = cut_take_current_view(committer->service_status).view;
    status = cut_keep_stored_dates(view->store, rows, now_us, arena, admitted, err);
    cut_view_release(view);
    return status;
}

/* Dates are given under the lock, so that each row is later than all that were recorded before. */
static cut_status record(cut_committer *committer, const cut_request_rows *rows, int64_t now_us,
                         cut_arena *arena, cut_batch *out, cut_error *err) {
    if (committer->is_broken) return cut_service_status_failure(committer->service_status, err);
    if (committer->is_replaced) return refuse_as_replaced(err);
    cut_writer *writer = committer->writer;
    cut_admitted admitted;
    cut_status status = cut_admit_to_record(rows, now_us, arena, &admitted, err);
    if (status != CUT_OK || admitted.records.rows == 0) return status;
    if (cut_node_has_copies(rows->node) && cut_request_rows_may_lack_dates(rows))
        status = keep_first_dates(committer, rows, now_us, arena, &admitted, err);
    if (status != CUT_OK) return status;
    committer->next_date_us = now_us + (int64_t)admitted.records.rows;
    committer->is_dirty = true;
    status = check(committer, cut_store_recorded(writer, rows->node, &admitted, arena, err), err);
    if (status == CUT_OK && committer->catch_up_log) {
        cut_source_batch batch = cut_batch_of_recorded(rows->node, &admitted, arena);
        cut_catch_up_log_add(committer->catch_up_log, writer, rows->node, &batch);
    }
    *out = admitted.records;
    return status;
}

/* Requests that add their rows between the two steps share one commit. */
cut_status cut_committer_record(cut_committer *committer, const cut_request_rows *rows,
                                cut_arena *arena, cut_batch *out, cut_error *err) {
    *out = (cut_batch){0};
    pthread_mutex_lock(&committer->lock);
    int64_t now_us =
        CUT_MAX(cut_clock_now(cut_writer_clock(committer->writer)), committer->next_date_us);
    cut_status status = record(committer, rows, now_us, arena, out, err);
    pthread_mutex_unlock(&committer->lock);
    return status == CUT_OK ? cut_committer_commit(committer, err) : status;
}

cut_status cut_committer_add_recorded(cut_committer *committer, const cut_request_rows *rows,
                                      int64_t position, int64_t now_us, cut_error *err) {
    cut_arena arena = {0};
    cut_status status = CUT_OK;
    pthread_mutex_lock(&committer->lock);
    cut_node_state *state = cut_writer_node_state(committer->writer, rows->node);
    if (state->recorded <= position) {
        state->recorded = position;
        status = record(committer, rows, now_us, &arena, &(cut_batch){0}, err);
    }
    pthread_mutex_unlock(&committer->lock);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_committer_change(cut_committer *committer,
                                cut_status (*change)(void *context, cut_writer *writer,
                                                     cut_error *err),
                                void *context, cut_error *err) {
    pthread_mutex_lock(&committer->lock);
    cut_status status = committer->is_broken
                            ? cut_service_status_failure(committer->service_status, err)
                            : check(committer, change(context, committer->writer, err), err);
    committer->is_dirty = true;
    if (status == CUT_OK) status = commit(committer, err);
    pthread_mutex_unlock(&committer->lock);
    return status;
}

int64_t cut_committer_sources_caught_up(cut_committer *committer) {
    int64_t caught_up_us = INT64_MAX;
    pthread_mutex_lock(&committer->lock);
    for (size_t i = 0; i < plan_of(committer)->nodes.count; i++)
        caught_up_us = CUT_MIN(caught_up_us, committer->watermarks[i].caught_up_us);
    pthread_mutex_unlock(&committer->lock);
    return caught_up_us;
}

void cut_committer_skip_node(cut_committer *committer, const cut_node *node) {
    pthread_mutex_lock(&committer->lock);
    committer->watermarks[node->index] =
        (cut_watermark){.graph_watermark_us = INT64_MAX, .caught_up_us = INT64_MAX};
    pthread_mutex_unlock(&committer->lock);
}

cut_status cut_committer_commit(cut_committer *committer, cut_error *err) {
    pthread_mutex_lock(&committer->lock);
    cut_status status = commit(committer, err);
    pthread_mutex_unlock(&committer->lock);
    return status;
}

cut_status cut_committer_hold(cut_committer *committer,
                              cut_status (*work)(void *context, cut_error *err), void *context,
                              cut_error *err) {
    pthread_mutex_lock(&committer->lock);
    cut_status status = commit(committer, err);
    if (status == CUT_OK) status = work(context, err);
    pthread_mutex_unlock(&committer->lock);
    return status;
}

static cut_status commit_and_view(void *context, cut_view **out, cut_error *err) {
    cut_committer *committer = context;
    cut_status status = cut_committer_commit(committer, err);
    if (status == CUT_OK) *out = cut_take_current_view(committer->service_status).view;
    return status;
}

cut_view_source cut_committer_views(cut_committer *committer) {
    return (cut_view_source){committer, commit_and_view};
}

static bool has_backlog(const cut_committer *committer) {
    int64_t lag = 0;
    for (size_t i = 0; i < plan_of(committer)->nodes.count; i++) {
        CUT_EACH(split_state, committer->watermarks[i].split_states)
            lag += split_state->partition < 0 ? 0 : split_state->lag;
    }
    return lag * slowing(committer) > BACKLOG_LAG;
}

cut_status cut_committer_commit_when_due(cut_committer *committer, cut_error *err) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + IDLE_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + IDLE_NS) % 1000000000;
    pthread_mutex_lock(&committer->lock);
    while (!committer->is_dirty && pthread_cond_clockwait(&committer->has_news, &committer->lock,
                                                          CLOCK_MONOTONIC, &until) == 0) {
    }
    int64_t pace_us = slowing(committer) * (has_backlog(committer) ? BACKLOG_PACE_US : PACE_US);
    int64_t wait_us = committer->commit_us + pace_us - steady_us(committer);
    pthread_mutex_unlock(&committer->lock);
    if (wait_us > 0) usleep((useconds_t)wait_us);
    return cut_committer_commit(committer, err);
}

static cut_status find_rejects(cut_committer *committer, cut_erasure *what, cut_error *err) {
    cut_streams streams = {0};
    cut_status status = cut_committer_commit(committer, err);
    cut_committer_copy_streams(committer, what->node, &streams);
    if (status == CUT_OK) status = cut_find_erased_rejects(committer->writer, &streams, what, err);
    cut_streams_free(&streams);
    return status;
}

cut_status cut_committer_erase(cut_committer *committer, cut_erasure *what, cut_buffer *report,
                               cut_error *err) {
    cut_status status = what->node ? find_rejects(committer, what, err) : CUT_OK;
    if (status != CUT_OK) return status;
    pthread_mutex_lock(&committer->lock);
    status = commit(committer, err);
    if (status == CUT_OK)
        status = check(committer, cut_writer_erase(committer->writer, what, report, err), err);
    if (status == CUT_OK) status = publish(committer, err);
    if (status == CUT_OK)
        status = check(committer, cut_writer_drop_retired(committer->writer, err), err);
    pthread_mutex_unlock(&committer->lock);
    return status;
}

void cut_committer_merge_watermarks(cut_committer *committer, const cut_store *group) {
    pthread_mutex_lock(&committer->lock);
    CUT_EACH(node, plan_of(committer)->nodes) {
        const cut_latest_dates *heard = &cut_store_node_state(group, *node)->dates;
        cut_error err; /* The service status keeps it. */
        if (!committer->is_broken)
            check(committer, cut_store_note_dates(committer->writer, *node, heard, &err), &err);
    }
    pthread_mutex_unlock(&committer->lock);
}

void cut_committer_borrow_dates(cut_committer *committer, const cut_node *node,
                                const cut_latest_dates *dates) {
    pthread_mutex_lock(&committer->lock);
    cut_node_state *state = cut_writer_node_state(committer->writer, node);
    int64_t newest_us = state->newest_us;
    if (!committer->is_broken) cut_store_borrowed_dates(committer->writer, node, dates);
    if (cut_node_is_pushed(node))
        state->watermark_us = cut_time_before(state->newest_us, cut_lateness_of_recorded(node));
    committer->is_dirty |= state->newest_us != newest_us;
    pthread_mutex_unlock(&committer->lock);
}

void cut_committer_resize(cut_committer *committer, size_t stores,
                          const cut_service_limits *limits) {
    pthread_mutex_lock(&committer->lock);
    committer->stores = stores;
    cut_writer_resize(committer->writer, limits->writing.flush_bytes, limits->cache_bytes);
    pthread_mutex_unlock(&committer->lock);
}

void cut_committer_wait_until_published(cut_committer *committer) {
    pthread_mutex_lock(&committer->lock);
    pthread_mutex_unlock(&committer->lock);
}

void cut_committer_keep_cuts_from(cut_committer *committer, cut_note_kind keeper, int64_t cut_us) {
    pthread_mutex_lock(&committer->lock);
    cut_writer_keep_cuts_from(committer->writer, keeper, cut_us);
    pthread_mutex_unlock(&committer->lock);
}
