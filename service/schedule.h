/* service/schedule.h: writes a snapshot for each scheduled cut once the watermark has passed
 * it, and another, with labels, once it has passed their window. */
#ifndef CUT_SERVICE_SCHEDULE_H
#define CUT_SERVICE_SCHEDULE_H

#include "service/retrying_task.h"
#include "state/snapshot_progress.h"

/* task is zeroed. Stop it through its thread. */
cut_status cut_schedule_start(cut_retrying_task *task, cut_committer *committer, cut_error *err);

/* Moves a store's progress up to another store's, if that is for the same schedule. */
cut_status cut_schedule_follow(cut_committer *committer, const cut_snapshot_progress *other,
                               cut_error *err);
/* Fails if the plan's snapshots could not start. It may make their folder. */
cut_status cut_schedule_check(const cut_plan *plan, cut_error *err);

#endif
