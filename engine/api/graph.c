/* engine/api/graph.c: the calls of cutline.h that take a graph, and those that take nothing. */
#include "base/suggest.h"
#include "engine/api/options.h"
#include "engine/api/written_slice.h"
#include "engine/pipeline.h"
#include "graph/saved.h"

#include <sys/stat.h>

_Static_assert((int)CUTLINE_BAD_REQUEST == CUT_BAD_REQUEST &&
                   (int)CUTLINE_BAD_DATA == CUT_BAD_DATA && (int)CUTLINE_IO == CUT_IO &&
                   (int)CUTLINE_CORRUPT == CUT_CORRUPT && (int)CUTLINE_CANCELLED == CUT_CANCELLED,
               "a status crosses the interface as it is");

cut_error *cut_thread_error(void) {
    static _Thread_local cut_error error;
    return &error;
}

const char *cutline_version(void) { return CUTLINE_VERSION; }
const char *cutline_error(void) { return cut_thread_error()->message; }
void cutline_text_free(char *text) { free(text); }

/* A store keeps the plan that it runs, which is read as a saved one is. */
static cut_status replay_store(const char *folder, cut_plan **out, cut_error *err) {
    cut_limits limits;
    cut_store *store = NULL;
    cut_status status = cut_limits_from_budget(0, &limits, err);
    if (status == CUT_OK) status = cut_store_open(folder, &limits, &store, err);
    if (status != CUT_OK) return status;
    const cut_plan *kept = cut_store_plan(store);
    status = cut_plan_replay(kept->facts, kept->path, kept->folder, out, err);
    if (status == CUT_OK)
        (*out)->replay.slice = cut_slice_write(cut_store_slice(store), &(*out)->arena);
    cut_store_free(store);
    return status;
}

cutline_status cutline_graph_load(const char *path, cutline_graph **out) {
    cut_plan *plan = NULL;
    struct stat about;
    bool is_store = stat(path, &about) == 0 && S_ISDIR(about.st_mode);
    cut_status status = (is_store ? replay_store : cut_plan_load)(path, &plan, cut_thread_error());
    *out = (cutline_graph *)plan;
    return (cutline_status)status;
}

cutline_status cutline_graph_parse(const char *text, const char *folder, cutline_graph **out) {
    cut_plan *plan = NULL;
    cut_status status = cut_plan_parse(text, "graph", folder, &plan, cut_thread_error());
    *out = (cutline_graph *)plan;
    return (cutline_status)status;
}

void cutline_graph_free(cutline_graph *graph) { cut_plan_free((cut_plan *)graph); }

static cut_status assign_table(const cut_plan *plan, cut_given_table *table,
                               cut_arrow_stream **tables, cut_error *err) {
    cut_suggestion suggestion = {.typed = table->node};
    CUT_EACH(node, plan->nodes) {
        if (!cut_node_has_source(*node)) continue;
        cut_suggestion_consider(&suggestion, (*node)->name);
        if (strcmp((*node)->name, table->node) != 0) continue;
        tables[(*node)->index] = &table->stream;
        return CUT_OK;
    }
    cut_error_set(err, "a table is given for \"%s\", which is not a node with a source",
                  table->node);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

cutline_status cutline_ingest(const cutline_graph *graph, const char *store,
                              cutline_options *options, char **text) {
    cut_error *err = cut_thread_error();
    const cut_plan *plan = cut_plan_of(graph);
    cut_ingest_request request = {0};
    cut_status status =
        cut_options_check(&options, CUT_INGEST_OPTIONS | CUT_ONLY(BATCH), "ingest", err);
    if (status == CUT_OK) status = cut_options_ingest_request(options, plan, store, &request, err);
    const char *batch = options->values[CUT_OPTION_BATCH];
    request.table_name = batch ? batch : "table";
    request.tables = (cut_arrow_stream **)cut_alloc(plan->nodes.count, sizeof(cut_arrow_stream *));
    CUT_EACH(table, options->tables) {
        if (status == CUT_OK) status = assign_table(plan, table, request.tables, err);
    }
    cut_ingest_totals totals;
    if (status == CUT_OK) status = cut_pipeline_ingest(&request, &totals, err);
    cut_buffer summary = {0};
    if (status == CUT_OK)
        cut_buffer_printf(&summary, "{\"records\":%ld,\"rows\":%ld,\"rejects\":%ld}",
                          (long)totals.records, (long)totals.rows, (long)totals.rejects);
    *text = status == CUT_OK ? cut_buffer_text(&summary) : NULL;
    cut_options_release_tables(options);
    cut_options_free_request(&request);
    return (cutline_status)status;
}
