/* engine/serve/follower.h: reads one node's history, and then follows its last source. */
#ifndef CUT_ENGINE_SERVE_FOLLOWER_H
#define CUT_ENGINE_SERVE_FOLLOWER_H

#include "engine/serve/worker.h"

typedef struct {
    cut_service_worker worker;
    const cut_node *node;
    cut_source_options options;
    size_t follow_ms;
    int64_t tell_due_us, log_due_us;
} cut_follower;

/* limits has this node's share of the memory for sources. Stop it through its worker's thread. */
cut_status cut_follower_start(cut_follower *follower, cut_desk *desk, const cut_node *node,
                              const cut_limits *limits, cut_error *err);

#endif
