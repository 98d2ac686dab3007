#include "cluster/journal.h"

#include "base/timestamp.h"
#include "cluster/topics.h"
#include "service/kafka_producer.h"

#include <pthread.h>

enum { PROBE_MS = 2000, TRIM_MS = 10000, WAIT_NS = 100000000 };
#define APPEND_US (8 * CUT_SECOND_US)

typedef struct {
    cut_bytes entry;
    int64_t offset; /* -1 until it has been tried. */
    cut_status status;
    cut_error *err;
} waiting_entry;

typedef CUT_LIST(waiting_entry *) waiting_entries;

struct cut_journal {
    const cut_group *group;

    pthread_mutex_t sending_lock; /* For these four, and the outcomes of the waiting entries. */
    cut_kafka_producer *kafka_producer;
    cut_offsets delivered;
    cut_observer observer;
    int64_t deadline_us;

    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t has_changed;
    waiting_entries waiting;
    cut_journal_extent extent;
    CUT_LIST(const cut_journal_position *) positions;
};

static bool has_time(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return cut_steady_us() < ((const cut_journal *)context)->deadline_us;
}

cut_journal *cut_journal_new(const cut_group *group) {
    cut_journal *self = cut_alloc(1, sizeof *self);
    *self = (cut_journal){.group = group,
                          .sending_lock = PTHREAD_MUTEX_INITIALIZER,
                          .observer = {self, NULL, has_time},
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .has_changed = PTHREAD_COND_INITIALIZER};
    return self;
}

void cut_journal_free(cut_journal *journal) {
    if (!journal) return;
    cut_kafka_producer_free(journal->kafka_producer);
    free(journal->delivered.items);
    free((void *)journal->positions.items);
    free(journal);
}

static cut_status open_kafka_producer(cut_journal *self, cut_error *err) {
    static const cut_setting usual[] = {
        {"linger.ms", "0", 0}, {"message.max.bytes", CUT_LARGEST_SHARD_BATCH_BYTES, 0}, {0}};
    cut_kafka_producer_setup setup = {.connection =
                                          cut_group_connection(self->group, &self->observer),
                                      .topic = self->group->journal_topic,
                                      .usual = usual,
                                      .delivered = &self->delivered};
    return cut_kafka_producer_open(&setup, &self->kafka_producer, err);
}

static cut_status send_entries(cut_journal *self, const waiting_entries *entries, cut_error *err) {
    self->deadline_us = cut_steady_us() + APPEND_US;
    self->delivered.count = 0;
    cut_status status = self->kafka_producer ? CUT_OK : open_kafka_producer(self, err);
    for (size_t i = 0; status == CUT_OK && i < entries->count; i++)
        status = cut_kafka_producer_send(self->kafka_producer, 0, (cut_bytes){0},
                                         entries->items[i]->entry, err);
    if (status == CUT_OK) status = cut_kafka_producer_flush(self->kafka_producer, err);
    /* The brokers may give no offset for a message that had to be sent twice. */
    CUT_EACH(offset, self->delivered) {
        if (status == CUT_OK && *offset < 0) status = CUT_CANCELLED;
    }
    if (status == CUT_OK) return CUT_OK;
    cut_kafka_producer_free(self->kafka_producer);
    self->kafka_producer = NULL;
    return status != CUT_CANCELLED
               ? CUT_IO
               : CUT_FAIL(err, CUT_IO,
                          "cannot write to the topic %s: no broker answers in time; try again",
                          self->group->journal_topic);
}

/* Entries that come while the brokers are asked share the next round trip. */
static void send_waiting(cut_journal *self) {
    pthread_mutex_lock(&self->lock);
    waiting_entries entries = self->waiting;
    self->waiting = (waiting_entries){0};
    pthread_mutex_unlock(&self->lock);
    cut_error err;
    cut_status status = send_entries(self, &entries, &err);
    for (size_t i = 0; i < entries.count; i++) {
        entries.items[i]->status = status;
        entries.items[i]->offset = status == CUT_OK ? self->delivered.items[i] : 0;
        if (status != CUT_OK) *entries.items[i]->err = err;
    }
    free((void *)entries.items);
}

cut_status cut_journal_append(cut_journal *journal, cut_bytes entry, int64_t *offset,
                              cut_error *err) {
    waiting_entry own = {entry, -1, CUT_OK, err};
    pthread_mutex_lock(&journal->lock);
    int64_t known_end = journal->extent.end;
    CUT_PUSH(journal->waiting, &own);
    pthread_mutex_unlock(&journal->lock);
    pthread_mutex_lock(&journal->sending_lock);
    if (own.offset < 0) send_waiting(journal);
    pthread_mutex_unlock(&journal->sending_lock);
    *offset = own.offset;
    if (own.status != CUT_OK || own.offset >= known_end) return own.status;
    /* The stores are past this offset, and would never read the entry. */
    return CUT_FAIL(err, CUT_IO,
                    "%s has lost messages, or was made again; give the group a new name",
                    journal->group->journal_topic);
}

