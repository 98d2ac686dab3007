#include "api/session.h"

#include "api/cuts.h"
#include "api/output.h"
#include "api/requests.h"
#include "base/json.h"
#include "cluster/backend.h"
#include "engine/query/chosen_columns.h"
#include "engine/query/manifest.h"
#include "engine/query/query.h"

static void drop_view(cutline_session *session) {
    cut_lookup_cache_clear(&session->lookups);
    cut_view_release(session->view);
}

/* One of a group's stores is refused later, with better advice. */
static cut_status check_is_finished(const cut_store *store, const char *folder, cut_error *err) {
    cut_store_shape shape = cut_store_measure(store);
    if (shape.is_finished || cut_slice_is_partition(cut_store_slice(store))) return CUT_OK;
    if (shape.writer == CUT_NO_WRITER)
        return CUT_FAIL(err, CUT_IO,
                        "the last ingest into %s did not finish, so the store lacks records; run "
                        "it again, or read what is there with --stale",
                        folder);
    return CUT_FAIL(err, CUT_IO,
                    "%s is still catching up with its sources, so it lacks records; wait for that, "
                    "or read what is there with --stale",
                    folder);
}

static cut_status open_view(const cutline_session *session, cut_view **out, cut_error *err) {
    if (cut_names_worker(session->folder))
        return cut_cluster_connect(session->folder, session->token_file, session->ca_file,
                                   &session->limits, out, err);
    if (session->token_file || session->ca_file)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "--token-file and --tls-ca are for a worker's address, and %s is a folder; remove them",
            session->folder);
    if (session->need.max_age_us > 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "--max-age is for a worker's address, and %s is a folder, which does not "
                        "know how far its sources have got; remove it",
                        session->folder);
    cut_store *store = NULL;
    cut_status status = cut_check_is_folder(session->folder, err);
    if (status == CUT_OK) status = cut_store_open(session->folder, &session->limits, &store, err);
    if (status == CUT_OK && !session->need.takes_stale)
        status = check_is_finished(store, session->folder, err);
    if (status == CUT_OK) *out = cut_view_new(store);
    if (status != CUT_OK) cut_store_free(store);
    return status;
}

/* Takes the caller's hold on the view. */
static cut_status switch_view(cutline_session *session, cut_view *view, cut_error *err) {
    const cut_plan *plan = cut_store_plan(view->store);
    if (cut_slice_is_list(session->slice) &&
        session->slice->key_type != cut_plan_type(plan, cut_plan_entity(plan)->id)) {
        cut_view_release(view);
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the store's key now has another type than the session's slice; turn the "
                        "slice off first");
    }
    drop_view(session);
    session->view = view;
    return CUT_OK;
}

cutline_status cutline_session_refresh(cutline_session *session) {
    cut_view *view = NULL;
    cut_error *err = cut_thread_error();
    cut_status status = open_view(session, &view, err);
    return (cutline_status)(status == CUT_OK ? switch_view(session, view, err) : status);
}

cut_status cut_session_keep_up(cutline_session *session, bool *has_changed, cut_error *err) {
    cut_view *newer = NULL;
    cut_status status = cut_backend_of(session->view)->refresh(session->view, &newer, err);
    *has_changed = newer != NULL;
    return newer ? switch_view(session, newer, err) : status;
}

static char *copy_option(const cutline_options *options, cut_option option) {
    return options->values[option] ? cut_copy_text(options->values[option]) : NULL;
}

cutline_status cutline_session_open(const char *store, cutline_options *options,
                                    cutline_session **out) {
    cut_error *err = cut_thread_error();
    cutline_session *session = cut_alloc(1, sizeof *session);
    session->folder = cut_copy_text(store);
    cut_status status = cut_options_check(&options, CUT_SESSION_OPTIONS, "opening a session", err);
    session->token_file = copy_option(options, CUT_OPTION_TOKEN_FILE);
    session->need =
        (cut_freshness_need){cut_has_option(options, CUT_OPTION_STALE), options->max_age_us};
    session->ca_file = copy_option(options, CUT_OPTION_TLS_CA);
    if (status == CUT_OK) status = cut_options_limits(options, &session->limits, err);
    if (status == CUT_OK) status = (cut_status)cutline_session_refresh(session);
    if (status != CUT_OK) cutline_session_free(session);
    *out = status == CUT_OK ? session : NULL;
    return (cutline_status)status;
}

