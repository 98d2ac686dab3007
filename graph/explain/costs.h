/* graph/explain/costs.h: the columns whose cost grows with an entity's rows. */
#ifndef CUT_GRAPH_EXPLAIN_COSTS_H
#define CUT_GRAPH_EXPLAIN_COSTS_H

#include <jansson.h>

#include "graph/plan.h"

/* An array with an object for each node and cause: `node`, `columns`, `why` and `alternative`. */
json_t *cut_json_of_costs(const cut_plan *plan);
void cut_lay_out_costs(const json_t *costs, cut_buffer *out);

#endif
