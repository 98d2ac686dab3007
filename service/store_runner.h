/* service/store_runner.h: one store of a service, and the threads that work on it. */
#ifndef CUT_SERVICE_STORE_RUNNER_H
#define CUT_SERVICE_STORE_RUNNER_H

#include "engine/load/pipeline.h"
#include "service/sink/sink.h"
#include "service/source_reader.h"

/* Zeroed, it is not open. It must not move once it is. */
typedef struct {
    cut_service_limits limits;
    cut_committer committer;
    CUT_LIST(cut_source_reader) source_readers; /* As in the plan. */
    cut_sink_task sink;
    cut_retrying_task schedule;
} cut_store_runner;

size_t cut_count_sources(const cut_plan *plan);

/* Its limits are set, and take the place of the request's. Close it even after a failure. */
cut_status cut_store_runner_open(cut_store_runner *runner, cut_service_status *service_status,
                                 cut_ingest_request request, cut_error *err);
/* Starts a source reader for each node that its store keeps. */
cut_status cut_store_runner_follow(cut_store_runner *runner, cut_way_to_read way, cut_error *err);
/* Stops its threads, and commits what they have read. status is how its work has ended. */
cut_status cut_store_runner_stop(cut_store_runner *runner, cut_status status, cut_error *err);
/* Once no view of its service status is held any more. */
void cut_store_runner_close(cut_store_runner *runner);

#endif
