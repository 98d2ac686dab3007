/* ingest/kafka/feed.c: the feed of a node whose source is a topic. It reads each partition up to
 * the end that it had when the feed was opened, or follows it. */
#include "ingest/kafka/client.h"
#include "ingest/kafka/compaction.h"
#include "ingest/kafka/message.h"
#include "ingest/kafka/partition.h"

#define PATIENCE_US (120 * CUT_SECOND_US)
/* A batch that does not fill is waited for this long. */
enum { WAIT_MS = 20, FOLLOWING_WAIT_MS = 5, SHARD_WAIT_MS = 50 };

typedef struct {
    cut_feed feed;
    const cut_feed_setup *setup;
    cut_kafka_client client;
    cut_topic_identity identity;
    cut_message_decoder *decoder;
    cut_partition_reading *partitions;
    rd_kafka_message_t **messages;
    size_t message_count, next_message;
    bool was_full; /* The local queue, since the fetchers were last woken. */
    int64_t last_message_us;
    int64_t opened_ms; /* Since 1970, from before the partitions' ends were asked for. */
    cut_compaction compaction;
    cut_prober *prober; /* Only in following. */
} kafka_feed;

static void release_messages(kafka_feed *self) {
    for (size_t i = 0; i < self->message_count; i++) rd_kafka_message_destroy(self->messages[i]);
    self->message_count = self->next_message = 0;
}

static cut_status take_event(kafka_feed *self, cut_partition_reading *partition,
                             const rd_kafka_message_t *event, cut_error *err) {
    if (event->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        /* Markers of transactions, aborted messages and gaps all lie before this offset. */
        partition->next = CUT_MAX(partition->next, CUT_MIN(event->offset, partition->end));
        partition->has_moved = true;
        partition->is_done = !self->prober;
        return CUT_OK;
    }
    return CUT_FAIL(err, CUT_IO, "cannot read %s[%d] at offset %ld: %s; fix that and run again",
                    self->setup->uri.path, partition->number, (long)partition->next,
                    rd_kafka_message_errstr(event));
}

static cut_status take_message(kafka_feed *self, const rd_kafka_message_t *message,
                               cut_error *err) {
    if ((size_t)message->partition >= self->client.partition_count)
        return CUT_FAIL(err, CUT_IO, "cannot read %s: %s", self->setup->uri.path,
                        rd_kafka_message_errstr(message));
    cut_partition_reading *partition = &self->partitions[message->partition];
    if (partition->is_done) return CUT_OK;
    bool has_offset = !message->err || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (has_offset && message->offset > partition->next) {
        cut_status status =
            cut_compaction_check_gap(&self->compaction, self->setup, &self->client, partition,
                                     CUT_MIN(message->offset, partition->end), err);
        if (status != CUT_OK) return status;
    }
    if (message->err) return take_event(self, partition, message, err);
    if (message->offset < partition->next || message->offset >= partition->end)
        return cut_partition_pass(partition, self->setup, message, err);
    partition->next = message->offset + 1;
    partition->place.count++;
    partition->last_in_batch = message;
    partition->is_done = partition->next == partition->end;
    cut_message taken = {.raw = {{message->payload, message->len},
                                 {message->key, message->key_len},
                                 rd_kafka_message_timestamp(message, NULL)},
                         .stream = partition->stream,
                         .partition = message->partition,
                         .offset = message->offset,
                         .whole = message};
    return cut_message_decode(self->decoder, &taken, err);
}

/* librdkafka 2.0 stops fetching when its queue is full, and looks again only a second later. Any
 * request to a broker wakes its fetcher at once. */
static void wake_fetchers(kafka_feed *self) {
    size_t waiting = rd_kafka_queue_length(self->client.queue);
    /* It may have been full just before the last batch was taken from it. */
    self->was_full |= waiting + self->message_count >= self->client.queue_limit;
    if (waiting > 0 && !(self->was_full && waiting < self->client.queue_limit * 3 / 4)) return;
    rd_kafka_topic_partition_list_t *wanted = rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; self->was_full && i < self->client.partition_count; i++) {
        if (!self->partitions[i].is_done)
            rd_kafka_topic_partition_list_add(wanted, self->setup->uri.path, (int32_t)i)->offset =
                RD_KAFKA_OFFSET_END;
    }
    if (wanted->cnt > 0) rd_kafka_offsets_for_times(self->client.handle, wanted, WAIT_MS);
    rd_kafka_topic_partition_list_destroy(wanted);
    self->was_full = false;
}

static bool expects_messages(const kafka_feed *self) {
    CUT_EACH(split, self->feed.splits) {
        if (split->lag > 0) return true;
    }
    return !self->prober;
}

