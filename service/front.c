#include "service/front.h"

#include "base/log.h"
#include "base/timestamp.h"

#include <malloc.h>

#define TRIM_EVERY_US (10 * CUT_SECOND_US)

static void log_warning(void *context, const char *message) {
    (void)context;
    cut_log(CUT_LOG_WARNING, "starting", NULL, "%s", message);
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    const cut_front *front = context;
    cut_http_tend(front->server);
    return front->caller->progress(front->caller->context, activity, rows, fraction);
}

cut_status cut_front_open(cut_front *front, const cut_plan *plan, const cut_http_settings *http,
                          const cut_observer *caller, cut_error *err) {
    *front = (cut_front){
        .caller = caller, .observer = {front, log_warning, goes_on}, .board = cut_board_new(plan)};
    /* Each heap keeps what was freed in it, so their number must follow the budget, not the cores.
     */
    mallopt(M_ARENA_MAX, (int)(2 * http->limits->light_lookups));
    cut_status status = cut_lookup_pool_start(http->limits, &front->board->lookup_pool, err);
    return status == CUT_OK ? cut_http_start(http, front->board, &front->server, err) : status;
}

void cut_front_log_start(const cut_front *front, const char *folder) {
    const cut_plan *plan = front->board->plan;
    cut_log(CUT_LOG_INFO, "started", NULL,
            "cutline " CUTLINE_VERSION " is running %s, whose digest is %s, on %s", plan->path,
            plan->digest.text, folder);
}

/* Cached pages outlive the work that read them, so in time each thread's heap grows to hold most
 * of the cache, and keeps that size. Giving its holes back delays lookups, so it is done seldom. */
static void trim_heaps_if_due(cut_front *front) {
    if (cut_steady_us() - front->trimmed_us < TRIM_EVERY_US) return;
    malloc_trim(0);
    front->trimmed_us = cut_steady_us();
}

cut_status cut_front_tend(cut_front *front, cut_error *err) {
    cut_edition edition = cut_board_edition(front->board);
    cut_view_release(edition.view);
    if (edition.is_ready && !front->was_ready)
        cut_log(CUT_LOG_INFO, "ready", NULL, "caught up with every source");
    front->was_ready = edition.is_ready;
    trim_heaps_if_due(front);
    cut_status status = cut_board_failure(front->board, err);
    return status == CUT_OK ? cut_progress(&front->observer, "serving", 0, -1, err) : status;
}

cut_status cut_front_close(cut_front *front, cut_status status, const cut_error *err) {
    if (status == CUT_CANCELLED) status = CUT_OK;
    status == CUT_OK ? cut_log(CUT_LOG_INFO, "stopped", NULL, "all that was read is committed")
                     : cut_log(CUT_LOG_ERROR, "failed", NULL, "%s", err->message);
    cut_http_free(front->server);
    cut_lookup_pool_free(front->board->lookup_pool);
    return status;
}
