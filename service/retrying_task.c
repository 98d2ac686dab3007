#include "service/retrying_task.h"

#include "base/log.h"
#include "base/timestamp.h"

#define SHORTEST_PAUSE_US (CUT_SECOND_US / 10)
#define LONGEST_PAUSE_US (5 * CUT_SECOND_US)

static void log_warning(void *context, const char *message) {
    const cut_retrying_task *task = context;
    cut_log(CUT_LOG_WARNING, task->health->event, task->health->node, "%s", message);
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)rows, (void)fraction;
    cut_retrying_task *task = context;
    if (strncmp(activity, "waiting", strlen("waiting")) == 0 && !task->health->trouble)
        cut_service_status_set_trouble(task->service_status, task->health, activity);
    return !task->thread.must_stop;
}

static void *work(void *context) {
    cut_retrying_task *task = context;
    cut_service_status *service_status = task->service_status;
    if (task->can_wait) cut_thread_yield_priority();
    do {
        cut_error err;
        cut_status status = task->attempt(task, &err);
        if (status == CUT_OK || task->thread.must_stop) break;
        if (status == CUT_BAD_REQUEST || status == CUT_CORRUPT)
            cut_service_status_fail(service_status, status, &err);
        if (cut_service_status_failure(service_status, &err) != CUT_OK) break;
        cut_service_status_set_trouble(service_status, task->health, err.message);
        task->pause_us = CUT_MIN(CUT_MAX(2 * task->pause_us, SHORTEST_PAUSE_US), LONGEST_PAUSE_US);
    } while (cut_thread_nap(&task->thread, task->pause_us));
    return NULL;
}

cut_status cut_retrying_task_start(cut_retrying_task *task, cut_error *err) {
    task->observer = (cut_observer){task, log_warning, goes_on};
    return cut_thread_start(&task->thread, task->health->event, work, task, err);
}

void cut_retrying_task_succeeds(cut_retrying_task *task) {
    task->pause_us = 0;
    cut_service_status_set_trouble(task->service_status, task->health, NULL);
}
