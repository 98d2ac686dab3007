/* state/snapshot_progress.h: which scheduled snapshots are done. It is kept in the store, so that
 * one which its reader has deleted is not written again. */
#ifndef CUT_STATE_SNAPSHOT_PROGRESS_H
#define CUT_STATE_SNAPSHOT_PROGRESS_H

#include "state/writer.h"

enum { CUT_FEATURES, CUT_LABELLED, CUT_SNAPSHOT_KINDS };

typedef struct {
    uint64_t signature; /* Of the schedule that it is for. */
    /* No cut up to here is left to write; INT64_MIN if that is not known yet. */
    int64_t done_us[CUT_SNAPSHOT_KINDS];
} cut_snapshot_progress;

/* For any thread. */
cut_status cut_snapshot_progress_read(const cut_writer *writer, cut_snapshot_progress *out,
                                      cut_error *err);
cut_status cut_snapshot_progress_write(cut_writer *writer, const cut_snapshot_progress *progress,
                                       cut_error *err);
/* The earliest cut that is still to be written. */
int64_t cut_snapshot_progress_oldest_cut(const cut_plan *plan,
                                         const cut_snapshot_progress *progress);

int64_t cut_schedule_next_cut(const cut_schedule_spec *spec, int64_t after_us);
int cut_schedule_kinds(const cut_plan *plan); /* How many kinds of snapshot the graph has. */

/* The earliest cut that the rows of a snapshot have. An event graph's has the events since the
 * snapshot before it. */
int64_t cut_schedule_first_date(const cut_plan *plan, int64_t cut_us);

#endif
