/* ingest/kafka/message.h: decodes a Kafka message, with its key and its place, as one record. */
#ifndef CUT_INGEST_KAFKA_MESSAGE_H
#define CUT_INGEST_KAFKA_MESSAGE_H

#include "ingest/feed.h"

#include <librdkafka/rdkafka.h>

typedef struct {
    cut_raw_record raw; /* A tombstone's value has NULL bytes. */
    size_t stream;
    int64_t partition, offset;
    const rd_kafka_message_t *whole; /* For its headers; NULL if it comes from the quarantine. */
} cut_message;

typedef struct cut_message_decoder cut_message_decoder;

/* The caller frees *out even after a failure. */
cut_status cut_message_decoder_open(const cut_feed_setup *setup, cut_message_decoder **out,
                                    cut_error *err);
/* A bad message is a fault in its record; only the registry can make this fail. */
cut_status cut_message_decode(cut_message_decoder *decoder, const cut_message *message,
                              cut_error *err);
void cut_message_decoder_free(cut_message_decoder *decoder);

#endif
