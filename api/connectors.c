/* api/connectors.c: cutline.h's calls for those who write a connector. */
#include "api/cutline.h"
#include "ingest/connectors/job.h"

void cutline_register(const char *name, cutline_connector *connector, void *context) {
    cut_connector_register(name, (cut_connector){connector, context});
}

bool cutline_job_answer(cutline_job *job, const char *json, struct ArrowArrayStream *rows) {
    return cut_connector_job_answer(job, json, rows);
}

void cutline_job_fail(cutline_job *job, cutline_status status, const char *message) {
    cut_connector_job_fail(job, (cut_status)status, message);
}
