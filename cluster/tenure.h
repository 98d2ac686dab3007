/* cluster/tenure.h: one shard's time on this worker.
 *
 * Its thread claims the shard, restores it, and then commits for it, while other threads follow its
 * sources, report on it and checkpoint it. When it is told to stop, it leaves a last checkpoint. */
#ifndef CUT_CLUSTER_TENURE_H
#define CUT_CLUSTER_TENURE_H

#include "cluster/herald.h"
#include "cluster/site.h"

typedef struct cut_tenure cut_tenure;

typedef struct {
    cut_duty duty;
    cut_tenure *tenure;
} cut_tenure_duty;

struct cut_tenure {
    cut_tenure_duty keeper, reporter, checkpointer;
    const cut_site *site;
    uint32_t shard;
    cut_fence fence;
    cut_herald herald;
    cut_board *board;
    cut_health keeping, reporting;
    cut_station station;
    bool has_erased;      /* Since its last checkpoint. For the thread that checkpoints. */
    atomic_bool is_open;  /* To requests. Those that have it stop soon once this is cleared. */
    atomic_size_t guests; /* The requests that have it. */
};

/* A failure ends the service, through the site's front board. */
cut_tenure *cut_tenure_start(const cut_site *site, uint32_t shard);
/* Lets a request use its board until cut_tenure_leave, if this worker still has the shard. */
cut_status cut_tenure_enter(cut_tenure *tenure, cut_error *err);
void cut_tenure_leave(cut_tenure *tenure);
void cut_tenure_tell_to_end(cut_tenure *tenure, bool is_lost);
void cut_tenure_wait(cut_tenure *tenure);
/* Once it has ended, and no request can find it any more. */
void cut_tenure_free(cut_tenure *tenure);

#endif
