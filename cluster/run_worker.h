/* cluster/run_worker.h: `cutline run`, as a worker in a group. docs/architecture.md says how its
 * parts fit. */
#ifndef CUT_CLUSTER_RUN_WORKER_H
#define CUT_CLUSTER_RUN_WORKER_H

#include "engine/load/pipeline.h"
#include "service/http/server.h"

typedef struct {
    const char *advertised, *ca_file; /* Either may be NULL. */
    size_t memory_bytes;              /* 0 for the default. */
} cut_worker_settings;

/* As cut_service_run. */
cut_status cut_run_worker(const cut_ingest_request *request, cut_http_settings http,
                          const cut_worker_settings *settings, cut_error *err);

#endif
