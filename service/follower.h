/* service/follower.h: reads one node's history, and then follows its last source. */
#ifndef CUT_SERVICE_FOLLOWER_H
#define CUT_SERVICE_FOLLOWER_H

#include "engine/load/stored_history.h"
#include "service/duty.h"

typedef struct cut_follower cut_follower;

/* How a follower reads the source that its options name: to its end, or until it fails. */
typedef struct {
    const void *context;
    cut_status (*read)(cut_follower *follower, cut_streams *streams, cut_error *err);
} cut_way_to_read;

struct cut_follower {
    cut_duty duty;
    const cut_node *node;
    cut_way_to_read way;
    cut_source_options options;
    cut_stored_history history;
    size_t follow_ms;
    int64_t tell_due_us, log_due_us;
};

/* limits has this node's share of the memory for sources. Stop it through its duty's thread. */
cut_status cut_follower_start(cut_follower *follower, cut_desk *desk, const cut_node *node,
                              cut_way_to_read way, const cut_limits *limits, cut_error *err);
/* The usual way. */
cut_status cut_follower_read(cut_follower *follower, cut_streams *streams, cut_error *err);
/* For another way to hand in what it has read. */
cut_status cut_follower_store(cut_follower *follower, const cut_source_batch *batch,
                              cut_streams *streams, cut_error *err);

#endif
