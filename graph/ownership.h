/* graph/ownership.h: which nodes' rows are an entity's own, and so go when it is forgotten. */
#ifndef CUT_GRAPH_OWNERSHIP_H
#define CUT_GRAPH_OWNERSHIP_H

#include "graph/plan.h"

/* An entity owns the rows that its key leads to, and those that their primary keys lead to. Rows
 * that are reached by any other column, such as a product or a country, are shared. */
static inline bool cut_node_is_owned(const cut_node *node) {
    const cut_node *above = node->above;
    return !above || (cut_node_is_owned(above) && (node->above_key.id == above->key.id ||
                                                   node->above_key.id == above->primary_key.id));
}

#endif
