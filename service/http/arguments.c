#include "service/http/arguments.h"

#include "base/suggest.h"
#include "base/timestamp.h"
#include "engine/load/recorded_rows.h"
#include "engine/query/chosen_columns.h"
#include "engine/query/cut_range.h"
#include "engine/query/written_slice.h"
#include "graph/sent_graph.h"

enum { MOST_KEYS = 10000 };

static const json_t *find(const cut_arguments *arguments, const char *name) {
    const json_t *value = json_object_get(arguments->values, name);
    return json_is_null(value) ? NULL : value;
}

static size_t count_of(const json_t *values) {
    return json_is_array(values) ? json_array_size(values) : values != NULL;
}

/* Numbers are taken too, since a key may be either. NULL if it is neither. */
static const char *text_of(const char *name, const json_t *value, cut_arena *arena) {
    const char *text = json_string_value(value);
    if (json_is_integer(value)) return cut_arena_printf(arena, "%lld", json_integer_value(value));
    if (json_is_real(value) && (strcmp(name, "slice_percent") == 0 || strcmp(name, "max_age") == 0))
        return cut_arena_printf(arena, "%.9g", json_real_value(value));
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

static cut_status read_list(cut_arguments *arguments, const char *name, cut_names *out,
                            cut_error *err) {
    const json_t *values = find(arguments, name);
    for (size_t i = 0; i < count_of(values); i++) {
        const char *text = text_of(name, json_is_array(values) ? json_array_get(values, i) : values,
                                   &arguments->arena);
        if (!text)
            return CUT_FAIL(err, CUT_BAD_REQUEST, "%s must be text or a whole number, with no NUL",
                            name);
        CUT_ARENA_PUSH(&arguments->arena, *out, text);
    }
    return CUT_OK;
}

/* *out is NULL if it is not given. */
static cut_status read_one(cut_arguments *arguments, const char *name, const char **out,
                           cut_error *err) {
    cut_names texts = {0};
    cut_status status = read_list(arguments, name, &texts, err);
    *out = texts.count > 0 ? texts.items[0] : NULL;
    return texts.count > 1 ? CUT_FAIL(err, CUT_BAD_REQUEST, "%s is given twice; give it once", name)
                           : status;
}

static cut_status read_flag(const cut_arguments *arguments, const char *name, bool *out,
                            cut_error *err) {
    const json_t *value = find(arguments, name);
    *out = json_is_true(value);
    return !value || json_is_boolean(value)
               ? CUT_OK
               : CUT_FAIL(err, CUT_BAD_REQUEST, "%s must be true or false", name);
}

static cut_status parse_time(const cut_arguments *arguments, const char *name, const char *text,
                             int64_t *out_us, cut_error *err) {
    cut_instant time;
    cut_status status = cut_instant_parse(text, arguments->plan, &time, err);
    if (status != CUT_OK) cut_error_prefix(err, "%s", name);
    *out_us = time.us;
    return status;
}

static cut_status read_time(cut_arguments *arguments, const char *name, bool *is_given,
                            int64_t *out_us, cut_error *err) {
    const char *text = NULL;
    cut_status status = read_one(arguments, name, &text, err);
    *is_given = text != NULL;
    return status == CUT_OK && text ? parse_time(arguments, name, text, out_us, err) : status;
}

static cut_status read_need(cut_arguments *arguments, cut_freshness_need *out, cut_error *err) {
    const char *stale = NULL;
    const char *max_age = NULL;
    out->takes_stale = find(arguments, "stale") != NULL;
    if (out->takes_stale &&
        (read_one(arguments, "stale", &stale, err) != CUT_OK || !stale || strcmp(stale, "ok") != 0))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "stale must be \"ok\", or be left out");
    cut_status status = read_one(arguments, "max_age", &max_age, err);
    if (status != CUT_OK || !max_age) return status;
    status = cut_max_age_parse(max_age, &out->max_age_us, err);
    if (status != CUT_OK) cut_error_prefix(err, "max_age");
    return status;
}

