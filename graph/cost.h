/* graph/cost.h: which aggregates cost the same however many rows an entity has, and which read
 * them.
 */
#ifndef CUT_GRAPH_COST_H
#define CUT_GRAPH_COST_H

#include "graph/plan.h"

/* Whether a node's histories can keep this aggregate's states. */
bool cut_node_can_summarize(const cut_node *node, const cut_aggregate *aggregate);

/* Both are NULL if the cost is bounded. */
typedef struct {
    const char *why, *alternative;
} cut_linear_cost;

cut_linear_cost cut_cost_of_aggregate(const cut_node *node, const cut_aggregate *aggregate);

#endif
