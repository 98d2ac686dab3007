/* service/http/metrics.c: the service status, in Prometheus's text format. */
#include "service/http/routes.h"

#include "service/drift_monitor.h"
#include "service/http/access_log.h"
#include "service/reloads.h"

#include <math.h>

typedef struct {
    cut_buffer *out;
    const char *name; /* Of the metric that is being written. */
} exposition;

static void begin(exposition *at, const char *name, const char *type, const char *help) {
    at->name = name;
    cut_buffer_printf(at->out, "# HELP cutline_%s %s\n# TYPE cutline_%s %s\n", name, help, name,
                      type);
}

static void add_label_value(cut_buffer *out, const char *text) {
    for (const char *letter = text; *letter; letter++) {
        if (strchr("\"\\\n", *letter)) cut_buffer_add_byte(out, '\\');
        cut_buffer_add_byte(out, (char)(*letter == '\n' ? 'n' : *letter));
    }
}

/* node may be NULL, and partition negative. A value of NAN is left out. */
static void add(exposition *at, const cut_node *node, int64_t partition, double value) {
    if (isnan(value)) return;
    cut_buffer_printf(at->out, "cutline_%s%s", at->name, node ? "{node=\"" : "");
    if (node) add_label_value(at->out, node->name);
    if (partition >= 0) cut_buffer_printf(at->out, "\",partition=\"%ld", (long)partition);
    cut_buffer_printf(at->out, "%s %.16g\n", node ? "\"}" : "", value);
}

static void add_one(exposition *at, const char *name, const char *type, const char *help,
                    double value) {
    begin(at, name, type, help);
    add(at, NULL, -1, value);
}

static double in_seconds(int64_t time_us) {
    return time_us == INT64_MIN ? NAN : (double)time_us / 1e6;
}

static void add_latencies(exposition *at, const char *name, const char *help,
                          const cut_latencies *latencies) {
    begin(at, name, "histogram", help);
    long count = 0;
    for (size_t i = 0; i < CUT_LATENCY_BOUNDS; i++) {
        count += latencies->counts[i];
        cut_buffer_printf(at->out, "cutline_%s_bucket{le=\"%g\"} %ld\n", name,
                          in_seconds(cut_latency_bounds_us[i]), count);
    }
    count += latencies->counts[CUT_LATENCY_BOUNDS];
    cut_buffer_printf(
        at->out, "cutline_%s_bucket{le=\"+Inf\"} %ld\ncutline_%s_sum %.6f\ncutline_%s_count %ld\n",
        name, count, name, in_seconds(latencies->total_us), name, count);
}

static void add_store(exposition *at, const cut_store *store) {
    static const char *const metrics[][3] = {
        {"records_total", "counter", "Records read from the source."},
        {"late_records_total", "counter", "Rows that came after the watermark had passed them."},
        {"keyless_records_total", "counter", "Records with no value for their edge's key."},
        {"rejected_records", "gauge", "Records in quarantine."},
        {"rows", "gauge", "Rows in the store."},
        {"node_watermark_seconds", "gauge", "The node's watermark, as a Unix time."}};
    for (size_t i = 0; i < CUT_COUNT_OF(metrics); i++) {
        begin(at, metrics[i][0], metrics[i][1], metrics[i][2]);
        CUT_EACH(node, cut_store_plan(store)->nodes) {
            const cut_node_state *state = cut_store_node_state(store, *node);
            const double values[] = {
                (double)state->records,        (double)state->late,
                (double)state->keyless,        (double)state->rejects,
                (double)cut_count_rows(state), in_seconds(state->watermark_us)};
            if (cut_node_has_source(*node)) add(at, *node, -1, values[i]);
        }
    }
    cut_store_shape shape = cut_store_measure(store);
    add_one(at, "store_bytes", "gauge", "The store's size on disk.",
            (double)cut_store_disk_bytes(store));
    add_one(at, "store_generations", "gauge", "The most generations that a table has.",
            (double)shape.most_runs);
}

