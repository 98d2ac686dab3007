#include "engine/api/session.h"

#include "base/timestamp.h"
#include "engine/query/query.h"
#include "engine/writers/format.h"

static void drop_view(cutline_session *session) {
    cut_evaluator_free(session->evaluator);
    session->evaluator = NULL;
    session->headings.count = 0;
    cut_view_release(session->view);
}

cutline_status cutline_session_refresh(cutline_session *session) {
    cut_store *store = NULL;
    cut_error *err = cut_thread_error();
    cut_status status = cut_store_open(session->folder, &session->limits, &store, err);
    if (status != CUT_OK) return (cutline_status)status;
    const cut_plan *plan = cut_store_plan(store);
    if (cut_slice_is_list(session->slice) &&
        session->slice->key_type != cut_plan_type(plan, cut_plan_parent(plan)->key.id)) {
        cut_store_free(store);
        return CUT_FAIL(err, CUTLINE_BAD_REQUEST,
                        "the store's key now has another type than the session's slice; turn the "
                        "slice off first");
    }
    drop_view(session);
    session->view = cut_alloc(1, sizeof(cut_store_view));
    cut_view_hold(session->view)->store = store;
    return CUTLINE_OK;
}

cutline_status cutline_session_open(const char *store, cutline_options *options,
                                    cutline_session **out) {
    cut_error *err = cut_thread_error();
    cutline_session *session = cut_alloc(1, sizeof *session);
    session->folder = cut_copy_text(store);
    cut_status status = cut_options_check(&options, CUT_ONLY(MEMORY), "opening a session", err);
    if (status == CUT_OK) status = cut_options_limits(options, &session->limits, err);
    if (status == CUT_OK) status = (cut_status)cutline_session_refresh(session);
    if (status == CUT_OK && !cut_store_measure(session->view->store).is_finished) {
        cut_warn(
            &options->observer,
            "the last ingest into %s did not finish, so the store may lack records; run it again",
            store);
    }
    if (status != CUT_OK) cutline_session_free(session);
    *out = status == CUT_OK ? session : NULL;
    return (cutline_status)status;
}

void cutline_session_free(cutline_session *session) {
    if (!session) return;
    drop_view(session);
    cut_slice_free(session->slice);
    cut_buffer_free(&session->json);
    cut_arena_free(&session->scratch);
    free(session->headings.items);
    free(session->folder);
    free(session);
}

static cut_status check_one_cut(cutline_options **options, unsigned allowed, const char *call,
                                cut_error *err) {
    cut_status status = cut_options_check(options, allowed, call, err);
    return status == CUT_OK && (*options)->cuts.count > 1
               ? CUT_FAIL(err, CUT_BAD_REQUEST, "%s takes one cut; give only one", call)
               : status;
}

cutline_status cutline_session_set_defaults(cutline_session *session, cutline_options *options) {
    cut_error *err = cut_thread_error();
    cut_slice *slice = NULL;
    cut_status status = check_one_cut(&options, CUT_DEFAULT_OPTIONS, "a session's defaults", err);
    if (status == CUT_OK)
        status = cut_options_slice(options, cut_session_plan(session), &slice, err);
    if (status == CUT_OK) status = cut_check_slice(session->view->store, slice, err);
    cut_slice_free(status == CUT_OK ? session->slice : slice);
    if (status != CUT_OK) return (cutline_status)status;
    session->slice = slice;
    session->has_cut = options->cuts.count > 0;
    session->cut_us = options->numbers[CUT_OPTION_CUT];
    return CUTLINE_OK;
}

static cut_status encode_json(void *context, const cut_batch *rows, cut_buffer *out,
                              cut_error *err) {
    (void)err;
    cut_json_lines_format.encode(&((cutline_session *)context)->headings, rows, out);
    return CUT_OK;
}

static cut_status keep_json(void *context, const char *bytes, size_t size, cut_error *err) {
    (void)err;
    cut_buffer_add(&((cutline_session *)context)->json, bytes, size);
    return CUT_OK;
}

static void prepare_lookups(cutline_session *session) {
    const cut_plan *plan = cut_session_plan(session);
    session->evaluator = cut_evaluator_new(session->view->store, plan, NULL, false);
    CUT_EACH(id, *cut_evaluator_columns(session->evaluator))
        CUT_PUSH(session->headings,
                 (cut_heading){cut_plan_name(plan, *id), cut_plan_type(plan, *id)});
    CUT_PUSH(session->headings, (cut_heading){"known", CUT_BOOL});
}

