#include "cluster/heartbeats.h"

#include "base/timestamp.h"
#include "cluster/report.h"
#include "service/kafka_producer.h"
#include "service/retrying_task.h"

enum { MEMORY_BYTES = 8 << 20, WAIT_MS = 50 };
#define FAREWELL_US (CUT_SECOND_US / 2)

struct cut_heartbeats {
    cut_retrying_task task;
    cut_heartbeat_setup setup;
    cut_health health;
    cut_observer sending; /* It gives up at the deadline. */
    int64_t deadline_us;
    pthread_mutex_t lock; /* For the rest. */
    json_t *news;
    json_t *heard; /* By address, each with the cut_steady_us at which it was `heard`. */
};

static bool has_time(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    cut_heartbeats *self = context;
    if (self->task.thread.must_stop)
        self->deadline_us = CUT_MIN(self->deadline_us, cut_steady_us() + FAREWELL_US);
    return cut_steady_us() < self->deadline_us;
}

/* Takes the heartbeat. */
static cut_status send_heartbeat(cut_heartbeats *self, cut_kafka_producer *kafka_producer,
                                 json_t *heartbeat, cut_error *err) {
    json_object_set_new(heartbeat, "worker", json_string(self->setup.url));
    char *text = json_dumps(heartbeat, JSON_COMPACT);
    self->deadline_us = cut_steady_us() + self->setup.patience_us;
    cut_status status = cut_kafka_producer_send(
        kafka_producer, 0, cut_bytes_of_text(self->setup.url), cut_bytes_of_text(text), err);
    if (status == CUT_OK) status = cut_kafka_producer_flush(kafka_producer, err);
    free(text);
    json_decref(heartbeat);
    return status != CUT_CANCELLED
               ? status
               : CUT_FAIL(err, CUT_IO, "cannot write to the topic %s: no broker answers in time",
                          self->setup.group->heartbeat_topic);
}

static json_t *own_heartbeat(cut_heartbeats *self) {
    pthread_mutex_lock(&self->lock);
    json_t *heartbeat = json_copy(self->news);
    pthread_mutex_unlock(&self->lock);
    return heartbeat;
}

static void take_heartbeat(cut_heartbeats *self, const rd_kafka_message_t *message) {
    json_t *heartbeat =
        message->payload ? json_loadb(message->payload, message->len, 0, NULL) : NULL;
    const char *url = cut_report_text(heartbeat, "worker");
    pthread_mutex_lock(&self->lock);
    if (json_object_get(heartbeat, "has_left")) {
        json_object_del(self->heard, url);
    } else if (*url) {
        json_object_set_new(heartbeat, "heard", json_integer(cut_steady_us()));
        json_object_set(self->heard, url, heartbeat);
    }
    pthread_mutex_unlock(&self->lock);
    json_decref(heartbeat);
}

