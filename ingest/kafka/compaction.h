/* ingest/kafka/compaction.h: notices that a reader may have missed a delete. Compaction leaves only
 * a deleted key's tombstone, and drops that too once it is delete.retention.ms old. So missing
 * offsets are harmless only to a reader that was caught up less than that long ago. */
#ifndef CUT_INGEST_KAFKA_COMPACTION_H
#define CUT_INGEST_KAFKA_COMPACTION_H

#include "ingest/kafka/client.h"
#include "ingest/kafka/partition.h"

/* Zeroed, it has not asked the brokers yet. It belongs to one feed. */
typedef struct {
    bool is_known, is_compacted, has_warned;
    int64_t delete_retention_ms;
} cut_compaction;

/* Whether a message with no value deletes one of the node's rows. */
static inline bool cut_heeds_tombstones(const cut_feed_setup *setup) {
    return !setup->options.replays && !setup->options.survey && cut_node_replaces(setup->node);
}

/* Call it before a partition goes from its next offset straight to `offset`. */
cut_status cut_compaction_check_gap(cut_compaction *compaction, const cut_feed_setup *setup,
                                    const cut_kafka_client *client,
                                    const cut_partition_reading *partition, int64_t offset,
                                    cut_error *err);

#endif
