/* cluster/held_store.h: one of a worker's stores: a shard that it owns or stands by for, or the
 * copied nodes. Each follows its sources and the journal in the same way. */
#ifndef CUT_CLUSTER_HELD_STORE_H
#define CUT_CLUSTER_HELD_STORE_H

#include "cluster/journal_reader.h"
#include "state/snapshot_progress.h"

/* It must not move. Requests use it from any thread, and all else is for one thread at a time. */
typedef struct {
    const cut_worker *worker;
    uint32_t number; /* As in cut_group_store_name. */
    bool is_standby;
    cut_service_status *service_status;
    cut_store_runner runner;
    cut_journal_reader journal_reader;
    atomic_bool is_open; /* To requests. Those that have it stop soon once this is cleared. */
    atomic_size_t request_count; /* The requests that have it. */
} cut_held_store;

/* A failure of the store ends the service, through the worker's frontend service status. */
void cut_held_store_init(cut_held_store *held, const cut_worker *worker, uint32_t number,
                         bool is_standby);
void cut_held_store_destroy(cut_held_store *held);

/* Restores it if need be, opens it, and follows. Close it even after a failure. */
cut_status cut_held_store_open(cut_held_store *held, const cut_observer *observer, cut_error *err);
/* Commits until it fails, is outdated, or `tend` gives CUT_CANCELLED. */
cut_status cut_held_store_run(cut_held_store *held,
                              cut_status (*tend)(void *context, cut_error *err), void *context,
                              cut_error *err);
static inline bool cut_held_store_is_outdated(const cut_held_store *held) {
    return held->journal_reader.is_outdated;
}
/* Waits for its requests. status is how its work has ended. It may then be opened again, and one
 * that was outdated starts from the last checkpoint. */
cut_status cut_held_store_close(cut_held_store *held, cut_status status, cut_error *err);
const char *cut_held_store_folder(const cut_held_store *held, cut_arena *arena);

/* Lets a request use its service status until cut_held_store_leave. */
cut_status cut_held_store_enter(cut_held_store *held, cut_error *err);
void cut_held_store_leave(cut_held_store *held);

/* Puts its shard before the message. */
void cut_held_store_name_in_error(const cut_held_store *held, cut_error *err);

/* As the shard registry holds it. */
json_t *cut_snapshot_progress_json(const cut_snapshot_progress *progress);

#endif