static cut_status check_known(const cut_arguments *arguments, const char *const *names,
                              cut_error *err) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(arguments->values, name, value) {
        if (cut_choose("parameter", name, names, err) < 0) return CUT_BAD_REQUEST;
    }
    return CUT_OK;
}

static cut_status report_missing(const char *name, cut_error *err) {
    return CUT_FAIL(err, CUT_BAD_REQUEST, "the request needs `%s`; see /openapi.json", name);
}

/* The first of the names is required. */
static cut_status check_names(const cut_arguments *arguments, const char *const *names,
                              cut_error *err) {
    cut_status status = check_known(arguments, names, err);
    return status != CUT_OK || find(arguments, names[0]) ? status : report_missing(names[0], err);
}

cut_status cut_arguments_read_texts(cut_arguments *arguments, const char *const *names,
                                    size_t required, const char **out, cut_error *err) {
    cut_status status = check_known(arguments, names, err);
    for (size_t i = 0; status == CUT_OK && names[i]; i++) {
        status = read_one(arguments, names[i], &out[i], err);
        if (status == CUT_OK && i < required && !out[i]) status = report_missing(names[i], err);
    }
    return status;
}

static bool is_output(const cut_plan *plan, const char *name) {
    CUT_EACH(id, plan->outputs) {
        if (strcmp(cut_plan_name(plan, *id), name) == 0) return true;
    }
    return false;
}

/* An item is a list of names, unless it is itself the name of a column that has a comma in it. */
static cut_status read_columns(cut_arguments *arguments, cut_names *out, cut_error *err) {
    cut_names lists = {0};
    cut_status status = read_list(arguments, "columns", &lists, err);
    if (lists.count == 1 && !*lists.items[0]) return status;
    CUT_EACH(list, lists) {
        if (strpbrk(*list, ", ") && is_output(arguments->plan, *list)) {
            CUT_ARENA_PUSH(&arguments->arena, *out, *list);
        } else {
            cut_names_split(*list, out, &arguments->arena);
        }
    }
    return status;
}

cut_status cut_check_key_count(size_t count, cut_error *err) {
    if (count <= MOST_KEYS) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "a request may have %d keys; split it into several",
                    MOST_KEYS);
}

cut_status cut_arguments_start_lookup(cut_arguments *arguments, cut_lookup *out, cut_error *err) {
    *out = (cut_lookup){.cut_us = cut_now_us(), .role = arguments->role};
    if (count_of(find(arguments, "cut")) > 1)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "a lookup takes one cut; give only one");
    cut_status status = read_need(arguments, &out->need, err);
    return status == CUT_OK ? read_time(arguments, "cut", &out->has_given_cut, &out->cut_us, err)
                            : status;
}

cut_status cut_arguments_read_lookup(cut_arguments *arguments, const char *keys_name,
                                     cut_lookup *out, cut_error *err) {
    const char *const names[] = {keys_name, "cut", "columns", "stale", "max_age", NULL};
    cut_status status = check_names(arguments, names, err);
    if (status == CUT_OK) status = cut_check_key_count(count_of(find(arguments, keys_name)), err);
    if (status == CUT_OK) status = cut_arguments_start_lookup(arguments, out, err);
    if (status == CUT_OK) status = read_columns(arguments, &out->columns, err);
    return status == CUT_OK ? read_list(arguments, keys_name, &out->keys, err) : status;
}

static cut_status read_rows(const cut_arguments *arguments, const cut_node *node, bool needs_all,
                            cut_request_rows *out, cut_error *err) {
    const json_t *rows = find(arguments, "rows");
    if (!json_is_array(rows))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "rows must be an array of objects; put [ ] around it");
    if (json_array_size(rows) > MOST_KEYS)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "a request may have %d rows; split it into several",
                        MOST_KEYS);
    return cut_requests_read_json(arguments->plan, node, rows, needs_all, out, err);
}

