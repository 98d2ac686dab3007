/* engine/serve/worker.h: a thread of a service that reaches outside the process. What goes wrong
 * out there is logged, shown and tried again; only a fault in the graph or in the store ends the
 * service. */
#ifndef CUT_ENGINE_SERVE_WORKER_H
#define CUT_ENGINE_SERVE_WORKER_H

#include "base/thread.h"
#include "engine/serve/desk.h"

typedef struct cut_service_worker cut_service_worker;

/* It is the first member of each kind of worker, and must not move once it has started. */
struct cut_service_worker {
    /* Works until it is told to stop, has nothing more to do, or fails. */
    cut_status (*attempt)(cut_service_worker *worker, cut_error *err);
    bool can_wait; /* For the processor, until lookups and ingest are done with it. */
    cut_desk *desk;
    cut_health *health;
    cut_thread thread;
    cut_observer observer; /* It logs warnings, and cancels when the thread is to stop. */
    int64_t pause_us;
};

cut_status cut_service_worker_start(cut_service_worker *worker, cut_error *err);
/* For an attempt to say that all is well. */
void cut_service_worker_succeeds(cut_service_worker *worker);

#endif
