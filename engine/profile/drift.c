#include "engine/profile/drift.h"

#include "base/json.h"
#include "base/timestamp.h"
#include "engine/eval/evaluator.h"
#include "engine/profile/distribution.h"
#include "engine/profile/match_rates.h"
#include "engine/profile/stability.h"
#include "engine/profile/variants.h"

enum {
    SAMPLE_ROWS = 4000,
    /* With fewer, chance alone would often give an index that looks like drift. */
    FEWEST_COMPARED_ROWS = 200,
};

typedef struct {
    cut_snapshot_request request; /* It owns only its slice. */
    const cut_observer *observer;
    cut_period present, baseline;
    bool has_baseline;
    int64_t rows, baseline_rows;
    json_t *features, *edges;
    cut_arena arena, scratch;
} drift_meter;

static cut_period period_until(const cut_plan *plan, int64_t time_us) {
    if (!cut_plan_has_events(plan)) return (cut_period){time_us, INT64_MIN};
    return (cut_period){CUT_MAX(time_us - CUT_DAY_US, CUT_EARLIEST_US), time_us};
}

static int64_t end_of(cut_period period) { return CUT_MAX(period.cut_us, period.until_us); }

/* Retention may have dropped rows that the baseline needs. A baseline that lags then lags less. */
static void choose_periods(drift_meter *at, int64_t now_us, cut_drift_baseline baseline) {
    const cut_store *store = at->request.view->store;
    const cut_plan *plan = cut_store_plan(store);
    int64_t newest_us = cut_store_node_state(store, cut_plan_parent(plan))->newest_us;
    if (cut_plan_has_events(plan) && newest_us != INT64_MIN) now_us = newest_us + 1;
    at->present = period_until(plan, now_us);
    at->baseline =
        period_until(plan, baseline.lag_us > 0 ? CUT_MAX(now_us - baseline.lag_us, CUT_EARLIEST_US)
                                               : baseline.cut_us);
    cut_evaluator *evaluator = cut_evaluator_new(store, plan, NULL, (cut_audience){0});
    int64_t earliest_us = cut_evaluator_earliest_cut(evaluator);
    cut_evaluator_free(evaluator);
    if (baseline.lag_us > 0 && at->baseline.cut_us < earliest_us)
        at->baseline = period_until(plan, end_of(at->baseline) + earliest_us - at->baseline.cut_us);
    at->has_baseline = at->baseline.cut_us >= earliest_us;
}

/* No node has fewer rows than the entities that it names. */
static uint32_t guess_parts(const cut_store *store) {
    const cut_plan *plan = cut_store_plan(store);
    int64_t rows = 0;
    CUT_EACH(node, plan->nodes) {
        if (!(*node)->above || cut_node_is_only_keys(cut_plan_parent(plan)))
            rows += cut_count_rows(cut_store_node_state(store, *node));
    }
    double share =
        cut_slice_is_list(cut_store_slice(store)) ? 1 : cut_slice_share(cut_store_slice(store));
    uint32_t parts = 1;
    while (parts < 1U << 30 && (double)rows / share / parts > SAMPLE_ROWS) parts *= 2;
    return parts;
}

static void count_rows(void *context, const cut_batch *keys, const cut_batch *values) {
    (void)values;
    *(int64_t *)context += (int64_t)keys->rows;
}

static void slice_into(drift_meter *at, uint32_t parts) {
    const cut_slice *held = cut_store_slice(at->request.view->store);
    cut_slice_free(at->request.slice);
    at->request.slice =
        parts > 1 ? cut_slice_in_range(held, (cut_shard){0, parts}) : cut_slice_copy(held);
}

/* Widens the sample until it has enough rows. One that has too many is narrower the next time. */
static cut_status choose_sample(drift_meter *at, uint32_t *parts, const cut_column_ids *features,
                                cut_error *err) {
    if (*parts == 0) *parts = guess_parts(at->request.view->store);
    for (;; *parts = CUT_MAX(*parts / 4, 1)) {
        slice_into(at, *parts);
        cut_snapshot_request request = cut_request_in_period(&at->request, &at->present);
        at->rows = 0;
        cut_status status =
            cut_pass_run(&(cut_pass){.request = &request, .observer = at->observer},
                         &(cut_column_ids){features->items, CUT_MIN(features->count, 1), 1},
                         (cut_pass_consumer){&at->rows, count_rows, NULL}, err);
        if (status != CUT_OK) return status;
        if (*parts == 1 || at->rows >= SAMPLE_ROWS / 4) break;
    }
    for (int64_t rows = at->rows; *parts < 1U << 30 && rows > 2 * SAMPLE_ROWS; rows /= 2)
        *parts *= 2;
    return CUT_OK;
}

