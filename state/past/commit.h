/* state/past/commit.h: what must be known of a commit to read a store as of it later. */
#ifndef CUT_STATE_PAST_COMMIT_H
#define CUT_STATE_PAST_COMMIT_H

#include "graph/plan.h"
#include "state/node_state.h"

typedef struct {
    cut_lineage lineage;
    int64_t recorded, retractions, retired_streams;
    CUT_LIST(int64_t) next; /* Of each stream. A node with `rows` has none. */
} cut_committed_node;

typedef struct {
    int64_t time_us;
    cut_digest plan;
    CUT_LIST(cut_committed_node) nodes; /* As in that plan. */
} cut_commit;

#endif
