/* service/service.h: `cutline run` outside a group. A thread for each node reads its source into
 * the one writer (committer.h). Each commit publishes a view (service_status.h), which lookups, the
 * sink and the scheduled snapshots read without ever waiting for the writer. A new graph
 * gets all of those anew (reloader.h). */
#ifndef CUT_SERVICE_SERVICE_H
#define CUT_SERVICE_SERVICE_H

#include "engine/load/pipeline.h"
#include "service/http/server.h"

/* It runs until the request's observer cancels it, and that is a success. memory_bytes is 0 for the
 * default, and takes the place of the request's limits. */
cut_status cut_service_run(cut_ingest_request request, cut_http_settings http, size_t memory_bytes,
                           cut_error *err);

#endif
