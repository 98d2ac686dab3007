#include "service/reloader.h"

#include "base/log.h"
#include "service/plan_change.h"
#include "state/location.h"

static cut_reloads *reloads_of(const cut_reloader *reloader) { return reloader->frontend->reloads; }

static void free_request(const cut_reloader *reloader, cut_ingest_request *request) {
    if (request->store.plan && request->store.plan != reloader->first_plan)
        reloader->frontend->http.loader.free(request);
    *request = (cut_ingest_request){0};
}

static void close_served(cut_served_plan *served) {
    cut_frontend_stop_tasks(served->service_status);
    cut_store_runner_close(&served->runner);
    cut_service_status_free(served->service_status);
}

/* Closing a database and deleting its files may take a while. */
static void *close_left_over(void *context) {
    cut_reloader *reloader = context;
    cut_error err;
    (void)cut_store_runner_stop(&reloader->left_over->runner, CUT_OK, &err);
    close_served(reloader->left_over);
    if (cut_location_remove_others(reloader->running->request.store.folder, &err) != CUT_OK)
        cut_log(CUT_LOG_WARNING, "reloading", NULL, "%s", err.message);
    reloader->is_done = true;
    return NULL;
}

static void log_warning(void *context, const char *message) {
    (void)context;
    cut_log(CUT_LOG_WARNING, "reloading", NULL, "%s", message);
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)fraction;
    cut_reloader *reloader = context;
    cut_reloads_set_activity(reloads_of(reloader), activity, rows);
    return !reloader->thread.must_stop;
}

static void *build_next(void *context) {
    cut_reloader *reloader = context;
    cut_served_plan *next = reloader->next;
    cut_error *err = &reloader->reason;
    cut_vocabulary_set_for_thread(cut_name_in_reload);
    cut_status status = cut_service_limits_from_budget(reloader->memory_bytes, 1,
                                                       cut_count_sources(next->request.store.plan),
                                                       &next->runner.limits, err);
    if (status == CUT_OK)
        status = cut_frontend_start_tasks(reloader->frontend, next->service_status, err);
    if (status == CUT_OK)
        status = cut_plan_change_run(reloader->frontend, reloader->running, next,
                                     &(cut_observer){reloader, log_warning, goes_on}, err);
    reloader->outcome = status;
    reloader->is_done = true;
    return NULL;
}

static void start_thread(cut_reloader *reloader, void *(*work)(void *context)) {
    cut_error err;
    reloader->is_done = false;
    cut_status status = cut_thread_start(&reloader->thread, "reload", work, reloader, &err);
    /* It is tried again at the next tending. */
    if (status != CUT_OK) cut_log(CUT_LOG_WARNING, "reloading", NULL, "%s", err.message);
}

static void begin_change(cut_reloader *reloader) {
    const cut_plan *plan = reloader->waiting.store.plan;
    if (cut_request_keeps_plan(&reloader->waiting, reloader->running->request.store.plan)) {
        free_request(reloader, &reloader->waiting);
        cut_frontend_finish_reload(reloader->frontend, reloader->order_number, NULL);
        return;
    }
    cut_log(CUT_LOG_INFO, "reloading", NULL, "building %s, whose digest is %s", plan->path,
            plan->digest.text);
    reloader->next = cut_alloc(1, sizeof *reloader->next);
    reloader->next->request = reloader->waiting;
    reloader->next->service_status =
        cut_service_status_new(plan, reloader->running->service_status->clock);
    reloader->waiting = (cut_ingest_request){0};
    reloader->is_withdrawn = false;
}

/* The plan that the service is on its way to; or NULL. */
static const cut_plan *coming_plan(const cut_reloader *reloader) {
    if (reloader->waiting.store.plan || reloader->is_withdrawn) return reloader->waiting.store.plan;
    if (reloader->next) return reloader->next->request.store.plan;
    bool starts_again = reloader->left_over && reloader->outcome == CUT_CANCELLED;
    return starts_again ? reloader->left_over->request.store.plan : NULL;
}

/* A renewed certificate must not start a long build afresh. */
static void take_order(cut_reloader *reloader) {
    cut_ingest_request request;
    if (!cut_frontend_take_reload(reloader->frontend, &reloader->order_number, &request)) return;
    const cut_plan *coming = coming_plan(reloader);
    if (request.store.plan && coming && cut_request_keeps_plan(&request, coming)) {
        free_request(reloader, &request);
        return;
    }
    free_request(reloader, &reloader->waiting);
    reloader->waiting = request;
    reloader->is_withdrawn = true;
}

static void end_change(cut_reloader *reloader) {
    cut_served_plan *next = reloader->next;
    bool has_swapped = reloader->outcome == CUT_OK;
    reloader->next = NULL;
    reloader->left_over = has_swapped ? reloader->running : next;
    if (has_swapped) {
        const cut_plan *plan = next->request.store.plan;
        reloader->running = next;
        reloader->frontend->service_status = next->service_status;
        cut_log(CUT_LOG_INFO, "reloaded", NULL, "now running %s, whose digest is %s", plan->path,
                plan->digest.text);
    }
    if (!reloader->is_withdrawn && reloader->outcome != CUT_CANCELLED)
        cut_frontend_finish_reload(reloader->frontend, reloader->order_number,
                                   has_swapped ? NULL : reloader->reason.message);
}

/* A change that made way for an erasure starts again, from the store as that leaves it. */
static void forget_left_over(cut_reloader *reloader) {
    if (reloader->outcome == CUT_CANCELLED && !reloader->is_withdrawn) {
        reloader->waiting = reloader->left_over->request;
    } else {
        free_request(reloader, &reloader->left_over->request);
    }
    free(reloader->left_over);
    reloader->left_over = NULL;
}

static void join_thread(cut_reloader *reloader) {
    if (!reloader->thread.is_running) return;
    cut_thread_stop(&reloader->thread);
    reloader->next ? end_change(reloader) : forget_left_over(reloader);
}

/* An erasure must reach every copy of the store, so it waits until there is only one. */
bool cut_reloader_tend(cut_reloader *reloader) {
    const cut_served_plan *before = reloader->running;
    if (reloader->is_done) join_thread(reloader);
    if (reloader->running != before) return true;
    take_order(reloader);
    cut_store_runner *runner = &reloader->running->runner;
    bool has_erasure = cut_sharing_has_order(reloader->sharing);
    if (!reloader->next && !reloader->left_over && reloader->waiting.store.plan && !has_erasure)
        begin_change(reloader);
    runner->defers_orders = reloader->next || reloader->left_over;
    if (reloader->thread.is_running) {
        if (reloader->is_withdrawn || has_erasure) cut_thread_tell_to_stop(&reloader->thread);
    } else if (reloader->next) {
        start_thread(reloader, build_next);
    } else if (reloader->left_over && reloader->left_over->service_status->requests == 0) {
        start_thread(reloader, close_left_over);
    }
    return false;
}

void cut_reloader_stop(cut_reloader *reloader) {
    reloader->is_withdrawn = true;
    join_thread(reloader);
    if (reloader->next) reloader->left_over = reloader->next; /* Its thread never started. */
}

void cut_reloader_close(cut_reloader *reloader) {
    if (reloader->left_over) {
        close_left_over(reloader);
        forget_left_over(reloader);
    }
    close_served(reloader->running);
    free_request(reloader, &reloader->running->request);
    free_request(reloader, &reloader->waiting);
    free(reloader->running);
}