cutline_status cutline_get(cutline_session *session, const char *key, cutline_options *options,
                           const char **json) {
    cut_error *err = cut_thread_error();
    if (!session->evaluator) prepare_lookups(session);
    cut_arena_reset(&session->scratch);
    session->json.size = 0;
    cut_cell entity;
    cut_status status = check_one_cut(&options, CUT_ONLY(CUT), "get", err);
    if (status == CUT_OK)
        status = cut_plan_parse_key(cut_session_plan(session), cut_bytes_of_text(key),
                                    &session->scratch, &entity, err);
    int64_t cut_us = options->cuts.count > 0 ? options->cuts.items[0]
                     : session->has_cut      ? session->cut_us
                                             : cut_now_us();
    if (status == CUT_OK)
        status = cut_evaluate_pair(session->evaluator, entity, cut_us,
                                   &(cut_sink){session, encode_json, keep_json}, err);
    *json = status == CUT_OK ? cut_buffer_text(&session->json) : NULL;
    return (cutline_status)status;
}

static cut_status open_spine(cutline_options *options, cut_snapshot_request *request,
                             cut_error *err) {
    const char *path = options->values[CUT_OPTION_SPINE];
    const cut_plan *plan = cut_request_plan(request);
    if (request->cuts.count > 0 || options->tables.count + (path != NULL) > 1)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a spine gives every row its cut; give one spine, and no other cuts");
    if (path) return cut_spine_open_file(plan, path, &request->spine, err);
    request->spine_table = options->tables.items[0].stream;
    options->tables.items[0].stream.release = NULL;
    return cut_spine_open_table(plan, &request->spine_table, &request->spine, err);
}

/* *out is NULL on failure. */
static cut_status make_request(cutline_session *session, cutline_options *options,
                               cut_snapshot_request **out, cut_error *err) {
    const cut_plan *plan = cut_session_plan(session);
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    *request = (cut_snapshot_request){.view = cut_view_hold(session->view),
                                      .labels = !cut_has_option(options, CUT_OPTION_NO_LABELS),
                                      .final_only = cut_has_option(options, CUT_OPTION_FINAL_ONLY)};
    cut_status status = cut_options_slice(options, plan, &request->slice, err);
    if (status == CUT_OK && !request->slice) request->slice = cut_slice_copy(session->slice);
    if (status == CUT_OK) status = cut_options_cuts(options, &request->cuts, err);
    if (status == CUT_OK &&
        (cut_has_option(options, CUT_OPTION_SPINE) || options->tables.count > 0))
        status = open_spine(options, request, err);
    if (request->cuts.count == 0)
        CUT_PUSH(request->cuts, session->has_cut     ? session->cut_us
                                : plan->has_cut_date ? plan->cut_date_us
                                                     : cut_now_us());
    if (status != CUT_OK) cut_snapshot_request_free(request);
    *out = status == CUT_OK ? request : NULL;
    return status;
}

cutline_status cut_deliver(cut_status status, cut_result *result, const cutline_options *options,
                           const char *usual_format, cut_arrow_stream *out) {
    cut_error *err = cut_thread_error();
    if (out) *out = (cut_arrow_stream){0};
    if (status == CUT_OK && out && (options->given & CUT_OUTPUT_OPTIONS))
        status = CUT_FAIL(err, CUT_BAD_REQUEST,
                          "a stream has no output file or format; ask for one or the other");
    if (status == CUT_OK && out) {
        cut_result_stream(result, options->observer, out);
        return CUTLINE_OK;
    }
    if (status == CUT_OK)
        status = cut_result_write(result, options->values[CUT_OPTION_OUTPUT],
                                  options->values[CUT_OPTION_FORMAT], usual_format,
                                  &options->observer, err);
    if (result) result->free(result);
    return (cutline_status)status;
}

cutline_status cutline_export(cutline_session *session, cutline_options *options,
                              struct ArrowArrayStream *out) {
    cut_error *err = cut_thread_error();
    cut_snapshot_request *request = NULL;
    cut_result *result = NULL;
    cut_status status = cut_options_check(&options, CUT_EXPORT_OPTIONS, "export", err);
    if (status == CUT_OK) status = make_request(session, options, &request, err);
    if (status == CUT_OK) status = cut_snapshot_open(request, NULL, &result, err);
    return cut_deliver(status, result, options, "csv", out);
}

cutline_status cutline_query(cutline_session *session, const char *sql, cutline_options *options,
                             struct ArrowArrayStream *out) {
    cut_error *err = cut_thread_error();
    cut_snapshot_request *request = NULL;
    cut_result *result = NULL;
    cut_status status = cut_options_check(&options, CUT_QUERY_OPTIONS, "query", err);
    cut_query query = {sql, cut_has_option(options, CUT_OPTION_HISTORY),
                       cut_has_option(options, CUT_OPTION_CHANGED_SINCE),
                       options->numbers[CUT_OPTION_CHANGED_SINCE]};
    if (status == CUT_OK) status = make_request(session, options, &request, err);
    if (status == CUT_OK) status = cut_query_open(&query, request, &result, err);
    return cut_deliver(status, result, options, "csv", out);
}
