/* workbench/discovery.c: the routes of the Schema screen, which sample sources and draft a graph.
 */
#include "base/json.h"
#include "discover/discover.h"
#include "workbench/routes.h"

typedef struct {
    cut_job_slot *job;
    json_t *doubts;
} discovering;

typedef cut_status discovery_step(const cut_discover_request *request, json_t **out,
                                  cut_error *err);

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    return cut_job_slot_note(((discovering *)context)->job, activity, rows, fraction);
}

static void keep_doubt(void *context, const char *message) {
    json_array_append_new(((discovering *)context)->doubts, cut_json_text(message));
}

/* *out borrows from the arguments and from uris. */
static cut_status read_request(json_t *arguments, cut_names *uris, cut_discover_request *out,
                               cut_error *err) {
    json_t *sources = NULL;
    json_error_t problem;
    if (json_unpack_ex(arguments, &problem, JSON_STRICT, "{s:o,s?s,s?s,s?s,s?s,s?s,s?i}", "sources",
                       &sources, "parent", &out->parent, "label", &out->label, "label_period",
                       &out->label_period, "static", &out->static_tables, "connection",
                       &out->connection, "hops", &out->hops) != 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s", problem.text);
    for (size_t i = 0; json_is_string(json_array_get(sources, i)); i++)
        CUT_PUSH(*uris, json_string_value(json_array_get(sources, i)));
    if (uris->count == 0 || uris->count < json_array_size(sources))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "sources must be a list of paths or URIs");
    if (out->hops < 0 || out->hops > CUT_MOST_HOPS)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "hops must be from 0 to %d", CUT_MOST_HOPS);
    out->uris = uris->items;
    out->uri_count = uris->count;
    return CUT_OK;
}

static void answer(cut_exchange *exchange, discovery_step *step) {
    cut_workbench *workbench = exchange->context;
    discovering at = {&workbench->discovery, json_array()};
    cut_discover_request request = {.hops = CUT_USUAL_HOPS,
                                    .graph_folder = workbench->file->folder,
                                    .observer = &(cut_observer){&at, keep_doubt, goes_on}};
    cut_names uris = {0};
    json_t *report = NULL;
    cut_error err;
    cut_status status = read_request(exchange->arguments, &uris, &request, &err);
    if (status == CUT_OK)
        status = cut_job_slot_begin(at.job, cut_job_slot_ticket(at.job), &request, &err);
    if (status == CUT_OK) {
        status = step(&request, &report, &err);
        cut_job_slot_end(at.job);
    }
    if (status == CUT_OK) {
        json_object_set(report, "doubts", at.doubts);
        cut_exchange_answer(exchange, report);
    } else if (status == CUT_CANCELLED) {
        cut_exchange_refuse(exchange, 409, CUT_JOB_WAS_REPLACED);
    } else {
        cut_exchange_refuse(exchange, status == CUT_BAD_REQUEST ? 400 : 422, "%s", err.message);
    }
    json_decref(at.doubts);
    free((void *)uris.items);
}

static cut_status draft_graph(const cut_discover_request *request, json_t **out, cut_error *err) {
    cut_buffer text = {0};
    cut_status status = cut_discover(request, &text, err);
    if (status == CUT_OK) *out = json_pack("{s:o}", "text", cut_json_text(cut_buffer_text(&text)));
    cut_buffer_free(&text);
    return status;
}

void cut_answer_schema(cut_exchange *exchange) { answer(exchange, cut_discover_schema); }
void cut_answer_draft(cut_exchange *exchange) { answer(exchange, draft_graph); }
