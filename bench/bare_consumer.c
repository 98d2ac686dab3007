/* bare_consumer ADDRESS TOPIC: reads a whole topic, discards it, and prints the message count.
 * It takes librdkafka's fastest way, batches from one queue, and never lets that queue fill up. */
#include "require.h"

#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 4096 };

static rd_kafka_t *connect_to(const char *address) {
    const char *settings[][2] = {{"bootstrap.servers", address},
                                 {"enable.partition.eof", "true"},
                                 {"auto.commit.enable", "false"},
                                 {"queued.min.messages", "10000000"},
                                 {"queued.max.messages.kbytes", "2097151"},
                                 {"fetch.wait.max.ms", "50"},
                                 {"log_level", "3"}};
    char problem[512] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        require(!rd_kafka_conf_set(conf, settings[i][0], settings[i][1], problem, sizeof problem),
                problem);
    rd_kafka_t *client = rd_kafka_new(RD_KAFKA_CONSUMER, conf, problem, sizeof problem);
    require(client != NULL, problem);
    return client;
}

int main(int count, char **arguments) {
    require(count == 3, "give a broker's address and a topic");
    rd_kafka_t *client = connect_to(arguments[1]);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, arguments[2], NULL);
    const rd_kafka_metadata_t *metadata = NULL;
    require(!rd_kafka_metadata(client, 0, topic, &metadata, 10000), "the broker does not answer");
    int unfinished = metadata->topics[0].partition_cnt;
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client);
    for (int partition = 0; partition < unfinished; partition++)
        rd_kafka_consume_start_queue(topic, partition, 0, queue);

    long total = 0;
    static rd_kafka_message_t *messages[BATCH];
    while (unfinished > 0) {
        ssize_t got = rd_kafka_consume_batch_queue(queue, 20, messages, BATCH);
        for (ssize_t i = 0; i < got; i++) {
            int is_end = messages[i]->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
            require(is_end || !messages[i]->err, "a fetch failed");
            unfinished -= is_end;
            total += !is_end;
            rd_kafka_message_destroy(messages[i]);
        }
    }
    printf("%ld\n", total);
    return 0;
}