const cutline_graph *cutline_session_graph(const cutline_session *session) {
    return (const cutline_graph *)cut_session_plan(session);
}

void cutline_session_free(cutline_session *session) {
    if (!session) return;
    drop_view(session);
    cut_slice_free(session->slice);
    cut_buffer_free(&session->json);

    free(session->folder);
    free(session->token_file);
    free(session->ca_file);
    free(session);
}

cutline_status cutline_session_set_defaults(cutline_session *session, cutline_options *options) {
    cut_error *err = cut_thread_error();
    cut_slice *slice = NULL;
    cut_status status =
        cut_options_check_one_cut(&options, CUT_DEFAULT_OPTIONS, "a session's defaults", err);
    if (status == CUT_OK) status = cut_options_slice_of_view(options, session->view, &slice, err);
    if (status == CUT_OK) status = cut_check_slice(session->view->store, slice, err);
    if (status == CUT_OK)
        status = cut_options_time(options, CUT_OPTION_CUT, cut_session_plan(session),
                                  &session->cut_us, err);
    cut_slice_free(status == CUT_OK ? session->slice : slice);
    if (status != CUT_OK) return (cutline_status)status;
    session->slice = slice;
    session->has_cut = cut_has_option(options, CUT_OPTION_CUT);
    return CUTLINE_OK;
}

cut_status cut_session_request(cutline_session *session, cutline_options *options,
                               cut_snapshot_request **out, cut_error *err) {
    *out = NULL;
    cut_status status = cut_session_keep_up(session, &(bool){false}, err);
    if (status != CUT_OK) return status;
    const cut_plan *plan = cut_session_plan(session);
    cut_snapshot_request *request = cut_snapshot_request_new(session->view);
    request->need = session->need;
    request->final_only = cut_has_option(options, CUT_OPTION_FINAL_ONLY);
    status = cut_view_check_has_all_nodes(session->view, err);
    if (status == CUT_OK)
        status = cut_options_check_output(options, plan, session->view->store, err);
    if (status == CUT_OK) status = cut_options_audience(options, plan, &request->audience, err);
    if (status == CUT_OK && options->columns.count > 0)
        status = cut_choose_columns(plan, request->audience, &options->columns, &request->columns,
                                    &request->arena, err);
    if (status == CUT_OK)
        status = cut_options_slice_of_view(options, session->view, &request->slice, err);
    if (status == CUT_OK && !request->slice) request->slice = cut_slice_copy(session->slice);
    if (status == CUT_OK)
        cut_options_narrow(options, cut_store_slice(session->view->store), &request->slice);
    if (status == CUT_OK) status = cut_options_times(options, plan, request, err);
    if (status == CUT_OK) status = cut_options_spine(options, plan, request, err);
    request->has_given_cuts = request->cuts.count > 0 || session->has_cut;
    if (request->cuts.count == 0)
        CUT_PUSH(request->cuts, session->has_cut ? session->cut_us : cut_default_cut(plan));
    if (status != CUT_OK) cut_snapshot_request_free(request);
    *out = status == CUT_OK ? request : NULL;
    return status;
}

