/* service/store_runner.h: runs one store: a thread that reads each node's source, the sink, the
 * scheduled snapshots, and the loop that commits. A service has one runner. A worker has one for
 * each of its shards, and one for the copied nodes. */
#ifndef CUT_SERVICE_STORE_RUNNER_H
#define CUT_SERVICE_STORE_RUNNER_H

#include "engine/load/pipeline.h"
#include "service/date_finder.h"
#include "service/sink/sink.h"
#include "service/source_reader.h"

/* Zeroed, it is not open. It must not move once it is. Its calls are for one thread, in the order
 * below. */
typedef struct {
    cut_service_limits limits;
    cut_committer committer;
    CUT_LIST(cut_source_reader) source_readers; /* As in the plan. */
    cut_date_finder date_finder;
    cut_sink_task sink;
    cut_retrying_task schedule;
    cut_served_log *served_log; /* Or NULL. */
    bool defers_orders; /* Those of other processes wait, while the store has a second copy. */
} cut_store_runner;

size_t cut_count_sources(const cut_plan *plan);

/* Set its limits first; they take the place of the request's. Close it even after a failure. */
cut_status cut_store_runner_open(cut_store_runner *runner, cut_service_status *service_status,
                                 cut_ingest_request request, cut_error *err);
/* Starts a source reader for the node, unless it has one. */
cut_status cut_store_runner_follow_node(cut_store_runner *runner, const cut_node *node,
                                        cut_way_to_read way, cut_error *err);
/* The same for each node that its store keeps. */
cut_status cut_store_runner_follow(cut_store_runner *runner, cut_way_to_read way, cut_error *err);
/* Starts the graph's sink and snapshots. fence is NULL but for a shard, and only shard 0 writes the
 * snapshots. */
cut_status cut_store_runner_start_outputs(cut_store_runner *runner, const cut_fence *fence,
                                          cut_error *err);

/* What differs between a service's store and a worker's. Both are called on the runner's thread. */
typedef struct {
    void *context;
    /* About ten times a second. CUT_CANCELLED ends the run, as a success. */
    cut_status (*tend)(void *context, cut_error *err);
    /* Takes over a `forget` or `rejects --clear` from another process, and its connection. With
     * NULL, the runner erases from its own store. */
    void (*take_order)(void *context, cut_bytes order, int connection);
} cut_runner_hooks;

/* Commits, and takes other processes' orders, until it fails or is told to stop. */
cut_status cut_store_runner_run(cut_store_runner *runner, cut_runner_hooks hooks, cut_error *err);
/* Stops its threads, and commits what they have read. status is how its work has ended. */
cut_status cut_store_runner_stop(cut_store_runner *runner, cut_status status, cut_error *err);
/* Once none of its views is held any more. */
void cut_store_runner_close(cut_store_runner *runner);

#endif