static rd_kafka_resp_err_t outcome_of_trim(rd_kafka_event_t *event) {
    if (!event) return RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (rd_kafka_event_error(event)) return rd_kafka_event_error(event);
    return rd_kafka_DeleteRecords_result_offsets(rd_kafka_event_DeleteRecords_result(event))
        ->elems->err;
}

cut_status cut_journal_trim(const cut_journal *journal, rd_kafka_t *client, int64_t offset,
                            cut_error *err) {
    const char *topic = journal->group->journal_topic;
    rd_kafka_topic_partition_list_t *before = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(before, topic, 0)->offset = offset;
    rd_kafka_DeleteRecords_t *request = rd_kafka_DeleteRecords_new(before);
    rd_kafka_queue_t *answers = rd_kafka_queue_new(client);
    rd_kafka_DeleteRecords(client, &request, 1, NULL, answers);
    rd_kafka_event_t *event = rd_kafka_queue_poll(answers, TRIM_MS);
    rd_kafka_resp_err_t code = outcome_of_trim(event);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(answers);
    rd_kafka_DeleteRecords_destroy(request);
    rd_kafka_topic_partition_list_destroy(before);
    return code ? CUT_FAIL(err, CUT_IO,
                           "cannot delete messages from the topic %s: %s; allow the workers that",
                           topic, rd_kafka_err2str(code))
                : CUT_OK;
}

/* The lock is held. */
static void announce_change(cut_journal *self) {
    self->extent.changes++;
    pthread_cond_broadcast(&self->has_changed);
}

cut_status cut_journal_probe(cut_journal *journal, rd_kafka_t *client, cut_error *err) {
    const char *topic = journal->group->journal_topic;
    int64_t asked_us = cut_steady_us();
    int64_t first = 0;
    int64_t end = 0;
    rd_kafka_resp_err_t code =
        rd_kafka_query_watermark_offsets(client, topic, 0, &first, &end, PROBE_MS);
    if (code)
        return CUT_FAIL(err, CUT_IO, "cannot find the offsets of %s: %s", topic,
                        rd_kafka_err2str(code));
    pthread_mutex_lock(&journal->lock);
    journal->extent = (cut_journal_extent){first, CUT_MAX(end, journal->extent.end), asked_us,
                                           journal->extent.changes};
    announce_change(journal);
    pthread_mutex_unlock(&journal->lock);
    return CUT_OK;
}

cut_journal_extent cut_journal_last_extent(cut_journal *journal) {
    pthread_mutex_lock(&journal->lock);
    cut_journal_extent extent = journal->extent;
    pthread_mutex_unlock(&journal->lock);
    return extent;
}

/* The lock is held. */
static void wait_for_change(cut_journal *self) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + WAIT_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + WAIT_NS) % 1000000000;
    pthread_cond_clockwait(&self->has_changed, &self->lock, CLOCK_MONOTONIC, &until);
}

void cut_journal_wait(cut_journal *journal, cut_journal_extent seen) {
    pthread_mutex_lock(&journal->lock);
    if (journal->extent.changes == seen.changes) wait_for_change(journal);
    pthread_mutex_unlock(&journal->lock);
}

void cut_journal_add_position(cut_journal *journal, const cut_journal_position *position) {
    pthread_mutex_lock(&journal->lock);
    CUT_PUSH(journal->positions, position);
    pthread_mutex_unlock(&journal->lock);
}

void cut_journal_remove_position(cut_journal *journal, const cut_journal_position *position) {
    pthread_mutex_lock(&journal->lock);
    size_t kept = 0;
    CUT_EACH(other, journal->positions) {
        if (*other != position) journal->positions.items[kept++] = *other;
    }
    journal->positions.count = kept;
    announce_change(journal);
    pthread_mutex_unlock(&journal->lock);
}

void cut_journal_move_position(cut_journal *journal, cut_journal_position *position, int64_t next) {
    pthread_mutex_lock(&journal->lock);
    position->next = next;
    journal->extent.end = CUT_MAX(journal->extent.end, next);
    announce_change(journal);
    pthread_mutex_unlock(&journal->lock);
}

/* The lock is held. */
static int64_t least_position(const cut_journal *self, bool counts_all) {
    int64_t least = self->extent.end;
    CUT_EACH(position, self->positions) {
        if (counts_all || (*position)->has_caught_up)
            least = CUT_MIN(least, (int64_t)(*position)->next);
    }
    return least;
}

int64_t cut_journal_applied(cut_journal *journal) {
    pthread_mutex_lock(&journal->lock);
    int64_t least = least_position(journal, true);
    pthread_mutex_unlock(&journal->lock);
    return least;
}

bool cut_journal_await(cut_journal *journal, int64_t offset, int64_t deadline_us) {
    pthread_mutex_lock(&journal->lock);
    if (journal->extent.end <= offset) {
        journal->extent.end = offset + 1;
        announce_change(journal);
    }
    while (least_position(journal, false) <= offset && cut_steady_us() < deadline_us)
        wait_for_change(journal);
    bool is_applied = least_position(journal, false) > offset;
    pthread_mutex_unlock(&journal->lock);
    return is_applied;
}
