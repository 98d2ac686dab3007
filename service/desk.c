#include "service/desk.h"

#include "base/timestamp.h"
#include "engine/load/pipeline.h"
#include "engine/load/store_batch.h"

#include <time.h>
#include <unistd.h>

/* Commits come this far apart: soon enough to be fresh or, behind a backlog, few enough to be
 * cheap. A service with several stores makes about as many between them, up to a point. */
enum { PACE_US = 15000, BACKLOG_PACE_US = 100000, BACKLOG_LAG = 100000, MOST_SLOWING = 8 };
enum { IDLE_NS = 100000000, SLOWED_ROWS = 60000 };

static int64_t slowing(const cut_desk *desk) {
    return (int64_t)CUT_MIN(desk->stores, MOST_SLOWING);
}

static const cut_plan *plan_of(const cut_desk *desk) { return desk->board->plan; }

static cut_status check(cut_desk *desk, cut_status status, cut_error *err) {
    if (status != CUT_OK) cut_board_fail(desk->board, status, err);
    desk->is_broken |= status != CUT_OK;
    return status;
}

static cut_status publish(cut_desk *desk, cut_error *err) {
    desk->commit_us = cut_steady_us();
    cut_store *store = NULL;
    cut_status status = cut_writer_publish(desk->writer, desk->is_ready, &store, err);
    if (status != CUT_OK) return check(desk, status, err);
    cut_board_publish(desk->board, cut_view_new(store));
    cut_latencies_add(&desk->board->front->commits, cut_steady_us() - desk->commit_us);
    desk->is_dirty = false;
    desk->waiting_rows = 0;
    return CUT_OK;
}

/* The lock is held. */
static cut_status commit(cut_desk *desk, cut_error *err) {
    if (desk->is_broken) return cut_board_failure(desk->board, err);
    int64_t watermark_us = INT64_MAX;
    int64_t caught_up_us = INT64_MAX;
    CUT_EACH(node, plan_of(desk)->nodes) {
        const cut_watermark *watermark = &desk->watermarks[(*node)->index];
        watermark_us = CUT_MIN(watermark_us, watermark->graph_watermark_us);
        caught_up_us = CUT_MIN(caught_up_us, watermark->caught_up_us);
        cut_board_set_node(desk->board, *node, watermark,
                           cut_writer_node_state(desk->writer, *node)->records);
    }
    if (watermark_us == INT64_MAX) watermark_us = cut_graph_clock(desk->writer);
    bool is_ready = caught_up_us > 0;
    desk->is_dirty |= is_ready != desk->is_ready || cut_writer_needs_tending(desk->writer);
    desk->is_ready = is_ready;
    cut_status status = desk->is_dirty ? publish(desk, err) : CUT_OK;
    if (status == CUT_OK) cut_board_set_progress(desk->board, watermark_us, is_ready, caught_up_us);
    return status;
}

cut_status cut_desk_open(cut_desk *desk, cut_board *board, cut_writer *writer, cut_error *err) {
    size_t count = board->plan->nodes.count;
    *desk = (cut_desk){.board = board,
                       .writer = writer,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_news = PTHREAD_COND_INITIALIZER,
                       .watermarks = cut_alloc(count, sizeof(cut_watermark)),
                       .stores = 1,
                       .is_dirty = true};
    for (size_t i = 0; i < count; i++) desk->watermarks[i].graph_watermark_us = INT64_MIN;
    return cut_desk_commit(desk, err);
}

void cut_desk_close(cut_desk *desk) {
    if (!desk->writer) return;
    cut_board_publish(desk->board, NULL);
    for (size_t i = 0; i < plan_of(desk)->nodes.count; i++) free(desk->watermarks[i].tracks.items);
    free(desk->watermarks);
    /* Pages that the last views held may be those of an entity that was erased. */
    cut_error ignored;
    if (!desk->is_broken) cut_writer_drop_retired(desk->writer, &ignored);
    cut_writer_free(desk->writer);
}

void cut_desk_copy_streams(cut_desk *desk, const cut_node *node, cut_streams *streams) {
    cut_streams_free(streams);
    pthread_mutex_lock(&desk->lock);
    cut_streams_update(streams, &cut_writer_node_state(desk->writer, node)->streams);
    pthread_mutex_unlock(&desk->lock);
}

static cut_status add(cut_desk *desk, const cut_node *node, const cut_source_batch *batch,
                      cut_streams *streams, bool is_followed, cut_error *err) {
    cut_node_state *state = cut_writer_node_state(desk->writer, node);
    int64_t watermark_us = state->watermark_us;
    cut_status status = check(desk, cut_pipeline_store(desk->writer, node, batch, err), err);
    if (status != CUT_OK) return status;
    cut_streams_update(&state->streams, streams);
    if (is_followed)
        cut_watermark_advance(&desk->watermarks[node->index], state, batch,
                              cut_graph_clock(desk->writer));
    bool has_news = batch->records > 0 || state->watermark_us != watermark_us;
    CUT_EACH(stream, *streams) {
        has_news |= stream->changed;
        stream->changed = false;
    }
    if (has_news && !desk->is_dirty) pthread_cond_signal(&desk->has_news);
    desk->is_dirty |= has_news;
    return CUT_OK;
}

