#include "service/http/routes.h"

#include "engine/query/store_report.h"
#include "service/drift_monitor.h"
#include "service/reloads.h"

#include "base/json.h"
#include "base/timestamp.h"
#include <stdarg.h>
#include <stdio.h>

void cut_exchange_answer(cut_exchange *exchange, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(15));
    exchange->body.size = 0;
    cut_buffer_printf(&exchange->body, "%s\n", text);
    free(text);
    json_decref(value);
}

void cut_exchange_refuse(cut_exchange *exchange, unsigned status, const char *format, ...) {
    cut_error text;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    exchange->status = status;
    cut_exchange_answer(exchange, json_pack("{s:o}", "error", cut_json_text(text.message)));
}

bool cut_exchange_has_time(const cut_exchange *exchange) {
    return cut_steady_us() < exchange->deadline_us && !*exchange->is_closing;
}

void cut_exchange_fail(cut_exchange *exchange, cut_status failure,
                       const cut_answer_outcome *outcome, const cut_error *err) {
    if (failure == CUT_CANCELLED) {
        cut_exchange_refuse(exchange, 503, CUT_TOOK_TOO_LONG);
        return;
    }
    unsigned status = failure == CUT_BAD_REQUEST ? 400 : failure == CUT_BAD_DATA ? 422 : 500;
    bool may_pass =
        outcome->is_unavailable || cut_service_status_is_of_group(exchange->service_status);
    if (failure == CUT_IO && may_pass) status = 503;
    if (failure == CUT_IO && outcome->is_busy) status = 429;
    cut_exchange_refuse(exchange, status, "%s", err->message);
}

static void answer_health(cut_exchange *exchange) {
    cut_exchange_answer(exchange, json_pack("{s:b}", "ok", true));
}

static void answer_readiness(cut_exchange *exchange) {
    cut_current_view current = cut_take_current_view(exchange->service_status);
    cut_view_release(current.view);
    current.is_ready
        ? answer_health(exchange)
        : cut_exchange_refuse(exchange, 503, "the service is still catching up with its sources");
}

static json_t *trouble_of(const cut_health *health) {
    return health->trouble ? cut_json_text(health->trouble) : json_null();
}

/* Adds what only a running service knows. The service status's lock is held. */
static void add_to_node(json_t *described, const cut_node *node, const cut_node_status *shown) {
    json_t *partitions = json_array();
    int64_t lag = 0;
    CUT_EACH(split_state, shown->split_states) {
        lag += split_state->lag;
        if (split_state->partition < 0) continue;
        json_array_append_new(partitions, json_pack("{s:I,s:I,s:o}", "number",
                                                    (json_int_t)split_state->partition, "lag",
                                                    (json_int_t)split_state->lag, "watermark",
                                                    cut_json_time(split_state->watermark_us)));
    }
    json_object_del(described, "streams");
    json_object_update_new(described, json_pack("{s:s?,s:s,s:b,s:f,s:I,s:o,s:o}", "above",
                                                node->above ? node->above->name : NULL, "role",
                                                cut_role_name(node->role), "has_source",
                                                cut_node_has_source(node), "rate", shown->rate,
                                                "lag", (json_int_t)lag, "partitions", partitions,
                                                "trouble", trouble_of(&shown->health)));
}

