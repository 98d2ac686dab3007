#include "workbench/job_slot.h"

#include "base/json.h"

#include <stdio.h>

uint64_t cut_job_slot_ticket(cut_job_slot *slot) {
    pthread_mutex_lock(&slot->lock);
    uint64_t ticket = ++slot->last_ticket;
    pthread_mutex_unlock(&slot->lock);
    return ticket;
}

cut_status cut_job_slot_begin(cut_job_slot *slot, uint64_t ticket, const void *subject,
                              cut_error *err) {
    pthread_mutex_lock(&slot->lock);
    if (ticket > slot->newest_waiting) {
        slot->newest_waiting = ticket;
        slot->must_stop |= slot->running && !(slot->serves && slot->serves(slot->running, subject));
        pthread_cond_broadcast(&slot->has_changed);
    }
    while (slot->running && ticket == slot->newest_waiting)
        pthread_cond_wait(&slot->has_changed, &slot->lock);
    bool may_run = ticket == slot->newest_waiting && !slot->is_closed;
    if (may_run) {
        slot->running = subject;
        slot->must_stop = false;
        slot->activity[0] = '\0';
        slot->rows = 0;
        slot->fraction = -1;
    }
    pthread_mutex_unlock(&slot->lock);
    return may_run ? CUT_OK : CUT_FAIL(err, CUT_CANCELLED, CUT_JOB_WAS_REPLACED);
}

void cut_job_slot_end(cut_job_slot *slot) {
    pthread_mutex_lock(&slot->lock);
    slot->running = NULL;
    pthread_cond_broadcast(&slot->has_changed);
    pthread_mutex_unlock(&slot->lock);
}

void cut_job_slot_close(cut_job_slot *slot) {
    pthread_mutex_lock(&slot->lock);
    slot->is_closed = slot->must_stop = true;
    pthread_mutex_unlock(&slot->lock);
}

bool cut_job_slot_note(cut_job_slot *slot, const char *activity, int64_t rows, double fraction) {
    pthread_mutex_lock(&slot->lock);
    (void)snprintf(slot->activity, sizeof slot->activity, "%s", activity);
    slot->rows = rows;
    slot->fraction = fraction;
    bool goes_on = !slot->must_stop;
    pthread_mutex_unlock(&slot->lock);
    return goes_on;
}

json_t *cut_job_slot_report(cut_job_slot *slot) {
    pthread_mutex_lock(&slot->lock);
    json_t *report = !slot->running
                         ? json_null()
                         : json_pack("{s:o,s:I,s:o}", "activity", cut_json_text(slot->activity),
                                     "rows", (json_int_t)slot->rows, "fraction",
                                     slot->fraction >= 0 ? json_real(slot->fraction) : json_null());
    pthread_mutex_unlock(&slot->lock);
    return report;
}
