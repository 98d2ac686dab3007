/* cli/operations.c: the commands that run and look after a store, which cutline.h lacks. */
#include "api/requests.h"
#include "api/session.h"
#include "cli/command.h"
#include "cli/reload.h"
#include "cli/terminal.h"
#include "cluster/backend.h"
#include "cluster/erasure.h"
#include "cluster/run_worker.h"
#include "engine/load/forget.h"
#include "engine/output/guard.h"
#include "service/service.h"
#include "state/copy.h"

static cut_status run_service(cut_ingest_request request, cut_http_settings http,
                              cutline_options *options, cut_error *err) {
    cut_option_set for_groups = CUT_ONLY(ADVERTISE) | CUT_ONLY(TLS_CA);
    size_t memory_bytes = (size_t)options->memory_bytes;
    if (request.store.plan->group.uri)
        return cut_run_worker(&request, http,
                              &(cut_worker_settings){options->values[CUT_OPTION_ADVERTISE],
                                                     options->values[CUT_OPTION_TLS_CA],
                                                     memory_bytes},
                              err);
    cut_status status = cut_options_check(&options, ~for_groups, "a graph with no `workers`", err);
    return status == CUT_OK ? cut_service_run(request, http, memory_bytes, err) : status;
}

cutline_status cut_run_service(const cut_invocation *call) {
    cut_error *err = cut_thread_error();
    const cutline_options *options = call->options;
    cut_http_settings http = {.address = options->values[CUT_OPTION_LISTEN],
                              .token_file = options->values[CUT_OPTION_TOKEN_FILE],
                              .certificate_file = options->values[CUT_OPTION_TLS_CERT],
                              .key_file = options->values[CUT_OPTION_TLS_KEY],
                              .access_log_file = options->values[CUT_OPTION_ACCESS_LOG],
                              .loader = cut_reload_on_hangup(call),
                              .drift = {options->values[CUT_OPTION_DRIFT_BASELINE],
                                        options->values[CUT_OPTION_DRIFT_EVERY]}};
    cut_terminal_hide_progress();
    cutline_graph *graph = NULL;
    cut_ingest_request request = {0};
    cut_status status = (cut_status)cutline_graph_load(call->operands.items[0], &graph);
    if (status == CUT_OK)
        status =
            cut_options_ingest_request(options, cut_plan_of(graph), call->store, &request, err);
    if (status == CUT_OK) status = run_service(request, http, call->options, err);
    cut_options_free_request(&request);
    cutline_graph_free(graph);
    return (cutline_status)status;
}

static cutline_status report_verified(const cut_invocation *call, cut_status status,
                                      const char *store, const cut_verified *verified) {
    if (status != CUT_OK) return (cutline_status)status;
    cut_terminal_finish(CUTLINE_OK);
    return cut_print(cut_arena_printf(&call->options->arena,
                                      "%s is sound: checked %ld rows and %ld stored aggregates\n",
                                      store, (long)verified->rows, (long)verified->aggregates));
}

/* A store that cannot be opened is left for the copy to report. */
static cut_status check_copy_target(const char *source, const char *target,
                                    const cut_limits *limits, cut_error *err) {
    cut_store *store = NULL;
    if (cut_store_open(source, limits, &store, err) != CUT_OK) return CUT_OK;
    cut_status status = cut_guard_data(&(cut_output_place){cut_address_of_path(target), "CUTLINE"},
                                       cut_store_plan(store), store, err);
    cut_store_free(store);
    return status;
}

static cutline_status copy_store(const cut_invocation *call, const char *source,
                                 const char *target) {
    cut_error *err = cut_thread_error();
    cut_limits limits;
    cut_verified verified;
    cut_status status = cut_options_limits(call->session_options, &limits, err);
    if (status == CUT_OK) status = cut_check_is_folder(call->operands.items[0], err);
    if (status == CUT_OK) status = check_copy_target(source, target, &limits, err);
    if (status == CUT_OK)
        status = cut_store_copy(source, target, &limits, &call->options->observer, &verified, err);
    return report_verified(call, status, target, &verified);
}

cutline_status cut_run_backup(const cut_invocation *call) {
    return copy_store(call, call->store, call->operands.items[0]);
}
cutline_status cut_run_restore(const cut_invocation *call) {
    return copy_store(call, call->operands.items[0], call->store);
}

cutline_status cut_run_verify(const cut_invocation *call) {
    cutline_session *session = NULL;
    cut_verified verified;
    cut_allow_unfinished(call);
    cut_status status =
        (cut_status)cutline_session_open(call->store, call->session_options, &session);
    if (status == CUT_OK)
        status = cut_store_verify(session->view->store, &call->options->observer, &verified,
                                  cut_thread_error());
    cutline_session_free(session);
    return report_verified(call, status, call->store, &verified);
}

static cut_status erase_from_group(const cut_invocation *call, cut_bytes order, cut_buffer *report,
                                   cut_error *err) {
    const cutline_options *options = call->session_options;
    return cut_ask_group_to_erase(call->store, options->values[CUT_OPTION_TOKEN_FILE],
                                  options->values[CUT_OPTION_TLS_CA], order,
                                  &call->options->observer, report, err);
}

static cutline_status erase(const cut_invocation *call, cut_bytes order) {
    cut_error *err = cut_thread_error();
    cut_buffer report = {0};
    cut_limits limits;
    cut_status status = cut_options_limits(call->session_options, &limits, err);
    bool is_group = cut_names_worker(call->store);
    if (status == CUT_OK && !is_group) status = cut_check_is_folder(call->store, err);
    if (status == CUT_OK)
        status = is_group ? erase_from_group(call, order, &report, err)
                          : cut_forget(call->store, &limits, order, &report, err);
    if (status == CUT_OK) status = (cut_status)cut_print(cut_buffer_text(&report));
    cut_buffer_free(&report);
    return (cutline_status)status;
}

cutline_status cut_run_forget(const cut_invocation *call) {
    cut_buffer order = {0};
    CUT_EACH(key, call->operands) cut_buffer_add(&order, *key, strlen(*key) + 1);
    const char *column = call->options->values[CUT_OPTION_BY];
    if (column) cut_buffer_printf(&order, CUT_BY_COLUMN_ORDER "%s", column);
    cutline_status status = erase(call, cut_bytes_of(&order));
    cut_buffer_free(&order);
    return status;
}

cutline_status cut_run_clear_rejects(const cut_invocation *call) {
    cutline_options *options = call->options;
    cut_status status =
        cut_options_check(&options, CUT_ONLY(CLEAR), "rejects --clear", cut_thread_error());
    return status == CUT_OK ? erase(call, CUT_CLEAR_REJECTS_ORDER) : (cutline_status)status;
}
