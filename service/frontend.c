#include "service/frontend.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "engine/output/guard.h"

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

cut_status cut_frontend_guard_access_log(const cut_frontend *frontend, const cut_plan *plan,
                                         cut_error *err) {
    const cut_http_settings *http = &frontend->http;
    if (!http->access_log_file) return CUT_OK;
    cut_output_place place = {cut_address_of_path(http->access_log_file), NULL};
    cut_status status = cut_guard_data(&place, plan, NULL, err);
    if (status == CUT_OK) status = cut_guard_graph_file(&place, plan, err);
    const char *secrets[] = {http->token_file, http->certificate_file, http->key_file};
    for (size_t i = 0; status == CUT_OK && i < CUT_COUNT_OF(secrets); i++)
        status = cut_guard_input(&place, secrets[i], "a file of tokens or for TLS", err);
    if (status != CUT_OK) cut_error_prefix(err, "--access-log");
    return status;
}

cut_status cut_frontend_open(cut_frontend *frontend, const cut_plan *plan,
                             const cut_http_settings *http, const cut_observer *caller,
                             cut_error *err) {
    *frontend = (cut_frontend){.caller = caller,
                               .http = *http,
                               .history = cut_progress_history_new(),
                               .reloads = http->loader.load ? cut_reloads_new() : NULL,
                               .observer = {frontend, log_warning, goes_on},
                               .service_status = cut_service_status_new(plan, &cut_system_clock)};
    /* Each heap keeps what was freed in it, so their number must follow the budget, not the cores.
     */
    mallopt(M_ARENA_MAX, (int)(2 * http->limits->light_lookups));
    cut_status status = cut_lookup_pool_start(http->limits, &frontend->lookup_pool, err);
    if (status == CUT_OK) status = cut_frontend_guard_access_log(frontend, plan, err);
    if (status == CUT_OK)
        status = cut_frontend_start_tasks(frontend, frontend->service_status, err);
    return status == CUT_OK ? cut_http_start(http, frontend->service_status, frontend->reloads,
                                             &frontend->server, err)
                            : status;
}

cut_status cut_frontend_start_tasks(cut_frontend *frontend, cut_service_status *service_status,
                                    cut_error *err) {
    service_status->lookup_pool = frontend->lookup_pool;
    service_status->history = frontend->history;
    service_status->log_counts = &frontend->log_counts;
    return cut_drift_monitor_start(service_status, frontend->http.drift,
                                   &service_status->drift_monitor, err);
}

void cut_frontend_stop_tasks(cut_service_status *service_status) {
    cut_drift_monitor_free(service_status->drift_monitor);
    service_status->drift_monitor = NULL;
}

static void reload_secrets(cut_frontend *frontend) {
    cut_secrets *secrets = cut_http_secrets(frontend->server);
    cut_error err;
    cut_status status = cut_secrets_reload_tokens(secrets, &err);
    cut_reloads_set_refusal(frontend->reloads, CUT_RELOAD_TOKENS,
                            status == CUT_OK ? NULL : err.message);
    if (status == CUT_OK && frontend->http.token_file)
        cut_log(CUT_LOG_INFO, "secrets_reloaded", NULL, "the tokens are those of %s",
                frontend->http.token_file);
    status = cut_secrets_reload_certificate(secrets, &err);
    if (status == CUT_OK && frontend->http.certificate_file)
        cut_log(CUT_LOG_INFO, "secrets_reloaded", NULL, "the certificate is that of %s",
                frontend->http.certificate_file);
    cut_reloads_set_refusal(frontend->reloads, CUT_RELOAD_CERTIFICATE,
                            status == CUT_OK ? NULL : err.message);
}

bool cut_frontend_take_reload(cut_frontend *frontend, uint64_t *number, cut_ingest_request *out) {
    const cut_graph_loader *loader = &frontend->http.loader;
    if (!frontend->reloads) return false;
    if (loader->take_signal()) cut_reloads_ask(frontend->reloads, NULL, NULL);
    cut_reload_order order;
    if (!cut_reloads_take(frontend->reloads, &order)) return false;
    *number = order.number;
    cut_log(CUT_LOG_INFO, "reload_asked", NULL, "reading the service's files again");
    cut_http_reopen_log(frontend->server);
    reload_secrets(frontend);
    cut_error err;
    cut_vocabulary *before = cut_vocabulary_of_thread();
    cut_vocabulary_set_for_thread(cut_name_in_reload);
    if (loader->load(loader->context, &order, out, &err) == CUT_OK) {
        cut_reloads_set_refusal(frontend->reloads, CUT_RELOAD_GRAPH, NULL);
    } else {
        *out = (cut_ingest_request){0};
        cut_frontend_finish_reload(frontend, order.number, err.message);
    }
    cut_vocabulary_set_for_thread(before);
    cut_arena_free(&order.arena);
    return true;
}

