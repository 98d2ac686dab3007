#include "service/frontend.h"

#include "base/log.h"
#include "base/timestamp.h"

#include <malloc.h>

#define TRIM_EVERY_US (10 * CUT_SECOND_US)

static void log_warning(void *context, const char *message) {
    (void)context;
    cut_log(CUT_LOG_WARNING, "starting", NULL, "%s", message);
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    const cut_frontend *frontend = context;
    cut_http_tend(frontend->server);
    return frontend->caller->progress(frontend->caller->context, activity, rows, fraction);
}

cut_status cut_frontend_open(cut_frontend *frontend, const cut_plan *plan,
                             const cut_http_settings *http, const cut_observer *caller,
                             cut_error *err) {
    *frontend = (cut_frontend){.caller = caller,
                               .observer = {frontend, log_warning, goes_on},
                               .service_status = cut_service_status_new(plan, &cut_system_clock)};
    /* Each heap keeps what was freed in it, so their number must follow the budget, not the cores.
     */
    mallopt(M_ARENA_MAX, (int)(2 * http->limits->light_lookups));
    cut_status status =
        cut_lookup_pool_start(http->limits, &frontend->service_status->lookup_pool, err);
    if (status == CUT_OK)
        status = cut_drift_monitor_start(frontend->service_status, http->drift,
                                         &frontend->service_status->drift_monitor, err);
    return status == CUT_OK ? cut_http_start(http, frontend->service_status, &frontend->server, err)
                            : status;
}

void cut_frontend_log_start(const cut_frontend *frontend, const char *folder) {
    const cut_plan *plan = frontend->service_status->plan;
    cut_log(CUT_LOG_INFO, "started", NULL,
            "cutline " CUTLINE_VERSION " is running %s, whose digest is %s, on %s", plan->path,
            plan->digest.text, folder);
}

/* Cached pages outlive the work that read them, so in time each thread's heap grows to hold most
 * of the cache, and keeps that size. Giving its holes back delays lookups, so it is done seldom. */
static void trim_heaps_if_due(cut_frontend *frontend) {
    if (cut_steady_us() - frontend->trimmed_us < TRIM_EVERY_US) return;
    malloc_trim(0);
    frontend->trimmed_us = cut_steady_us();
}

cut_status cut_frontend_tend(cut_frontend *frontend, cut_error *err) {
    cut_current_view current = cut_take_current_view(frontend->service_status);
    cut_view_release(current.view);
    if (current.is_ready && !frontend->was_ready)
        cut_log(CUT_LOG_INFO, "ready", NULL, "caught up with every source");
    frontend->was_ready = current.is_ready;
    trim_heaps_if_due(frontend);
    cut_status status = cut_service_status_failure(frontend->service_status, err);
    return status == CUT_OK ? cut_progress(&frontend->observer, "serving", 0, -1, err) : status;
}

cut_status cut_frontend_close(cut_frontend *frontend, cut_status status, const cut_error *err) {
    if (status == CUT_CANCELLED) status = CUT_OK;
    status == CUT_OK ? cut_log(CUT_LOG_INFO, "stopped", NULL, "all that was read is committed")
                     : cut_log(CUT_LOG_ERROR, "failed", NULL, "%s", err->message);
    cut_http_free(frontend->server);
    cut_drift_monitor_free(frontend->service_status->drift_monitor);
    cut_lookup_pool_free(frontend->service_status->lookup_pool);
    return status;
}
