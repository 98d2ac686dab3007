/* cluster/owned_shard.h: a shard that this worker owns.
 *
 * Its thread claims the shard, restores it, and then commits for it, while other threads follow its
 * sources, report on it and checkpoint it. When it is told to stop, it leaves a last checkpoint. */
#ifndef CUT_CLUSTER_OWNED_SHARD_H
#define CUT_CLUSTER_OWNED_SHARD_H

#include "cluster/held_store.h"
#include "cluster/registry_writer.h"

typedef struct cut_owned_shard cut_owned_shard;

typedef struct {
    cut_retrying_task task;
    cut_owned_shard *owned_shard;
} cut_shard_task;

struct cut_owned_shard {
    cut_shard_task keeper, reporter, checkpointer;
    cut_held_store held;
    cut_fence fence;
    cut_registry_writer registry_writer;
    cut_health keeping, reporting;
    /* How far in the journal its last checkpoint is, and that of the copied nodes. */
    _Atomic int64_t checkpointed_offset, copied_offset;
    /* The journal's entries before this offset may go at this cut_steady_us. */
    int64_t trim_offset, trim_due_us;
};

/* A failure ends the service, through the worker's frontend service status. */
cut_owned_shard *cut_owned_shard_start(const cut_worker *worker, uint32_t shard);
/* As cut_held_store_enter, if this worker still has the shard. */
cut_status cut_owned_shard_enter(cut_owned_shard *owned_shard, cut_error *err);
void cut_owned_shard_tell_to_end(cut_owned_shard *owned_shard, bool is_lost);
void cut_owned_shard_wait(cut_owned_shard *owned_shard);
/* Once it has ended, and no request can find it any more. */
void cut_owned_shard_free(cut_owned_shard *owned_shard);

#endif
