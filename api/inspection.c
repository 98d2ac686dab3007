#include "api/inspection.h"

#include "api/cuts.h"
#include "api/session.h"
#include "base/timestamp.h"
#include "engine/inspect/report.h"

#define DATE_OPTIONS (CUT_ONLY(FROM) | CUT_ONLY(TO))

static cut_option_set options_of(unsigned takes) {
    return CUT_INSPECTION_OPTIONS | (takes & CUT_TAKES_DATES ? DATE_OPTIONS : 0) |
           (takes & CUT_TAKES_CUT ? CUT_ONLY(CUT) : 0) |
           (takes & CUT_TAKES_CUTS ? CUT_CUTS_OPTIONS : 0) |
           (takes & CUT_TAKES_LABELS ? CUT_LABEL_OPTIONS : 0) |
           (takes & CUT_TAKES_SLICE ? CUT_SLICE_OPTIONS : 0) |
           (takes & CUT_TAKES_COLUMNS ? CUT_ONLY(COLUMNS) : 0) |
           (takes & CUT_TAKES_LIMIT ? CUT_ONLY(LIMIT) : 0);
}

static char *text_of(const cut_inspector *inspector, const json_t *report, bool wants_json) {
    cut_buffer out = {0};
    (wants_json ? cut_report_write : inspector->write_text)(report, &out);
    if (wants_json) cut_buffer_add_byte(&out, '\n');
    return cut_buffer_text(&out);
}

/* For a command that takes dates, --from and --to are no range of cuts. */
static cut_status make_request(cutline_session *session, unsigned takes, cutline_options *options,
                               cut_snapshot_request **out, cut_error *err) {
    cut_option_set dates = takes & CUT_TAKES_DATES ? options->given & DATE_OPTIONS : 0;
    if (!dates) return cut_session_request(session, options, out, err);
    options->given &= ~dates;
    cut_status status = cut_session_request(session, options, out, err);
    options->given |= dates;
    if (status != CUT_OK) return status;
    status = cut_options_dates(options, cut_request_plan(*out), &(*out)->events, err);
    if (status != CUT_OK) cut_snapshot_request_free(*out);
    return status;
}

cutline_status cut_session_inspect(cutline_session *session, const char *name, cut_inspection given,
                                   cutline_options *options, char **text, bool *has_fault) {
    cut_error *err = cut_thread_error();
    const cut_inspector *inspector = cut_inspector_find(name);
    bool takes_one_cut = inspector->takes & CUT_TAKES_CUT;
    bool wants_json = false;
    cut_snapshot_request *request = NULL;
    json_t *report = NULL;
    *text = NULL;
    cut_status status = (takes_one_cut ? cut_options_check_one_cut : cut_options_check)(
        &options, options_of(inspector->takes), name, err);
    if (status == CUT_OK) status = cut_options_want_json(options, &wants_json, err);
    if (status == CUT_OK)
        status = cut_limit_parse(options->values[CUT_OPTION_LIMIT], &given.limit, err);
    if (status == CUT_OK) status = make_request(session, inspector->takes, options, &request, err);
    if (status != CUT_OK) return (cutline_status)status;

    if (takes_one_cut && !request->has_given_cuts) request->cuts.items[0] = cut_now_us();
    given.request = request;
    given.role = options->values[CUT_OPTION_ROLE];
    given.observer = &options->observer;
    status = cut_inspect(inspector, &given, &report, err);
    if (status == CUT_OK) *text = text_of(inspector, report, wants_json);
    if (status == CUT_OK && has_fault)
        *has_fault = inspector->finds_fault && inspector->finds_fault(report, err);
    json_decref(report);
    cut_snapshot_request_free(request);
    return (cutline_status)status;
}

cutline_status cutline_profile(cutline_session *session, cutline_options *options, char **text) {
    return cut_session_inspect(session, "profile", (cut_inspection){0}, options, text, NULL);
}

cutline_status cutline_audit(cutline_session *session, cutline_options *options, char **text) {
    return cut_session_inspect(session, "audit", (cut_inspection){0}, options, text, NULL);
}

cutline_status cutline_explain(cutline_session *session, const char *key, const char *column,
                               cutline_options *options, char **text) {
    return cut_session_inspect(session, "explain", (cut_inspection){.operands = {key, column}},
                               options, text, NULL);
}

cutline_status cutline_diff(cutline_session *session, const cutline_graph *graph,
                            cutline_options *options, char **text) {
    return cut_session_inspect(session, "diff", (cut_inspection){.graph = cut_plan_of(graph)},
                               options, text, NULL);
}

cutline_status cutline_replay(cutline_session *session, const char *log, cutline_options *options,
                              char **text) {
    return cut_session_inspect(session, "replay", (cut_inspection){.operands = {log}}, options,
                               text, NULL);
}
