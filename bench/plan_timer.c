/* Prints the seconds that a new process takes to read, certify and describe a graph, through
 * cutline.h.
 *
 *     plan_timer GRAPH */
#include "base/timestamp.h"
#include "cutline.h"

#include <stdio.h>

int main(int count, char **arguments) {
    if (count != 2) return 2;
    cutline_graph *graph = NULL;
    char *text = NULL;
    int64_t start_us = cut_steady_us();
    if (cutline_graph_load(arguments[1], &graph) != CUTLINE_OK ||
        cutline_plan(graph, NULL, &text) != CUTLINE_OK) {
        (void)fprintf(stderr, "plan_timer: %s\n", cutline_error());
        return 1;
    }
    printf("%.6f\n", (double)(cut_steady_us() - start_us) / 1e6);
    cutline_text_free(text);
    cutline_graph_free(graph);
    return 0;
}
