/* workbench/job_slot.h: runs one long job at a time, such as reading sources, on the thread that
 * asks for it. A user who asks again no longer wants the earlier job, so that is stopped. */
#ifndef CUT_WORKBENCH_JOB_SLOT_H
#define CUT_WORKBENCH_JOB_SLOT_H

#include "base/observer.h"

#include <jansson.h>
#include <pthread.h>

#define CUT_JOB_WAS_REPLACED "a newer request has taken this one's place"

typedef struct {
    /* Whether a running job does work that a new one needs, and so should be left to finish. NULL
     * for never. */
    bool (*serves)(const void *running, const void *wanted);

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    uint64_t last_ticket, newest_waiting;
    const void *running; /* The job's subject; NULL if there is no job. */
    bool must_stop, is_closed;
    char activity[128];
    int64_t rows;
    double fraction;
} cut_job_slot;

#define CUT_EMPTY_JOB_SLOT(serves_function)                                                        \
    (cut_job_slot) {                                                                               \
        .serves = (serves_function), .lock = PTHREAD_MUTEX_INITIALIZER,                            \
        .has_changed = PTHREAD_COND_INITIALIZER                                                    \
    }

/* Take one as soon as a request arrives, so that it cannot overtake a later one. */
uint64_t cut_job_slot_ticket(cut_job_slot *slot);
/* Waits for the slot, and borrows subject until the job ends. It is CUT_CANCELLED, and there is
 * nothing to end, if a later ticket has come meanwhile. */
cut_status cut_job_slot_begin(cut_job_slot *slot, uint64_t ticket, const void *subject,
                              cut_error *err);
void cut_job_slot_end(cut_job_slot *slot);
/* Stops the running job, and all later ones. */
void cut_job_slot_close(cut_job_slot *slot);

/* For the job's observer. Returns whether it should go on. */
bool cut_job_slot_note(cut_job_slot *slot, const char *activity, int64_t rows, double fraction);
/* How far the running job has got; null if there is none. */
json_t *cut_job_slot_report(cut_job_slot *slot);

#endif
