/* api/graph.c: loads a graph from a file, from text or from a store. */
#include "api/options.h"
#include "engine/query/written_slice.h"
#include "graph/saved.h"

#include <sys/stat.h>

/* The store's own advice is to make one there, but a folder given as a graph is likelier data. */
static void advise_on_folder(cut_error *err) {
    cut_error cause = *err;
    cut_error_set(err,
                  "%.*s; give a graph file or a store, or write a graph for a folder of data with "
                  "`cutline discover`",
                  (int)strcspn(cause.message, ";"), cause.message);
}

/* A store keeps the plan that it runs, which is read as a saved one is. */
static cut_status replay_store(const char *folder, cut_plan **out, cut_error *err) {
    cut_limits limits;
    cut_store *store = NULL;
    cut_status status = cut_limits_from_budget(0, &limits, err);
    if (status == CUT_OK) status = cut_store_open(folder, &limits, &store, err);
    if (status == CUT_IO) advise_on_folder(err);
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

const char *cutline_graph_text(const cutline_graph *graph) { return cut_plan_of(graph)->text; }

const char *cutline_graph_folder(const cutline_graph *graph) { return cut_plan_of(graph)->folder; }

void cutline_graph_free(cutline_graph *graph) { cut_plan_free((cut_plan *)graph); }
