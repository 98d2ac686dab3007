#include "cluster/report.h"

#include "base/json.h"
#include "base/timestamp.h"

static json_t *trouble_of(const cut_service_status *service_status, const cut_health *health) {
    cut_error text;
    cut_error_set(&text, "%s%s", service_status->label, health->trouble ? health->trouble : "");
    return health->trouble ? cut_json_text(text.message) : NULL;
}

json_t *cut_report_new(const cut_group *group, const char *url, const char *state) {
    const cut_plan *plan = group->plan;
    return json_pack("{s:s*,s:s,s:s,s:s,s:I}", "worker", url, "state", state, "plan_digest",
                     plan->digest.text, "partitioner",
                     cut_partitioner_names[plan->group.partitioner], "slice",
                     (json_int_t)group->slice_digest);
}

static json_t *describe_dates(const cut_latest_dates *dates) {
    json_t *times = json_array();
    for (size_t i = 0; i < dates->count; i++)
        json_array_append_new(times, json_integer(dates->times_us[i]));
    return times;
}

static json_t *describe_node(cut_service_status *service_status, const cut_store *store,
                             const cut_node *node) {
    const cut_node_state *state = cut_store_node_state(store, node);
    if (cut_node_why_whole(node)) service_status = service_status->copied;
    const cut_node_status *shown = &service_status->nodes[node->index];
    json_int_t lag = 0;
    pthread_mutex_lock(&service_status->lock);
    CUT_EACH(split_state, shown->split_states)
        lag += split_state->partition < 0 ? 0 : split_state->lag;
    json_t *described = json_pack("{s:I,s:f,s:o*}", "lag", lag, "rate", shown->rate, "trouble",
                                  trouble_of(service_status, &shown->health));
    pthread_mutex_unlock(&service_status->lock);
    json_object_set_new(described, "signature", json_integer((json_int_t)node->stored_signature));
    json_object_set_new(described, "keyless", json_integer(state->keyless));
    json_object_set_new(described, "dates", describe_dates(&state->dates));
    json_object_update_new(
        described,
        json_pack("{s:I,s:I,s:I,s:I,s:I,s:I,s:I}", "records", (json_int_t)state->records, "rows",
                  (json_int_t)(state->rows - state->upkeep.removed_rows), "rejects",
                  (json_int_t)state->rejects, "late", (json_int_t)state->late, "newest",
                  (json_int_t)state->newest_us, "watermark", (json_int_t)state->watermark_us,
                  "dropped", (json_int_t)state->upkeep.dropped_us));
    return described;
}

json_t *cut_report_of_service_status(const cut_group *group, cut_service_status *service_status,
                                     const char *url) {
    cut_current_view current = cut_take_current_view(service_status);
    const cut_store *store = current.view->store;
    json_t *report = cut_report_new(group, url, current.is_ready ? CUT_READY : CUT_CATCHING_UP);
    json_t *nodes = json_object();
    CUT_EACH(node, service_status->plan->nodes)
        json_object_set_new(nodes, (*node)->name, describe_node(service_status, store, *node));
    cut_store_shape shape = cut_store_measure(store);
    json_object_update_new(
        report, json_pack("{s:o,s:I,s:I,s:I,s:I,s:I}", "nodes", nodes, "watermark",
                          (json_int_t)current.watermark_us, "commit", (json_int_t)shape.commit_us,
                          "bytes", (json_int_t)cut_store_disk_bytes(store), "tail_rows",
                          (json_int_t)shape.tail_rows, "generations", (json_int_t)shape.most_runs));
    cut_view_release(current.view);
    json_object_set_new(report, "age", json_integer(current.age_us));
    json_object_set_new(report, "sink_skipped", json_integer(service_status->sink_skipped));
    json_object_set_new(report, "snapshot_skipped", json_integer(service_status->snapshot_skipped));
    pthread_mutex_lock(&service_status->lock);
    json_object_update_new(
        report, json_pack("{s:I,s:I,s:I,s:o*,s:o*,s:o*}", "sink_rows",
                          (json_int_t)service_status->sink_rows, "sink_cut",
                          (json_int_t)service_status->sink_cut_us, "snapshot_count",
                          (json_int_t)service_status->snapshot_count, "sink",
                          trouble_of(service_status, &service_status->sink), "snapshots",
                          trouble_of(service_status, &service_status->snapshots), "checkpoints",
                          trouble_of(service_status, &service_status->checkpoints)));
    pthread_mutex_unlock(&service_status->lock);
    return report;
}

