/* cluster/retries.h: gives a running store's quarantined records another try.
 *
 * At the journal's order to retry, each store decodes its own bad records again. A repartitioned
 * node's lie with the shard that read them, and their rows may belong to any other. So that shard's
 * owner puts the rows in the journal, from which each store takes those that it lacks. */
#ifndef CUT_CLUSTER_RETRIES_H
#define CUT_CLUSTER_RETRIES_H

#include "base/wire.h"
#include "cluster/journal.h"
#include "service/store_runner.h"

typedef struct {
    const cut_group *group;
    cut_store_runner *runner;
    cut_journal *journal; /* NULL for a standby, which writes nothing there. */
    const cut_observer *observer;
} cut_retry_setup;

/* offset is the order's. */
cut_status cut_retry_rejects(const cut_retry_setup *setup, int64_t offset, cut_error *err);
/* The wire is past the entry's kind. Rows that were decoded before the last erasure are left in
 * quarantine, since they may be an erased entity's. */
cut_status cut_retried_rows_apply(cut_committer *committer, cut_wire *wire, int64_t last_erasure,
                                  cut_error *err);

#endif