cut_status cut_arguments_read_requests(cut_arguments *arguments, cut_lookup *out,
                                       cut_request_rows *rows, bool *records, cut_error *err) {
    *out = (cut_lookup){.role = arguments->role};
    static const char *const names[] = {"rows",    "record", "columns", "stale",
                                        "max_age", "cut",    NULL};
    cut_status status = cut_check_takes_requests(arguments->plan, err);
    if (status == CUT_OK) status = check_names(arguments, names, err);
    if (status == CUT_OK) status = read_need(arguments, &out->need, err);
    if (status == CUT_OK)
        status = read_time(arguments, "cut", &out->has_given_cut, &out->cut_us, err);
    if (status == CUT_OK) status = read_flag(arguments, "record", records, err);
    if (status == CUT_OK) status = read_columns(arguments, &out->columns, err);
    return status == CUT_OK
               ? read_rows(arguments, cut_plan_parent(arguments->plan), false, rows, err)
               : status;
}

cut_status cut_arguments_read_events(cut_arguments *arguments, const cut_node *node,
                                     cut_request_rows *rows, cut_error *err) {
    static const char *const names[] = {"rows", NULL};
    cut_status status = check_names(arguments, names, err);
    return status == CUT_OK ? read_rows(arguments, node, cut_recording_needs_all(node), rows, err)
                            : status;
}

static cut_status read_from_and_to(cut_arguments *arguments, cut_asked_events *out,
                                   cut_error *err) {
    cut_status status = read_time(arguments, "from", &out->has_first, &out->first_us, err);
    if (status == CUT_OK) status = read_time(arguments, "to", &out->has_last, &out->last_us, err);
    return status == CUT_OK ? cut_asked_events_check(out, err) : status;
}

static cut_status read_dates(cut_arguments *arguments, cut_asked_events *out, cut_error *err) {
    cut_status status = read_from_and_to(arguments, out, err);
    if (status == CUT_OK && (out->has_first || out->has_last) &&
        !cut_plan_has_events(arguments->plan))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "from and to choose events, and the graph has no `grain: event`; give a "
                        "list of cuts, or add every");
    return status;
}

static cut_status read_cuts(cut_arguments *arguments, cut_times *out, cut_error *err) {
    cut_names texts = {0};
    cut_status status = read_list(arguments, "cut", &texts, err);
    for (size_t i = 0; status == CUT_OK && i < texts.count; i++) {
        CUT_PUSH(*out, 0);
        status = parse_time(arguments, "cut", texts.items[i], &out->items[i], err);
    }
    if (out->count == 0) CUT_PUSH(*out, cut_default_cut(arguments->plan));
    return status == CUT_OK ? cut_cuts_sort(out, err) : status;
}

static cut_status read_range(cut_arguments *arguments, cut_times *out, cut_error *err) {
    const char *from = NULL;
    const char *every = NULL;
    bool has_end = false;
    cut_range range = {0};
    cut_instant as_utc = {0};
    cut_status status = read_one(arguments, "from", &from, err);
    if (status == CUT_OK) status = read_one(arguments, "every", &every, err);
    if (status == CUT_OK) status = read_time(arguments, "to", &has_end, &range.to_us, err);
    if (status != CUT_OK) return status;
    if (!from || !has_end || !every || find(arguments, "cut"))
        return CUT_FAIL(err, CUT_BAD_REQUEST, CUT_RANGE_NEEDS);
    status = cut_cadence_parse(every, &range.every, err);
    if (status == CUT_OK) status = cut_instant_parse(from, arguments->plan, &range.from, err);
    if (status == CUT_OK) status = cut_instant_parse(from, NULL, &as_utc, err);
    range.from_clock_us = as_utc.us;
    if (status == CUT_OK) status = cut_range_add_cuts(&range, arguments->plan, out, err);
    return status == CUT_OK ? cut_cuts_sort(out, err) : status;
}

