/* state/past/parts.h: what the files behind past.h share.
 *
 *     opening.c   the view, and what the journal says of graphs, writers and erasures
 *     restored.c  the rows that the store has dropped, as runs
 *     masking.c   moving to a commit, and hiding rows
 *     copies.c    commits of other copies of a group's store */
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
    size_t later;                /* The number of the same event's next settlement; or 0. */
    bool takes_settled_row;
    size_t first_record, record_count; /* Those that it took in, among the past's. */
} cut_settlement;

/* A time in which the store had no commit. Neither end is part of it. */
typedef struct {
    int64_t last_commit_us, opened_us;
} cut_pause;

/* One of the stores that today's view is made of. A group's has two. */
typedef struct {
    cut_past *past;
    const cut_store *today;
    cut_page_store page_store;
    int64_t journal_start_us;
    CUT_LIST(cut_pause) pauses;
} cut_past_part;

typedef struct {
    cut_row_mask mask; /* First, so that its functions find the rest. */
    cut_past *past;
    const cut_node *node;
    const cut_node_state *today;
    const cut_past_part *part;
    bool is_of_other_copy; /* The commit at hand. */
    /* For each range of places, the last erasure that took rows there; NULL if none is known. */
    int64_t *erasures;
    int64_t last_erasure_us;
} cut_past_node;

struct cut_past {
    const cut_store *today;
    cut_store *store;
    cut_past_node *nodes; /* As in the plan. */
    int64_t since_us;     /* Rows that were dropped before it are not restored. */
    cut_past_part parts[2];
    CUT_LIST(cut_settlement) settlements;
    cut_late_records settled_records;
    int64_t first_retractions; /* No settlement is missing from this count on. */

    const cut_commit *commit;
    cut_past_loss doubt; /* Of any row from that commit. */
    cut_past_reading reading;
    cut_past_findings findings;
    cut_arena arena, truncates;
};

/* restored.c */
cut_status cut_past_restore_rows(cut_past *past, const cut_observer *observer, cut_error *err);

/* copies.c */
cut_past_loss cut_past_loss_in_other_copy(const cut_past_node *at, int64_t current_us);

/* masking.c */
cut_row_mask cut_past_mask(void);

#endif
