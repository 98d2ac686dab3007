/* service/duty.h: a thread of a service that reaches outside the process. What goes wrong
 * out there is logged, shown and tried again; only a fault in the graph or in the store ends the
 * service. */
#ifndef CUT_SERVICE_DUTY_H
#define CUT_SERVICE_DUTY_H

#include "base/thread.h"
#include "service/desk.h"

typedef struct cut_duty cut_duty;

/* It is the first member of each kind of duty, and must not move once it has started. */
struct cut_duty {
    /* Works until it is told to stop, has nothing more to do, or fails. */
    cut_status (*attempt)(cut_duty *duty, cut_error *err);
    bool can_wait; /* For the processor, until lookups and ingest are done with it. */
    cut_board *board;
    cut_desk *desk;
    cut_health *health;
    cut_thread thread;
    cut_observer observer; /* It logs warnings, and cancels when the thread is to stop. */
    int64_t pause_us;
};

cut_status cut_duty_start(cut_duty *duty, cut_error *err);
/* For an attempt to say that all is well. */
void cut_duty_succeeds(cut_duty *duty);

#endif