/* Before its sources began, a graph has nothing but empty windows to compare with. */
static bool precedes_all_rows(const cut_match_list *edges) {
    bool has_windows = false;
    CUT_EACH(edge, *edges) {
        if (edge->node->role == CUT_LOOKED_UP || edge->node->date_key == CUT_NO_COLUMN) continue;
        if (edge->matched > 0) return false;
        has_windows = true;
    }
    return has_windows;
}

typedef struct {
    int64_t counts[CUT_RECENT_SPANS][2]; /* By CUT_KEYED_ROWS and CUT_MATCHED_ROWS. */
} recent_matches;

static cut_status count_recent(drift_meter *at, const cut_node *node, cut_period period,
                               recent_matches *out, cut_error *err) {
    cut_snapshot_request request = cut_request_in_period(&at->request, &period);
    int64_t totals[CUT_RECENT_SPANS * 2] = {0};
    cut_status status = cut_pass_total(
        &(cut_pass){&request, at->observer, {CUT_COUNT_MATCHES, node->index}}, totals, err);
    memcpy(out->counts, totals, sizeof totals);
    return status;
}

/* Old rows would hide a join that has just broken. So this narrows an edge's counts to the shortest
 * span that has enough rows, and sets *days to it. An event graph's are of one day already. */
static cut_status narrow_to_recent(drift_meter *at, cut_edge_matches *present,
                                   cut_edge_matches *before, int *days, cut_error *err) {
    const cut_node *node = present->node;
    const cut_node *clock = cut_clock_of_edge(node);
    if (!clock || cut_plan_has_events(cut_request_plan(&at->request))) return CUT_OK;
    recent_matches now = {0};
    recent_matches then = {0};
    cut_status status = count_recent(at, node, at->present, &now, err);
    if (status == CUT_OK && at->has_baseline)
        status = count_recent(at, node, at->baseline, &then, err);
    /* How many entities are active swings too much from day to day. */
    for (size_t span = clock == node; status == CUT_OK && span < CUT_RECENT_SPANS; span++) {
        const int64_t *usual = (at->has_baseline ? then : now).counts[span];
        int64_t rows = usual[clock == node ? CUT_MATCHED_ROWS : CUT_KEYED_ROWS];
        if (CUT_MIN(rows, now.counts[span][CUT_KEYED_ROWS]) < FEWEST_COMPARED_ROWS) continue;
        present->keyed = now.counts[span][CUT_KEYED_ROWS];
        present->matched = now.counts[span][CUT_MATCHED_ROWS];
        before->keyed = then.counts[span][CUT_KEYED_ROWS];
        before->matched = then.counts[span][CUT_MATCHED_ROWS];
        *days = cut_recent_days[span];
        break;
    }
    return status;
}

static cut_status measure_edges(drift_meter *at, cut_error *err) {
    cut_match_list present;
    cut_match_list baseline = {0};
    cut_snapshot_request request = cut_request_in_period(&at->request, &at->present);
    cut_status status = cut_count_matches(&request, at->observer, &at->arena, &present, err);
    request = cut_request_in_period(&at->request, &at->baseline);
    if (status == CUT_OK && at->has_baseline)
        status = cut_count_matches(&request, at->observer, &at->arena, &baseline, err);
    if (precedes_all_rows(&baseline)) at->has_baseline = false;
    for (size_t i = 0; status == CUT_OK && i < present.count; i++) {
        cut_edge_matches before =
            at->has_baseline && i < baseline.count ? baseline.items[i] : (cut_edge_matches){0};
        int days = 0;
        status = narrow_to_recent(at, &present.items[i], &before, &days, err);
        json_t *edge = cut_describe_matches(&present.items[i]);
        json_object_set_new(edge, "days", days > 0 ? json_integer(days) : json_null());
        bool has_enough = CUT_MIN(before.keyed, present.items[i].keyed) >= FEWEST_COMPARED_ROWS;
        json_object_set_new(edge, "baseline_match_rate",
                            has_enough ? cut_json_share(before.matched, before.keyed)
                                       : json_null());
        json_array_append_new(at->edges, edge);
    }
    return status;
}

