#include "engine/profile/profile.h"

#include "base/json.h"
#include "engine/profile/distribution.h"
#include "engine/profile/profile_text.h"
#include "engine/profile/stability.h"
#include "engine/query/snapshot.h"

/* Of the memory budget, for each column at each cut. The answer takes about a third of that. */
enum { BUDGET_BYTES_PER_DISTRIBUTION = 16 << 10 };

typedef struct {
    const cut_snapshot_request *request;
    const cut_observer *observer;
    CUT_LIST(cut_period) periods;
    cut_column_ids columns;
    cut_baseline *baselines; /* For each of those. */
    json_t *described_cuts, *described_columns;
    cut_arena arena, scratch;
} profiler;

static cut_status list_periods(profiler *at, cut_error *err) {
    const cut_snapshot_request *request = at->request;
    if (!cut_plan_has_events(cut_request_plan(request))) {
        CUT_EACH(cut, request->cuts)
            CUT_ARENA_PUSH(&at->arena, at->periods, (cut_period){*cut, INT64_MIN});
    } else if (!request->has_given_cuts) {
        const cut_asked_events *events = &request->events;
        CUT_ARENA_PUSH(&at->arena, at->periods,
                       (cut_period){events->has_first ? events->first_us : INT64_MIN,
                                    events->has_last ? events->last_us + 1 : INT64_MIN});
    } else if (request->cuts.count < 2 || request->events.has_first || request->events.has_last) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "in an event graph, cuts are the bounds of periods of events; give two or "
                        "more, or choose one period with --from and --to alone");
    } else {
        for (size_t i = 1; i < request->cuts.count; i++)
            CUT_ARENA_PUSH(&at->arena, at->periods,
                           (cut_period){request->cuts.items[i - 1], request->cuts.items[i]});
    }
    return CUT_OK;
}

static cut_status check_size(const profiler *at, cut_error *err) {
    if (at->columns.count == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "there is no column to profile but the cut and the key; name a feature");
    size_t most =
        cut_store_limits(at->request->view->store)->budget_bytes / BUDGET_BYTES_PER_DISTRIBUTION;
    if (at->columns.count * at->periods.count <= most) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%zu columns at %zu cuts are more than the %zu distributions that the memory "
                    "budget has room for; ask for fewer cuts, choose some with --columns, or raise "
                    "the budget",
                    at->columns.count, at->periods.count, most);
}

static json_t *describe_column(const cut_plan_column *column) {
    const char *kind = cut_type_is_nested(column->type)     ? "length"
                       : cut_type_is_category(column->type) ? "category"
                       : column->type == CUT_TIMESTAMP      ? "time"
                                                            : "number";
    return json_pack("{s:s,s:s,s:b,s:s,s:[]}", "name", column->name, "type",
                     cut_type_name(column->type).text, "is_label", column->is_label, "kind", kind,
                     "cuts");
}

static json_t *describe_period(cut_period period, const cut_survey *survey) {
    json_int_t sampled = (json_int_t)survey->sample.rows.count;
    return json_pack("{s:o,s:o,s:I,s:I,s:b}", "cut", cut_json_time(period.cut_us), "until",
                     cut_json_time(period.until_us), "rows", (json_int_t)survey->rows,
                     "sampled_rows", sampled, "exact", sampled == survey->rows);
}

static void add_distribution(profiler *at, size_t index, const cut_survey *survey,
                             const cut_surveyed_column *column) {
    cut_arena_reset(&at->scratch);
    cut_sorted_sample sample = cut_sort_sample(survey, column, &at->scratch);
    json_t *described = cut_describe_distribution(survey, column, &sample);
    bool is_final = column->final_rows == survey->rows;
    json_t *stability = json_null();
    if (is_final && survey->rows > 0) {
        if (column->type == CUT_TIMESTAMP)
            sample = cut_sort_comparable_sample(survey, column, &at->scratch);
        cut_baseline *baseline = &at->baselines[index];
        if (baseline->rows == 0) *baseline = cut_baseline_of(&sample, &at->arena);
        stability = json_real(cut_stability_index(baseline, &sample));
    }
    json_object_set_new(described, "psi", stability);
    json_object_set_new(described, "final", json_boolean(is_final));
    json_array_append_new(json_object_get(json_array_get(at->described_columns, index), "cuts"),
                          described);
}

static cut_status profile_period(profiler *at, cut_period period, cut_error *err) {
    cut_snapshot_request request = cut_request_in_period(at->request, &period);
    cut_status status = CUT_OK;
    for (size_t first = 0; status == CUT_OK && first < at->columns.count;) {
        cut_column_ids group =
            cut_columns_to_survey(&request, &at->columns, first, CUT_SAMPLE_ROWS);
        cut_survey survey = cut_survey_of(CUT_SAMPLE_ROWS);
        status = cut_survey_run(&survey, &(cut_pass){.request = &request, .observer = at->observer},
                                &group, err);
        if (first == 0) json_array_append_new(at->described_cuts, describe_period(period, &survey));
        for (size_t i = 0; status == CUT_OK && i < group.count; i++)
            add_distribution(at, first + i, &survey, &survey.columns.items[i]);
        cut_survey_free(&survey);
        first += group.count;
    }
    return status;
}

static cut_status run(const cut_inspection *inspection, json_t **report, cut_error *err) {
    const cut_snapshot_request *request = inspection->request;
    const cut_observer *observer = inspection->observer;
    const cut_plan *plan = cut_request_plan(request);
    profiler at = {.request = request,
                   .observer = observer,
                   .described_cuts = json_array(),
                   .described_columns = json_array()};
    *report = json_pack("{s:o,s:o}", "cuts", at.described_cuts, "columns", at.described_columns);
    at.columns = cut_requested_values(request, &at.arena);
    at.baselines = CUT_ZEROED(&at.arena, cut_baseline, at.columns.count);
    CUT_EACH(id, at.columns)
        json_array_append_new(at.described_columns, describe_column(&plan->columns.items[*id]));
    cut_status status = list_periods(&at, err);
    if (status == CUT_OK) status = check_size(&at, err);
    if (status == CUT_OK) cut_warn_if_role_changes_rows(request->audience, plan, observer);
    CUT_EACH(period, at.periods) {
        if (status == CUT_OK) status = profile_period(&at, *period, err);
    }
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    return status;
}

const cut_inspector cut_profile_inspector = {.name = "profile",
                                             .takes = CUT_TAKES_CUTS | CUT_TAKES_LABELS |
                                                      CUT_TAKES_SLICE | CUT_TAKES_COLUMNS,
                                             .run = run,
                                             .write_text = cut_profile_write_text};
