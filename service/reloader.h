/* service/reloader.h: decides when a service by itself changes its plan (plan_change.h), and frees
 * the plans that it has left. One change runs at a time, and a later graph takes its place. All of
 * its calls are for the main thread. */
#ifndef CUT_SERVICE_RELOADER_H
#define CUT_SERVICE_RELOADER_H

#include "service/frontend.h"
#include "service/served_plan.h"

/* Set the first five members, and zero the rest. It must not move. */
typedef struct {
    cut_frontend *frontend;
    size_t memory_bytes;
    cut_served_plan *running;   /* From malloc. */
    const cut_plan *first_plan; /* It is the caller's to free, with its request. */
    cut_sharing *sharing;       /* The store's, once that is open. Each writer hands it on. */

    cut_ingest_request waiting; /* Its plan is NULL if none waits. */
    uint64_t order_number;      /* The latest. */
    cut_served_plan *next;      /* The one that is being built; or NULL. */
    cut_served_plan *left_over; /* One that was replaced or given up; or NULL. */
    bool is_withdrawn;          /* `next` is no longer wanted. */
    cut_thread thread;          /* It builds `next`, or closes `left_over`. */
    atomic_bool is_done;
    cut_status outcome;
    cut_error reason;
} cut_reloader;

/* Call it about ten times a second, in the runner's loop. It returns whether `running` has changed;
 * the caller then leaves the old runner's loop before it calls again. */
bool cut_reloader_tend(cut_reloader *reloader);
/* Gives up a change that has not reached its swap. `running` may have changed. */
void cut_reloader_stop(cut_reloader *reloader);
/* Once no request is left, and running's runner has stopped. It frees that too. */
void cut_reloader_close(cut_reloader *reloader);

#endif
