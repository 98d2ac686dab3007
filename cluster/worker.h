/* cluster/worker.h: what all of one worker's stores share. */
#ifndef CUT_CLUSTER_WORKER_H
#define CUT_CLUSTER_WORKER_H

#include "cluster/checkpoint.h"
#include "cluster/heartbeats.h"
#include "cluster/shard_registry.h"
#include "state/limits.h"

/* Only the counts change while the worker has any store open. */
typedef struct {
    cut_group group;
    const char *url; /* Where the other workers reach this one. */
    size_t memory_bytes;
    cut_service_limits limits; /* Those that a single store would have. */
    rd_kafka_t *consumer;
    int64_t timeout_us; /* The group's, for a silent worker. */
    cut_shard_registry *registry;
    cut_journal *journal;
    cut_heartbeats *heartbeats;
    cut_service_status *frontend, *copied;
    struct cut_journal_reader *copied_reader;
    /* As in cut_runner_hooks: it takes an order that came to any of the stores. */
    void (*take_order)(void *context, cut_bytes order, int connection);
    void *order_context;
    atomic_size_t owned_count, standby_count;
} cut_worker;

/* How many stores share its memory. */
size_t cut_worker_count_stores(const cut_worker *worker);
/* The manifest of a store's last checkpoint, which the caller releases; or NULL. */
json_t *cut_worker_manifest(const cut_worker *worker, uint32_t store);
/* The caller releases out->published. The rest lives in arena. */
cut_checkpoint_places cut_worker_checkpoint_places(const cut_worker *worker, uint32_t store,
                                                   const cut_observer *observer, cut_arena *arena);
/* Whether the copied nodes are checkpointed. Once they have been, that goes on. */
bool cut_worker_checkpoints_copied(const cut_worker *worker);
/* How far a store's last checkpoint is in the journal; 0 if it has none. */
int64_t cut_worker_checkpointed_offset(const cut_worker *worker, uint32_t store);
/* The least of those. No store needs the entries before it any more. */
int64_t cut_worker_first_needed_offset(const cut_worker *worker);

#endif
