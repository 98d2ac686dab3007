/* ingest/kafka/partition.h: how far one partition is read, and whether it is still the same one.
 * A topic that was deleted and filled again has the same offsets, so a stream remembers a digest of
 * its last message, and a later run starts by reading that message again. */
#ifndef CUT_INGEST_KAFKA_PARTITION_H
#define CUT_INGEST_KAFKA_PARTITION_H

#include "ingest/kafka/identity.h"
#include "ingest/kafka/place.h"
#include "ingest/kafka/prober.h"

#include <librdkafka/rdkafka.h>

/* The resume text of a partition whose messages another reader has seen. */
#define CUT_NO_LAST_MESSAGE "0 0 -1 0"

typedef struct {
    int32_t number;
    size_t stream;
    int64_t start;          /* Where fetching starts. */
    int64_t next, end;      /* The offsets left to read. */
    cut_partition_end goal; /* In following: it is caught up, as of then, once it gets there. */
    bool is_chosen, is_fetching, is_done, has_moved;
    const rd_kafka_message_t *last_in_batch;

    cut_partition_place place;
    int64_t expected_count; /* In a replay. */
} cut_partition_reading;

/* Sets it against the offsets that the broker has now, which are from low up to high. */
cut_status cut_partition_start(cut_partition_reading *partition, const cut_feed_setup *setup,
                               const cut_topic_identity *identity, int64_t low, int64_t high,
                               cut_error *err);
/* Checks a message that is not in the stretch left to read. */
cut_status cut_partition_pass(cut_partition_reading *partition, const cut_feed_setup *setup,
                              const rd_kafka_message_t *message, cut_error *err);
/* Notes that it has read all that there was at a time. A quiet partition saves that now and then.
 */
void cut_partition_note_caught_up(cut_partition_reading *partition, int64_t time_ms);
/* Brings its stream up to date, after a batch. */
cut_status cut_partition_settle(cut_partition_reading *partition, const cut_feed_setup *setup,
                                cut_error *err);

#endif
