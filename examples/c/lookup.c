/* Ingests a graph's sources, and prints one entity's features at a cut.
 *
 *     cc lookup.c $(pkg-config --cflags --libs cutline) -o lookup
 *     ./lookup graph.yaml shop.store 2025-01-31 42 */
#include <cutline.h>
#include <stdio.h>

static cutline_status ingest(const char *graph_path, const char *store) {
    cutline_graph *graph = NULL;
    char *totals = NULL;
    cutline_status status = cutline_graph_load(graph_path, &graph);
    if (status == CUTLINE_OK) status = cutline_ingest(graph, store, NULL, &totals);
    cutline_text_free(totals);
    cutline_graph_free(graph);
    return status;
}

static cutline_status print_features(const char *store, const char *cut, const char *key) {
    cutline_session *session = NULL;
    cutline_options *options = cutline_options_new();
    const char *json = NULL;
    cutline_status status = cutline_options_set(options, "cut", cut);
    if (status == CUTLINE_OK) status = cutline_session_open(store, NULL, &session);
    if (status == CUTLINE_OK) status = cutline_get(session, key, options, &json);
    if (status == CUTLINE_OK) printf("%s", json);
    cutline_session_free(session);
    cutline_options_free(options);
    return status;
}

int main(int count, char **arguments) {
    if (count != 5) {
        (void)fputs("usage: lookup GRAPH STORE CUT KEY\n", stderr);
        return 2;
    }
    cutline_status status = ingest(arguments[1], arguments[2]);
    if (status == CUTLINE_OK) status = print_features(arguments[2], arguments[3], arguments[4]);
    if (status != CUTLINE_OK) (void)fprintf(stderr, "%s\n", cutline_error());
    return status != CUTLINE_OK;
}
