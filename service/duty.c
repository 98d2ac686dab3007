#include "service/duty.h"

#include "base/log.h"
#include "base/timestamp.h"

#define SHORTEST_PAUSE_US (CUT_SECOND_US / 10)
#define LONGEST_PAUSE_US (5 * CUT_SECOND_US)

static void log_warning(void *context, const char *message) {
    const cut_duty *duty = context;
    cut_log(CUT_LOG_WARNING, duty->health->event, duty->health->node, "%s", message);
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)rows, (void)fraction;
    cut_duty *duty = context;
    if (strncmp(activity, "waiting", strlen("waiting")) == 0 && !duty->health->trouble)
        cut_board_set_trouble(duty->board, duty->health, activity);
    return !duty->thread.must_stop;
}

static void *work(void *context) {
    cut_duty *duty = context;
    cut_board *board = duty->board;
    if (duty->can_wait) cut_thread_yield_priority();
    do {
        cut_error err;
        cut_status status = duty->attempt(duty, &err);
        if (status == CUT_OK || duty->thread.must_stop) break;
        if (status == CUT_BAD_REQUEST || status == CUT_CORRUPT) cut_board_fail(board, status, &err);
        if (cut_board_failure(board, &err) != CUT_OK) break;
        cut_board_set_trouble(board, duty->health, err.message);
        duty->pause_us = CUT_MIN(CUT_MAX(2 * duty->pause_us, SHORTEST_PAUSE_US), LONGEST_PAUSE_US);
    } while (cut_thread_nap(&duty->thread, duty->pause_us));
    return NULL;
}

cut_status cut_duty_start(cut_duty *duty, cut_error *err) {
    duty->observer = (cut_observer){duty, log_warning, goes_on};
    return cut_thread_start(&duty->thread, duty->health->event, work, duty, err);
}

void cut_duty_succeeds(cut_duty *duty) {
    duty->pause_us = 0;
    cut_board_set_trouble(duty->board, duty->health, NULL);
}
