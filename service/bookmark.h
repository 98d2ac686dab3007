/* service/bookmark.h: which scheduled snapshots are done. It is kept in the store, so that one
 * which its reader has deleted is not written again. */
#ifndef CUT_SERVICE_BOOKMARK_H
#define CUT_SERVICE_BOOKMARK_H

#include "service/desk.h"

enum { CUT_FEATURES, CUT_LABELLED, CUT_SNAPSHOT_KINDS };

typedef struct {
    uint64_t signature; /* Of the schedule that it is for. */
    /* No cut up to here is left to write; INT64_MIN if that is not known yet. */
    int64_t done_us[CUT_SNAPSHOT_KINDS];
} cut_bookmark;

cut_status cut_bookmark_read(const cut_writer *writer, cut_bookmark *out, cut_error *err);
cut_status cut_bookmark_save(cut_desk *desk, const cut_bookmark *mark, cut_error *err);
/* Moves a store's bookmark up to another store's, if that is for the same schedule. */
cut_status cut_bookmark_follow(cut_desk *desk, const cut_bookmark *other, cut_error *err);
/* Keeps retention away from the rows of the snapshots that are still to be written. */
cut_status cut_bookmark_guard_rows(cut_writer *writer, cut_error *err);

int64_t cut_schedule_next_cut(const cut_schedule_spec *spec, int64_t after_us);
int cut_schedule_kinds(const cut_plan *plan); /* How many of them the graph has. */
int64_t cut_bookmark_oldest_cut(const cut_plan *plan, const cut_bookmark *mark);

#endif