/* The service status's lock is held. */
static void add_sources(exposition *at, const cut_service_status *service_status) {
    static const char *const metrics[][2] = {
        {"lag_offsets", "Offsets of a partition that are waiting to be read."},
        {"lag_bytes", "Bytes of files that are waiting to be read."},
        {"partition_watermark_seconds", "The partition's watermark, as a Unix time."}};
    for (size_t i = 0; i < CUT_COUNT_OF(metrics); i++) {
        begin(at, metrics[i][0], "gauge", metrics[i][1]);
        CUT_EACH(node, service_status->plan->nodes) {
            CUT_EACH(split_state, service_status->nodes[(*node)->index].split_states) {
                bool is_files = split_state->partition < 0;
                const double values[] = {is_files ? NAN : (double)split_state->lag,
                                         is_files ? (double)split_state->lag : NAN,
                                         is_files ? NAN : in_seconds(split_state->watermark_us)};
                add(at, *node, split_state->partition, values[i]);
            }
        }
    }
    begin(at, "source_stalled", "gauge", "1 while the node's source cannot be read.");
    CUT_EACH(node, service_status->plan->nodes) {
        if (cut_node_has_source(*node))
            add(at, *node, -1, service_status->nodes[(*node)->index].health.trouble != NULL);
    }
}

/* The same. */
static void add_outputs(exposition *at, const cut_service_status *service_status) {
    if (service_status->plan->sink.uri) {
        add_one(at, "sink_messages_total", "counter", "Rows and tombstones that the brokers took.",
                (double)service_status->sink_rows);
        add_one(at, "sink_skipped_total", "counter",
                "Rows that could not be computed, or were too large to send.",
                (double)service_status->sink_skipped);
        add_one(at, "sink_cut_seconds", "gauge",
                "The cut that the topic is right up to, as a Unix time.",
                in_seconds(service_status->sink_cut_us));
        add_one(at, "sink_stalled", "gauge", "1 while the sink cannot write.",
                service_status->sink.trouble != NULL);
    }
    if (service_status->plan->snapshots.folder) {
        add_one(at, "snapshots_total", "counter", "Scheduled snapshots written.",
                (double)service_status->snapshot_count);
        add_one(at, "snapshot_skipped_entities_total", "counter",
                "Entities left out of a scheduled snapshot, since they could not be computed.",
                (double)service_status->snapshot_skipped);
        add_one(at, "snapshots_stalled", "gauge", "1 while a snapshot cannot be written.",
                service_status->snapshots.trouble != NULL);
    }
    if (service_status->plan->log.folder) {
        const cut_log_counts *log = service_status->log_counts;
        add_one(at, "log_rows_total", "counter", "Served rows that were logged.",
                (double)log->rows);
        add_one(at, "log_dropped_rows_total", "counter",
                "Served rows that were not logged, since the queue was full or a write failed.",
                (double)log->dropped_rows);
        add_one(at, "log_faults_total", "counter", "Failures to write the log of served rows.",
                (double)log->faults);
    }
    if (service_status->plan->group.uri)
        add_one(at, "checkpoints_stalled", "gauge",
                "1 while a shard's checkpoint cannot be written.",
                service_status->checkpoints.trouble != NULL);
}

/* A figure that the drift monitor's report has for each feature, or for each edge. */
typedef struct {
    const char *name, *list, *label, *label_member, *member, *help;
} sampled_metric;

static void add_sampled(exposition *at, const sampled_metric *metric, const json_t *report) {
    begin(at, metric->name, "gauge", metric->help);
    const json_t *list = json_object_get(report, metric->list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const json_t *value = json_object_get(entry, metric->member);
        if (!json_is_real(value)) continue;
        cut_buffer_printf(at->out, "cutline_%s{%s=\"", at->name, metric->label);
        add_label_value(at->out, json_string_value(json_object_get(entry, metric->label_member)));
        cut_buffer_printf(at->out, "\"} %.6g\n", json_real_value(value));
    }
}

