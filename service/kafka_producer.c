#include "service/kafka_producer.h"

#include "base/timestamp.h"
#include "ingest/kafka/client.h"

enum { WAIT_MS = 50, STEP_WAIT_MS = 500, METADATA_WAIT_MS = 3000, OFFSET_WAIT_MS = 5000 };

struct cut_kafka_producer {
    cut_kafka_producer_setup setup;
    rd_kafka_t *handle;
    rd_kafka_topic_t *topic;
    bool is_in_transaction, sent_too_much;
    rd_kafka_resp_err_t failure; /* Of the first message that was not delivered. */
    cut_error trouble;           /* What librdkafka last complained of. */
};

static bool is_about_size(rd_kafka_resp_err_t code) {
    return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
           code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

static void note_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *context) {
    (void)handle;
    cut_kafka_producer *kafka_producer = context;
    if (!kafka_producer->failure) kafka_producer->failure = message->err;
    kafka_producer->sent_too_much |= is_about_size(message->err);
    if (kafka_producer->setup.delivered)
        CUT_PUSH(*kafka_producer->setup.delivered, message->offset);
}

static void note_trouble(rd_kafka_t *handle, int code, const char *reason, void *context) {
    (void)handle;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        cut_error_set(&((cut_kafka_producer *)context)->trouble, " (%s%s)", reason,
                      cut_connection_advice(reason));
}

static const char *advice_for(rd_kafka_resp_err_t code) {
    if (is_about_size(code)) return "raise the topic's max.message.bytes";
    return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART
               ? "create it, with cleanup.policy=compact"
               : "check the brokers and the `kafka` settings";
}

static cut_status cannot_write(const cut_kafka_producer *kafka_producer, rd_kafka_resp_err_t code,
                               cut_error *err) {
    return CUT_FAIL(err, CUT_IO, "cannot write to the topic %s: %s%s; %s",
                    kafka_producer->setup.topic, rd_kafka_err2str(code),
                    kafka_producer->trouble.message, advice_for(code));
}

static cut_status create_client(cut_kafka_producer *kafka_producer, cut_error *err) {
    const cut_kafka_producer_setup *setup = &kafka_producer->setup;
    const cut_fence *fence = setup->fence;
    /* Without the first two, a retry could put a key's older message after its newer one. */
    cut_setting fixed[] = {{"enable.idempotence", "true", 0}, {"acks", "all", 0}, {0}, {0}};
    cut_error name;
    if (fence) {
        cut_error_set(&name, "%s.%d.%s", fence->topic, fence->shard, setup->purpose);
        fixed[2] = (cut_setting){"transactional.id", name.message, 0};
    }
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, kafka_producer);
    rd_kafka_conf_set_dr_msg_cb(conf, note_delivery);
    rd_kafka_conf_set_error_cb(conf, note_trouble);
    cut_connection_suggest(setup->usual, conf);
    cut_status status = cut_connection_configure(&setup->connection, fixed, conf, err);
    return cut_connection_open(status, true, conf, &kafka_producer->handle, err);
}

static cut_status find_topic(cut_kafka_producer *kafka_producer, cut_error *err) {
    kafka_producer->topic =
        rd_kafka_topic_new(kafka_producer->handle, kafka_producer->setup.topic, NULL);
    if (!kafka_producer->topic)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s cannot be a topic's name",
                        kafka_producer->setup.topic);
    rd_kafka_resp_err_t code = cut_kafka_count_partitions(
        kafka_producer->handle, kafka_producer->topic, METADATA_WAIT_MS, &(size_t){0});
    rd_kafka_poll(kafka_producer->handle, 0);
    return code ? cannot_write(kafka_producer, code, err) : CUT_OK;
}