static cut_status fetch(kafka_feed *self, cut_error *err) {
    wake_fetchers(self);
    release_messages(self);
    int wait_ms = self->setup->options.partitions.count > 0 ? SHARD_WAIT_MS
                  : self->prober                            ? FOLLOWING_WAIT_MS
                                                            : WAIT_MS;
    ssize_t count = rd_kafka_consume_batch_queue(self->client.queue, wait_ms, self->messages,
                                                 self->setup->options.batch_rows);
    rd_kafka_poll(self->client.handle, 0);
    self->message_count = count > 0 ? (size_t)count : 0;
    /* The queue also counts as full by its bytes, which show only as a wait for nothing. */
    self->was_full |= count == 0 && expects_messages(self);
    if (count > 0 || self->prober) self->last_message_us = cut_steady_us();
    if (!self->client.is_refused && cut_steady_us() - self->last_message_us < PATIENCE_US)
        return CUT_OK;
    return CUT_FAIL(err, CUT_IO, "Kafka has stopped sending %s: %s; run again when it is back",
                    self->setup->uri.path, self->client.trouble.message);
}

static cut_status settle(kafka_feed *self, cut_error *err) {
    double done = 0;
    double total = 1;
    self->feed.at_end = true;
    for (cut_partition_reading *partition = self->partitions;
         partition < self->partitions + self->client.partition_count; partition++) {
        if (partition->is_chosen && partition->is_done && cut_heeds_tombstones(self->setup))
            cut_partition_note_caught_up(partition, self->opened_ms);
        cut_status status = cut_partition_settle(partition, self->setup, err);
        if (status != CUT_OK) return status;
        self->feed.at_end &= partition->is_done;
        done += (double)(partition->next - partition->start);
        total += (double)(partition->end - partition->start);
    }
    self->feed.fraction = done / total;
    return CUT_OK;
}

static cut_status measure_splits(kafka_feed *self, cut_error *err) {
    cut_partition_end *ends = self->feed.ends;
    cut_status status = cut_prober_read(self->prober, ends, &self->feed.at_end, err);
    cut_source_split *split = self->feed.splits.items;
    for (size_t i = 0; i < self->client.partition_count; i++) {
        cut_partition_reading *partition = &self->partitions[i];
        if (!partition->is_chosen) continue;
        cut_source_split_measure(split, partition->next, ends[i], &partition->goal);
        if (split->caught_up_us > 0 && cut_heeds_tombstones(self->setup))
            cut_partition_note_caught_up(
                partition, (cut_now_us() - (cut_steady_us() - split->caught_up_us)) / 1000);
        split++;
    }
    return status;
}

static cut_status read_batch(cut_feed *feed, cut_error *err) {
    kafka_feed *self = (kafka_feed *)feed;
    cut_status status =
        self->next_message == self->message_count && !feed->at_end ? fetch(self, err) : CUT_OK;
    while (status == CUT_OK && self->next_message < self->message_count &&
           !cut_records_are_full(self->setup->records)) {
        status = take_message(self, self->messages[self->next_message++], err);
    }
    if (self->setup->records->read_count > 0) self->last_message_us = cut_steady_us();
    if (status == CUT_OK) status = settle(self, err);
    return status == CUT_OK && self->prober ? measure_splits(self, err) : status;
}

static void tell_group(cut_feed *feed) {
    kafka_feed *self = (kafka_feed *)feed;
    rd_kafka_topic_partition_list_t *offsets =
        rd_kafka_topic_partition_list_new((int)self->client.partition_count);
    for (size_t i = 0; i < self->client.partition_count; i++) {
        if (self->partitions[i].is_chosen)
            rd_kafka_topic_partition_list_add(offsets, self->setup->uri.path, (int32_t)i)->offset =
                self->partitions[i].next;
    }
    /* Only the last is waited for, and not for long: these offsets are a courtesy. */
    rd_kafka_queue_t *answer = rd_kafka_queue_new(self->client.handle);
    rd_kafka_commit_queue(self->client.handle, offsets, answer, NULL, NULL);
    rd_kafka_event_t *event =
        feed->at_end ? rd_kafka_queue_poll(answer, CUT_KAFKA_TIMEOUT_MS / 4) : NULL;
    if (feed->at_end && (!event || rd_kafka_event_error(event)))
        cut_warn(self->setup->options.observer,
                 "the group's offsets in %s were not updated; the store is not affected",
                 self->setup->uri.path);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(answer);
    rd_kafka_topic_partition_list_destroy(offsets);
}

static void free_feed(cut_feed *feed) {
    kafka_feed *self = (kafka_feed *)feed;
    release_messages(self);
    cut_prober_free(self->prober);
    for (size_t i = 0; self->partitions && i < self->client.partition_count; i++) {
        if (self->partitions[i].is_fetching) rd_kafka_consume_stop(self->client.topic, (int32_t)i);
    }
    cut_kafka_client_close(&self->client);
    cut_message_decoder_free(self->decoder);
    free(self->identity.stream_name);
    free(self->partitions);
    free(feed->ends);
    free(feed->splits.items);
    free((void *)self->messages);
    free(self);
}

