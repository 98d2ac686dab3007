/* cluster/holdings.h: the shards that this worker has now. */
#ifndef CUT_CLUSTER_HOLDINGS_H
#define CUT_CLUSTER_HOLDINGS_H

#include "cluster/membership.h"
#include "cluster/tenure.h"

typedef struct cut_holdings cut_holdings;

/* Borrows site, whose group is open. */
cut_holdings *cut_holdings_new(cut_site *site);
/* Once it has given up every shard. */
void cut_holdings_free(cut_holdings *holdings);
cut_shard_keeper cut_holdings_keeper(cut_holdings *holdings);

/* For any thread. As cut_tenure_enter, and then the caller leaves *out. */
cut_status cut_holdings_enter(cut_holdings *holdings, uint32_t shard, cut_tenure **out,
                              cut_error *err);
/* Deletes the stores of the shards that other workers have had for a long time. */
void cut_holdings_clear_out(cut_holdings *holdings, const json_t *reports);

#endif
