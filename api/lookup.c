/* api/lookup.c: cutline_get and cutline_get_row, which give one entity or one request as JSON. */
#include "api/cuts.h"
#include "api/session.h"
#include "base/timestamp.h"
#include "engine/output/format.h"
#include "engine/query/backend.h"
#include "ingest/requests/json.h"

enum { REPORT_EVERY_US = 50000, LEAST_ROOM_BYTES = 16 << 20 };

/* Only a graph that expands an entity into many rows can come near the limit. */
static cut_status add_json(void *context, size_t key, const cut_headings *headings,
                           const cut_batch *rows, cut_error *err) {
    (void)key;
    cutline_session *session = context;
    size_t most_bytes = CUT_MAX(session->limits.spill_bytes, LEAST_ROOM_BYTES);
    cut_json_lines_format.encode(headings, rows, &session->json);
    if (session->json.size <= most_bytes) return CUT_OK;
    cut_buffer_free(&session->json);
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "the entity's rows are over %zu MiB, the limit for a lookup; ask for fewer "
                    "columns, or export it with --slice-key",
                    most_bytes >> 20);
}

typedef struct {
    const cut_observer *caller;
    int64_t due_us;
} pacing;

/* A call back into Python waits for its lock, which would slow a quick lookup many times over. */
static bool report_if_due(void *context, const char *activity, int64_t rows, double fraction) {
    pacing *pace = context;
    const cut_observer *caller = pace->caller;
    if (!caller->progress || cut_steady_us() < pace->due_us) return true;
    pace->due_us = cut_steady_us() + REPORT_EVERY_US;
    return caller->progress(caller->context, activity, rows, fraction);
}

/* It is given keys or a request. */
static cut_status look_up_into(cutline_session *session, cut_lookup lookup,
                               const cutline_options *options, const cut_lookup_consumer *consumer,
                               cut_error *err) {
    lookup.has_given_cut = session->has_cut || cut_has_option(options, CUT_OPTION_CUT);
    lookup.cut_us = session->has_cut ? session->cut_us : cut_now_us();
    lookup.columns = options->columns;
    lookup.role = options->values[CUT_OPTION_ROLE];
    lookup.need = session->need;
    cut_status status =
        cut_options_time(options, CUT_OPTION_CUT, cut_session_plan(session), &lookup.cut_us, err);
    if (status != CUT_OK) return status;
    session->json.size = 0;
    pacing pace = {&options->observer, cut_steady_us() + REPORT_EVERY_US};
    return cut_look_up(session->view, &lookup, &session->lookups, consumer,
                       &(cut_observer){&pace, NULL, report_if_due}, err);
}

/* One of key and request is NULL. */
static cut_status look_up(cutline_session *session, const char *key, const cut_batch *request,
                          const cutline_options *options, cut_error *err) {
    return look_up_into(session, (cut_lookup){.keys = {&key, key != NULL, 1}, .requests = request},
                        options, &(cut_lookup_consumer){session, add_json, NULL}, err);
}

cutline_status cutline_get(cutline_session *session, const char *key, cutline_options *options,
                           const char **json) {
    cut_error *err = cut_thread_error();
    cut_status status = cut_options_check_one_cut(&options, CUT_GET_OPTIONS, "get", err);
    if (status == CUT_OK) status = look_up(session, key, NULL, options, err);
    /* The key's shard may have moved. */
    if (status == CUT_IO) {
        bool has_changed = false;
        if (cut_session_keep_up(session, &has_changed, err) == CUT_OK && has_changed)
            status = look_up(session, key, NULL, options, err);
    }
    *json = status == CUT_OK ? cut_buffer_text(&session->json) : NULL;
    return (cutline_status)status;
}

typedef struct {
    cutline_session *session;
    cutline_status (*print)(const char *lines);
    size_t key; /* Whose rows the session holds. */
} printing;

static cut_status print_by_key(void *context, size_t key, const cut_headings *headings,
                               const cut_batch *rows, cut_error *err) {
    printing *at = context;
    cut_buffer *json = &at->session->json;
    cut_status status = CUT_OK;
    if (key != at->key) {
        status = (cut_status)at->print(cut_buffer_text(json));
        json->size = 0;
        at->key = key;
    }
    return status == CUT_OK ? add_json(at->session, key, headings, rows, err) : status;
}

cutline_status cut_session_get_all(cutline_session *session, cut_names keys,
                                   cutline_options *options,
                                   cutline_status (*print)(const char *lines)) {
    cutline_status status = CUTLINE_OK;
    if (keys.count < 2 || session->view->remote) {
        CUT_EACH(key, keys) {
            const char *json = NULL;
            if (status == CUTLINE_OK) status = cutline_get(session, *key, options, &json);
            if (status == CUTLINE_OK) status = print(json);
        }
        return status;
    }
    cut_error *err = cut_thread_error();
    cut_lookup_consumer consumer = {&(printing){session, print, 0}, print_by_key, NULL};
    status = (cutline_status)cut_options_check_one_cut(&options, CUT_GET_OPTIONS, "get", err);
    if (status == CUTLINE_OK)
        status = (cutline_status)look_up_into(session, (cut_lookup){.keys = keys}, options,
                                              &consumer, err);
    return status == CUTLINE_OK ? print(cut_buffer_text(&session->json)) : status;
}

static cut_status look_up_objects(cutline_session *session, const json_t *objects,
                                  const cutline_options *options, cut_error *err) {
    const cut_plan *plan = cut_session_plan(session);
    cut_request_rows rows;
    cut_admitted admitted;
    cut_arena arena = {0};
    cut_status status =
        cut_requests_read_json(plan, cut_plan_parent(plan), objects, false, &rows, err);
    if (status == CUT_OK)
        status = cut_requests_admit(&rows, (cut_given_rows){.now_us = rows.now_us}, &arena,
                                    &admitted, err);
    if (status == CUT_OK) status = look_up(session, NULL, &admitted.records, options, err);
    cut_request_rows_close(&rows);
    cut_arena_free(&arena);
    return status;
}

static cut_status look_up_row(cutline_session *session, const char *text,
                              const cutline_options *options, cut_error *err) {
    json_error_t problem;
    json_t *row = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);
    if (!row)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the row is not JSON: %s; write an object such as {\"id\": 1}",
                        problem.text);
    json_t *objects = json_pack("[o]", row);
    cut_status status = look_up_objects(session, objects, options, err);
    json_decref(objects);
    return status;
}

cutline_status cutline_get_row(cutline_session *session, const char *row, cutline_options *options,
                               const char **json) {
    cut_error *err = cut_thread_error();
    cut_status status = cut_options_check_one_cut(&options, CUT_GET_OPTIONS, "get", err);
    if (status == CUT_OK) status = cut_check_takes_requests(cut_session_plan(session), err);
    if (status == CUT_OK) status = look_up_row(session, row, options, err);
    *json = status == CUT_OK ? cut_buffer_text(&session->json) : NULL;
    return (cutline_status)status;
}