const char *cut_report_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t cut_report_time(const json_t *object, const char *key) {
    const json_t *time = json_object_get(object, key);
    return json_is_integer(time) ? json_integer_value(time) : INT64_MIN;
}

bool cut_report_is_ready(const json_t *report) {
    return strcmp(cut_report_text(report, "state"), CUT_READY) == 0;
}

int64_t cut_report_age(const json_t *report) {
    int64_t age_us = cut_report_time(report, "age");
    return cut_report_is_ready(report) && age_us >= 0 ? age_us : CUT_NOT_CAUGHT_UP;
}

static int64_t count_in(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static const json_t *node_in(const json_t *reports, size_t shard, const cut_node *node) {
    return json_object_get(json_object_get(json_array_get(reports, shard), "nodes"), node->name);
}

bool cut_report_has_slice(const json_t *report, uint64_t digest) {
    return (uint64_t)count_in(report, "slice") == digest;
}

static cut_status check_shard(const json_t *reports, size_t shard, const cut_group *group,
                              cut_error *err) {
    const cut_plan *plan = group->plan;
    const char *used = cut_report_text(json_array_get(reports, shard), "partitioner");
    if (*used && strcmp(used, cut_partitioner_names[plan->group.partitioner]) != 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s:%d: the group's shards were made by %s; undo the change of "
                        "`partitioner`, or give the group a new name",
                        plan->path, plan->group.line, used);
    if (*used && !cut_report_has_slice(json_array_get(reports, shard), group->slice_digest))
        return CUT_FAIL(err, CUT_BAD_REQUEST, CUT_OTHER_SLICE);
    CUT_EACH(node, plan->nodes) {
        const json_t *part = node_in(reports, shard, *node);
        if (count_in(part, "records") > 0 &&
            (uint64_t)count_in(part, "signature") != (*node)->stored_signature)
            return CUT_FAIL(
                err, CUT_BAD_REQUEST,
                "%s:%d: the group has other rows for the node %s than this graph would store; give "
                "the group a new name, or undo the change",
                plan->path, (*node)->line, (*node)->name);
    }
    return CUT_OK;
}

cut_status cut_reports_check(const json_t *reports, const cut_group *group, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t shard = 0; status == CUT_OK && shard < json_array_size(reports); shard++)
        status = check_shard(reports, shard, group, err);
    return status;
}

int64_t cut_reports_earliest(const json_t *reports, const char *key) {
    int64_t earliest_us = INT64_MAX;
    for (size_t i = 0; i < json_array_size(reports); i++)
        earliest_us = CUT_MIN(earliest_us, cut_report_time(json_array_get(reports, i), key));
    return earliest_us;
}

static int64_t total_of(const json_t *reports, const char *key) {
    int64_t total = 0;
    for (size_t i = 0; i < json_array_size(reports); i++)
        total += count_in(json_array_get(reports, i), key);
    return total;
}

static bool are_all_ready(const json_t *reports) {
    bool is_ready = true;
    for (size_t i = 0; i < json_array_size(reports); i++)
        is_ready &= cut_report_is_ready(json_array_get(reports, i));
    return is_ready;
}

static int64_t greatest_age(const json_t *reports) {
    int64_t age_us = 0;
    for (size_t i = 0; i < json_array_size(reports); i++)
        age_us = CUT_MAX(age_us, cut_report_age(json_array_get(reports, i)));
    return age_us;
}

/* Every shard tells of all of a copied node. */
static void add_count(const cut_node *node, int64_t *total, int64_t count) {
    *total = cut_node_why_whole(node) ? CUT_MAX(*total, count) : *total + count;
}

/* A worker of an earlier release tells only its newest. */
static void add_dates(const json_t *part, cut_latest_dates *dates) {
    const json_t *times = json_object_get(part, "dates");
    for (size_t i = 0; i < json_array_size(times); i++)
        cut_latest_dates_add(dates, json_integer_value(json_array_get(times, i)));
    cut_latest_dates_add(dates, cut_report_time(part, "newest"));
}

