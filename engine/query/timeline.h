/* engine/query/timeline.h: a spine of the moments at which a node's rows change: for each entity in
 * turn, each time at which one of its rows is dated, becomes known, or gets a new version. */
#ifndef CUT_ENGINE_QUERY_TIMELINE_H
#define CUT_ENGINE_QUERY_TIMELINE_H

#include "ingest/spine.h"
#include "state/store.h"

/* Borrows its arguments. node is keyed by the entity, and has a clock. */
cut_spine_reader *cut_timeline_open(const cut_store *store, const cut_plan *plan,
                                    const cut_node *node, const cut_slice *slice, int64_t first_us,
                                    int64_t last_us);

#endif
