/* cluster/erasure.h: what `forget` can and cannot do in one of a worker's stores. */
#ifndef CUT_CLUSTER_ERASURE_H
#define CUT_CLUSTER_ERASURE_H

#include "cluster/group.h"
#include "state/writer.h"

/* Fails, and names the right shard, unless the store with this number holds every entity. */
cut_status cut_erasure_check_store(const cut_group *group, uint32_t store, const cut_erasure *what,
                                   cut_error *err);
/* For after an erasure: fails if a copied node may still have rows of the entities. */
cut_status cut_erasure_check_whole(const cut_group *group, const cut_erasure *what, cut_error *err);

#endif
