#include "service/drift_monitor.h"

#include "base/json.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/timestamp.h"
#include "engine/profile/drift.h"

#define USUAL_EVERY_US (60 * CUT_SECOND_US)
/* The same hour of the same weekday, so that daily and weekly cycles are no drift. */
#define USUAL_LAG_US (7 * CUT_DAY_US)
#define LOOK_EVERY_US (CUT_SECOND_US / 5)
enum { REST_PER_WORK = 19 };

struct cut_drift_monitor {
    cut_service_status *service_status;
    cut_drift_baseline baseline;
    int64_t every_us;
    uint32_t parts;
    cut_thread thread;
    atomic_bool is_wanted;
    pthread_mutex_t lock;
    json_t *report;
};

static json_t *empty_report(void) {
    return json_pack("{s:n,s:n,s:i,s:i,s:[],s:[],s:n,s:n}", "cut", "baseline", "rows", 0,
                     "baseline_rows", 0, "features", "edges", "computed", "trouble");
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return !((const cut_drift_monitor *)context)->thread.must_stop;
}

/* After a failure the old figures go, so that nobody takes them for the present ones. */
static void sample(cut_drift_monitor *monitor, cut_view *view) {
    int64_t now_us = cut_clock_now(monitor->service_status->clock);
    json_t *report = NULL;
    cut_error err;
    cut_status status = cut_measure_drift(view, now_us, monitor->baseline, &monitor->parts,
                                          &(cut_observer){monitor, NULL, goes_on}, &report, &err);
    if (status == CUT_CANCELLED) return;
    if (status != CUT_OK) {
        cut_log(CUT_LOG_WARNING, "sampling_stalled", NULL, "%s", err.message);
        report = empty_report();
    }
    json_object_set_new(report, "computed", cut_json_time(now_us));
    json_object_set_new(report, "trouble",
                        status == CUT_OK ? json_null() : cut_json_text(err.message));
    pthread_mutex_lock(&monitor->lock);
    json_decref(monitor->report);
    monitor->report = report;
    pthread_mutex_unlock(&monitor->lock);
}

/* Returns how long to rest. */
static int64_t sample_if_wanted(cut_drift_monitor *monitor) {
    if (!monitor->is_wanted) return LOOK_EVERY_US;
    cut_current_view current = cut_take_current_view(monitor->service_status);
    int64_t rest_us = LOOK_EVERY_US;
    if (current.view && current.is_ready) {
        monitor->is_wanted = false;
        int64_t start_us = cut_steady_us();
        sample(monitor, current.view);
        rest_us = CUT_MAX(monitor->every_us, REST_PER_WORK * (cut_steady_us() - start_us));
    }
    cut_view_release(current.view);
    return rest_us;
}

static void *work(void *context) {
    cut_drift_monitor *monitor = context;
    cut_thread_yield_priority();
    for (int64_t rest_us = 0; cut_thread_nap(&monitor->thread, rest_us);)
        rest_us = sample_if_wanted(monitor);
    return NULL;
}

static cut_status read_baseline(const char *text, const cut_plan *plan, cut_drift_baseline *out,
                                cut_error *err) {
    cut_duration lag;
    if (cut_duration_parse(text, &lag, err) == CUT_OK) {
        *out = (cut_drift_baseline){.lag_us = lag.us};
        return CUT_OK;
    }
    if (!cut_timestamp_parse(text, strlen(text), NULL, &(int64_t){0}))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s is neither a duration nor a time; write 7d or 2025-01-31",
                        cut_quote(cut_bytes_of_text(text)).text);
    cut_instant cut;
    cut_status status = cut_instant_parse(text, plan, &cut, err);
    *out = (cut_drift_baseline){.cut_us = cut.us};
    return status;
}

static cut_status read_settings(cut_drift_monitor *monitor, cut_drift_settings settings,
                                cut_error *err) {
    const cut_plan *plan = monitor->service_status->plan;
    if (settings.baseline &&
        read_baseline(settings.baseline, plan, &monitor->baseline, err) != CUT_OK) {
        cut_error_prefix(err, "--drift-baseline");
        return CUT_BAD_REQUEST;
    }
    cut_duration every = {.us = USUAL_EVERY_US};
    if (settings.every && cut_duration_parse(settings.every, &every, err) != CUT_OK) {
        cut_error_prefix(err, "--drift-every");
        return CUT_BAD_REQUEST;
    }
    monitor->every_us = every.us;
    return CUT_OK;
}

cut_status cut_drift_monitor_start(cut_service_status *service_status, cut_drift_settings settings,
                                   cut_drift_monitor **out, cut_error *err) {
    cut_drift_monitor *monitor = *out = cut_alloc(1, sizeof *monitor);
    *monitor = (cut_drift_monitor){.service_status = service_status,
                                   .baseline.lag_us = USUAL_LAG_US,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .report = empty_report()};
    cut_status status = read_settings(monitor, settings, err);
    return status == CUT_OK ? cut_thread_start(&monitor->thread, "drift", work, monitor, err)
                            : status;
}

json_t *cut_drift_monitor_report(cut_drift_monitor *monitor) {
    monitor->is_wanted = true;
    pthread_mutex_lock(&monitor->lock);
    json_t *report = json_deep_copy(monitor->report);
    pthread_mutex_unlock(&monitor->lock);
    return report;
}

void cut_drift_monitor_free(cut_drift_monitor *monitor) {
    if (!monitor) return;
    cut_thread_stop(&monitor->thread);
    json_decref(monitor->report);
    free(monitor);
}