/* Takes the error, which is NULL for a success. */
static cut_status check_transaction(const cut_kafka_producer *kafka_producer,
                                    rd_kafka_error_t *error, cut_error *err) {
    if (!error) return CUT_OK;
    cut_error_set(err, "the brokers refused a transaction in %s: %s", kafka_producer->setup.topic,
                  rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return CUT_IO;
}

static cut_status check_not_lost(const cut_fence *fence, cut_error *err) {
    return fence->is_lost ? CUT_FAIL(err, CUT_CANCELLED, "the shard has gone to another worker")
                          : CUT_OK;
}

/* For a call that goes on where it was when it timed out. */
static cut_status see_through(cut_kafka_producer *kafka_producer,
                              rd_kafka_error_t *(*call)(rd_kafka_t *, int), cut_error *err) {
    for (int64_t patience_us = cut_steady_us() + 10 * CUT_SECOND_US;;) {
        cut_status status = check_not_lost(kafka_producer->setup.fence, err);
        if (status != CUT_OK) return status;
        rd_kafka_error_t *error = call(kafka_producer->handle, STEP_WAIT_MS);
        if (!error || !rd_kafka_error_is_retriable(error))
            return check_transaction(kafka_producer, error, err);
        rd_kafka_error_destroy(error);
        status = cut_progress(kafka_producer->setup.connection.observer,
                              cut_steady_us() < patience_us ? "sending" : "waiting for Kafka", 0,
                              -1, err);
        if (status != CUT_OK) return status;
    }
}

static cut_status check_cluster(const cut_kafka_producer *kafka_producer, cut_error *err) {
    char *own = rd_kafka_clusterid(kafka_producer->handle, 0);
    char *of_group = rd_kafka_clusterid(kafka_producer->setup.fence->member, 0);
    bool differs = own && of_group && strcmp(own, of_group) != 0;
    rd_kafka_mem_free(NULL, own);
    rd_kafka_mem_free(NULL, of_group);
    return differs ? CUT_FAIL(err, CUT_BAD_REQUEST,
                              "%s is not on the cluster of the workers' group; move one of them",
                              kafka_producer->setup.topic)
                   : CUT_OK;
}

static cut_status begin_transaction(cut_kafka_producer *kafka_producer, cut_error *err) {
    if (!kafka_producer->setup.fence || kafka_producer->is_in_transaction) return CUT_OK;
    cut_status status =
        check_transaction(kafka_producer, rd_kafka_begin_transaction(kafka_producer->handle), err);
    kafka_producer->is_in_transaction = status == CUT_OK;
    return status;
}

cut_status cut_kafka_producer_open(const cut_kafka_producer_setup *setup, cut_kafka_producer **out,
                                   cut_error *err) {
    cut_kafka_producer *kafka_producer = *out = cut_alloc(1, sizeof *kafka_producer);
    kafka_producer->setup = *setup;
    cut_status status = create_client(kafka_producer, err);
    if (status == CUT_OK) status = find_topic(kafka_producer, err);
    if (status != CUT_OK || !setup->fence) return status;
    status = check_cluster(kafka_producer, err);
    if (status == CUT_OK) status = see_through(kafka_producer, rd_kafka_init_transactions, err);
    /* An empty transaction first. Else a worker that has lost its shard could write after the new
     * owner, and readers that see aborted messages would be left with those. */
    if (status == CUT_OK) status = begin_transaction(kafka_producer, err);
    return status == CUT_OK ? cut_kafka_producer_flush(kafka_producer, err) : status;
}

bool cut_kafka_producer_sent_too_much(const cut_kafka_producer *kafka_producer) {
    return kafka_producer->sent_too_much;
}

cut_status cut_kafka_producer_find_ends(cut_kafka_producer *kafka_producer, cut_offsets *out,
                                        cut_error *err) {
    size_t count = 0;
    rd_kafka_resp_err_t code = cut_kafka_count_partitions(
        kafka_producer->handle, kafka_producer->topic, METADATA_WAIT_MS, &count);
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_new((int)count);
    for (size_t i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(ends, kafka_producer->setup.topic, (int32_t)i)->offset =
            RD_KAFKA_OFFSET_END;
    if (!code) code = rd_kafka_offsets_for_times(kafka_producer->handle, ends, METADATA_WAIT_MS);
    out->count = 0;
    for (int i = 0; !code && i < ends->cnt; i++) {
        code = ends->elems[i].err;
        CUT_PUSH(*out, ends->elems[i].offset);
    }
    rd_kafka_topic_partition_list_destroy(ends);
    rd_kafka_poll(kafka_producer->handle, 0);
    return code ? cannot_write(kafka_producer, code, err) : CUT_OK;
}

void cut_kafka_producer_free(cut_kafka_producer *kafka_producer) {
    if (!kafka_producer) return;
    if (kafka_producer->handle) {
        /* Until it ends, it holds up every reader of the topic. */
        if (kafka_producer->is_in_transaction)
            rd_kafka_error_destroy(
                rd_kafka_abort_transaction(kafka_producer->handle, STEP_WAIT_MS));
        rd_kafka_purge(kafka_producer->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(kafka_producer->handle, 0);
        if (kafka_producer->topic) rd_kafka_topic_destroy(kafka_producer->topic);
        rd_kafka_destroy(kafka_producer->handle);
    }
    free(kafka_producer);
}

static cut_status check_deliveries(cut_kafka_producer *kafka_producer, cut_error *err) {
    return kafka_producer->failure
               ? cannot_write(kafka_producer, kafka_producer->failure, err)
               : cut_progress(kafka_producer->setup.connection.observer, "sending", 0, -1, err);
}

cut_status cut_kafka_producer_send(cut_kafka_producer *kafka_producer, int32_t partition,
                                   cut_bytes key, cut_bytes value, cut_error *err) {
    cut_status status = begin_transaction(kafka_producer, err);
    while (status == CUT_OK &&
           rd_kafka_produce(kafka_producer->topic, partition, RD_KAFKA_MSG_F_COPY,
                            (void *)value.bytes, value.size, key.bytes, key.size, NULL) != 0) {
        rd_kafka_resp_err_t code = rd_kafka_last_error();
        kafka_producer->sent_too_much |= is_about_size(code);
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) return cannot_write(kafka_producer, code, err);
        rd_kafka_poll(kafka_producer->handle, WAIT_MS);
        status = check_deliveries(kafka_producer, err);
    }
    return status;
}

/* The messages are in their logs by now. So if the brokers take this, those come before any that a
 * later owner writes, however long this process then sleeps. */
static cut_status prove_membership(cut_kafka_producer *kafka_producer, cut_error *err) {
    const cut_fence *fence = kafka_producer->setup.fence;
    rd_kafka_consumer_group_metadata_t *membership =
        rd_kafka_consumer_group_metadata(fence->member);
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(offsets, fence->topic, fence->shard)->offset = 0;
    /* Only now, or the membership could be a later one, which is for other shards. */
    cut_status status = check_not_lost(fence, err);
    if (status == CUT_OK)
        status = check_transaction(kafka_producer,
                                   rd_kafka_send_offsets_to_transaction(
                                       kafka_producer->handle, offsets, membership, OFFSET_WAIT_MS),
                                   err);
    rd_kafka_topic_partition_list_destroy(offsets);
    rd_kafka_consumer_group_metadata_destroy(membership);
    return status;
}

cut_status cut_kafka_producer_flush(cut_kafka_producer *kafka_producer, cut_error *err) {
    cut_status status = CUT_OK;
    while (status == CUT_OK &&
           (rd_kafka_flush(kafka_producer->handle, WAIT_MS) || kafka_producer->failure))
        status = check_deliveries(kafka_producer, err);
    if (status != CUT_OK || !kafka_producer->is_in_transaction) return status;
    status = prove_membership(kafka_producer, err);
    if (status == CUT_OK) status = see_through(kafka_producer, rd_kafka_commit_transaction, err);
    kafka_producer->is_in_transaction = status != CUT_OK;
    return status;
}
