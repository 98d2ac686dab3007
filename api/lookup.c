/* api/lookup.c: one entity at one cut, as JSON. */
#include "api/cuts.h"
#include "api/requests.h"
#include "api/session.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "cluster/forward.h"
#include "engine/output/format.h"

enum { REPORT_EVERY_US = 50000 };

void cut_session_drop_evaluator(cutline_session *session) {
    cut_evaluator_free(session->evaluator);
    free(session->chosen);
    session->evaluator = NULL;
    session->chosen = NULL;
    session->headings.count = 0;
    cut_buffer_free(&session->json);
}

static cut_status encode_json(void *context, const cut_batch *rows, cut_buffer *out,
                              cut_error *err) {
    (void)err;
    cut_json_lines_format.encode(&((cutline_session *)context)->headings, rows, out);
    return CUT_OK;
}

/* Only a graph that expands an entity into many rows can come near the limit. */
static cut_status keep_json(void *context, const char *bytes, size_t size, cut_error *err) {
    cutline_session *session = context;
    size_t most_bytes = CUT_MAX(session->limits.spill_bytes, CUT_LARGEST_ANSWER_BYTES);
    if (session->json.size + size > most_bytes)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the entity's rows are over %zu MiB, the limit for a lookup; ask for fewer "
                        "columns, or export it with --slice-key",
                        most_bytes >> 20);
    cut_buffer_add(&session->json, bytes, size);
    return CUT_OK;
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

static cut_status choose_column(const cut_plan *plan, cut_audience audience, const char *name,
                                cut_column_ids *ids, cut_arena *arena, cut_error *err) {
    cut_suggestion suggestion = {.typed = name};
    CUT_EACH(id, plan->outputs) {
        const cut_plan_column *column = &plan->columns.items[*id];
        if (cut_sees_column(audience, column)) cut_suggestion_consider(&suggestion, column->name);
        if (strcasecmp(column->name, name) != 0) continue;
        if (column->is_label)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "%s is a label, which a lookup never gives; export it instead",
                            column->name);
        cut_ids_add(ids, *id, arena);
        return cut_check_column_role(audience, column, err);
    }
    cut_error_set(err, "there is no column %s", cut_quote(cut_bytes_of_text(name)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

/* The cut and the key always come first. */
static cut_status choose_columns(const cut_plan *plan, cut_audience audience, const char *chosen,
                                 cut_column_ids *ids, cut_arena *arena, cut_error *err) {
    for (size_t i = 0; i <= cut_plan_parent(plan)->key.parts.count; i++)
        cut_ids_add(ids, plan->outputs.items[i], arena);
    cut_status status = CUT_OK;
    for (char *rest = cut_arena_copy(arena, chosen, strlen(chosen)); status == CUT_OK && rest;) {
        cut_bytes name = cut_bytes_trim(cut_bytes_of_text(strsep(&rest, ",")));
        status = choose_column(plan, audience, cut_arena_copy(arena, name.bytes, name.size), ids,
                               arena, err);
    }
    return status;
}

static cut_status prepare_lookups(cutline_session *session, const cutline_options *options,
                                  cut_error *err) {
    const cut_plan *plan = cut_session_plan(session);
    const char *chosen = options->values[CUT_OPTION_COLUMNS];
    cut_audience audience;
    cut_status status = cut_options_audience(options, plan, &audience, err);
    audience.labels = false;
    bool is_same = chosen && session->chosen ? strcmp(chosen, session->chosen) == 0
                                             : chosen == session->chosen;
    if (status != CUT_OK || (session->evaluator && is_same && session->role == audience.role))
        return status;
    cut_column_ids ids = {0};
    if (chosen) status = choose_columns(plan, audience, chosen, &ids, &session->scratch, err);
    if (status != CUT_OK) return status;
    cut_session_drop_evaluator(session);
    session->chosen = chosen ? cut_copy_text(chosen) : NULL;
    session->role = audience.role;
    session->evaluator =
        cut_evaluator_new(session->view->store, plan, chosen ? &ids : NULL, audience);
    CUT_EACH(id, *cut_evaluator_columns(session->evaluator))
        CUT_PUSH(session->headings,
                 (cut_heading){cut_plan_name(plan, *id), cut_plan_type(plan, *id)});
    CUT_PUSH(session->headings, (cut_heading){"known", CUT_BOOL});
    return CUT_OK;
}

static cut_status look_up_here(cutline_session *session, const char *key, int64_t cut_us,
                               const cut_row_consumer *lines, const cut_observer *observer,
                               cut_error *err) {
    cut_arena_reset(&session->scratch);
    session->json.size = 0;
    cut_cell entity;
    cut_status status = cut_plan_parse_key(cut_session_plan(session), cut_bytes_of_text(key),
                                           &session->scratch, &entity, err);
    if (status == CUT_OK)
        status =
            cut_evaluate_pair(session->evaluator, entity, cut_us,
                              &(cut_row_consumer){session, encode_json, keep_json}, observer, err);
    return status == CUT_OK && lines
               ? lines->write(lines->context, session->json.bytes, session->json.size, err)
               : status;
}

cut_status cut_session_get_all(cutline_session *session, const cut_names *keys,
                               cutline_options *options, const cut_row_consumer *lines,
                               cut_error *err) {
    cut_status status = cut_options_check_one_cut(&options, CUT_GET_OPTIONS, "get", err);
    if (status == CUT_OK) status = cut_view_check_has_all_nodes(session->view, err);
    if (status == CUT_OK) status = prepare_lookups(session, options, err);
    int64_t cut_us = session->has_cut ? session->cut_us : cut_now_us();
    if (status == CUT_OK)
        status = cut_options_time(options, CUT_OPTION_CUT, cut_session_plan(session), &cut_us, err);
    if (status != CUT_OK) return status;
    cut_lookup lookup = {.keys = *keys,
                         .cut_us = cut_us,
                         .columns = options->values[CUT_OPTION_COLUMNS],
                         .role = options->values[CUT_OPTION_ROLE],
                         .need = session->need,
                         .outcome = session->outcome};
    if (session->view->shard_map) {
        session->json.size = 0;
        return cut_forward_lookup(session->view, &lookup,
                                  lines ? lines : &(cut_row_consumer){session, NULL, keep_json},
                                  &options->observer, err);
    }
    pacing pace = {&options->observer, cut_steady_us() + REPORT_EVERY_US};
    cut_observer observer = lines ? options->observer : (cut_observer){&pace, NULL, report_if_due};
    CUT_EACH(key, *keys) {
        if (status == CUT_OK) status = look_up_here(session, *key, cut_us, lines, &observer, err);
    }
    return status;
}

cutline_status cutline_get(cutline_session *session, const char *key, cutline_options *options,
                           const char **json) {
    cut_names keys = {&key, 1, 1};
    cut_status status = cut_session_get_all(session, &keys, options, NULL, cut_thread_error());
    if (status == CUT_IO && session->view->shard_map) {
        status = cut_session_keep_up(session);
        if (status == CUT_OK)
            status = cut_session_get_all(session, &keys, options, NULL, cut_thread_error());
    }
    *json = status == CUT_OK ? cut_buffer_text(&session->json) : NULL;
    return (cutline_status)status;
}