static cut_status listen_until(cut_heartbeats *self, cut_kafka_client *client, int64_t due_us,
                               cut_error *err) {
    cut_status status = CUT_OK;
    for (bool has_more = true; status == CUT_OK && !self->task.thread.must_stop &&
                               (has_more || cut_steady_us() < due_us);) {
        rd_kafka_message_t *message =
            rd_kafka_consume_queue(client->queue, cut_steady_us() < due_us ? WAIT_MS : 0);
        rd_kafka_poll(client->handle, 0);
        has_more = message != NULL;
        if (!message) continue;
        if (!message->err) take_heartbeat(self, message);
        if (message->err && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
            status = CUT_FAIL(err, CUT_IO, "cannot read %s: %s", self->setup.group->heartbeat_topic,
                              rd_kafka_message_errstr(message));
        rd_kafka_message_destroy(message);
    }
    return status;
}

/* A probe may fail for a moment, as when a topic is new or its leader changes. */
static cut_status keep_beating(cut_heartbeats *self, cut_kafka_client *client,
                               cut_kafka_producer *kafka_producer, cut_error *err) {
    cut_status status = CUT_OK;
    for (int64_t probed_us = cut_steady_us(); status == CUT_OK && !self->task.thread.must_stop;) {
        int64_t due_us = cut_steady_us() + self->setup.every_us;
        if (cut_journal_probe(self->setup.journal, client->handle, err) == CUT_OK) {
            probed_us = cut_steady_us();
            status = send_heartbeat(self, kafka_producer, own_heartbeat(self), err);
            if (status == CUT_OK) cut_retrying_task_succeeds(&self->task);
        } else if (cut_steady_us() - probed_us > self->setup.patience_us) {
            status = CUT_IO;
        }
        if (status == CUT_OK) status = listen_until(self, client, due_us, err);
    }
    return status == CUT_OK
               ? send_heartbeat(self, kafka_producer, json_pack("{s:b}", "has_left", true), err)
               : status;
}

static cut_status attempt(cut_retrying_task *task, cut_error *err) {
    static const cut_setting usual[] = {{"linger.ms", "0", 0}, {0}};
    cut_heartbeats *self = (cut_heartbeats *)task;
    const cut_group *group = self->setup.group;
    cut_kafka_producer_setup setup = {.connection = cut_group_connection(group, &self->sending),
                                      .topic = group->heartbeat_topic,
                                      .usual = usual};
    cut_group_reader reader;
    cut_kafka_producer *kafka_producer = NULL;
    cut_status status =
        cut_group_read(group, group->heartbeat_topic, MEMORY_BYTES, &task->observer, &reader, err);
    if (status == CUT_OK) status = cut_kafka_producer_open(&setup, &kafka_producer, err);
    if (status == CUT_OK) {
        CUT_ASSERT(rd_kafka_consume_start_queue(reader.client.topic, 0, RD_KAFKA_OFFSET_END,
                                                reader.client.queue) == 0);
        status = keep_beating(self, &reader.client, kafka_producer, err);
        rd_kafka_consume_stop(reader.client.topic, 0);
    }
    cut_kafka_producer_free(kafka_producer);
    cut_kafka_client_close(&reader.client);
    return status;
}

cut_status cut_heartbeats_start(const cut_heartbeat_setup *setup, cut_heartbeats **out,
                                cut_error *err) {
    cut_heartbeats *self = *out = cut_alloc(1, sizeof *self);
    *self = (cut_heartbeats){
        .task = {.attempt = attempt, .service_status = setup->frontend, .health = &self->health},
        .setup = *setup,
        .health.event = "heartbeats",
        .sending = {self, NULL, has_time},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .news = json_object(),
        .heard = json_object()};
    return cut_retrying_task_start(&self->task, err);
}

void cut_heartbeats_free(cut_heartbeats *heartbeats) {
    if (!heartbeats) return;
    cut_thread_stop(&heartbeats->task.thread);
    json_decref(heartbeats->news);
    json_decref(heartbeats->heard);
    free(heartbeats->health.trouble);
    free(heartbeats);
}

void cut_heartbeats_say(cut_heartbeats *heartbeats, json_t *news) {
    pthread_mutex_lock(&heartbeats->lock);
    json_decref(heartbeats->news);
    heartbeats->news = news;
    pthread_mutex_unlock(&heartbeats->lock);
}

json_t *cut_heartbeats_heard(cut_heartbeats *heartbeats) {
    const char *url = NULL;
    json_t *heartbeat = NULL;
    void *next = NULL;
    pthread_mutex_lock(&heartbeats->lock);
    json_object_foreach_safe(heartbeats->heard, next, url, heartbeat) {
        if (cut_steady_us() - cut_report_time(heartbeat, "heard") > heartbeats->setup.patience_us)
            json_object_del(heartbeats->heard, url);
    }
    json_t *heard = json_copy(heartbeats->heard);
    pthread_mutex_unlock(&heartbeats->lock);
    return heard;
}

static void add_standby(json_t *report, const json_t *heartbeat, json_t *standby) {
    json_t *listed = json_copy(standby);
    int64_t age_us = cut_report_age(standby);
    json_object_set(listed, "worker", json_object_get(heartbeat, "worker"));
    if (age_us != CUT_NOT_CAUGHT_UP)
        json_object_set_new(
            listed, "age",
            json_integer(age_us + cut_steady_us() - cut_report_time(heartbeat, "heard")));
    json_array_append_new(json_object_get(report, "standbys"), listed);
}

void cut_heartbeats_add_standbys(cut_heartbeats *heartbeats, json_t *reports) {
    for (size_t i = 0; i < json_array_size(reports); i++)
        json_object_set_new(json_array_get(reports, i), "standbys", json_array());
    json_t *heard = cut_heartbeats_heard(heartbeats);
    const char *url = NULL;
    json_t *heartbeat = NULL;
    json_object_foreach(heard, url, heartbeat) {
        const char *shard = NULL;
        json_t *standby = NULL;
        json_object_foreach(json_object_get(heartbeat, "standbys"), shard, standby)
            add_standby(json_array_get(reports, strtoul(shard, NULL, 10)), heartbeat, standby);
    }
    json_decref(heard);
}
