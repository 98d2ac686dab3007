/* api/lookup.c: cutline_get, which gives one entity at one cut as JSON. */
#include "api/cuts.h"
#include "api/session.h"
#include "base/timestamp.h"
#include "engine/output/format.h"
#include "engine/query/backend.h"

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

static cut_status look_up(cutline_session *session, const char *key, const cutline_options *options,
                          cut_error *err) {
    cut_lookup lookup = {.keys = {&key, 1, 1},
                         .cut_us = session->has_cut ? session->cut_us : cut_now_us(),
                         .columns = options->columns,
                         .role = options->values[CUT_OPTION_ROLE],
                         .need = session->need};
    cut_status status =
        cut_options_time(options, CUT_OPTION_CUT, cut_session_plan(session), &lookup.cut_us, err);
    if (status != CUT_OK) return status;
    session->json.size = 0;
    pacing pace = {&options->observer, cut_steady_us() + REPORT_EVERY_US};
    return cut_look_up(session->view, &lookup, &session->lookups,
                       &(cut_lookup_consumer){session, add_json},
                       &(cut_observer){&pace, NULL, report_if_due}, err);
}

cutline_status cutline_get(cutline_session *session, const char *key, cutline_options *options,
                           const char **json) {
    cut_error *err = cut_thread_error();
    cut_status status = cut_options_check_one_cut(&options, CUT_GET_OPTIONS, "get", err);
    if (status == CUT_OK) status = look_up(session, key, options, err);
    /* The key's shard may have moved. */
    if (status == CUT_IO) {
        bool has_changed = false;
        if (cut_session_keep_up(session, &has_changed, err) == CUT_OK && has_changed)
            status = look_up(session, key, options, err);
    }
    *json = status == CUT_OK ? cut_buffer_text(&session->json) : NULL;
    return (cutline_status)status;
}
