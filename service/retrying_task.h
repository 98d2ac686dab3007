/* service/retrying_task.h: a thread of a service that reaches outside the process. What goes wrong
 * out there is logged, shown and tried again; only a fault in the graph or in the store ends the
 * service. */
#ifndef CUT_SERVICE_RETRYING_TASK_H
#define CUT_SERVICE_RETRYING_TASK_H

#include "base/thread.h"
#include "service/committer.h"

typedef struct cut_retrying_task cut_retrying_task;

/* It is the first member of each kind of task, and must not move once it has started. */
struct cut_retrying_task {
    /* Works until it is told to stop, has nothing more to do, or fails. */
    cut_status (*attempt)(cut_retrying_task *task, cut_error *err);
    bool can_wait; /* For the processor, until lookups and ingest are done with it. */
    cut_service_status *service_status;
    cut_committer *committer;
    cut_health *health;
    cut_thread thread;
    cut_observer observer; /* It logs warnings, and cancels when the thread is to stop. */
    int64_t pause_us;
};

cut_status cut_retrying_task_start(cut_retrying_task *task, cut_error *err);
/* For an attempt to say that all is well. */
void cut_retrying_task_succeeds(cut_retrying_task *task);

#endif
