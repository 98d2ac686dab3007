/* api/ingest.c: cutline_ingest, with the tables that stand in for sources. */
#include "api/requests.h"
#include "base/suggest.h"
#include "engine/load/pipeline.h"

static cut_status assign_table(const cut_plan *plan, cut_given_table *table,
                               cut_arrow_stream **tables, cut_error *err) {
    cut_suggestion suggestion = {.typed = table->node};
    CUT_EACH(node, plan->nodes) {
        if (!cut_node_has_source(*node) || cut_node_is_pushed(*node)) continue;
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
        cut_buffer_printf(
            &summary, "{\"records\":%ld,\"rows\":%ld,\"rejects\":%ld,\"keyless\":%ld}",
            (long)totals.records, (long)totals.rows, (long)totals.rejects, (long)totals.keyless);
    *text = status == CUT_OK ? cut_buffer_text(&summary) : NULL;
    cut_options_release_tables(options);
    cut_options_free_request(&request);
    return (cutline_status)status;
}