static void answer_status(cut_exchange *exchange) {
    cut_service_status *service_status = exchange->service_status;
    cut_current_view current = cut_take_current_view(service_status);
    if (!current.view) {
        cut_exchange_refuse(exchange, 503, CUT_NOT_OPEN_YET);
        return;
    }
    json_t *report = cut_view_report(current.view);
    cut_view_release(current.view);
    json_object_set_new(report, "ready", json_boolean(current.is_ready));
    json_object_set_new(report, "watermark", cut_json_time(current.watermark_us));
    json_object_set_new(report, "age", cut_json_age(current.age_us));
    cut_reloads *reloads = exchange->shared->reloads;
    json_object_set_new(report, "reload", reloads ? cut_reloads_report(reloads) : json_null());
    pthread_mutex_lock(&service_status->lock);
    CUT_EACH(node, service_status->plan->nodes)
        add_to_node(json_array_get(json_object_get(report, "nodes"), (*node)->index), *node,
                    &service_status->nodes[(*node)->index]);
    json_object_set_new(report, "sink",
                        !service_status->plan->sink.uri
                            ? json_null()
                            : json_pack("{s:I,s:I,s:o,s:o}", "messages",
                                        (json_int_t)service_status->sink_rows, "skipped",
                                        (json_int_t)service_status->sink_skipped, "cut",
                                        cut_json_time(service_status->sink_cut_us), "trouble",
                                        trouble_of(&service_status->sink)));
    json_object_set_new(report, "snapshots",
                        !service_status->plan->snapshots.folder
                            ? json_null()
                            : json_pack("{s:I,s:I,s:o}", "written",
                                        (json_int_t)service_status->snapshot_count, "skipped",
                                        (json_int_t)service_status->snapshot_skipped, "trouble",
                                        trouble_of(&service_status->snapshots)));
    if (service_status->plan->group.uri)
        json_object_set_new(
            report, "checkpoints",
            json_pack("{s:o}", "trouble", trouble_of(&service_status->checkpoints)));
    pthread_mutex_unlock(&service_status->lock);
    cut_exchange_answer(exchange, report);
}

static void answer_drift(cut_exchange *exchange) {
    cut_exchange_answer(exchange,
                        cut_drift_monitor_report(exchange->service_status->drift_monitor));
}

const cut_route cut_routes[] = {
    {"/v1/features", "GET", CUT_FOR_ANY_TOKEN, true, cut_answer_lookup},
    {"/v1/features", "POST", CUT_FOR_ANY_TOKEN, true, cut_answer_batch},
    {"/get-online-features", "POST", CUT_FOR_ANY_TOKEN, true, cut_answer_feast},
    {CUT_EVENTS_PATH "*", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_events},
    {"/v1/query", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_query},
    {"/v1/profile", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_inspection},
    {"/v1/audit", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_inspection},
    {"/v1/explain", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_inspection},
    {"/v1/timeline", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_inspection},
    {"/v1/diff", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_inspection},
    {"/v1/replay", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_inspection},
    {"/v1/status", "GET", CUT_FOR_FULL_TOKEN, false, answer_status},
    {"/v1/drift", "GET", CUT_FOR_FULL_TOKEN, false, answer_drift},
    {"/v1/graph", "GET", CUT_FOR_FULL_TOKEN, false, cut_answer_graph},
    {"/v1/workbench", "GET", CUT_FOR_ANY_TOKEN, false, cut_answer_workbench_mode},
    {"/metrics", "GET", CUT_FOR_METRICS, false, cut_answer_metrics},
    {"/v1/reload", "POST", CUT_FOR_RELOAD, false, cut_answer_reload},
    {"/v1/query/preview", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_query_preview},
    {"/v1/query/download", "POST", CUT_FOR_ANY_TOKEN, false, cut_answer_query_download},
    {"/v1/catalog", "GET", CUT_FOR_ANY_TOKEN, false, cut_answer_catalog},
    {"/v1/lineage", "GET", CUT_FOR_ANY_TOKEN, false, cut_answer_lineage},
    {"/v1/history", "GET", CUT_FOR_FULL_TOKEN, false, cut_answer_history},
    {"/v1/rejects", "GET", CUT_FOR_FULL_TOKEN, false, cut_answer_rejects},
    {"/healthz", "GET", CUT_FOR_ANYONE, true, answer_health},
    {"/readyz", "GET", CUT_FOR_ANYONE, false, answer_readiness},
    {"/openapi.json", "GET", CUT_FOR_ANYONE, false, cut_answer_page},
    {"/", "GET", CUT_FOR_ANYONE, false, cut_answer_page},
    {"/workbench.css", "GET", CUT_FOR_ANYONE, false, cut_answer_page},
    {"/workbench.js", "GET", CUT_FOR_ANYONE, false, cut_answer_page},
    {"/licenses.txt", "GET", CUT_FOR_ANYONE, false, cut_answer_page},
    {0},
};
