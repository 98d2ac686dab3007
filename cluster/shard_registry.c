#include "cluster/shard_registry.h"

#include "base/log.h"
#include "base/thread.h"
#include "base/timestamp.h"
#include "cluster/report.h"

enum { WAIT_MS = 100, MEMORY_BYTES = 32 << 20 };

typedef struct {
    json_t *messages; /* By key. */
    bool has_reached_end;
    int64_t heard_us; /* Of its last report since then, by cut_steady_us; or 0. */
} shard_news;

struct cut_shard_registry {
    const cut_group *group;
    int64_t patience_us;
    cut_group_reader reader;
    uint32_t started, unread; /* Counts of partitions. */
    cut_thread thread;
    pthread_mutex_t lock; /* For the news. */
    shard_news *news;
};

static void take_message(cut_shard_registry *self, const rd_kafka_message_t *message) {
    shard_news *news = &self->news[message->partition];
    if (message->err) {
        self->unread -= !news->has_reached_end;
        news->has_reached_end = true;
        return;
    }
    json_t *value = message->key && message->payload
                        ? json_loadb(message->payload, message->len, 0, NULL)
                        : NULL;
    if (!value) return;
    pthread_mutex_lock(&self->lock);
    json_object_setn_new(news->messages, message->key, message->key_len, value);
    if (news->has_reached_end) news->heard_us = cut_steady_us();
    pthread_mutex_unlock(&self->lock);
}

static void read_one(cut_shard_registry *self) {
    rd_kafka_message_t *message = rd_kafka_consume_queue(self->reader.client.queue, WAIT_MS);
    rd_kafka_poll(self->reader.client.handle, 0);
    if (!message) return;
    if (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        cut_log(CUT_LOG_WARNING, "group", NULL, "cannot read %s: %s", self->group->topic,
                rd_kafka_message_errstr(message));
    } else if ((uint32_t)message->partition < self->group->shards) {
        take_message(self, message);
    }
    rd_kafka_message_destroy(message);
}

static void *follow(void *context) {
    cut_shard_registry *self = context;
    while (!self->thread.must_stop) read_one(self);
    return NULL;
}

static cut_status read_to_end(cut_shard_registry *self, const cut_observer *observer,
                              cut_error *err) {
    cut_kafka_client *client = &self->reader.client;
    cut_status status =
        cut_group_read(self->group, self->group->topic, MEMORY_BYTES, observer, &self->reader, err);
    for (; status == CUT_OK && self->started < self->group->shards; self->started++)
        CUT_ASSERT(rd_kafka_consume_start_queue(client->topic, (int32_t)self->started,
                                                RD_KAFKA_OFFSET_BEGINNING, client->queue) == 0);
    while (status == CUT_OK && self->unread > 0) {
        read_one(self);
        status = cut_progress(observer, "reading the group's topic", 0, -1, err);
    }
    return status;
}

cut_status cut_shard_registry_open(const cut_group *group, int64_t patience_us,
                                   const cut_observer *observer, cut_shard_registry **out,
                                   cut_error *err) {
    cut_shard_registry *self = cut_alloc(1, sizeof *self);
    *self = (cut_shard_registry){.group = group,
                                 .patience_us = patience_us,
                                 .unread = group->shards,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .news = cut_alloc(group->shards, sizeof(shard_news))};
    for (uint32_t i = 0; i < group->shards; i++) self->news[i].messages = json_object();
    cut_status status = read_to_end(self, observer, err);
    if (status == CUT_OK) status = cut_thread_start(&self->thread, "registry", follow, self, err);
    if (status != CUT_OK) cut_shard_registry_free(self);
    *out = status == CUT_OK ? self : NULL;
    return status;
}

void cut_shard_registry_free(cut_shard_registry *registry) {
    if (!registry) return;
    cut_thread_stop(&registry->thread);
    for (uint32_t i = 0; i < registry->started; i++)
        rd_kafka_consume_stop(registry->reader.client.topic, (int32_t)i);
    cut_kafka_client_close(&registry->reader.client);
    for (uint32_t i = 0; i < registry->group->shards; i++) json_decref(registry->news[i].messages);
    free(registry->news);
    free(registry);
}

json_t *cut_shard_registry_get(cut_shard_registry *registry, uint32_t shard, const char *key) {
    pthread_mutex_lock(&registry->lock);
    json_t *value = json_incref(json_object_get(registry->news[shard].messages, key));
    pthread_mutex_unlock(&registry->lock);
    return value;
}

static json_t *report_of(const cut_shard_registry *registry, const shard_news *news) {
    json_t *report = json_object();
    json_object_update(report, json_object_get(news->messages, CUT_REPORT));
    json_t *checkpoint = json_object_get(news->messages, CUT_CHECKPOINT);
    json_object_set(report, "checkpoint", json_object_get(checkpoint, "time"));
    json_object_set(report, "checkpoint_sink_cut", json_object_get(checkpoint, "sink_cut"));
    bool is_silent =
        news->heard_us == 0 || cut_steady_us() - news->heard_us > registry->patience_us;
    int64_t age_us = cut_report_age(report);
    if (age_us != CUT_NOT_CAUGHT_UP)
        json_object_set_new(report, "age", json_integer(age_us + cut_steady_us() - news->heard_us));
    if (!json_object_get(report, "worker")) {
        json_object_set_new(report, "state", json_string(CUT_UNOWNED));
    } else if (is_silent) {
        json_object_set_new(report, "state", json_string(CUT_SILENT));
    }
    return report;
}

json_t *cut_shard_registry_reports(cut_shard_registry *registry) {
    json_t *reports = json_array();
    pthread_mutex_lock(&registry->lock);
    for (uint32_t i = 0; i < registry->group->shards; i++)
        json_array_append_new(reports, report_of(registry, &registry->news[i]));
    pthread_mutex_unlock(&registry->lock);
    return reports;
}
