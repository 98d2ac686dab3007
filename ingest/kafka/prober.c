#include "ingest/kafka/prober.h"

#include "base/thread.h"
#include "base/timestamp.h"

#define PATIENCE_US (10 * CUT_SECOND_US)
enum { WAIT_MS = 2000 };

struct cut_prober {
    const cut_kafka_client *client;
    const char *topic;
    int64_t every_us;
    cut_thread thread;

    pthread_mutex_t lock; /* For the rest. */
    cut_partition_end *ends;
    int64_t answered_us;
    bool has_grown;
    const char *fault;
};

/* Returns whether the topic still has the partitions that the client reads, and no others. */
static bool check_partitions(cut_prober *prober) {
    const cut_kafka_client *client = prober->client;
    const rd_kafka_metadata_t *metadata = NULL;
    if (rd_kafka_metadata(client->handle, 0, client->topic, &metadata, WAIT_MS)) return false;
    rd_kafka_resp_err_t code =
        metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN;
    size_t count = code ? 0 : (size_t)metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    pthread_mutex_lock(&prober->lock);
    prober->has_grown |= count > client->partition_count;
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) prober->fault = "the topic is gone";
    pthread_mutex_unlock(&prober->lock);
    return count == client->partition_count;
}

static void note_ends(cut_prober *prober, const rd_kafka_topic_partition_list_t *answers,
                      int64_t asked_us) {
    pthread_mutex_lock(&prober->lock);
    for (int i = 0; i < answers->cnt; i++) {
        const rd_kafka_topic_partition_t *answer = &answers->elems[i];
        if (answer->err || answer->offset < 0) continue;
        cut_partition_end *end = &prober->ends[answer->partition];
        if (answer->offset < end->offset) prober->fault = "a partition has become shorter";
        *end = (cut_partition_end){answer->offset, asked_us};
        prober->answered_us = asked_us;
    }
    pthread_mutex_unlock(&prober->lock);
}

static void *probe(void *context) {
    cut_prober *prober = context;
    size_t count = prober->client->partition_count;
    do {
        int64_t asked_us = cut_steady_us();
        if (!check_partitions(prober)) continue;
        rd_kafka_topic_partition_list_t *wanted = rd_kafka_topic_partition_list_new((int)count);
        for (size_t i = 0; i < count; i++)
            rd_kafka_topic_partition_list_add(wanted, prober->topic, (int32_t)i)->offset =
                RD_KAFKA_OFFSET_END;
        /* If some leaders do not answer, the others' answers are still filled in. */
        rd_kafka_offsets_for_times(prober->client->handle, wanted, WAIT_MS);
        note_ends(prober, wanted, asked_us);
        rd_kafka_topic_partition_list_destroy(wanted);
    } while (cut_thread_nap(&prober->thread, prober->every_us));
    return NULL;
}

cut_status cut_prober_start(const cut_kafka_client *client, size_t every_ms, cut_prober **out,
                            cut_error *err) {
    cut_prober *prober = *out = cut_alloc(1, sizeof *prober);
    *prober = (cut_prober){.client = client,
                           .topic = rd_kafka_topic_name(client->topic),
                           .every_us = (int64_t)every_ms * 1000,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .ends = cut_alloc(client->partition_count, sizeof(cut_partition_end)),
                           .answered_us = cut_steady_us()};
    return cut_thread_start(&prober->thread, "prober", probe, prober, err);
}

cut_status cut_prober_read(cut_prober *prober, cut_partition_end *ends, bool *has_grown,
                           cut_error *err) {
    pthread_mutex_lock(&prober->lock);
    memcpy(ends, prober->ends, prober->client->partition_count * sizeof *ends);
    *has_grown = prober->has_grown;
    const char *fault = prober->fault;
    if (cut_steady_us() - prober->answered_us > PATIENCE_US) fault = "no broker answers";
    pthread_mutex_unlock(&prober->lock);
    return fault ? CUT_FAIL(err, CUT_IO, "cannot follow %s: %s", prober->topic, fault) : CUT_OK;
}

void cut_prober_free(cut_prober *prober) {
    if (!prober) return;
    cut_thread_stop(&prober->thread);
    free(prober->ends);
    free(prober);
}
