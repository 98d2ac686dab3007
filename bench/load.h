/* bench/load.h: produces messages to a topic at a steady rate. */
#ifndef CUT_BENCH_LOAD_H
#define CUT_BENCH_LOAD_H

#include "base/avro_number.h"
#include "base/number_text.h"
#include "base/timestamp.h"
#include "require.h"

#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <unistd.h>

/* Writes the value of the message with that number, and returns its key. */
typedef int64_t message_writer(char **arguments, long serial, uint64_t *random, cut_buffer *value);

static inline void check_delivery(rd_kafka_t *client, const rd_kafka_message_t *message,
                                  void *context) {
    (void)client, (void)context;
    require(!message->err, "a message was not delivered");
}

static inline rd_kafka_t *open_producer(const char *address) {
    char problem[512] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    const char *settings[][2] = {{"bootstrap.servers", address},
                                 {"linger.ms", "10"},
                                 {"enable.idempotence", "true"},
                                 {"queue.buffering.max.messages", "2000000"},
                                 {"log_level", "3"}};
    for (size_t i = 0; i < CUT_COUNT_OF(settings); i++)
        require(!rd_kafka_conf_set(conf, settings[i][0], settings[i][1], problem, sizeof problem),
                problem);
    rd_kafka_conf_set_dr_msg_cb(conf, check_delivery);
    rd_kafka_t *client = rd_kafka_new(RD_KAFKA_PRODUCER, conf, problem, sizeof problem);
    require(client != NULL, problem);
    return client;
}

/* The arguments start with ADDRESS TOPIC RATE SECONDS. It prints how many messages it sent. */
static inline void produce_steadily(char **arguments, message_writer *write_message) {
    rd_kafka_t *client = open_producer(arguments[1]);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, arguments[2], NULL);
    long rate = number(arguments[3]);
    long total = rate * number(arguments[4]);
    cut_buffer value = {0};
    uint64_t random = 1;
    int64_t start_us = cut_steady_us();
    for (long sent = 0; sent < total; usleep(2000)) {
        long due = CUT_MIN((cut_steady_us() - start_us) * rate / CUT_SECOND_US, total);
        for (; sent < due; sent++) {
            value.size = 0;
            char key[CUT_NUMBER_TEXT_BYTES];
            size_t key_size = cut_int_format(write_message(arguments, sent, &random, &value), key);
            require(rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, value.bytes,
                                     value.size, key, key_size, NULL) == 0,
                    "the broker does not keep up");
        }
        rd_kafka_poll(client, 0);
    }
    require(!rd_kafka_flush(client, 60000), "the broker does not take the last messages");
    cut_buffer_free(&value);
    printf("%ld\n", total);
}

/* Both kinds of message start so. */
static inline void add_id_time_and_amount(int64_t id, uint64_t *random, cut_buffer *value) {
    double amount = (double)draw_below(random, 50000) / 100;
    cut_avro_add_long(value, id);
    cut_avro_add_long(value, cut_now_us() / 1000);
    cut_buffer_add(value, &amount, sizeof amount);
}

#endif