static cut_status read_query_times(cut_arguments *arguments, cut_snapshot_request *request,
                                   cut_error *err) {
    bool has_range = find(arguments, "every") != NULL;
    request->has_given_cuts = has_range || count_of(find(arguments, "cut")) > 0;
    if (has_range) return read_range(arguments, &request->cuts, err);
    cut_status status = read_cuts(arguments, &request->cuts, err);
    return status == CUT_OK ? read_dates(arguments, &request->events, err) : status;
}

static cut_status read_slice(cut_arguments *arguments, cut_slice **out, cut_error *err) {
    bool has_keys =
        find(arguments, "slice_keys") != NULL; /* An empty list is a slice of no entity. */
    cut_written_slice given = {0};
    cut_status status = read_one(arguments, "slice_percent", &given.percent, err);
    if (status == CUT_OK) status = read_list(arguments, "slice_keys", &given.keys, err);
    if (status != CUT_OK) return status;
    if (given.percent && has_keys)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "there can be only one slice; give a percent, or keys");
    given.is_given = given.percent || has_keys;
    return cut_slice_read(given.is_given ? &given : &arguments->plan->replay.slice, arguments->plan,
                          out, err);
}

cut_status cut_arguments_read_query(cut_arguments *arguments, cut_query *query,
                                    cut_snapshot_request *request, cut_error *err) {
    static const char *const names[] = {"sql",
                                        "cut",
                                        "from",
                                        "to",
                                        "every",
                                        "final_only",
                                        "slice_percent",
                                        "slice_keys",
                                        "changed_since",
                                        "complete_until",
                                        "history",
                                        "no_labels",
                                        "stale",
                                        "max_age",
                                        NULL};
    *query = (cut_query){0};
    bool has_no_labels = false;
    cut_status status = check_names(arguments, names, err);
    if (status != CUT_OK) return status;
    query->sql = text_of("sql", find(arguments, "sql"), &arguments->arena);
    if (!query->sql) return CUT_FAIL(err, CUT_BAD_REQUEST, "sql must be text, with no NUL");
    status = read_need(arguments, &request->need, err);
    if (status == CUT_OK) status = read_query_times(arguments, request, err);
    if (status == CUT_OK) status = read_flag(arguments, "final_only", &request->final_only, err);
    if (status == CUT_OK) status = read_slice(arguments, &request->slice, err);
    if (status == CUT_OK)
        status = read_time(arguments, "changed_since", &query->has_changed_since,
                           &query->changed_since_us, err);
    if (status == CUT_OK)
        status = read_time(arguments, "complete_until", &request->has_complete_until,
                           &request->complete_until_us, err);
    if (status == CUT_OK) status = read_flag(arguments, "history", &query->history, err);
    if (status == CUT_OK) status = read_flag(arguments, "no_labels", &has_no_labels, err);
    return status == CUT_OK ? cut_audience_of(arguments->plan, !has_no_labels, arguments->role,
                                              &request->audience, err)
                            : status;
}

static cut_status check_inspection_names(cut_arguments *arguments, const cut_inspector *inspector,
                                         cut_error *err) {
    static const struct {
        const char *name;
        unsigned goes_with;
    } parameters[] = {{"cut", CUT_TAKES_CUT | CUT_TAKES_CUTS},
                      {"from", CUT_TAKES_CUTS | CUT_TAKES_DATES},
                      {"to", CUT_TAKES_CUTS | CUT_TAKES_DATES},
                      {"every", CUT_TAKES_CUTS},
                      {"no_labels", CUT_TAKES_LABELS},
                      {"complete_until", CUT_TAKES_LABELS},
                      {"slice_percent", CUT_TAKES_SLICE},
                      {"slice_keys", CUT_TAKES_SLICE},
                      {"columns", CUT_TAKES_COLUMNS},
                      {"limit", CUT_TAKES_LIMIT},
                      {"graph", CUT_TAKES_GRAPH}};
    const char *names[CUT_COUNT_OF(parameters) + CUT_MOST_OPERANDS + 3] = {"stale", "max_age"};
    size_t count = 2;
    for (size_t i = 0; i < CUT_COUNT_OF(parameters); i++) {
        if (inspector->takes & parameters[i].goes_with) names[count++] = parameters[i].name;
    }
    memcpy((void *)&names[count], (const void *)inspector->operands, sizeof inspector->operands);
    return check_known(arguments, names, err);
}

