/* cluster/worker.h: what all of one worker's stores share, and how each is opened and run. */
#ifndef CUT_CLUSTER_WORKER_H
#define CUT_CLUSTER_WORKER_H

#include "cluster/checkpoint.h"
#include "cluster/shard_registry.h"
#include "service/store_runner.h"
#include "state/snapshot_progress.h"

/* Only `stores` changes once the worker has joined. */
typedef struct {
    cut_group group;
    const char *url; /* Where the other workers reach this one. */
    size_t memory_bytes;
    cut_service_limits limits; /* Those that a single store would have. */
    rd_kafka_t *consumer;
    int64_t timeout_us; /* The group's, for a silent worker. */
    cut_shard_registry *registry;
    cut_service_status *frontend, *copied;
    atomic_size_t stores; /* That share the memory. */
} cut_worker;

/* The caller releases out->published. The rest lives in arena. */
cut_checkpoint_places cut_worker_checkpoint_places(const cut_worker *worker, uint32_t store,
                                                   const cut_observer *observer, cut_arena *arena);
/* Restores a store if need be, opens it, and follows its sources. Stop and close the store runner
 * even after a failure. */
cut_status cut_worker_open_store(const cut_worker *worker, uint32_t store, cut_store_runner *runner,
                                 cut_service_status *service_status, const cut_observer *observer,
                                 cut_error *err);
/* Tells a store how the rest of the group is doing. Call it a few times a second. */
cut_status cut_worker_tend_store(const cut_worker *worker, cut_store_runner *runner,
                                 cut_error *err);

/* As the shard registry holds it. */
json_t *cut_snapshot_progress_json(const cut_snapshot_progress *progress);

#endif