cutline_status cut_deliver(cut_status status, cut_result *result, const cutline_options *options,
                           const char *usual_format, cut_arrow_stream *out) {
    cut_error *err = cut_thread_error();
    if (out) *out = (cut_arrow_stream){0};
    if (!result) return (cutline_status)status;
    char *manifest = result->manifest;
    if (status == CUT_OK && out && (options->given & CUT_OUTPUT_OPTIONS))
        status = CUT_FAIL(err, CUT_BAD_REQUEST,
                          "a stream has no output file or format; ask for one or the other");
    if (status == CUT_OK && out) {
        free(manifest);
        cut_result_stream(result, options->observer, out);
        return CUTLINE_OK;
    }
    bool is_for_spreadsheet = cut_has_option(options, CUT_OPTION_SPREADSHEET);
    result->is_for_spreadsheet = is_for_spreadsheet;
    if (status == CUT_OK)
        status = cut_result_write(
            result, options->values[CUT_OPTION_OUTPUT], options->values[CUT_OPTION_FORMAT],
            is_for_spreadsheet ? "csv" : usual_format, &options->observer, err);
    free(manifest);
    result->free(result);
    return (cutline_status)status;
}

/* Frees the request. */
static cut_status write_per_shard(cut_snapshot_request *request, const cutline_options *options,
                                  bool is_stream, cut_error *err) {
    bool is_for_spreadsheet = cut_has_option(options, CUT_OPTION_SPREADSHEET);
    const char *format = options->values[CUT_OPTION_FORMAT];
    cut_shard_files files = {options->values[CUT_OPTION_OUTPUT], format ? format : "csv",
                             is_for_spreadsheet};
    cut_status status = request->spine || !files.folder || is_stream
                            ? CUT_FAIL(err, CUT_BAD_REQUEST, CUT_PER_SHARD_NEEDS)
                            : cut_backend_of(request->view)
                                  ->write_per_shard(request, &files, &options->observer, err);
    cut_snapshot_request_free(request);
    return status;
}

cutline_status cutline_export(cutline_session *session, cutline_options *options,
                              struct ArrowArrayStream *out) {
    cut_error *err = cut_thread_error();
    cut_snapshot_request *request = NULL;
    cut_result *result = NULL;
    cut_status status = cut_options_check(&options, CUT_EXPORT_OPTIONS, "export", err);
    if (status == CUT_OK) status = cut_session_request(session, options, &request, err);
    if (status == CUT_OK && cut_has_option(options, CUT_OPTION_PER_SHARD))
        return cut_deliver(write_per_shard(request, options, out != NULL, err), NULL, options, NULL,
                           out);
    if (status == CUT_OK) status = cut_snapshot_open(request, NULL, &result, err);
    if (status == CUT_OK && cut_has_option(options, CUT_OPTION_OUTPUT))
        result->manifest = cut_manifest_text(cut_manifest_of_request(request));
    return cut_deliver(status, result, options, "csv", out);
}

/* The caller frees *out, which may be set even when this fails. */
static cut_status open_query(cutline_session *session, const char *sql, cutline_options *options,
                             cut_result **out, cut_error *err) {
    cut_query query = {sql, cut_has_option(options, CUT_OPTION_HISTORY),
                       cut_has_option(options, CUT_OPTION_CHANGED_SINCE), 0};
    cut_snapshot_request *request = NULL;
    cut_status status = cut_options_time(options, CUT_OPTION_CHANGED_SINCE,
                                         cut_session_plan(session), &query.changed_since_us, err);
    if (status == CUT_OK) status = cut_session_request(session, options, &request, err);
    if (status != CUT_OK) return status;
    json_t *manifest =
        cut_has_option(options, CUT_OPTION_OUTPUT) ? cut_manifest_of_request(request) : NULL;
    status = cut_query_open(&query, request, out, err);
    if (status == CUT_OK && manifest) {
        json_object_set_new(manifest, "query", cut_json_text(sql));
        (*out)->manifest = cut_manifest_text(json_incref(manifest));
    }
    json_decref(manifest);
    return status;
}

cutline_status cutline_query(cutline_session *session, const char *sql, cutline_options *options,
                             struct ArrowArrayStream *out) {
    cut_error *err = cut_thread_error();
    cut_result *result = NULL;
    cut_status status = cut_options_check(&options, CUT_QUERY_OPTIONS, "query", err);
    if (status == CUT_OK) status = open_query(session, sql, options, &result, err);
    return cut_deliver(status, result, options, "csv", out);
}
