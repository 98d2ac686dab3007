#include "engine/serve/worker.h"

#include "base/timestamp.h"
#include "engine/serve/log.h"

#define SHORTEST_PAUSE_US (CUT_SECOND_US / 10)
#define LONGEST_PAUSE_US (5 * CUT_SECOND_US)

static void log_warning(void *context, const char *message) {
    const cut_health *health = ((const cut_service_worker *)context)->health;
    cut_log(CUT_LOG_WARNING, health->event, health->node, "%s", message);
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)rows, (void)fraction;
    cut_service_worker *worker = context;
    if (strncmp(activity, "waiting", strlen("waiting")) == 0 && !worker->health->trouble)
        cut_board_set_trouble(worker->desk->board, worker->health, activity);
    return !worker->thread.must_stop;
}

static void *work(void *context) {
    cut_service_worker *worker = context;
    cut_board *board = worker->desk->board;
    if (worker->can_wait) cut_thread_yield_priority();
    do {
        cut_error err;
        cut_status status = worker->attempt(worker, &err);
        if (status == CUT_OK || worker->thread.must_stop) break;
        if (status == CUT_BAD_REQUEST || status == CUT_CORRUPT) cut_board_fail(board, status, &err);
        if (cut_board_failure(board, &err) != CUT_OK) break;
        cut_board_set_trouble(board, worker->health, err.message);
        worker->pause_us =
            CUT_MIN(CUT_MAX(2 * worker->pause_us, SHORTEST_PAUSE_US), LONGEST_PAUSE_US);
    } while (cut_thread_nap(&worker->thread, worker->pause_us));
    return NULL;
}

cut_status cut_service_worker_start(cut_service_worker *worker, cut_error *err) {
    worker->observer = (cut_observer){worker, log_warning, goes_on};
    return cut_thread_start(&worker->thread, worker->health->event, work, worker, err);
}

void cut_service_worker_succeeds(cut_service_worker *worker) {
    worker->pause_us = 0;
    cut_board_set_trouble(worker->desk->board, worker->health, NULL);
}
