/* graph/cost.h: which aggregates cost the same however many rows an entity has, and which read
 * them.
 */
#ifndef CUT_GRAPH_COST_H
#define CUT_GRAPH_COST_H

#include "graph/plan.h"

/* Whether a node's histories can keep this aggregate's states. */
bool cut_node_can_summarize(const cut_node *node, const cut_aggregate *aggregate);

/* Whether its features may be read from a table of the latest version of each row. */
static inline bool cut_node_uses_latest_rows(const cut_node *node) {
    return node->role == CUT_REDUCED && cut_node_stored_key(node)->id != node->key.id &&
           cut_node_stored_date(node) != CUT_NO_COLUMN && !cut_node_ranks_by_known(node) &&
           node->source.retention.us == 0;
}

/* Both are NULL if the cost is bounded. */
typedef struct {
    const char *why, *alternative;
} cut_linear_cost;

cut_linear_cost cut_cost_of_aggregate(const cut_node *node, const cut_aggregate *aggregate,
                                      bool is_label);

#endif
