/* state/erasure_reach.h: what an erasure leads to from one of a group's stores into another.
 *
 * An entity's orders may be in a shard, and their items among the copied nodes, so neither store
 * can find all that must go by itself. A reach has a list of keys, or NULL, for each node of the
 * plan. For the parent, they are the keys that go. For a node that is stored apart from the one
 * above it, they are the values of its edge's key. */
#ifndef CUT_STATE_ERASURE_REACH_H
#define CUT_STATE_ERASURE_REACH_H

#include "state/writer.h"

/* Both take a view that joins a shard and the copied nodes. The caller gives `out` with NULL for
 * each node, and owns the lists in it even after a failure. */

cut_status cut_erasure_find_reach(const cut_store *view, const cut_erasure *what, cut_slice **out,
                                  cut_error *err);
/* The keys in what->reach that rows of this shard which stay lead to as well. */
cut_status cut_erasure_find_shared(const cut_store *view, const cut_erasure *what, cut_slice **out,
                                   cut_error *err);

#endif
