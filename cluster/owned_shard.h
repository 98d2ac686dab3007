/* cluster/owned_shard.h: a shard that this worker owns.
 *
 * Its thread claims the shard, restores it, and then commits for it, while other threads follow its
 * sources, report on it and checkpoint it. When it is told to stop, it leaves a last checkpoint. */
#ifndef CUT_CLUSTER_OWNED_SHARD_H
#define CUT_CLUSTER_OWNED_SHARD_H

#include "cluster/registry_writer.h"
#include "cluster/worker.h"

typedef struct cut_owned_shard cut_owned_shard;

typedef struct {
    cut_retrying_task task;
    cut_owned_shard *owned_shard;
} cut_shard_task;

struct cut_owned_shard {
    cut_shard_task keeper, reporter, checkpointer;
    const cut_worker *worker;
    uint32_t shard;
    cut_fence fence;
    cut_registry_writer registry_writer;
    cut_service_status *service_status;
    cut_health keeping, reporting;
    cut_store_runner runner;
    /* Held for a whole checkpoint, so that none is published after a newer one. */
    pthread_mutex_t checkpoint_lock;
    bool has_erased;     /* Since its last checkpoint. Under that lock. */
    atomic_bool is_open; /* To requests. Those that have it stop soon once this is cleared. */
    atomic_size_t request_count; /* The requests that have it. */
};

/* A failure ends the service, through the worker's frontend service status. */
cut_owned_shard *cut_owned_shard_start(const cut_worker *worker, uint32_t shard);
/* Lets a request use its service status until cut_owned_shard_leave, if this worker still has the
 * shard. */
cut_status cut_owned_shard_enter(cut_owned_shard *owned_shard, cut_error *err);
void cut_owned_shard_leave(cut_owned_shard *owned_shard);
void cut_owned_shard_tell_to_end(cut_owned_shard *owned_shard, bool is_lost);
void cut_owned_shard_wait(cut_owned_shard *owned_shard);
/* Once it has ended, and no request can find it any more. */
void cut_owned_shard_free(cut_owned_shard *owned_shard);

#endif
