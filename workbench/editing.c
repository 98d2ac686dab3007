/* workbench/editing.c: the routes of the Graph screen, which read, try and save a graph's text. */
#include "base/json.h"
#include "service/http/graph_outline.h"
#include "workbench/routes.h"

void cut_answer_graph_file(cut_exchange *exchange) {
    const cut_workbench *workbench = exchange->context;
    cut_buffer text = {0};
    cut_file_version version;
    cut_error err;
    cut_graph_file_read(workbench->file, &text, &version, &err) == CUT_OK
        ? cut_exchange_answer(exchange, json_pack("{s:s,s:s}", "text", cut_buffer_text(&text),
                                                  "version", version.text))
        : cut_exchange_refuse(exchange, 422, "%s", err.message);
    cut_buffer_free(&text);
}

void cut_answer_save(cut_exchange *exchange) {
    cut_workbench *workbench = exchange->context;
    const char *text = NULL;
    const char *expected = NULL;
    json_error_t problem;
    if (json_unpack_ex(exchange->arguments, &problem, JSON_STRICT, "{s:s,s:s}", "text", &text,
                       "version", &expected) != 0) {
        cut_exchange_refuse(exchange, 400, "%s", problem.text);
        return;
    }
    cut_file_version saved;
    cut_error err;
    cut_status status = cut_graph_file_save(workbench->file, text, expected, &saved, &err);
    status == CUT_OK
        ? cut_exchange_answer(exchange, json_pack("{s:s}", "version", saved.text))
        : cut_exchange_refuse(exchange, status == CUT_CANCELLED ? 409 : 422, "%s", err.message);
}

/* A message's line starts with "graph.yaml:12: " if it is about a line of the graph. */
static json_t *describe_problem(const char *message, const char *file_name) {
    size_t size = strlen(file_name);
    char *end = NULL;
    long line = strncmp(message, file_name, size) == 0 && message[size] == ':'
                    ? strtol(message + size + 1, &end, 10)
                    : 0;
    if (line <= 0 || strncmp(end, ": ", 2) != 0)
        return json_pack("{s:n,s:o}", "line", "message", cut_json_text(message));
    return json_pack("{s:I,s:o}", "line", (json_int_t)line, "message", cut_json_text(end + 2));
}

static json_t *list_problems(cut_error *err, const char *file_name) {
    json_t *problems = json_array();
    for (char *rest = err->message; rest;)
        json_array_append_new(problems, describe_problem(strsep(&rest, "\n"), file_name));
    return problems;
}

static json_t *describe_data(const cut_loaded_graph *graph) {
    cut_view *view = cut_take_current_view(graph->service_status).view;
    json_t *data = cut_json_of_stored_data(view->store);
    cut_view_release(view);
    json_object_update_new(data, json_pack("{s:I,s:o}", "serial", (json_int_t)graph->serial,
                                           "warnings", json_deep_copy(graph->rows->warnings)));
    return data;
}

/* A fault in the graph or its sources is a part of the answer, with as much as was made of it. */
static void preview(cut_exchange *exchange, const char *text, bool loads,
                    cut_load_request request) {
    cut_workbench *workbench = exchange->context;
    cut_loaded_graph *graph = NULL;
    cut_error err;
    cut_status status = cut_graph_file_plan(workbench->file, text, &request.plan, &err);
    json_t *outline = status == CUT_OK ? cut_json_of_outline(request.plan) : json_null();
    if (!loads) cut_plan_free(request.plan);
    if (status == CUT_OK && loads)
        status = cut_loader_load(&workbench->loader, request, &graph, &err);
    if (status == CUT_CANCELLED) {
        json_decref(outline);
        cut_exchange_refuse(exchange, 409, CUT_JOB_WAS_REPLACED);
        return;
    }
    cut_exchange_answer(
        exchange,
        json_pack("{s:o,s:o,s:o}", "problems",
                  status == CUT_OK ? json_array() : list_problems(&err, workbench->file->name),
                  "plan", outline, "data", graph ? describe_data(graph) : json_null()));
    cut_loaded_graph_release(graph);
}

void cut_answer_preview(cut_exchange *exchange) {
    cut_workbench *workbench = exchange->context;
    cut_load_request request = {.ticket = cut_job_slot_ticket(&workbench->loader.job)};
    const char *text = NULL;
    int rereads = false;
    int only_plans = false;
    json_error_t problem;
    if (json_unpack_ex(exchange->arguments, &problem, JSON_STRICT, "{s:s,s?F,s?b,s?b}", "text",
                       &text, "slice_percent", &request.percent, "reread", &rereads, "plan_only",
                       &only_plans) != 0) {
        cut_exchange_refuse(exchange, 400, "%s", problem.text);
    } else if (json_object_get(exchange->arguments, "slice_percent") &&
               (request.percent < 0.1 || request.percent > 100)) {
        cut_exchange_refuse(exchange, 400, "slice_percent must be from 0.1 to 100");
    } else {
        request.rereads = rereads;
        preview(exchange, text, !only_plans, request);
    }
}

static cut_status load_saved_graph(cut_workbench *workbench, cut_loaded_graph **out,
                                   cut_error *err) {
    cut_load_request request = {cut_job_slot_ticket(&workbench->loader.job), .is_aside = true};
    cut_buffer text = {0};
    cut_status status = cut_graph_file_read(workbench->file, &text, &(cut_file_version){0}, err);
    if (status == CUT_OK)
        status = cut_graph_file_plan(workbench->file, cut_buffer_text(&text), &request.plan, err);
    cut_buffer_free(&text);
    return status == CUT_OK ? cut_loader_load(&workbench->loader, request, out, err) : status;
}

/* The graph that is loaded is the edit itself, so /v1/diff would compare it with itself. */
void cut_answer_diff_from_saved(cut_exchange *exchange) {
    cut_loaded_graph *saved = NULL;
    cut_error err;
    if (load_saved_graph(exchange->context, &saved, &err) != CUT_OK) {
        cut_exchange_refuse(exchange, 422, "the saved graph does not load: %s", err.message);
        return;
    }
    cut_service_status *frontend = exchange->service_status;
    exchange->service_status = saved->service_status;
    exchange->may_read_sources = true;
    cut_answer_inspection(exchange);
    exchange->service_status = frontend;
    cut_loaded_graph_release(saved);
}
