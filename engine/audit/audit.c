#include "engine/audit/audit.h"

#include "base/json.h"
#include "engine/audit/auditor.h"
#include "engine/inspect/report.h"
#include "engine/inspect/report_cuts.h"
#include "engine/query/snapshot.h"

static void note_tallies(cut_auditor *at, const cut_survey *survey) {
    at->rows = survey->rows;
    at->sampled_rows = (int64_t)survey->sample.rows.count;
    CUT_EACH(column, survey->columns)
        at->columns[column->id] = (cut_audited_column){.final_rows = column->final_rows,
                                                       .after_cut = column->after_cut,
                                                       .varies = column->varies,
                                                       .is_all_null = column->nulls == survey->rows,
                                                       .fingerprint = column->fingerprint};
}

static cut_column_ids after_labels(cut_auditor *at, const cut_column_ids *features) {
    cut_column_ids surveyed = {0};
    CUT_EACH(id, at->labels) CUT_ARENA_PUSH(&at->arena, surveyed, *id);
    CUT_EACH(id, *features) CUT_ARENA_PUSH(&at->arena, surveyed, *id);
    return surveyed;
}

static cut_status check_group(cut_auditor *at, const cut_column_ids *features, bool is_first,
                              cut_error *err) {
    cut_column_ids surveyed = after_labels(at, features);
    cut_survey survey = cut_survey_of(CUT_SAMPLE_ROWS);
    cut_status status = cut_survey_run(
        &survey, &(cut_pass){.request = at->request, .observer = at->observer}, &surveyed, err);
    note_tallies(at, &survey);
    if (status == CUT_OK) status = cut_find_predictors(at, &survey, &surveyed, is_first, err);
    if (status == CUT_OK) cut_check_times_in_text(at, &survey);
    if (status == CUT_OK) status = cut_check_known_times(at, &survey, &surveyed, err);
    cut_survey_free(&survey);
    return status;
}

static cut_status find_all_predictors(cut_auditor *at, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t first = 0; status == CUT_OK && first < at->features.count;) {
        cut_column_ids group =
            cut_columns_to_survey(at->request, &at->features, first, CUT_SAMPLE_ROWS);
        cut_column_ids surveyed = after_labels(at, &group);
        cut_survey survey = cut_survey_of(CUT_SAMPLE_ROWS);
        status = cut_survey_run(
            &survey, &(cut_pass){.request = at->request, .observer = at->observer}, &surveyed, err);
        if (status == CUT_OK && survey.rows > 0)
            status = cut_find_predictors(at, &survey, &surveyed, false, err);
        cut_survey_free(&survey);
        first += group.count;
    }
    return status;
}

/* A column that was written once gives away the label of one cut, and the other cuts hide that. */
static cut_status check_each_cut(cut_auditor *at, cut_error *err) {
    const cut_snapshot_request *whole = at->request;
    if (whole->cuts.count < 2 || at->labels.count == 0 || cut_plan_has_events(at->plan))
        return CUT_OK;
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < whole->cuts.count; i++) {
        cut_period period = {whole->cuts.items[i], INT64_MIN};
        cut_snapshot_request request = cut_request_in_period(whole, &period);
        at->request = &request;
        status = find_all_predictors(at, err);
        at->request = whole;
        json_t *cut = cut_json_time(period.cut_us);
        if (status == CUT_OK) cut_check_predictors(at, json_string_value(cut));
        json_decref(cut);
    }
    return status;
}

static cut_status check_all(cut_auditor *at, cut_error *err) {
    cut_column_ids values = cut_requested_values(at->request, &at->arena);
    CUT_EACH(id, values) {
        cut_column_ids *list = at->plan->columns.items[*id].is_label ? &at->labels : &at->features;
        CUT_ARENA_PUSH(&at->arena, *list, *id);
    }
    if (at->features.count == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "there is no feature to audit; add one to the graph");
    cut_status status = CUT_OK;
    for (size_t first = 0; status == CUT_OK && first < at->features.count;) {
        cut_column_ids group =
            cut_columns_to_survey(at->request, &at->features, first, CUT_SAMPLE_ROWS);
        status = check_group(at, &group, first == 0, err);
        first += group.count;
    }
    /* An audit that saw nothing must not pass for one that found nothing. */
    if (status == CUT_OK && at->rows == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "there are no rows to audit; choose other cuts, or a wider slice");
    if (status == CUT_OK) cut_check_predictors(at, NULL);
    if (status == CUT_OK) status = check_each_cut(at, err);
    if (status == CUT_OK) status = cut_check_future_times(at, err);
    if (status == CUT_OK) status = cut_check_edges(at, err);
    if (status == CUT_OK) cut_check_redundancy(at);
    return status;
}

static cut_status run(const cut_inspection *inspection, json_t **report, cut_error *err) {
    const cut_snapshot_request *request = inspection->request;
    const cut_observer *observer = inspection->observer;
    cut_auditor at = {.request = request,
                      .plan = cut_request_plan(request),
                      .observer = observer,
                      .leaks = json_array(),
                      .warnings = json_array(),
                      .edges = json_array(),
                      .skipped = json_array()};
    at.columns = CUT_ZEROED(&at.arena, cut_audited_column, at.plan->columns.count);
    cut_warn_if_role_changes_rows(request->audience, at.plan, observer);
    cut_status status = check_all(&at, err);
    json_int_t leak_count = (json_int_t)json_array_size(at.leaks);
    json_array_extend(at.leaks, at.warnings);
    *report = json_pack("{s:I,s:I,s:I,s:o,s:o,s:o}", "rows", (json_int_t)at.rows, "sampled_rows",
                        (json_int_t)at.sampled_rows, "leaks", leak_count, "findings", at.leaks,
                        "edges", at.edges, "skipped", at.skipped);
    json_object_set_new(*report, "cuts", cut_report_cuts(request));
    json_decref(at.warnings);
    cut_arena_free(&at.arena);
    return status;
}

static void write_line(const char *start, const json_t *text, cut_buffer *out) {
    cut_buffer_add_text(out, start);
    cut_report_write_plain(text, out);
    cut_buffer_add_byte(out, '\n');
}

static void write_text(const json_t *report, cut_buffer *out) {
    const json_t *findings = json_object_get(report, "findings");
    const json_t *skipped = json_object_get(report, "skipped");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        cut_buffer_printf(out, "%s (%s)",
                          json_is_true(json_object_get(finding, "leak")) ? "leak" : "warning",
                          cut_report_string(finding, "kind"));
        write_line(": ", json_object_get(finding, "message"), out);
    }
    for (size_t i = 0; i < json_array_size(skipped); i++)
        write_line("skipped: ", json_array_get(skipped, i), out);
    long long leaks = cut_report_count(report, "leaks");
    long long warnings = (long long)json_array_size(findings) - leaks;
    cut_buffer_printf(out, "%lld leak%s and %lld warning%s in %lld rows", leaks,
                      leaks == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s",
                      cut_report_count(report, "rows"));
    cut_report_write_cuts(report, out);
    cut_buffer_add_byte(out, '\n');
}

static bool finds_leak(const json_t *report, cut_error *err) {
    if (cut_report_count(report, "leaks") == 0) return false;
    cut_error_set(err, "the features leak the future; each finding says what to do");
    return true;
}

const cut_inspector cut_audit_inspector = {.name = "audit",
                                           .takes =
                                               CUT_TAKES_CUTS | CUT_TAKES_LABELS | CUT_TAKES_SLICE,
                                           .run = run,
                                           .write_text = write_text,
                                           .finds_fault = finds_leak};
