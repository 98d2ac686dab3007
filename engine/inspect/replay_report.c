#include "engine/inspect/replay_report.h"

#include "base/json.h"
#include "engine/inspect/report.h"
#include "engine/inspect/row_list.h"

static const struct {
    const char *name, *message;
} causes[CUT_PAST_LOSSES] = {
    [CUT_PAST_OTHER_PLAN] = {"plan", "they were served by a graph whose nodes stored other rows"},
    [CUT_PAST_REBUILT] = {"rebuild", "a node has been rebuilt since, or the store has been written "
                                     "with no `log`, or it is another store"},
    [CUT_PAST_NEVER_COMMITTED] = {"store", "this store never had their commit, as when it is "
                                           "restored from a backup"},
    [CUT_PAST_EXPIRED] = {"expired", "they are older than the log's `keep`"},
    [CUT_PAST_REWRITTEN] = {"rewritten", "the file of a parent or a lookup with no dates has been "
                                         "replaced since"},
    [CUT_PAST_RETRIED] = {"retry",
                          "quarantined records have been stored since, in their old places"},
    [CUT_PAST_FORGOTTEN] = {"forget", "rows that they may have read have been erased since"},
    [CUT_PAST_RETENTION] = {"retention", "retention has dropped rows that they may have read"},
    [CUT_PAST_OTHER_COPY] = {"copy", "another copy of the store served them, which may have had "
                                     "other rows at the same positions"},
};

cut_replay_report cut_replay_report_start(const cut_inspection *inspection) {
    return (cut_replay_report){.inspection = inspection,
                               .first_us = INT64_MAX,
                               .last_us = INT64_MIN,
                               .columns = json_object(),
                               .listed = {json_array(), json_array(), json_array()}};
}

/* A role may have lost a column since it was served. Only the cut and `known` belong to no node. */
static bool may_see_column(const cut_replay_report *report, cut_bytes name) {
    cut_audience audience = report->inspection->request->audience;
    const cut_plan *plan = cut_inspection_plan(report->inspection);
    if (!audience.role || cut_bytes_equal(name, cut_bytes_of_text("known"))) return true;
    CUT_EACH(id, plan->outputs) {
        if (cut_bytes_equal(name, cut_bytes_of_text(cut_plan_name(plan, *id))))
            return cut_sees_column(audience, &plan->columns.items[*id]);
    }
    return false;
}

static void add_one(json_t *counts, const char *name) {
    json_integer_set(json_object_get(counts, name), cut_report_count(counts, name) + 1);
}

static json_t *string_of(cut_bytes text) {
    return text.bytes ? json_stringn_nocheck(text.bytes, text.size) : json_null();
}

static void count_value(cut_replay_report *report, const cut_replayed_value *value) {
    cut_bytes name = value->column;
    json_t *counts = json_object_getn(report->columns, name.bytes, name.size);
    if (!counts) {
        counts = json_pack("{s:o,s:i,s:i}", "column", string_of(name), "wrong", 0, "changed", 0);
        json_object_setn_new(report->columns, name.bytes, name.size, counts);
    }
    if (value->is_wrong) add_one(counts, "wrong");
    if (value->is_changed) add_one(counts, "changed");
}

static json_t *computed_value(cut_bytes json) {
    if (json.size == 0) return json_null();
    return cut_report_verbatim(json);
}