void cut_frontend_finish_reload(cut_frontend *frontend, uint64_t number, const char *refusal) {
    cut_buffer reason = {0};
    if (refusal) cut_buffer_add_text(&reason, refusal);
    if (refusal && (strstr(refusal, " rebuild=") || strstr(refusal, " keep_both=")))
        cut_buffer_add_text(
            &reason, " (POST /v1/reload takes that as JSON, as in {\"rebuild\": [\"NODE\"]})");
    cut_reloads_set_refusal(frontend->reloads, CUT_RELOAD_GRAPH,
                            refusal ? cut_buffer_text(&reason) : NULL);
    cut_reloads_finish(frontend->reloads, number);
    cut_buffer_free(&reason);
}

/* The workers of a group must agree on their plan, so none changes its own. */
static void reload_worker(cut_frontend *frontend) {
    uint64_t number = 0;
    cut_ingest_request request;
    if (!cut_frontend_take_reload(frontend, &number, &request) || !request.store.plan) return;
    cut_error refusal;
    cut_error_set(&refusal,
                  "a worker takes on a changed graph or a rebuild only when it starts; restart the "
                  "group's workers one by one with %s, or start a new group beside this one",
                  request.store.plan->path);
    bool is_same = cut_request_keeps_plan(&request, frontend->service_status->plan);
    cut_frontend_finish_reload(frontend, number, is_same ? NULL : refusal.message);
    frontend->http.loader.free(&request);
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

/* The service status's lock is held. */
static cut_progress_point sample_node(const cut_node_status *shown) {
    /* A source that has stalled sends nothing that would bring its rate down. */
    cut_progress_point point = {.rate = shown->health.trouble ? 0 : shown->rate};
    CUT_EACH(split_state, shown->split_states)
        *(split_state->partition < 0 ? &point.lag_bytes : &point.lag_offsets) += split_state->lag;
    return point;
}

static void sample_progress_if_due(cut_frontend *frontend, cut_current_view current) {
    cut_service_status *service_status = frontend->service_status;
    int64_t steady_us = cut_steady_us();
    if (!current.view || steady_us - frontend->sampled_us < CUT_PROGRESS_EVERY_US) return;
    frontend->sampled_us = steady_us;
    cut_progress_point whole = {.time_us = cut_now_us(), .watermark_us = current.watermark_us};
    CUT_EACH(node, service_status->plan->nodes) {
        if (!cut_node_has_source(*node)) continue;
        pthread_mutex_lock(&service_status->lock);
        cut_progress_point point = sample_node(&service_status->nodes[(*node)->index]);
        pthread_mutex_unlock(&service_status->lock);
        point.time_us = whole.time_us;
        point.watermark_us = cut_store_node_state(current.view->store, *node)->watermark_us;
        cut_progress_history_add(service_status->history, (*node)->name, point);
        whole.rate += point.rate;
        whole.lag_offsets += point.lag_offsets;
        whole.lag_bytes += point.lag_bytes;
    }
    cut_progress_history_add(service_status->history, NULL, whole);
}

cut_status cut_frontend_tend(cut_frontend *frontend, cut_error *err) {
    cut_current_view current = cut_take_current_view(frontend->service_status);
    sample_progress_if_due(frontend, current);
    cut_view_release(current.view);
    if (current.is_ready && !frontend->was_ready)
        cut_log(CUT_LOG_INFO, "ready", NULL, "caught up with every source");
    frontend->was_ready = current.is_ready;
    trim_heaps_if_due(frontend);
    if (cut_service_status_is_of_group(frontend->service_status)) reload_worker(frontend);
    cut_status status = cut_service_status_failure(frontend->service_status, err);
    return status == CUT_OK ? cut_progress(&frontend->observer, "serving", 0, -1, err) : status;
}

cut_status cut_frontend_close(cut_frontend *frontend, cut_status status, const cut_error *err) {
    if (status == CUT_CANCELLED) status = CUT_OK;
    status == CUT_OK ? cut_log(CUT_LOG_INFO, "stopped", NULL, "all that was read is committed")
                     : cut_log(CUT_LOG_ERROR, "failed", NULL, "%s", err->message);
    cut_http_free(frontend->server);
    cut_frontend_stop_tasks(frontend->service_status);
    cut_lookup_pool_free(frontend->lookup_pool);
    cut_reloads_free(frontend->reloads);
    cut_progress_history_free(frontend->history);
    return status;
}
