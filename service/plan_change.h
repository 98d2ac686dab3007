/* service/plan_change.h: brings a running service to a new plan.
 *
 * It copies the store, as links to its files, and opens the copy with the new plan as any ingest
 * would. The running plan goes on meanwhile, and what it stores reaches the copy through a catch-up
 * log. Once the copy is level, the running committer is held for one last replay, the copy becomes
 * the store, and new requests go to the new plan. A failure before that step changes nothing. */
#ifndef CUT_SERVICE_PLAN_CHANGE_H
#define CUT_SERVICE_PLAN_CHANGE_H

#include "service/frontend.h"
#include "service/served_plan.h"

/* For a thread of its own, while the main thread commits for `running` and carries out no order.
 * `next` has its request, its service status and its runner's limits. The observer may cancel.
 * If it succeeds, next's threads have started and the server gives it every new request. Either
 * way, the caller stops and closes the runner that is left over. */
cut_status cut_plan_change_run(cut_frontend *frontend, cut_served_plan *running,
                               cut_served_plan *next, const cut_observer *observer, cut_error *err);

#endif
