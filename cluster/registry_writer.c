#include "cluster/registry_writer.h"

#include "base/timestamp.h"

#define PATIENCE_US (8 * CUT_SECOND_US)
/* A transaction that ends just as the group changes is refused, though its shard stays. */
enum { TRIES = 3 };

static bool has_time(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    const cut_registry_writer *registry_writer = context;
    return !registry_writer->fence->is_lost && cut_steady_us() < registry_writer->deadline_us;
}

static cut_status open_kafka_producer(cut_registry_writer *registry_writer, cut_error *err) {
    static const cut_setting usual[] = {
        {"transaction.timeout.ms", "20000", 0}, {"compression.type", "lz4", 0}, {0}};
    registry_writer->observer = (cut_observer){registry_writer, NULL, has_time};
    cut_kafka_producer_setup setup = {
        cut_group_connection(registry_writer->group, &registry_writer->observer),
        registry_writer->group->topic,
        usual,
        registry_writer->fence,
        "directory",
        NULL};
    return cut_kafka_producer_open(&setup, &registry_writer->kafka_producer, err);
}

static cut_status send_all(cut_registry_writer *registry_writer, json_t *messages, cut_error *err) {
    cut_status status =
        registry_writer->kafka_producer ? CUT_OK : open_kafka_producer(registry_writer, err);
    int64_t start_us = cut_steady_us();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(messages, key, value) {
        char *text = json_dumps(value, JSON_COMPACT);
        if (status == CUT_OK)
            status = cut_kafka_producer_send(registry_writer->kafka_producer,
                                             registry_writer->fence->shard, cut_bytes_of_text(key),
                                             cut_bytes_of_text(text), err);
        free(text);
    }
    if (status == CUT_OK) status = cut_kafka_producer_flush(registry_writer->kafka_producer, err);
    if (status == CUT_OK) registry_writer->confirmed_us = start_us;
    if (status != CUT_OK) cut_registry_writer_close(registry_writer);
    return status;
}

cut_status cut_registry_writer_publish(cut_registry_writer *registry_writer, json_t *messages,
                                       cut_error *err) {
    pthread_mutex_lock(&registry_writer->lock);
    registry_writer->deadline_us = cut_steady_us() + PATIENCE_US;
    cut_status status = send_all(registry_writer, messages, err);
    for (int tries = 1; status == CUT_IO && tries < TRIES && has_time(registry_writer, "", 0, 0);
         tries++)
        status = send_all(registry_writer, messages, err);
    pthread_mutex_unlock(&registry_writer->lock);
    json_decref(messages);
    if (status != CUT_CANCELLED) return status;
    return registry_writer->fence->is_lost
               ? CUT_FAIL(err, CUT_CANCELLED, "this worker has lost the shard")
               : CUT_FAIL(err, CUT_IO, "cannot write to the topic %s: no broker answers in time",
                          registry_writer->group->topic);
}

void cut_registry_writer_close(cut_registry_writer *registry_writer) {
    cut_kafka_producer_free(registry_writer->kafka_producer);
    registry_writer->kafka_producer = NULL;
}
