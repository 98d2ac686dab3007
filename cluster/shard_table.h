/* cluster/shard_table.h: the shards that this worker has now. */
#ifndef CUT_CLUSTER_SHARD_TABLE_H
#define CUT_CLUSTER_SHARD_TABLE_H

#include "cluster/membership.h"
#include "cluster/owned_shard.h"

typedef struct cut_shard_table cut_shard_table;

/* Borrows worker, whose group is open. */
cut_shard_table *cut_shard_table_new(cut_worker *worker);
/* Once it has given up every shard. */
void cut_shard_table_free(cut_shard_table *shard_table);
cut_shard_keeper cut_shard_table_keeper(cut_shard_table *shard_table);

/* For any thread. As cut_owned_shard_enter, and then the caller leaves *out. */
cut_status cut_shard_table_enter(cut_shard_table *shard_table, uint32_t shard, cut_held_store **out,
                                 cut_error *err);
bool cut_shard_table_owns(cut_shard_table *shard_table, uint32_t shard);
/* Deletes the stores of the shards that other workers have had for a long time, or that
 * have missed the erasure at that offset of the journal. */

void cut_shard_table_clear_out(cut_shard_table *shard_table, const json_t *reports,
                               int64_t last_erasure);

#endif