/* A partition that was just made, or whose leader is changing, answers a moment later. */
static cut_status locate_partition(kafka_feed *self, cut_partition_reading *partition,
                                   cut_error *err) {
    const char *topic = self->setup->uri.path;
    int64_t low = 0;
    int64_t high = 0;
    int64_t deadline_us = cut_steady_us() + (int64_t)CUT_KAFKA_TIMEOUT_MS * 1000;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    while ((code = rd_kafka_query_watermark_offsets(self->client.handle, topic, partition->number,
                                                    &low, &high, CUT_KAFKA_TIMEOUT_MS / 4))) {
        if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || cut_steady_us() > deadline_us) {
            return CUT_FAIL(err, CUT_IO,
                            "cannot find the offsets of %s[%d]: %s; check that the brokers' "
                            "advertised addresses can be reached",
                            topic, partition->number, rd_kafka_err2str(code));
        }
        rd_kafka_poll(self->client.handle, 100);
        cut_status status =
            cut_progress(self->setup->options.observer, "waiting for Kafka", 0, -1, err);
        if (status != CUT_OK) return status;
    }
    return cut_partition_start(partition, self->setup, &self->identity, low, high, err);
}

static cut_status choose_partitions(kafka_feed *self, cut_error *err) {
    const cut_source_options *options = &self->setup->options;
    size_t count = self->client.partition_count;
    cut_shard chosen = options->partitions;
    if (options->in_place && count != chosen.count)
        return CUT_FAIL(
            err, CUT_BAD_DATA,
            "%s has %zu partitions and the group has %u shards, so it cannot be read in "
            "place; remove %s from keyed_by_entity",
            self->setup->uri.path, count, chosen.count, self->setup->node->name);
    self->partitions = cut_alloc(count, sizeof(cut_partition_reading));
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < count; i++) {
        bool is_chosen = chosen.count == 0 || i % chosen.count == chosen.index;
        self->partitions[i] = (cut_partition_reading){
            .number = (int32_t)i, .is_chosen = is_chosen, .is_done = !is_chosen};
        if (is_chosen) status = locate_partition(self, &self->partitions[i], err);
    }
    return status;
}

static cut_status check_streams(const kafka_feed *self, cut_error *err) {
    const cut_feed_setup *setup = self->setup;
    CUT_EACH(stream, *setup->streams) {
        if (!cut_feed_owns(setup, stream) || stream->next == 0) continue;
        bool is_this_topic = strcmp(stream->name, self->identity.stream_name) == 0;
        if (is_this_topic && (size_t)stream->number >= self->client.partition_count)
            return cut_refuse_replaced_topic(setup, stream, "there is no such partition", err);
        if (!is_this_topic && setup->options.replays)
            return CUT_FAIL(
                err, CUT_IO,
                "this store read %s[%ld], which the source no longer has; ingest into a new store",
                stream->name, (long)stream->number);
    }
    return CUT_OK;
}

static cut_status start_partitions(kafka_feed *self, cut_error *err) {
    const char *topic = self->setup->uri.path;
    size_t count = self->client.partition_count;
    cut_status status = cut_topic_identify(self->setup, &self->client, &self->identity, err);
    if (status == CUT_OK) status = check_streams(self, err);
    if (status == CUT_OK) status = choose_partitions(self, err);
    for (cut_partition_reading *partition = self->partitions;
         status == CUT_OK && partition < self->partitions + count; partition++) {
        if (partition->is_done) continue;
        partition->is_fetching =
            rd_kafka_consume_start_queue(self->client.topic, partition->number, partition->start,
                                         self->client.queue) == 0;
        if (!partition->is_fetching)
            status = CUT_FAIL(err, CUT_IO, "cannot read %s[%d]: %s", topic, partition->number,
                              rd_kafka_err2str(rd_kafka_last_error()));
    }
    self->last_message_us = cut_steady_us();
    return status;
}

static cut_status start_following(kafka_feed *self, cut_error *err) {
    self->feed.partition_count = self->client.partition_count;
    self->feed.ends = cut_alloc(self->client.partition_count, sizeof(cut_partition_end));
    for (size_t i = 0; i < self->client.partition_count; i++) {
        if (self->partitions[i].is_chosen)
            CUT_PUSH(self->feed.splits,
                     (cut_source_split){.stream = (int64_t)self->partitions[i].stream});
    }
    return cut_prober_start(&self->client, self->setup->options.follow_ms, &self->prober, err);
}

cut_status cut_kafka_open(const cut_feed_setup *setup, cut_feed **out, cut_error *err) {
    static const char *const names[] = {"format",    "registry", "subject", "schema", "key_format",
                                        "key_check", "on_gap",   "match",   NULL};
    kafka_feed *self = cut_alloc(1, sizeof *self);
    *self = (kafka_feed){.feed = {.read = read_batch, .free = free_feed},
                         .setup = setup,
                         .opened_ms = cut_now_us() / 1000};
    self->messages =
        (rd_kafka_message_t **)cut_alloc(setup->options.batch_rows, sizeof(rd_kafka_message_t *));
    *out = &self->feed;
    cut_status status = cut_uri_allow(&setup->uri, names, err);
    if (status == CUT_OK) status = cut_message_decoder_open(setup, &self->decoder, err);
    if (status == CUT_OK) status = cut_kafka_client_open(setup, &self->client, err);
    if (self->client.has_group && !setup->options.replays) self->feed.committed = tell_group;
    if (status == CUT_OK) status = start_partitions(self, err);
    return status == CUT_OK && setup->options.follow_ms > 0 ? start_following(self, err) : status;
}
