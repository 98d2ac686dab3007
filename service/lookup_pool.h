/* service/lookup_pool.h: keeps all of a service's lookups within their share of the memory,
 * and keeps heavy ones from delaying light ones.
 *
 * A lookup starts as a light one, on its caller's thread, and only a few run at once. One that
 * reads many rows or takes long is stopped, waits in a queue with no memory of its own, and starts
 * again on one of the pool's threads. Those are always the same ones, since malloc keeps what a
 * thread has freed for that thread. */
#ifndef CUT_SERVICE_LOOKUP_POOL_H
#define CUT_SERVICE_LOOKUP_POOL_H

#include "base/observer.h"
#include "state/limits.h"

typedef struct cut_lookup_pool cut_lookup_pool;

typedef enum {
    CUT_ANY_WEIGHT,
    CUT_ONLY_LIGHT,  /* If it is heavy, it is not run, and gives CUT_NO_ROOM. */
    CUT_KNOWN_HEAVY, /* As that has shown. */
} cut_lookup_weight;

typedef struct {
    void *context;
    /* Does all of the work, from its start. It tells the observer how many rows a key has read. */
    cut_status (*run)(void *context, bool is_heavy, const cut_observer *observer, cut_error *err);
    size_t key_count;
    const cut_observer *caller; /* It may cancel. */
    cut_lookup_weight weight;
} cut_lookup_task;

/* The caller frees *out even after a failure. */
cut_status cut_lookup_pool_start(const cut_service_limits *limits, cut_lookup_pool **out,
                                 cut_error *err);
/* For any thread. If the task found no place in time, it is CUT_IO and *is_busy is set. */
cut_status cut_lookup_pool_run(cut_lookup_pool *pool, const cut_lookup_task *task, bool *is_busy,
                               cut_error *err);
/* Once no task is left. */
void cut_lookup_pool_free(cut_lookup_pool *pool);

#endif
