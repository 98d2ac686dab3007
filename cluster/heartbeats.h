/* cluster/heartbeats.h: what each worker says of itself twice a second, whether it owns a shard or
 * not.
 *
 * A heartbeat is JSON: the `worker`'s address; `journal`, how far all of its stores have got in
 * that; `can_stand_by`; and `standbys`, with the `state` and `age` of each by its shard's number.
 * It is only advice on whom to ask and wait for, and confers no right, so it needs no fence. The
 * same thread probes the journal. */
#ifndef CUT_CLUSTER_HEARTBEATS_H
#define CUT_CLUSTER_HEARTBEATS_H

#include "cluster/journal.h"
#include "service/service_status.h"

#include <jansson.h>

typedef struct cut_heartbeats cut_heartbeats;

/* It borrows all of these. */
typedef struct {
    const cut_group *group;
    cut_journal *journal;
    const char *url;
    cut_service_status *frontend;
    int64_t every_us, patience_us; /* A worker that is silent for the latter counts as gone. */
} cut_heartbeat_setup;

/* The caller frees *out even after a failure. */
cut_status cut_heartbeats_start(const cut_heartbeat_setup *setup, cut_heartbeats **out,
                                cut_error *err);
/* Tells the others that this worker has left. */
void cut_heartbeats_free(cut_heartbeats *heartbeats);

/* These are for any thread. */

/* Takes an object of all but the address, for the heartbeats from now on. */
void cut_heartbeats_say(cut_heartbeats *heartbeats, json_t *news);
/* The last heartbeat of each worker that is not gone, by its address. The caller releases it. */
json_t *cut_heartbeats_heard(cut_heartbeats *heartbeats);
/* Gives each shard's report `standbys`: a list of their `worker`, `state` and `age`. */
void cut_heartbeats_add_standbys(cut_heartbeats *heartbeats, json_t *reports);

#endif