/* A reader that never pauses could keep the lock from the thread that commits. And with several
 * stores, each would hold as many rows as one of them alone. */
static bool is_overdue(const cut_desk *desk) {
    return cut_steady_us() - desk->commit_us > 2 * slowing(desk) * BACKLOG_PACE_US ||
           (desk->stores > 1 && desk->waiting_rows > SLOWED_ROWS);
}

cut_status cut_desk_add(cut_desk *desk, const cut_node *node, const cut_source_batch *batch,
                        cut_streams *streams, bool is_followed, cut_error *err) {
    pthread_mutex_lock(&desk->lock);
    cut_status status = desk->is_broken ? cut_board_failure(desk->board, err)
                                        : add(desk, node, batch, streams, is_followed, err);
    desk->waiting_rows += batch->rows.rows;
    if (status == CUT_OK && batch->records > 0 && is_overdue(desk)) status = commit(desk, err);
    pthread_mutex_unlock(&desk->lock);
    return status;
}

void cut_desk_excuse(cut_desk *desk, const cut_node *node) {
    pthread_mutex_lock(&desk->lock);
    desk->watermarks[node->index] =
        (cut_watermark){.graph_watermark_us = INT64_MAX, .caught_up_us = INT64_MAX};
    pthread_mutex_unlock(&desk->lock);
}

cut_status cut_desk_commit(cut_desk *desk, cut_error *err) {
    pthread_mutex_lock(&desk->lock);
    cut_status status = commit(desk, err);
    pthread_mutex_unlock(&desk->lock);
    return status;
}

static bool has_backlog(const cut_desk *desk) {
    int64_t lag = 0;
    for (size_t i = 0; i < plan_of(desk)->nodes.count; i++) {
        CUT_EACH(track, desk->watermarks[i].tracks) lag += track->partition < 0 ? 0 : track->lag;
    }
    return lag * slowing(desk) > BACKLOG_LAG;
}

cut_status cut_desk_commit_in_time(cut_desk *desk, cut_error *err) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + IDLE_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + IDLE_NS) % 1000000000;
    pthread_mutex_lock(&desk->lock);
    while (!desk->is_dirty &&
           pthread_cond_clockwait(&desk->has_news, &desk->lock, CLOCK_MONOTONIC, &until) == 0) {
    }
    int64_t pace_us = slowing(desk) * (has_backlog(desk) ? BACKLOG_PACE_US : PACE_US);
    int64_t wait_us = desk->commit_us + pace_us - cut_steady_us();
    pthread_mutex_unlock(&desk->lock);
    if (wait_us > 0) usleep((useconds_t)wait_us);
    return cut_desk_commit(desk, err);
}

cut_status cut_desk_forget(cut_desk *desk, const cut_erasure *what, cut_buffer *report,
                           cut_error *err) {
    pthread_mutex_lock(&desk->lock);
    cut_status status = commit(desk, err);
    if (status == CUT_OK)
        status = check(desk, cut_writer_erase(desk->writer, what, report, err), err);
    if (status == CUT_OK) status = publish(desk, err);
    if (status == CUT_OK) status = check(desk, cut_writer_drop_retired(desk->writer, err), err);
    pthread_mutex_unlock(&desk->lock);
    return status;
}

void cut_desk_hear(cut_desk *desk, const cut_store *group) {
    pthread_mutex_lock(&desk->lock);
    CUT_EACH(node, plan_of(desk)->nodes) {
        const cut_latest_dates *heard = &cut_store_node_state(group, *node)->dates;
        cut_error err; /* The board keeps it. */
        if (!desk->is_broken)
            check(desk, cut_store_note_dates(desk->writer, *node, heard, &err), &err);
    }
    pthread_mutex_unlock(&desk->lock);
}

void cut_desk_resize(cut_desk *desk, size_t stores, const cut_service_limits *limits) {
    pthread_mutex_lock(&desk->lock);
    desk->stores = stores;
    cut_writer_resize(desk->writer, limits->writing.fold_bytes, limits->cache_bytes);
    pthread_mutex_unlock(&desk->lock);
}

void cut_desk_wait_for_board(cut_desk *desk) {
    pthread_mutex_lock(&desk->lock);
    pthread_mutex_unlock(&desk->lock);
}

void cut_desk_keep_cuts_from(cut_desk *desk, cut_note_kind keeper, int64_t cut_us) {
    pthread_mutex_lock(&desk->lock);
    cut_writer_keep_cuts_from(desk->writer, keeper, cut_us);
    pthread_mutex_unlock(&desk->lock);
}
