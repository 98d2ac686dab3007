/* state/past/parts.h: what the files behind past.h share.
 *
 *     opening.c   the view, and what the journal says of graphs, writers and erasures
 *     restored.c  the rows that the store has dropped, as runs
 *     masking.c   moving to a commit, and hiding rows */
#ifndef CUT_STATE_PAST_PARTS_H
#define CUT_STATE_PAST_PARTS_H

#include "state/journal.h"
#include "state/past/past.h"
#include "state/store_parts.h"
#include "state/tables/row_mask.h"

/* Marks the runs of restored rows. */
#define CUT_RESTORED_RUN (UINT64_C(1) << 62)

/* A restored row of an event has the number of its settlement, from 1, above its revision. */
enum { CUT_SETTLEMENT_SHIFT = 32 };

/* One time that an event's rows were replaced by one. */
typedef struct {
    int64_t retractions;         /* How many the parent had before it. */
    cut_late_record last, first; /* The records that gave the event its values, and its place. */
} cut_settlement;

/* A time in which the store had no commit. Neither end is part of it. */
typedef struct {
    int64_t last_commit_us, opened_us;
} cut_pause;

typedef struct {
    cut_row_mask mask; /* First, so that its functions find the rest. */
    cut_past *past;
    const cut_node *node;
    const cut_node_state *today;
    /* For each range of places, the last erasure that took rows there; NULL if none is known. */
    int64_t *erasures;
} cut_past_node;

struct cut_past {
    const cut_store *today;
    cut_store *store;
    cut_past_node *nodes; /* As in the plan. */
    int64_t since_us;     /* Rows that were dropped before it are not restored. */
    int64_t journal_start_us;
    CUT_LIST(cut_pause) pauses;
    CUT_LIST(cut_settlement) settlements;
    int64_t first_retractions; /* No settlement is missing from this count on. */

    const cut_commit *commit;
    cut_past_reading reading;
    cut_past_findings findings;
    cut_arena arena, truncates;
};

/* restored.c */
cut_status cut_past_restore_rows(cut_past *past, const cut_observer *observer, cut_error *err);

/* masking.c */
cut_row_mask cut_past_mask(void);

#endif
