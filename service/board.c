#include "service/board.h"

#include "base/log.h"
#include "base/timestamp.h"

#define RATE_EVERY_US (2 * CUT_SECOND_US)

enum { MOST_IDLE_SESSIONS = 32 };

const int64_t cut_latency_bounds_us[CUT_LATENCY_BOUNDS] = {
    50,    100,   250,    500,    1000,   2500,    5000,    10000,
    25000, 50000, 100000, 250000, 500000, 1000000, 2500000, 10000000};

void cut_latencies_add(cut_latencies *latencies, int64_t duration_us) {
    size_t bucket = 0;
    while (bucket < CUT_LATENCY_BOUNDS && duration_us > cut_latency_bounds_us[bucket]) bucket++;
    latencies->counts[bucket]++;
    latencies->total_us += duration_us;
}

cut_board *cut_board_new(const cut_plan *plan) {
    cut_board *board = cut_alloc(1, sizeof *board);
    *board = (cut_board){.plan = plan,
                         .front = board,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .watermark_us = INT64_MIN,
                         .nodes = cut_alloc(plan->nodes.count, sizeof(cut_node_board)),
                         .sink.event = "sink",
                         .snapshots.event = "snapshots",
                         .checkpoints.event = "checkpoints",
                         .sink_cut_us = INT64_MIN};
    CUT_EACH(node, plan->nodes)
        board->nodes[(*node)->index].health = (cut_health){"source", (*node)->name, NULL};
    return board;
}

void cut_board_free(cut_board *board) {
    for (size_t i = 0; i < board->plan->nodes.count; i++) {
        free(board->nodes[i].health.trouble);
        free(board->nodes[i].tracks.items);
    }
    free(board->nodes);
    free((void *)board->idle_sessions.items);
    free(board->sink.trouble);
    free(board->snapshots.trouble);
    free(board->checkpoints.trouble);
    free(board);
}

void cut_board_publish(cut_board *board, cut_store_view *view) {
    /* The last view is withdrawn once no request is left, and its database is about to close. */
    while (!view && board->idle_sessions.count > 0)
        cutline_session_free(board->idle_sessions.items[--board->idle_sessions.count]);
    pthread_mutex_lock(&board->lock);
    cut_store_view *old_view = board->view;
    board->view = view;
    pthread_mutex_unlock(&board->lock);
    cut_view_release(old_view);
}

void cut_board_set_progress(cut_board *board, int64_t watermark_us, bool is_ready,
                            int64_t caught_up_us) {
    pthread_mutex_lock(&board->lock);
    board->watermark_us = CUT_MAX(board->watermark_us, watermark_us);
    board->is_ready = is_ready;
    board->caught_up_us = caught_up_us;
    pthread_mutex_unlock(&board->lock);
}

void cut_board_set_node(cut_board *board, const cut_node *node, const cut_watermark *watermark,
                        int64_t records) {
    cut_node_board *shown = &board->nodes[node->index];
    int64_t now_us = cut_steady_us();
    pthread_mutex_lock(&board->lock);
    shown->tracks.count = 0;
    CUT_EACH(track, watermark->tracks) CUT_PUSH(shown->tracks, *track);
    if (now_us - shown->counted_us >= RATE_EVERY_US) {
        if (shown->counted_us > 0)
            shown->rate = (double)(records - shown->counted_records) * 1e6 /
                          (double)(now_us - shown->counted_us);
        shown->counted_records = records;
        shown->counted_us = now_us;
    }
    pthread_mutex_unlock(&board->lock);
}

cut_edition cut_board_edition(cut_board *board) {
    pthread_mutex_lock(&board->lock);
    cut_edition edition = {board->view ? cut_view_hold(board->view) : NULL, board->watermark_us,
                           board->is_ready, CUT_NOT_CAUGHT_UP};
    if (board->is_ready) edition.age_us = CUT_MAX(cut_steady_us() - board->caught_up_us, 0);
    pthread_mutex_unlock(&board->lock);
    if (!board->copied || !edition.view) return edition;
    cut_edition copied = cut_board_edition(board->copied);
    return (cut_edition){cut_view_join(edition.view, copied.view),
                         CUT_MIN(edition.watermark_us, copied.watermark_us), edition.is_ready,
                         CUT_MAX(edition.age_us, copied.age_us)};
}

static cutline_session *take_idle_session(cut_board *board) {
    pthread_mutex_lock(&board->lock);
    size_t *idle = &board->idle_sessions.count;
    cutline_session *session = *idle > 0 ? board->idle_sessions.items[--*idle] : NULL;
    pthread_mutex_unlock(&board->lock);
    return session;
}

cut_status cut_board_borrow_session(cut_board *board, cut_freshness_need need,
                                    cut_answer_outcome *outcome, cutline_session **out,
                                    cut_error *err) {
    cut_edition edition = cut_board_edition(board);
    /* In a group, each owner judges its own shard, and tells how fresh that is. */
    bool asks_owners = cut_board_is_of_group(board);
    outcome->freshness = asks_owners ? CUT_FRESHNESS_OF_NOTHING : cut_edition_freshness(edition);
    cut_status status = edition.view ? cut_freshness_check(outcome->freshness, need, err)
                                     : CUT_FAIL(err, CUT_IO, CUT_NOT_OPEN_YET);
    outcome->is_unavailable = status != CUT_OK;
    if (status != CUT_OK) {
        cut_view_release(edition.view);
        return status;
    }
    *out = cut_session_switch(take_idle_session(board), edition.view);
    (*out)->need = need;
    (*out)->outcome = outcome;
    return CUT_OK;
}

void cut_board_return_session(cut_board *board, cutline_session *session) {
    cut_session_switch(session, NULL);
    pthread_mutex_lock(&board->lock);
    bool is_kept = board->idle_sessions.count < MOST_IDLE_SESSIONS;
    if (is_kept) CUT_PUSH(board->idle_sessions, session);
    pthread_mutex_unlock(&board->lock);
    if (!is_kept) cutline_session_free(session);
}

void cut_health_show(cut_health *health, const char *trouble) {
    free(health->trouble);
    health->trouble = trouble ? cut_copy_text(trouble) : NULL;
}

void cut_board_set_trouble(cut_board *board, cut_health *health, const char *trouble) {
    if (!trouble && !health->trouble) return;
    cut_error event;
    cut_error_set(&event, "%s_%s", health->event, trouble ? "stalled" : "recovered");
    cut_log(trouble ? CUT_LOG_ERROR : CUT_LOG_INFO, event.message, health->node, "%s%s",
            board->label, trouble ? trouble : "it works again");
    pthread_mutex_lock(&board->lock);
    cut_health_show(health, trouble);
    pthread_mutex_unlock(&board->lock);
}

void cut_board_fail(cut_board *board, cut_status status, const cut_error *err) {
    if (board->front != board) cut_board_fail(board->front, status, err);
    pthread_mutex_lock(&board->lock);
    if (board->failure == CUT_OK) {
        board->failure = status;
        board->failure_message = *err;
    }
    pthread_mutex_unlock(&board->lock);
}

cut_status cut_board_failure(cut_board *board, cut_error *err) {
    pthread_mutex_lock(&board->lock);
    cut_status status = board->failure;
    if (status != CUT_OK) *err = board->failure_message;
    pthread_mutex_unlock(&board->lock);
    return status;
}
