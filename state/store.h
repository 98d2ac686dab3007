/* state/store.h: one view of a store, which never changes, and which any number of threads may
 * use. Any number of processes may read a store, beside the one that writes it. */
#ifndef CUT_STATE_STORE_H
#define CUT_STATE_STORE_H

#include "slices/slice.h"
#include "state/limits.h"
#include "state/node_state.h"
#include "state/sharing.h"
#include "state/table.h"

typedef struct cut_store cut_store;

cut_status cut_store_open(const char *folder, const cut_limits *limits, cut_store **out,
                          cut_error *err);
/* A view of a group's shard that also has the nodes which its worker keeps whole. It borrows both.
 */
cut_store *cut_store_join(const cut_store *shard, const cut_store *copied, const cut_slice *slice);
/* Refuses what would need all the nodes of a store that has this slice, if it is a group's. */
cut_status cut_check_is_alone(const cut_slice *slice, cut_error *err);
/* In a group, the nodes that are kept whole have a store apart from the shards'. */
static inline bool cut_slice_stores_whole_nodes(const cut_slice *slice) {
    return !cut_slice_is_partition(slice) || slice->partition.index == slice->partition.count;
}
static inline bool cut_slice_stores_node(const cut_slice *slice, const cut_node *node) {
    return !cut_slice_is_partition(slice) ||
           (cut_node_why_whole(node) != NULL) == cut_slice_stores_whole_nodes(slice);
}
void cut_store_free(cut_store *store);

const cut_plan *cut_store_plan(const cut_store *store);
const cut_slice *cut_store_slice(const cut_store *store); /* NULL when it holds every entity. */
const cut_limits *cut_store_limits(const cut_store *store);
const cut_node_state *cut_store_node_state(const cut_store *store, const cut_node *node);
/* node is the store's own, or one of another plan that has the same name and definition.
 * A node that the store does not know has an empty table. The layout lives in arena. */
cut_table cut_store_table(const cut_store *store, const cut_plan *plan, const cut_node *node,
                          cut_table_kind kind, cut_arena *arena);
/* Whether CUT_TABLE_LATEST has just the rows that a node's features read, at this cut and later. */
bool cut_store_has_latest_rows(const cut_store *store, const cut_plan *plan, const cut_node *node,
                               int64_t cut_us);
/* Makes a table from another view read this one. */
void cut_store_point_table(const cut_store *store, const cut_node *node, cut_table_kind kind,
                           cut_table *table);
/* A part of a node's rows that has all those which `earlier`, a view from the same writer, lacks.
 * A change stream's are as they are stored. */
cut_table cut_store_newer_rows(const cut_store *store, const cut_store *earlier,
                               const cut_node *node, cut_arena *arena);

/* Of a view that a writer published: it rises with each. */
uint64_t cut_store_sequence(const cut_store *store);
cut_store_shape cut_store_measure(const cut_store *store);
int64_t cut_store_disk_bytes(const cut_store *store);
/* A view that describes rows which lie elsewhere, and has none. It borrows plan, and copies the
 * states, which are as in the plan and have no streams. */
cut_store *cut_store_of_metadata(const cut_plan *plan, const cut_slice *slice,
                                 const cut_limits *limits, const cut_node_state *states,
                                 cut_store_shape shape, int64_t disk_bytes);

/* Visits a node's quarantined records by stream and position, lending each for the call. A view
 * that a writer published shows those of the writer's latest commit. */
cut_status cut_store_rejects(const cut_store *store, const cut_node *node, cut_reject_visitor visit,
                             void *context, cut_error *err);

#endif
