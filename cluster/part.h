/* cluster/part.h: one store's part of a question to the whole group. The question is a head, which
 * says what is asked of which store, and then whatever that kind of question needs. */
#ifndef CUT_CLUSTER_PART_H
#define CUT_CLUSTER_PART_H

#include "base/observer.h"
#include "cluster/frames.h"
#include "state/view.h"

typedef enum {
    CUT_PART_ROWS,       /* See shard_request.h. The others are answered with bytes. */
    CUT_PART_REJECTS,    /* shard_rejects.h */
    CUT_PART_INSPECTION, /* shard_inspection.h */
    CUT_PART_REACH,      /* shard_reach.h */
    CUT_PART_REPLAY,     /* An inspection that waits for the sources. */
    CUT_PART_KINDS,
} cut_part_kind;

typedef struct {
    cut_part_kind kind;
    uint32_t store;
    cut_freshness_need need;
} cut_part_head;

void cut_wire_add_part_head(cut_buffer *out, const cut_plan *plan, cut_part_head head);
/* Checks that the asker runs the same plan. */
cut_status cut_wire_part_head(cut_wire *wire, const cut_plan *plan, cut_part_head *out,
                              cut_error *err);

/* Takes each piece of an answer, one call at a time. */
typedef struct {
    void *context;
    cut_status (*take)(void *context, cut_bytes piece, cut_error *err);
} cut_piece_consumer;

/* What the worker that answers is given. It borrows all of these. */
typedef struct {
    cut_wire question; /* After its head. */
    cut_view *view;
    cut_piece_consumer answer;
    const cut_observer *observer;
    int64_t asked_us; /* For a replay, a time up to which the view has all; else 0. */
} cut_part;

#endif
