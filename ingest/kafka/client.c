#include "ingest/kafka/client.h"

#include <stdio.h>

/* What librdkafka holds for each waiting message, beyond the message's own bytes. */
enum { MESSAGE_OVERHEAD_BYTES = 320 };

static void note_trouble(rd_kafka_t *handle, int code, const char *reason, void *context) {
    (void)handle;
    cut_kafka_client *client = context;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        cut_error_set(&client->trouble, "%s%s", reason, cut_connection_advice(reason));
    client->is_refused |= code == RD_KAFKA_RESP_ERR__AUTHENTICATION ||
                          code == RD_KAFKA_RESP_ERR__SSL || code == RD_KAFKA_RESP_ERR__FATAL;
}

static void set_number(rd_kafka_conf_t *conf, const char *name, size_t value) {
    char text[32];
    (void)snprintf(text, sizeof text, "%zu", value);
    CUT_ASSERT(rd_kafka_conf_set(conf, name, text, NULL, 0) == RD_KAFKA_CONF_OK);
}

/* A fetch of small, compressed messages grows about a hundredfold once they are unpacked. */
static void fit_memory(rd_kafka_conf_t *conf, size_t memory_bytes) {
    size_t fetch_bytes = CUT_MIN(memory_bytes / 128, (size_t)16 << 20);
    set_number(conf, "queued.min.messages",
               CUT_MIN(memory_bytes / 3 / MESSAGE_OVERHEAD_BYTES, 1000000));
    set_number(conf, "queued.max.messages.kbytes", CUT_MIN(memory_bytes / 4 / 1024, 1000000));
    set_number(conf, "fetch.max.bytes", fetch_bytes);
    set_number(conf, "max.partition.fetch.bytes", fetch_bytes);
    set_number(conf, "fetch.wait.max.ms", 50);
}

/* Exact results rest on these. */
static const cut_setting fixed_settings[] = {
    {"isolation.level", "read_committed", 0}, {"enable.partition.eof", "true", 0},
    {"auto.offset.reset", "error", 0},        {"enable.auto.commit", "false", 0},
    {"auto.commit.enable", "false", 0},       {0}};

static cut_status create(const cut_feed_setup *setup, cut_kafka_client *client, cut_error *err) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_error_cb(conf, note_trouble);
    fit_memory(conf, setup->options.memory_bytes);
    /* A worker has a consumer for each of its shards. Few fetches, and large, keep that cheap. */
    if (setup->options.partitions.count > 0) {
        set_number(conf, "fetch.wait.max.ms", 100);
        set_number(conf, "fetch.min.bytes", 1 << 20);
    }
    cut_status status = cut_connection_configure(&setup->connection, fixed_settings, conf, err);
    char text[512];
    size_t size = sizeof text;
    rd_kafka_conf_get(conf, "queued.min.messages", text, &size);
    client->queue_limit = strtoul(text, NULL, 10);
    /* The graph may raise this for its sink. For a consumer it is only a floor for the other. */
    size = sizeof text;
    rd_kafka_conf_get(conf, "fetch.max.bytes", text, &size);
    rd_kafka_conf_set(conf, "message.max.bytes", text, NULL, 0);
    client->has_group = cut_settings_find(&setup->connection.settings->kafka, "group.id") != NULL;
    return cut_connection_open(status, false, conf, &client->handle, err);
}

static cut_status count_partitions(const cut_feed_setup *setup, cut_kafka_client *client,
                                   cut_error *err) {
    int64_t deadline_us = cut_steady_us() + (int64_t)CUT_KAFKA_TIMEOUT_MS * 1000 / 2;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
    for (int wait_ms = 500; !client->is_refused && cut_steady_us() < deadline_us; wait_ms += 500) {
        const rd_kafka_metadata_t *metadata = NULL;
        code = rd_kafka_metadata(client->handle, 0, client->topic, &metadata, wait_ms);
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
            code = metadata->topic_cnt == 1 ? metadata->topics[0].err
                                            : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
            client->partition_count = code ? 0 : (size_t)metadata->topics[0].partition_cnt;
            rd_kafka_metadata_destroy(metadata);
            if (!code) return CUT_OK;
            if (code != RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE)
                return CUT_FAIL(
                    err, CUT_IO,
                    "the topic %s: %s; check its name, and that this client may read it",
                    setup->uri.path, rd_kafka_err2str(code));
        }
        rd_kafka_poll(client->handle, 50);
        cut_status status = cut_progress(setup->options.observer, "waiting for Kafka", 0, -1, err);
        if (status != CUT_OK) return status;
    }
    return CUT_FAIL(err, CUT_IO,
                    "cannot reach Kafka at %s: %s; check the address and the `kafka` settings",
                    setup->uri.host,
                    *client->trouble.message ? client->trouble.message : rd_kafka_err2str(code));
}

cut_status cut_kafka_client_open(const cut_feed_setup *setup, cut_kafka_client *client,
                                 cut_error *err) {
    cut_status status = create(setup, client, err);
    if (status != CUT_OK) return status;
    client->topic = rd_kafka_topic_new(client->handle, setup->uri.path, NULL);
    if (!client->topic)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s cannot be a topic's name", setup->uri.path);
    client->queue = rd_kafka_queue_new(client->handle);
    return count_partitions(setup, client, err);
}

void cut_kafka_client_close(cut_kafka_client *client) {
    if (client->queue) rd_kafka_queue_destroy(client->queue);
    if (client->topic) rd_kafka_topic_destroy(client->topic);
    if (client->handle)
        rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

rd_kafka_resp_err_t cut_kafka_count_partitions(rd_kafka_t *handle, rd_kafka_topic_t *topic,
                                               int wait_ms, size_t *count) {
    *count = 0;
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t code = rd_kafka_metadata(handle, 0, topic, &metadata, wait_ms);
    if (code) return code;
    code = metadata->topic_cnt == 1 ? metadata->topics[0].err
                                    : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (!code) *count = (size_t)metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return code;
}
