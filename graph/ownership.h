/* graph/ownership.h: which nodes' rows are an entity's own, and so go when it is forgotten. */
#ifndef CUT_GRAPH_OWNERSHIP_H
#define CUT_GRAPH_OWNERSHIP_H

#include "graph/plan.h"

/* Whether its rows belong to those of the node above: their key or their primary key leads to it.
 * Rows that are reached by any other column, such as a product or a country, are shared. So are the
 * rows of a parent or a lookup under another key, such as the customers whom one has referred. */
static inline bool cut_node_hangs_on_above(const cut_node *node) {
    const cut_node *above = node->above;
    const cut_node *base = node->shares.base;
    if (base && (base->role == CUT_PARENT || base->role == CUT_LOOKED_UP)) return false;
    return node->above_key.id == above->key.id || node->above_key.id == above->primary_key.id;
}

static inline bool cut_node_is_owned(const cut_node *node) {
    return !node->above || (cut_node_is_owned(node->above) && cut_node_hangs_on_above(node));
}

#endif