/* What a damaged line has in the place of a value must not spoil the report's JSON. */
static json_t *served_value(cut_bytes json) {
    if (json.size == 0) return json_null();
    json_error_t error;
    json_t *parsed = json_loadb(json.bytes, json.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    bool is_json = parsed || json_error_code(&error) == json_error_numeric_overflow;
    json_decref(parsed);
    return is_json ? cut_report_verbatim(json) : json_string(cut_quote(json).text);
}

static json_t *describe_values(const cut_replay_report *report, const cut_replayed_row *result) {
    json_t *values = json_array();
    CUT_EACH(value, result->values) {
        if (!may_see_column(report, value->column)) continue;
        json_array_append_new(
            values, json_pack("{s:o,s:I,s:o,s:o,s:o}", "column", string_of(value->column), "row",
                              (json_int_t)value->row, "served", served_value(value->served), "then",
                              computed_value(value->then), "today", computed_value(value->today)));
    }
    return values;
}

static cut_status describe_late_records(const cut_replay_report *report, cut_replayer *replayer,
                                        json_t *described, cut_error *err) {
    const cut_plan *plan = cut_inspection_plan(report->inspection);
    cut_late_records records = {0};
    size_t more = 0;
    cut_status status = cut_replayer_find_late_records(replayer, &records, &more, err);
    CUT_EACH(record, records) {
        const cut_node *node = cut_plan_find(plan, record->node->name);
        if (!cut_sees_node(report->inspection->request->audience, node)) {
            more++;
            continue;
        }
        const cut_streams *streams = &cut_store_node_state(replayer->today, node)->streams;
        json_t *named = json_pack("{s:s}", "node", node->name);
        json_object_update_new(named, cut_report_place(streams, record->stream, record->position));
        json_array_append_new(json_object_get(described, "late_records"), named);
    }
    json_integer_set(json_object_get(described, "more_late_records"), (json_int_t)more);
    free(records.items);
    return status;
}

static json_t *describe(const cut_replay_report *report, const cut_replay_case *one) {
    const cut_replayed_row *result = &one->result;
    const cut_served_row *row = &one->line->served;
    const char *verdict = result->loss ? "unknown" : result->is_wrong ? "wrong" : "equal";
    cut_error line;
    cut_error_set(&line, "%s:%ld", one->file, (long)one->number);
    return json_pack("{s:s,s:s?,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:[],s:i}", "verdict", verdict,
                     "cause", causes[result->loss].name, "key",
                     row->key.bytes ? cut_json_text(row->key.bytes) : json_null(), "cut",
                     cut_json_time(row->cut_us), "served_at", cut_json_time(row->served_us),
                     "commit", cut_json_time(one->commit->time_us), "role",
                     row->role ? cut_json_text(row->role) : json_null(), "line",
                     cut_json_text(line.message), "failure",
                     result->failure ? cut_json_text(result->failure) : json_null(), "columns",
                     describe_values(report, result), "late_records", "more_late_records", 0);
}

cut_status cut_replay_report_add(cut_replay_report *report, const cut_replay_case *one,
                                 cut_replayer *replayer, cut_error *err) {
    const cut_replayed_row *result = &one->result;
    report->rows++;
    report->wrong += result->is_wrong;
    report->changed += result->is_changed;
    report->losses[result->loss]++;
    report->first_us = CUT_MIN(report->first_us, one->line->served.served_us);
    report->last_us = CUT_MAX(report->last_us, one->line->served.served_us);
    CUT_EACH(value, result->values) {
        if (may_see_column(report, value->column)) count_value(report, value);
    }
    if (!result->loss && !result->is_wrong && !result->is_changed) return CUT_OK;
    report->differences++;
    json_t *list = report->listed[result->loss       ? CUT_UNKNOWN_ROWS
                                  : result->is_wrong ? CUT_WRONG_ROWS
                                                     : CUT_CHANGED_ROWS];
    if (json_array_size(list) >= report->inspection->limit) return CUT_OK;
    json_t *described = describe(report, one);
    json_array_append_new(list, described);
    return result->is_changed ? describe_late_records(report, replayer, described, err) : CUT_OK;
}

static json_t *list_causes(const cut_replay_report *report) {
    json_t *listed = json_array();
    for (int loss = CUT_PAST_IS_WHOLE + 1; loss < CUT_PAST_LOSSES; loss++) {
        if (report->losses[loss] > 0)
            json_array_append_new(listed, json_pack("{s:s,s:I,s:s}", "cause", causes[loss].name,
                                                    "rows", (json_int_t)report->losses[loss],
                                                    "message", causes[loss].message));
    }
    return listed;
}

static json_t *take_columns(cut_replay_report *report) {
    json_t *columns = json_array();
    const char *name = NULL;
    json_t *counts = NULL;
    json_object_foreach(report->columns, name, counts) json_array_append(columns, counts);
    json_decref(report->columns);
    return columns;
}

static json_t *take_differences(cut_replay_report *report) {
    json_t *differences = json_array();
    for (int list = 0; list < CUT_LISTS_OF_ROWS; list++) {
        for (size_t i = 0; i < json_array_size(report->listed[list]); i++) {
            if (json_array_size(differences) < report->inspection->limit)
                json_array_append(differences, json_array_get(report->listed[list], i));
        }
        json_decref(report->listed[list]);
    }
    return differences;
}

json_t *cut_replay_report_finish(cut_replay_report *report) {
    json_int_t known = report->losses[CUT_PAST_IS_WHOLE];
    json_t *differences = take_differences(report);
    json_int_t more = report->differences - (json_int_t)json_array_size(differences);
    return json_pack("{s:I,s:I,s:I,s:I,s:I,s:I,s:I,s:o,s:o,s:o,s:o,s:o,s:I}", "rows",
                     (json_int_t)report->rows, "equal", known - report->wrong, "wrong",
                     (json_int_t)report->wrong, "unknown", report->rows - known, "changed",
                     (json_int_t)report->changed, "torn_lines", (json_int_t)report->torn_lines,
                     "dropped", (json_int_t)report->dropped, "first_served",
                     cut_json_time(report->rows > 0 ? report->first_us : INT64_MIN), "last_served",
                     cut_json_time(report->last_us), "causes", list_causes(report), "columns",
                     take_columns(report), "differences", differences, "more_differences", more);
}