static void add_drift(exposition *at, cut_drift_monitor *monitor) {
    static const sampled_metric metrics[] = {
        {"feature_null_ratio", "features", "feature", "name", "null_share",
         "The share of a sample in which the feature is NULL."},
        {"feature_baseline_null_ratio", "features", "feature", "name", "baseline_null_share",
         "The share of the sample in which it was NULL at the baseline."},
        {"feature_drift", "features", "feature", "name", "psi",
         "The feature's population stability index against the baseline."},
        {"edge_match_ratio", "edges", "node", "to", "match_rate",
         "The share of the sampled rows above the node that find a row in it."},
        {"edge_baseline_match_ratio", "edges", "node", "to", "baseline_match_rate",
         "The share of them that found one at the baseline."}};
    json_t *report = cut_drift_monitor_report(monitor);
    for (size_t i = 0; i < CUT_COUNT_OF(metrics); i++) add_sampled(at, &metrics[i], report);
    add_one(at, "sampled_rows", "gauge", "The rows in the latest sample of the features.",
            json_number_value(json_object_get(report, "rows")));
    add_one(at, "sampling_stalled", "gauge", "1 while that sample cannot be computed.",
            json_is_string(json_object_get(report, "trouble")));
    json_decref(report);
}

static void add_reloads(exposition *at, cut_reloads *reloads) {
    json_t *report = cut_reloads_report(reloads);
    add_one(at, "reloads_total", "counter", "Reloads that were asked for and are over.",
            json_number_value(json_object_get(report, "count")));
    add_one(at, "reloading", "gauge", "1 while a new graph is being built.",
            strcmp(json_string_value(json_object_get(report, "state")), "idle") != 0);
    begin(at, "reload_refused", "gauge",
          "1 if the last reload refused this part, and the old one goes on.");
    for (int part = 0; part < CUT_RELOAD_PARTS; part++) {
        const char *name = cut_reload_part_names[part];
        cut_buffer_printf(at->out, "cutline_%s{part=\"%s\"} %d\n", at->name, name,
                          json_object_get(json_object_get(report, "refused"), name) != NULL);
    }
    json_decref(report);
}

void cut_answer_metrics(cut_exchange *exchange) {
    cut_service_status *service_status = exchange->service_status;
    exposition at = {&exchange->body, NULL};
    exchange->content_type = "text/plain; version=0.0.4; charset=utf-8";
    cut_current_view current = cut_take_current_view(service_status);
    add_one(&at, "ready", "gauge", "1 once the service has caught up with its sources.",
            current.is_ready);
    add_one(&at, "watermark_seconds", "gauge", "The graph's watermark, as a Unix time.",
            in_seconds(current.watermark_us));
    add_one(&at, "age_seconds", "gauge",
            "How long ago the service last had all its sources' records.",
            current.age_us == CUT_NOT_CAUGHT_UP ? NAN : in_seconds(current.age_us));
    if (current.view) add_store(&at, current.view->store);
    cut_view_release(current.view);
    pthread_mutex_lock(&service_status->lock);
    add_sources(&at, service_status);
    add_outputs(&at, service_status);
    pthread_mutex_unlock(&service_status->lock);
    add_drift(&at, service_status->drift_monitor);
    if (exchange->shared->reloads) add_reloads(&at, exchange->shared->reloads);
    if (exchange->shared->access_log)
        add_one(&at, "access_log_dropped_total", "counter",
                "Lines that the access log could not take.",
                (double)cut_access_log_dropped(exchange->shared->access_log));
    add_latencies(&at, "commit_seconds", "The time to make a commit durable and visible.",
                  &service_status->commits);
    add_latencies(&at, "lookup_seconds", "The time to answer a request for features.",
                  &exchange->shared->lookups);
    add_latencies(&at, "query_seconds", "The time to answer a query.", &exchange->shared->queries);
    begin(&at, "http_responses_total", "counter", "Responses, by the class of their status.");
    for (const char *class = "245"; *class; class ++)
        cut_buffer_printf(at.out, "cutline_%s{code=\"%cxx\"} %ld\n", at.name, *class,
                          (long)exchange->shared->responses[*class - '0']);
}