static cut_node_state add_up_node(const json_t *reports, const cut_node *node) {
    cut_node_state state = CUT_EMPTY_NODE_STATE;
    state.watermark_us = INT64_MAX;
    for (size_t shard = 0; shard < json_array_size(reports); shard++) {
        const json_t *part = node_in(reports, shard, node);
        add_count(node, &state.records, count_in(part, "records"));
        add_count(node, &state.rows, count_in(part, "rows"));
        add_count(node, &state.rejects, count_in(part, "rejects"));
        add_count(node, &state.late, count_in(part, "late"));
        add_count(node, &state.keyless, count_in(part, "keyless"));
        add_dates(part, &state.dates);
        state.watermark_us = CUT_MIN(state.watermark_us, cut_report_time(part, "watermark"));
        state.upkeep.dropped_us =
            CUT_MAX(state.upkeep.dropped_us, cut_report_time(part, "dropped"));
    }
    state.newest_us = cut_latest_dates_newest(&state.dates);
    return state;
}

cut_store *cut_reports_metadata(const json_t *reports, const cut_plan *plan, const cut_slice *slice,
                                const cut_limits *limits) {
    cut_store_shape shape = {.tail_rows = total_of(reports, "tail_rows"),
                             .commit_us = INT64_MIN,
                             .is_finished = are_all_ready(reports),
                             .writer = CUT_SERVICE_WRITES};
    for (size_t i = 0; i < json_array_size(reports); i++) {
        shape.most_runs =
            CUT_MAX(shape.most_runs, count_in(json_array_get(reports, i), "generations"));
        shape.commit_us =
            CUT_MAX(shape.commit_us, cut_report_time(json_array_get(reports, i), "commit"));
    }
    cut_node_state *states = cut_alloc(plan->nodes.count, sizeof *states);
    CUT_EACH(node, plan->nodes) states[(*node)->index] = add_up_node(reports, *node);
    cut_store *metadata =
        cut_store_of_metadata(plan, slice, limits, states, shape, total_of(reports, "bytes"));
    free(states);
    return metadata;
}

/* A node gets a split state for each shard; a copied one has only that of the worker furthest
 * behind. */
static void show_node(const json_t *reports, const cut_node *node, cut_node_status *shown) {
    const char *trouble = NULL;
    bool is_copied = cut_node_why_whole(node);
    shown->split_states.count = 0;
    shown->rate = 0;
    for (size_t shard = 0; cut_node_has_rows(node) && shard < json_array_size(reports); shard++) {
        const json_t *part = node_in(reports, shard, node);
        cut_split_state split_state = {.partition = (int64_t)shard,
                                       .lag = count_in(part, "lag"),
                                       .watermark_us = cut_report_time(part, "watermark")};
        double rate = json_number_value(json_object_get(part, "rate"));
        shown->rate = is_copied ? CUT_MAX(shown->rate, rate) : shown->rate + rate;
        if (!trouble) trouble = json_string_value(json_object_get(part, "trouble"));
        if (!is_copied || shard == 0) CUT_PUSH(shown->split_states, split_state);
        if (is_copied && split_state.lag > shown->split_states.items->lag)
            *shown->split_states.items = split_state;
    }
    cut_health_show(&shown->health, trouble);
}

static void show_trouble(const json_t *reports, cut_health *health) {
    const char *trouble = NULL;
    for (size_t i = 0; !trouble && i < json_array_size(reports); i++)
        trouble = json_string_value(json_object_get(json_array_get(reports, i), health->event));
    cut_health_show(health, trouble);
}

/* Unlike a store's, this watermark goes back while a shard is restored, since that lacks rows. */
void cut_reports_show(const json_t *reports, cut_service_status *frontend) {
    pthread_mutex_lock(&frontend->lock);
    frontend->watermark_us = cut_reports_earliest(reports, "watermark");
    frontend->is_ready = greatest_age(reports) != CUT_NOT_CAUGHT_UP;
    if (frontend->is_ready)
        frontend->caught_up_us = cut_clock_steady(frontend->clock) - greatest_age(reports);
    CUT_EACH(node, frontend->plan->nodes)
        show_node(reports, *node, &frontend->nodes[(*node)->index]);
    show_trouble(reports, &frontend->sink);
    show_trouble(reports, &frontend->snapshots);
    show_trouble(reports, &frontend->checkpoints);
    pthread_mutex_unlock(&frontend->lock);
    frontend->sink_skipped = total_of(reports, "sink_skipped");
    frontend->sink_rows = total_of(reports, "sink_rows");
    frontend->sink_cut_us = cut_reports_earliest(reports, "sink_cut");
    frontend->snapshot_skipped = total_of(reports, "snapshot_skipped");
    frontend->snapshot_count = total_of(reports, "snapshot_count");
}
