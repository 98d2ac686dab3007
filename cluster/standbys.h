/* cluster/standbys.h: the shards that this worker follows beside their owners, to answer lookups
 * when an owner cannot.
 *
 * A standby reads what the owner reads, and writes nothing outside its own store. It never becomes
 * the owner: a worker that is given the shard restores it as any other would, and its standby
 * answers meanwhile. So workers need not agree on who stands by. Each ranks those that it hears by
 * a hash of their addresses and the shard, and a difference of views only adds or delays a copy. */
#ifndef CUT_CLUSTER_STANDBYS_H
#define CUT_CLUSTER_STANDBYS_H

#include "cluster/shard_table.h"

typedef struct cut_standbys cut_standbys;

/* Borrows its arguments. */
cut_standbys *cut_standbys_new(cut_worker *worker, cut_shard_table *shard_table);
void cut_standbys_free(cut_standbys *standbys);

/* These are for one thread. */

/* Starts and ends standbys, with no waiting. Returns whether all that it should have are ready. */
bool cut_standbys_tend(cut_standbys *standbys, const json_t *reports);
/* Also deletes the stores that an earlier run has left. */
void cut_standbys_end_all(cut_standbys *standbys);
/* For a heartbeat. The caller releases it. */
json_t *cut_standbys_describe(cut_standbys *standbys);

/* For any thread: as cut_held_store_enter. NULL if this worker has none that can answer. */
cut_held_store *cut_standbys_enter(cut_standbys *standbys, uint32_t shard);

#endif