static cut_status read_required(cut_arguments *arguments, const char *name, const char **out,
                                cut_error *err) {
    cut_status status = read_one(arguments, name, out, err);
    return status != CUT_OK || *out ? status : report_missing(name, err);
}

static cut_status read_inspected_times(cut_arguments *arguments, unsigned takes,
                                       cut_snapshot_request *request, cut_error *err) {
    bool has_dates = find(arguments, "from") || find(arguments, "to");
    bool has_range = find(arguments, "every") ||
                     (takes & CUT_TAKES_CUTS && has_dates && !cut_plan_has_events(arguments->plan));
    request->has_given_cuts = has_range || count_of(find(arguments, "cut")) > 0;
    if (has_range) return read_range(arguments, &request->cuts, err);
    if (takes & CUT_TAKES_CUT && count_of(find(arguments, "cut")) > 1)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "this takes one cut; give only one");
    cut_status status = read_cuts(arguments, &request->cuts, err);
    if (status == CUT_OK && takes & CUT_TAKES_CUT && !request->has_given_cuts)
        request->cuts.items[0] = cut_now_us();
    return status == CUT_OK ? read_from_and_to(arguments, &request->events, err) : status;
}

static cut_status read_inspected_columns(cut_arguments *arguments, cut_snapshot_request *request,
                                         cut_error *err) {
    bool has_no_labels = false;
    cut_names columns = {0};
    cut_status status = read_flag(arguments, "no_labels", &has_no_labels, err);
    if (status == CUT_OK)
        status = read_time(arguments, "complete_until", &request->has_complete_until,
                           &request->complete_until_us, err);
    if (status == CUT_OK)
        status = cut_audience_of(arguments->plan, !has_no_labels, arguments->role,
                                 &request->audience, err);
    if (status == CUT_OK) status = read_columns(arguments, &columns, err);
    return status == CUT_OK && columns.count > 0
               ? cut_choose_columns(arguments->plan, request->audience, &columns, &request->columns,
                                    &request->arena, err)
               : status;
}

/* It is a graph's text, and never a path. */
static cut_status read_graph(cut_arguments *arguments, const cut_plan **out, cut_error *err) {
    const char *text = NULL;
    cut_plan *graph = NULL;
    cut_status status = read_required(arguments, "graph", &text, err);
    if (status == CUT_OK)
        status = (arguments->is_from_owner ? cut_plan_parse : cut_plan_parse_sent)(
            text, "graph", arguments->plan->folder, &graph, err);
    *out = graph;
    return status;
}

cut_status cut_arguments_read_inspection(cut_arguments *arguments, const cut_inspector *inspector,
                                         cut_inspection *out, cut_snapshot_request *request,
                                         cut_error *err) {
    const char *limit = NULL;
    cut_status status = check_inspection_names(arguments, inspector, err);
    for (size_t i = 0; status == CUT_OK && i < CUT_MOST_OPERANDS && inspector->operands[i]; i++)
        status = read_required(arguments, inspector->operands[i], &out->operands[i], err);
    if (status == CUT_OK) status = read_need(arguments, &request->need, err);
    if (status == CUT_OK) status = read_inspected_times(arguments, inspector->takes, request, err);
    if (status == CUT_OK) status = read_slice(arguments, &request->slice, err);
    if (status == CUT_OK) status = read_inspected_columns(arguments, request, err);
    if (status == CUT_OK) status = read_one(arguments, "limit", &limit, err);
    if (status == CUT_OK) status = cut_limit_parse(limit, &out->limit, err);
    return status == CUT_OK && inspector->takes & CUT_TAKES_GRAPH
               ? read_graph(arguments, &out->graph, err)
               : status;
}
