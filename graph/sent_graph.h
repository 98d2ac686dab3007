/* graph/sent_graph.h: plans a graph that a service's client has sent. */
#ifndef CUT_GRAPH_SENT_GRAPH_H
#define CUT_GRAPH_SENT_GRAPH_H

#include "graph/plan.h"

/* As cut_plan_parse, but it opens no file, and so leaves out the graph's own `rules`. Nor does it
 * read the environment: it refuses a variable anywhere but in an address. */
cut_status cut_plan_parse_sent(const char *text, const char *path, const char *folder,
                               cut_plan **out, cut_error *err);

#endif
