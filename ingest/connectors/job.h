/* ingest/connectors/job.h: one request to a connector. It runs on a thread of its own, so that a
 * driver that is waiting holds up no commit and no Ctrl-C, and it works one answer ahead. */
#ifndef CUT_INGEST_CONNECTORS_JOB_H
#define CUT_INGEST_CONNECTORS_JOB_H

#include "base/observer.h"
#include "ingest/connectors/address.h"

#include <jansson.h>

/* Zeroed, it is none. */
typedef struct {
    json_t *note;
    cut_arrow_stream rows; /* Its release is NULL if there are none. */
} cut_connector_answer;

void cut_connector_answer_free(cut_connector_answer *answer);
const char *cut_connector_answer_text(const cut_connector_answer *answer,
                                      const char *name); /* Or "". */
int64_t cut_connector_answer_number(const cut_connector_answer *answer,
                                    const char *name); /* Or 0. */

/* Takes the request, to which it adds the address. rows, which may be NULL, is lent to the
 * connector until the job is freed. */
cut_status cut_connector_job_start(const cut_address *address, json_t *request,
                                   cut_arrow_stream *rows, cut_connector_job **out, cut_error *err);
/* Frees *answer, and waits a moment for the next. If it gives none, *is_over says why. */
cut_status cut_connector_job_poll(cut_connector_job *job, const cut_observer *observer,
                                  cut_connector_answer *answer, bool *is_over, cut_error *err);
/* The same, but it waits until there is an answer, the job is over, or the observer cancels. */
cut_status cut_connector_job_next(cut_connector_job *job, const cut_observer *observer,
                                  cut_connector_answer *answer, cut_error *err);
/* A connector that was lent no rows or file, and does not stop soon, is left to end by itself. */
void cut_connector_job_free(cut_connector_job *job);

/* Runs a whole job, and keeps the note of its last answer, or NULL, for the caller to release. */
cut_status cut_connector_ask(const cut_address *address, json_t *request, cut_arrow_stream *rows,
                             const cut_observer *observer, json_t **out, cut_error *err);

/* The connector's side, as in cutline.h. */
bool cut_connector_job_answer(cut_connector_job *job, const char *json, cut_arrow_stream *rows);
void cut_connector_job_fail(cut_connector_job *job, cut_status status, const char *message);

#endif
