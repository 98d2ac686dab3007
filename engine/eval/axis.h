/* engine/eval/axis.h: the cuts that are asked for, as positions on a line. A row that holds at
 * many cuts is kept once, with the positions from which and up to which it holds. */
#ifndef CUT_ENGINE_EVAL_AXIS_H
#define CUT_ENGINE_EVAL_AXIS_H

#include "base/order.h"
#include "graph/plan.h"

/* Beyond any time, with room to add a few without overflow. */
#define CUT_FAR_US (INT64_C(1) << 60)

/* With cuts, a position is an index among them. Without, as for a spine, it is the time itself. */
typedef struct {
    const cut_cell *cuts;
    size_t count;
} cut_axis;

static inline int64_t cut_axis_begin(const cut_axis *axis) {
    return axis->cuts ? 0 : -4 * CUT_FAR_US;
}
static inline int64_t cut_axis_end(const cut_axis *axis) {
    return axis->cuts ? (int64_t)axis->count : 4 * CUT_FAR_US;
}
static inline int64_t cut_axis_time(const cut_axis *axis, int64_t position) {
    return axis->cuts ? axis->cuts[position].integer : position;
}
/* Of the first cut at or after a time. */
static inline int64_t cut_axis_position(const cut_axis *axis, int64_t time_us) {
    return axis->cuts ? (int64_t)cut_lower_bound(axis->cuts, 0, axis->count, time_us) : time_us;
}

/* The times from cut + low to cut + high, both included. Every rule about `closed` ends here. */
typedef struct {
    int64_t low, high;
} cut_window;

#define CUT_ALL_TIME ((cut_window){-CUT_FAR_US, CUT_FAR_US})

/* length_us is 0 for no limit. */
static inline cut_window cut_window_before(const cut_plan *plan, int64_t length_us) {
    return (cut_window){length_us == 0 ? -CUT_FAR_US
                                       : -length_us + (plan->closed != CUT_CLOSED_LEFT),
                        plan->closed == CUT_CLOSED_RIGHT ? 0 : -1};
}

/* With no window of its own, a feature starts where the compute period does, whatever its offset.
 * Its frame may start it later. */
static inline cut_window cut_window_of_feature(const cut_plan *plan, const cut_aggregate *feature) {
    if (feature->frame.kind == CUT_THIS_PERIOD)
        return cut_window_before(plan, cut_window_frame_reach_us(&feature->frame));
    cut_window window =
        cut_window_before(plan, feature->window_us ? feature->window_us + feature->offset_us
                                                   : plan->compute_period.us);
    window.high -= feature->offset_us;
    return window;
}

/* A session goes on until the cut is this far after its newest row. */
static inline int64_t cut_session_timeout_us(const cut_aggregate *feature) {
    return feature->frame.gap.us + feature->offset_us;
}

/* The dates of a node's rows that make their key an entity of a parent with no source. */
static inline cut_window cut_window_of_presence(const cut_plan *plan, const cut_node *node) {
    cut_window window = cut_window_before(plan, 0);
    if (node->source.retention.us > 0) window.low = 1 - node->source.retention.us;
    return window;
}

static inline cut_window cut_window_after(const cut_plan *plan, int64_t length_us) {
    return (cut_window){plan->closed != CUT_CLOSED_LEFT,
                        length_us - (plan->closed != CUT_CLOSED_RIGHT)};
}

/* Which of a node's records are its rows at a cut. */
typedef struct {
    cut_window date;
    int64_t as_of;     /* The version that counts is the latest up to cut + as_of. */
    bool heeds_known;  /* The known key, too, must be no later than that. */
    bool is_all_known; /* Its records rank by their known times, but none waits for its own. */
} cut_timing;

/* Only labels read rows as of a time after the cut. */
static inline bool cut_timing_is_of_labels(cut_timing timing) { return timing.as_of > 0; }

#endif
