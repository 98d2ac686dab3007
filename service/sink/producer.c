#include "service/sink/producer.h"

#include "engine/output/format.h"
#include "ingest/kafka/registry.h"

#include <endian.h>

enum { FIRST_BATCH_BYTES = 1000000 };

struct cut_sink_producer {
    cut_uri uri;
    cut_connection connection;
    cut_headings headings;
    bool is_avro;
    uint32_t schema_id;
    const char *target;
    const cut_fence *fence;
    cut_kafka_producer *kafka_producer;
    size_t batch_bytes; /* A larger message is sent by itself. */
    cut_arena arena;
};

static cut_status open_kafka_producer(cut_sink_producer *producer, cut_error *err) {
    cut_error batch_size;
    cut_error_set(&batch_size, "%zu", producer->batch_bytes);
    /* Java's partitioner, so that the topic can be joined with those that other tools write. */
    const cut_setting usual[] = {{"partitioner", "murmur2_random", 0},
                                 {"compression.type", "lz4", 0},
                                 {"message.timeout.ms", "30000", 0},
                                 {"transaction.timeout.ms", "300000", 0},
                                 {"batch.size", batch_size.message, 0},
                                 {"message.max.bytes", "8000000", 0},
                                 {"queue.buffering.max.kbytes", "8192", 0},
                                 {"queue.buffering.max.messages", "20000", 0},
                                 {0}};
    cut_kafka_producer_setup setup = {
        producer->connection, producer->uri.path, usual, producer->fence, "sink", NULL};
    cut_kafka_producer_free(producer->kafka_producer);
    return cut_kafka_producer_open(&setup, &producer->kafka_producer, err);
}

static cut_status choose_format(cut_sink_producer *producer, cut_error *err) {
    static const char *const formats[] = {"json", "avro", NULL};
    cut_registry *registry = NULL;
    char *schema = NULL;
    cut_status status = cut_registry_open(&producer->connection, &registry, err);
    int format = registry != NULL;
    if (status == CUT_OK) status = cut_uri_choose(&producer->uri, "format", formats, &format, err);
    producer->is_avro = format == 1;
    if (status == CUT_OK && producer->is_avro) {
        status = registry
                     ? cut_avro_schema_of(&producer->headings, &schema, err)
                     : CUT_FAIL(err, CUT_BAD_REQUEST, "Avro needs a registry; add &registry=URL");
    }
    if (schema) status = cut_registry_register(registry, schema, &producer->schema_id, err);
    free(schema);
    cut_registry_free(registry);
    return status;
}

static cut_status connect_to_topic(cut_sink_producer *producer, const char *uri, cut_error *err) {
    static const char *const options[] = {"format", "registry", "subject", NULL};
    cut_status status = cut_uri_parse(uri, &producer->arena, &producer->uri, err);
    if (status == CUT_OK && strcmp(producer->uri.scheme, "kafka") != 0)
        status = CUT_FAIL(err, CUT_BAD_REQUEST, "`to` must be kafka://HOST:PORT/TOPIC");
    if (status == CUT_OK) status = cut_uri_allow(&producer->uri, options, err);
    if (status == CUT_OK) status = choose_format(producer, err);
    return status == CUT_OK ? open_kafka_producer(producer, err) : status;
}

cut_status cut_sink_producer_open(const cut_plan *plan, const cut_fence *fence,
                                  const cut_observer *observer, cut_sink_producer **out,
                                  cut_error *err) {
    cut_sink_producer *producer = *out = cut_alloc(1, sizeof *producer);
    producer->fence = fence;
    producer->batch_bytes = FIRST_BATCH_BYTES;
    producer->connection =
        (cut_connection){&producer->uri, &plan->sink.clients, plan->folder, observer};
    CUT_EACH(id, plan->outputs) {
        const cut_plan_column *column = &plan->columns.items[*id];
        if (!column->is_label)
            CUT_ARENA_PUSH(&producer->arena, producer->headings,
                           (cut_heading){column->name, column->type});
    }
    cut_status status = connect_to_topic(producer, plan->sink.uri, err);
    if (status != CUT_OK) {
        cut_error_prefix(err, "%s:%d: the sink", plan->path, plan->sink.line);
        return status;
    }
    producer->target = cut_arena_printf(&producer->arena, "%s/%s/%u", producer->uri.host,
                                        producer->uri.path, producer->schema_id);
    return CUT_OK;
}

void cut_sink_producer_free(cut_sink_producer *producer) {
    if (!producer) return;
    cut_kafka_producer_free(producer->kafka_producer);
    cut_arena_free(&producer->arena);
    free(producer);
}

const char *cut_sink_producer_target(const cut_sink_producer *producer) { return producer->target; }

void cut_sink_producer_encode(const cut_sink_producer *producer, cut_avro_encoder *encoder,
                              const cut_batch *rows, size_t row, cut_buffer *out) {
    if (!producer->is_avro) {
        cut_json_add_record(out, &producer->headings, rows, row);
        return;
    }
    uint32_t id = htobe32(producer->schema_id);
    cut_buffer_add_byte(out, 0);
    cut_buffer_add(out, &id, sizeof id);
    cut_avro_encode_record(encoder, &producer->headings, rows, row, out);
}

static bool goes_alone(const cut_sink_producer *producer, const cut_sink_message *message) {
    return message->key.size + message->value.size + 1 >= producer->batch_bytes;
}

static cut_status send_message(cut_sink_producer *producer, const cut_sink_message *message,
                               cut_error *err) {
    return cut_kafka_producer_send(producer->kafka_producer, CUT_PARTITION_OF_KEY, message->key,
                                   message->value, err);
}

/* A broker refuses a batch whole, and does not tell its limit. So batches shrink until they fit. */
static cut_status deliver_together(cut_sink_producer *producer, const cut_sink_message *messages,
                                   size_t count, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < count; i++) {
        if (!goes_alone(producer, &messages[i])) status = send_message(producer, &messages[i], err);
    }
    if (status == CUT_OK) status = cut_kafka_producer_flush(producer->kafka_producer, err);
    if (status == CUT_OK || !cut_kafka_producer_sent_too_much(producer->kafka_producer))
        return status;
    producer->batch_bytes = CUT_MAX(producer->batch_bytes / 4, 1);
    status = open_kafka_producer(producer, err);
    return status == CUT_OK ? deliver_together(producer, messages, count, err) : status;
}

static cut_status deliver_alone(cut_sink_producer *producer, cut_sink_message *message,
                                cut_error *err) {
    cut_status status = send_message(producer, message, err);
    if (status == CUT_OK) status = cut_kafka_producer_flush(producer->kafka_producer, err);
    message->is_too_large =
        status != CUT_OK && cut_kafka_producer_sent_too_much(producer->kafka_producer);
    return message->is_too_large ? open_kafka_producer(producer, err) : status;
}

cut_status cut_sink_producer_deliver(cut_sink_producer *producer, cut_sink_message *messages,
                                     size_t count, cut_error *err) {
    cut_status status = deliver_together(producer, messages, count, err);
    for (size_t i = 0; status == CUT_OK && i < count; i++) {
        if (goes_alone(producer, &messages[i])) status = deliver_alone(producer, &messages[i], err);
    }
    return status;
}

cut_status cut_sink_producer_find_ends(cut_sink_producer *producer, cut_offsets *out,
                                       cut_error *err) {
    return cut_kafka_producer_find_ends(producer->kafka_producer, out, err);
}
