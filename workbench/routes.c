#include "workbench/routes.h"

#include "base/json.h"

#define EDITING_PATH "/v1/workbench/"

static json_t *describe_loaded(const cut_loaded_graph *graph, const char *file_text) {
    if (!graph) return json_null();
    cut_buffer slice = {0};
    cut_slice_describe(cut_store_slice(graph->rows->view->store), &slice);
    bool is_edited = file_text && !cut_plan_is_from_text(graph->service_status->plan, file_text);
    json_t *described = json_pack("{s:I,s:s,s:b}", "serial", (json_int_t)graph->serial, "slice",
                                  cut_buffer_text(&slice), "is_edited", is_edited);
    cut_buffer_free(&slice);
    return described;
}

static json_t *describe_file(const cut_graph_file *file, cut_buffer *text) {
    if (!file) return json_null();
    cut_file_version version;
    cut_error err;
    bool is_read = cut_graph_file_read(file, text, &version, &err) == CUT_OK;
    return json_pack("{s:o,s:o,s:s?}", "path", cut_json_text(file->path), "name",
                     cut_json_text(file->name), "version", is_read ? version.text : NULL);
}

static void answer_state(cut_exchange *exchange) {
    cut_workbench *workbench = exchange->context;
    cut_loaded_graph *graph = cut_loader_hold_current(&workbench->loader);
    cut_buffer text = {0};
    json_t *file = describe_file(workbench->file, &text);
    cut_exchange_answer(
        exchange,
        json_pack("{s:s,s:o,s:o,s:o,s:o,s:o}", "mode",
                  graph && !graph->rows->preview_folder ? "store" : "preview", "file", file,
                  "data_folder",
                  workbench->data_folder ? cut_json_text(workbench->data_folder) : json_null(),
                  "loaded", describe_loaded(graph, workbench->file ? cut_buffer_text(&text) : NULL),
                  "loading", cut_job_slot_report(&workbench->loader.job), "discovering",
                  cut_job_slot_report(&workbench->discovery)));
    cut_buffer_free(&text);
    cut_loaded_graph_release(graph);
}

static void answer_reopening(cut_exchange *exchange) {
    cut_workbench *workbench = exchange->context;
    if (workbench->file) {
        cut_exchange_refuse(exchange, 409, "a graph is being edited; preview it with `reread`");
        return;
    }
    cut_loaded_graph *graph = NULL;
    cut_error err;
    cut_load_request request = {cut_job_slot_ticket(&workbench->loader.job), .rereads = true};
    cut_loader_load(&workbench->loader, request, &graph, &err) == CUT_OK
        ? cut_exchange_answer(exchange, json_object())
        : cut_exchange_refuse(exchange, 503, "%s", err.message);
    cut_loaded_graph_release(graph);
}

static void refuse_without_service(cut_exchange *exchange) {
    cut_exchange_refuse(exchange, 404, "only a running service has this; start one with `%s`",
                        "cutline run");
}

const cut_route cut_workbench_routes[] = {
    {"/v1/workbench", "GET", CUT_FOR_FULL_TOKEN, false, answer_state},
    {"/v1/reopen", "POST", CUT_FOR_FULL_TOKEN, false, answer_reopening},
    {EDITING_PATH "file", "GET", CUT_FOR_FULL_TOKEN, false, cut_answer_graph_file},
    {EDITING_PATH "file", "POST", CUT_FOR_FULL_TOKEN, false, cut_answer_save},
    {EDITING_PATH "preview", "POST", CUT_FOR_FULL_TOKEN, false, cut_answer_preview},
    {EDITING_PATH "diff", "POST", CUT_FOR_FULL_TOKEN, false, cut_answer_diff_from_saved},
    {EDITING_PATH "schema", "POST", CUT_FOR_FULL_TOKEN, false, cut_answer_schema},
    {EDITING_PATH "draft", "POST", CUT_FOR_FULL_TOKEN, false, cut_answer_draft},
    {"/v1/history", "GET", CUT_FOR_FULL_TOKEN, false, refuse_without_service},
    {"/v1/drift", "GET", CUT_FOR_FULL_TOKEN, false, refuse_without_service},
    {"/v1/reload", "POST", CUT_FOR_FULL_TOKEN, false, refuse_without_service},
    {"/metrics", "GET", CUT_FOR_FULL_TOKEN, false, refuse_without_service},
    {CUT_EVENTS_PATH "*", "POST", CUT_FOR_FULL_TOKEN, false, refuse_without_service},
    {0},
};

static bool is_own(const cut_route *route) {
    for (const cut_route *own = cut_workbench_routes; own->path; own++) {
        if (own == route) return true;
    }
    return false;
}

static void answer_from_loaded(const cut_route *route, cut_exchange *exchange) {
    cut_workbench *workbench = exchange->context;
    cut_loaded_graph *graph = cut_loader_hold_current(&workbench->loader);
    cut_service_status *frontend = exchange->service_status;
    if (graph) exchange->service_status = graph->service_status;
    exchange->why_read_only = "the workbench records no rows; only a running service does";
    graph || route->access == CUT_FOR_ANYONE
        ? route->answer(exchange)
        : cut_exchange_refuse(exchange, 503, "no graph has been loaded yet; see the Graph screen");
    exchange->service_status = frontend;
    cut_loaded_graph_release(graph);
}

void cut_workbench_dispatch(const cut_route *route, cut_exchange *exchange) {
    const cut_workbench *workbench = exchange->context;
    if (!is_own(route)) {
        answer_from_loaded(route, exchange);
    } else if (!workbench->file && strncmp(route->path, EDITING_PATH, strlen(EDITING_PATH)) == 0) {
        cut_exchange_refuse(exchange, 403, "a store was opened alone; to edit, give its graph too");
    } else {
        /* What these report is about graphs and commands, so it keeps the command line's words. */
        cut_vocabulary_set_for_thread(NULL);
        route->answer(exchange);
    }
}
