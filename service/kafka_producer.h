/* service/kafka_producer.h: writes messages to one topic, in order. It belongs to one thread at a
 * time, and after a failure it can only be freed. */
#ifndef CUT_SERVICE_KAFKA_PRODUCER_H
#define CUT_SERVICE_KAFKA_PRODUCER_H

#include "ingest/kafka/connection.h"
#include "service/fence.h"

enum { CUT_PARTITION_OF_KEY = -1 };

typedef CUT_LIST(int64_t) cut_offsets;

/* It borrows all of these; `usual` only while it opens. */
typedef struct {
    cut_connection connection; /* Its observer may cancel any wait. */
    const char *topic;
    const cut_setting *usual; /* Which the graph's settings override. They end with no name. */
    const cut_fence *fence;   /* Or NULL. */
    const char *purpose;      /* With a fence: a word for this one among the shard's producers. */
    cut_offsets *delivered;   /* Or NULL. It is given the offset of each message, in order. */
} cut_kafka_producer_setup;

typedef struct cut_kafka_producer cut_kafka_producer;

/* The caller frees *out even after a failure. */
cut_status cut_kafka_producer_open(const cut_kafka_producer_setup *setup, cut_kafka_producer **out,
                                   cut_error *err);
/* A value with NULL bytes is a tombstone. */
cut_status cut_kafka_producer_send(cut_kafka_producer *kafka_producer, int32_t partition,
                                   cut_bytes key, cut_bytes value, cut_error *err);
/* Returns once the brokers have acknowledged all that was sent and, with a fence, committed it. */
cut_status cut_kafka_producer_flush(cut_kafka_producer *kafka_producer, cut_error *err);
/* After a failure: whether the cause was the size of a message, or of a batch of them. */
bool cut_kafka_producer_sent_too_much(const cut_kafka_producer *kafka_producer);
/* Replaces *out by the end offset of each of the topic's partitions. */

cut_status cut_kafka_producer_find_ends(cut_kafka_producer *kafka_producer, cut_offsets *out,
                                        cut_error *err);
void cut_kafka_producer_free(cut_kafka_producer *kafka_producer);

#endif
