/* engine/served/erasure.h: takes what `forget` has erased from a store out of its log of served
 * rows too. */
#ifndef CUT_ENGINE_SERVED_ERASURE_H
#define CUT_ENGINE_SERVED_ERASURE_H

#include "state/writer.h"

/* `what` has been erased from the store, and no service has a file of the log open. It does nothing
 * unless the graph has a log, and no workers. */
cut_status cut_erase_from_log(const cut_plan *plan, cut_erasure *what, cut_buffer *report,
                              cut_error *err);

/* A group's workers append to their files while any of them erases, so there a line is written over
 * with one of the same size. That takes no lock, and may be done any number of times. Only lines
 * from stores that had not yet applied the order go. */
typedef struct {
    const cut_plan *plan;
    cut_erasure *what; /* With its parent's keys; or NULL for every such line. */
    int64_t offset;    /* Of the order, in the group's journal. */
} cut_group_erasure;

/* report may be NULL. It counts the lines that any worker has erased for this order. */
cut_status cut_erase_from_group_log(cut_group_erasure erasure, cut_buffer *report, cut_error *err);
/* The same for whole lines that are not written yet. Returns how many it erased. */
int64_t cut_erase_from_group_lines(cut_group_erasure erasure, cut_buffer *lines);

#endif
