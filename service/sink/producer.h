/* service/sink/producer.h: the sink's topic, and the encoding of its messages. It belongs to
 * one thread. */
#ifndef CUT_SERVICE_SINK_PRODUCER_H
#define CUT_SERVICE_SINK_PRODUCER_H

#include "engine/output/avro_encoder.h"
#include "service/kafka_producer.h"

typedef struct cut_sink_producer cut_sink_producer;

/* Borrows its arguments, of which fence may be NULL, and registers the schema. The caller frees
 * *out even after a failure. */
cut_status cut_sink_producer_open(const cut_plan *plan, const cut_fence *fence,
                                  const cut_observer *observer, cut_sink_producer **out,
                                  cut_error *err);
void cut_sink_producer_free(cut_sink_producer *producer);

/* Text that differs whenever the messages would go elsewhere, or look otherwise. */
const char *cut_sink_producer_target(const cut_sink_producer *producer);
/* rows has the plan's outputs but for its labels. This one is for any thread. */
void cut_sink_producer_encode(const cut_sink_producer *producer, cut_avro_encoder *encoder,
                              const cut_batch *rows, size_t row, cut_buffer *out);

typedef struct {
    cut_bytes key, value; /* A value with NULL bytes is a tombstone. */
    bool is_too_large;    /* Set if the brokers would not take it. */
} cut_sink_message;

/* Returns once the brokers have acknowledged each message, or found it too large. */
cut_status cut_sink_producer_deliver(cut_sink_producer *producer, cut_sink_message *messages,
                                     size_t count, cut_error *err);
/* As cut_kafka_producer_find_ends. */
cut_status cut_sink_producer_find_ends(cut_sink_producer *producer, cut_offsets *out,
                                       cut_error *err);

#endif