static json_t *compare_feature(drift_meter *at, const cut_survey *present,
                               const cut_survey *baseline, size_t index) {
    const cut_surveyed_column *column = &present->columns.items[index];
    json_t *feature = json_pack(
        "{s:s,s:o,s:n,s:n}", "name", cut_plan_name(cut_request_plan(&at->request), column->id),
        "null_share", cut_json_share(column->nulls, present->rows), "baseline_null_share", "psi");
    if (CUT_MIN(present->rows, baseline->rows) < FEWEST_COMPARED_ROWS) return feature;
    const cut_surveyed_column *earlier = &baseline->columns.items[index];
    cut_arena_reset(&at->scratch);
    cut_sorted_sample before = cut_sort_comparable_sample(baseline, earlier, &at->scratch);
    cut_sorted_sample after = cut_sort_comparable_sample(present, column, &at->scratch);
    cut_baseline bins = cut_baseline_of(&before, &at->scratch);
    json_object_set_new(feature, "baseline_null_share",
                        cut_json_share(earlier->nulls, baseline->rows));
    json_object_set_new(feature, "psi", json_real(cut_stability_index(&bins, &after)));
    return feature;
}

static cut_status survey_period(drift_meter *at, cut_period period, const cut_column_ids *group,
                                cut_survey *survey, cut_error *err) {
    cut_snapshot_request request = cut_request_in_period(&at->request, &period);
    return cut_survey_run(survey, &(cut_pass){.request = &request, .observer = at->observer}, group,
                          err);
}

static cut_status measure_features(drift_meter *at, const cut_column_ids *group, cut_error *err) {
    cut_survey present = cut_survey_of(SAMPLE_ROWS);
    cut_survey baseline = cut_survey_of(SAMPLE_ROWS);
    cut_status status = survey_period(at, at->present, group, &present, err);
    if (status == CUT_OK && at->has_baseline)
        status = survey_period(at, at->baseline, group, &baseline, err);
    for (size_t i = 0; status == CUT_OK && i < group->count; i++)
        json_array_append_new(at->features, compare_feature(at, &present, &baseline, i));
    at->baseline_rows = baseline.rows;
    cut_survey_free(&present);
    cut_survey_free(&baseline);
    return status;
}

static cut_status measure(drift_meter *at, uint32_t *parts, cut_error *err) {
    cut_column_ids features = cut_requested_values(&at->request, &at->arena);
    features.count = CUT_MIN(features.count, CUT_MOST_WATCHED_FEATURES);
    cut_status status = choose_sample(at, parts, &features, err);
    if (status == CUT_OK) status = measure_edges(at, err);
    for (size_t first = 0; status == CUT_OK && first < features.count;) {
        cut_column_ids group = cut_columns_to_survey(&at->request, &features, first, SAMPLE_ROWS);
        status = measure_features(at, &group, err);
        first += group.count;
    }
    return status;
}

cut_status cut_measure_drift(cut_view *view, int64_t now_us, cut_drift_baseline baseline,
                             uint32_t *parts, const cut_observer *observer, json_t **out,
                             cut_error *err) {
    drift_meter at = {.request = {.view = view},
                      .observer = observer,
                      .features = json_array(),
                      .edges = json_array()};
    choose_periods(&at, now_us, baseline);
    const cut_node *parent = cut_plan_parent(cut_store_plan(view->store));
    bool has_only_requests = parent->holds_events && !cut_node_has_source(parent);
    cut_status status = has_only_requests ? CUT_OK : measure(&at, parts, err);
    *out =
        status != CUT_OK
            ? NULL
            : json_pack("{s:o,s:o,s:I,s:I,s:O,s:O}", "cut", cut_json_time(end_of(at.present)),
                        "baseline",
                        cut_json_time(at.baseline_rows > 0 ? end_of(at.baseline) : INT64_MIN),
                        "rows", (json_int_t)at.rows, "baseline_rows", (json_int_t)at.baseline_rows,
                        "features", at.features, "edges", at.edges);
    json_decref(at.features);
    json_decref(at.edges);
    cut_slice_free(at.request.slice);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    return status;
}
