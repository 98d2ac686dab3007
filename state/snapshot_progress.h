/* state/snapshot_progress.h: which scheduled snapshots are done. It is kept in the store, so that
 * one which its reader has deleted is not written again. */
#ifndef CUT_STATE_SNAPSHOT_PROGRESS_H
#define CUT_STATE_SNAPSHOT_PROGRESS_H

#include "service/committer.h"

enum { CUT_FEATURES, CUT_LABELLED, CUT_SNAPSHOT_KINDS };

typedef struct {
    uint64_t signature; /* Of the schedule that it is for. */
    /* No cut up to here is left to write; INT64_MIN if that is not known yet. */
    int64_t done_us[CUT_SNAPSHOT_KINDS];
} cut_snapshot_progress;

cut_status cut_snapshot_progress_read(const cut_writer *writer, cut_snapshot_progress *out,
                                      cut_error *err);
cut_status cut_snapshot_progress_save(cut_committer *committer,
                                      const cut_snapshot_progress *progress, cut_error *err);
/* Moves a store's snapshot progress up to another store's, if that is for the same schedule. */
cut_status cut_snapshot_progress_follow(cut_committer *committer,
                                        const cut_snapshot_progress *other, cut_error *err);
/* Keeps retention away from the rows of the snapshots that are still to be written. */
cut_status cut_snapshot_progress_guard_rows(cut_writer *writer, cut_error *err);

int64_t cut_schedule_next_cut(const cut_schedule_spec *spec, int64_t after_us);
int cut_schedule_kinds(const cut_plan *plan); /* How many of them the graph has. */
int64_t cut_snapshot_progress_oldest_cut(const cut_plan *plan,
                                         const cut_snapshot_progress *progress);

#endif
