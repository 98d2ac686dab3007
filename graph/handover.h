/* graph/handover.h: what a plan says about a node that has several sources, each for a span of
 * time. A record that comes from before the start of its source's span is called early. */
#ifndef CUT_GRAPH_HANDOVER_H
#define CUT_GRAPH_HANDOVER_H

#include "graph/plan.h"

static inline bool cut_node_hands_over(const cut_node *node) {
    return node->source.addresses.count > 1;
}

/* The timestamp that puts a record in a span. Where it is NULL, cut_node_clock does. */
static inline cut_column_id cut_node_span_key(const cut_node *node) {
    return node->known_key != CUT_NO_COLUMN ? node->known_key : cut_node_clock(node);
}

/* Whether an early record is looked up by its primary key alone. Such a node stores only the
 * records that pass its filters and its slice, so it also lists the keys of its history's others.
 */
static inline bool cut_node_lists_history_keys(const cut_node *node) {
    return cut_node_hands_over(node) && !cut_node_replaces(node) &&
           node->primary_key.id != CUT_NO_COLUMN;
}

/* Whether the keys of this source's records are listed: it is any but the last. */
static inline bool cut_source_lists_keys(const cut_node *node, const cut_source_address *address) {
    return cut_node_lists_history_keys(node) && address->until_us != INT64_MAX;
}

#endif
