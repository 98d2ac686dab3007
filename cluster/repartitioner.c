#include "cluster/repartitioner.h"

#include "base/builder.h"
#include "base/order.h"
#include "cluster/batch_splitter.h"
#include "cluster/sender.h"
#include "cluster/shard_batch.h"
#include "cluster/topics.h"
#include "ingest/kafka/partition.h"

enum { MOST_MESSAGES = 256, WAKE_MS = 20 };

typedef struct {
    const cut_group *group;
    cut_source_reader *source_reader;
    cut_streams
        *streams; /* The shard's: one for each partition of the source, and the repartitioner's. */
    const char *topic, *source_topic;
    int32_t shard;
    size_t own_stream;
    cut_group_reader reader;
    bool is_fetching;
    size_t unwoken_bytes;
    cut_source_splits splits;
    CUT_LIST(cut_partition_end) goals;
    int64_t next_offset; /* In the repartitioner's topic. */

    /* Rows that the repartitioner's topic has lost are read from the source again. */
    bool has_lost_messages; /* The topic does not reach back to where this shard left off. */
    CUT_LIST(int64_t)
    gap_ends; /* For each stream, how far the shard batches after a gap went; or 0. */
    cut_batch_splitter rereader;

    /* What one step has received. */
    rd_kafka_message_t *messages[MOST_MESSAGES];
    size_t message_count;
    cut_builder rows;
    cut_rejects rejects;
    int64_t keyless;
    cut_latest_dates dates;
    cut_arena arena, scratch;
} repartitioner;

static size_t stream_of(repartitioner *self, const char *name, int64_t number) {
    const cut_feed_setup setup = {.streams = self->streams,
                                  .options = self->source_reader->options};
    CUT_EACH(stream, *self->streams) {
        if (stream->number == number && cut_feed_owns(&setup, stream) &&
            strcmp(stream->name, name) == 0)
            return (size_t)(stream - self->streams->items);
    }
    size_t added = cut_feed_add_stream(&setup, name, number);
    cut_stream_advance(&self->streams->items[added], 0, CUT_NO_LAST_MESSAGE);
    return added;
}

static cut_status start_fetching(repartitioner *self, cut_error *err) {
    cut_kafka_client *client = &self->reader.client;
    self->own_stream = stream_of(self, self->topic, self->shard);
    int64_t next = self->streams->items[self->own_stream].next;
    int64_t low = 0;
    int64_t high = 0;
    rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(
        client->handle, self->topic, self->shard, &low, &high, CUT_KAFKA_TIMEOUT_MS / 4);
    if (code)
        return CUT_FAIL(err, CUT_IO, "cannot find the offsets of %s[%d]: %s", self->topic,
                        self->shard, rd_kafka_err2str(code));
    self->has_lost_messages = next < low || next > high;
    self->next_offset = self->has_lost_messages ? low : next;
    CUT_ASSERT(rd_kafka_consume_start_queue(client->topic, self->shard, self->next_offset,
                                            client->queue) == 0);
    self->is_fetching = true;
    return CUT_OK;
}

/* Rows of another shape came through a topic whose name ends in another hash. */
static bool is_other_repartitioner(const repartitioner *self, const cut_stream *stream) {
    size_t before_hash = (size_t)(strrchr(self->topic, '.') + 1 - self->topic);
    return (size_t)stream->source == self->source_reader->options.address &&
           strlen(stream->name) == strlen(self->topic) &&
           strncmp(stream->name, self->topic, before_hash) == 0 &&
           strcmp(stream->name, self->topic) != 0 && strcmp(stream->name, self->source_topic) != 0;
}

/* A store refuses a change of a node only once it has records of it, and a shard has none of those
 * that a filter dropped. */
static cut_status check_unchanged(const repartitioner *self, cut_error *err) {
    const cut_node *node = self->source_reader->node;
    CUT_EACH(stream, *self->streams) {
        if (stream->next > 0 && is_other_repartitioner(self, stream))
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "%s:%d: the node %s has changed, and has to be read from its source "
                            "again; give the group a new name, or undo the change",
                            self->group->plan->path, node->line, node->name);
    }
    return CUT_OK;
}

static cut_status open_repartitioner(repartitioner *self, cut_error *err) {
    const cut_node *node = self->source_reader->node;
    const cut_source_options *options = &self->source_reader->options;
    CUT_EACH(id, node->stored)
        cut_builder_add_column(&self->rows, *id, cut_plan_type(self->group->plan, *id));
    cut_uri source;
    cut_status status = cut_uri_parse(node->source.addresses.items[options->address].uri,
                                      &self->arena, &source, err);
    if (status != CUT_OK) return status;
    self->source_topic = source.path;
    status = check_unchanged(self, err);
    if (status != CUT_OK) return status;
    status = cut_group_read(self->group, self->topic, options->memory_bytes, options->observer,
                            &self->reader, err);
    if (status == CUT_OK) return start_fetching(self, err);
    /* It may have been deleted. The next attempt then finds a new one. */
    cut_error ignored;
    if (status == CUT_IO && self->reader.client.handle)
        cut_group_make_repartition_topic(self->group, self->reader.client.handle, self->topic,
                                         &ignored);
    return status;
}

/* They come through the repartitioner only so that each is counted once, however often it is sent.
 */
static void drop_keyless(repartitioner *self, cut_batch *rows) {
    const cut_column *keys = cut_batch_column(rows, self->source_reader->node->key.id);
    if (!keys->nulls || !memchr(keys->nulls, 1, rows->rows)) return;
    uint32_t *keyed = CUT_ARRAY(&self->scratch, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        keyed[count] = row;
        count += !keys->nulls[row];
    }
    self->keyless += (int64_t)(rows->rows - count);
    *rows = cut_batch_gather(rows, keyed, count, &self->scratch);
}

static void take_new_rows(repartitioner *self, cut_shard_batch *shard_batch, size_t stream,
                          int64_t first) {
    cut_batch *rows = &shard_batch->rows;
    cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    for (size_t row = 0; row < rows->rows; row++) streams[row].integer = (int64_t)stream;
    size_t old = cut_lower_bound(positions, 0, rows->rows, first);
    cut_batch fresh = cut_batch_slice(rows, old, rows->rows - old, &self->scratch);
    drop_keyless(self, &fresh);
    if (fresh.rows > 0) cut_builder_append(&self->rows, &fresh);
    CUT_EACH(reject, shard_batch->rejects) {
        reject->stream = (int64_t)stream;
        if (reject->position >= first) CUT_PUSH(self->rejects, *reject);
    }
}

static void take_shard_batch(repartitioner *self, cut_shard_batch *shard_batch) {
    size_t index = stream_of(self, shard_batch->topic, shard_batch->partition);
    cut_stream *stream = &self->streams->items[index];
    if (shard_batch->next <= stream->next) return;
    if (shard_batch->from > stream->next) {
        while (self->gap_ends.count <= index) CUT_PUSH(self->gap_ends, 0);
        self->gap_ends.items[index] = CUT_MAX(self->gap_ends.items[index], shard_batch->next);
        return;
    }
    take_new_rows(self, shard_batch, index, stream->next);
    cut_stream_advance(stream, shard_batch->next, CUT_NO_LAST_MESSAGE);
    if (shard_batch->newest_us == INT64_MIN) return;
    stream->newest_us = shard_batch->newest_us;
    cut_latest_dates_add(&self->dates, shard_batch->newest_us);
}

static cut_status take_message(repartitioner *self, const rd_kafka_message_t *message,
                               cut_error *err) {
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) return CUT_OK;
    if (message->err)
        return CUT_FAIL(err, CUT_IO, "cannot read %s[%d]: %s", self->topic, self->shard,
                        rd_kafka_message_errstr(message));
    cut_shard_batch shard_batch;
    if (!cut_shard_batch_decode((cut_bytes){message->payload, message->len}, &self->rows.batch,
                                &self->scratch, &shard_batch))
        return CUT_FAIL(
            err, CUT_IO,
            "%s[%d]@%ld is not from a worker of this release; upgrade this one or, if another "
            "program wrote it, give the group a new name",
            self->topic, self->shard, (long)message->offset);
    take_shard_batch(self, &shard_batch);
    self->next_offset = message->offset + 1;
    self->unwoken_bytes += message->len;
    return CUT_OK;
}

static void release_messages(repartitioner *self) {
    for (size_t i = 0; i < self->message_count; i++) rd_kafka_message_destroy(self->messages[i]);
    self->message_count = self->rejects.count = 0;
    self->keyless = 0;
    cut_builder_clear(&self->rows);
    cut_arena_reset(&self->scratch);
}

static cut_status receive(repartitioner *self, cut_error *err) {
    cut_kafka_client *client = &self->reader.client;
    release_messages(self);
    ssize_t count = rd_kafka_consume_batch_queue(client->queue, 0, self->messages, MOST_MESSAGES);
    rd_kafka_poll(client->handle, 0);
    self->message_count = count > 0 ? (size_t)count : 0;
    /* Its queue may have been full, and then it would not fetch for a second; see kafka/feed.c. */
    if (count <= 0 && self->unwoken_bytes > self->source_reader->options.memory_bytes / 8) {
        rd_kafka_query_watermark_offsets(client->handle, self->topic, self->shard, &(int64_t){0},
                                         &(int64_t){0}, WAKE_MS);
        self->unwoken_bytes = 0;
    }
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < self->message_count; i++)
        status = take_message(self, self->messages[i], err);
    return status;
}

/* A split is caught up once its shard batches reach where the source's partition was seen to end.
 */
static void measure_splits(repartitioner *self, const cut_source_batch *sent) {
    for (size_t i = 0; i < sent->partition_count; i++) {
        if (i == self->splits.count) {
            int64_t stream = (int64_t)stream_of(self, self->source_topic, (int64_t)i);
            CUT_PUSH(self->splits, (cut_source_split){.stream = stream});
            CUT_PUSH(self->goals, (cut_partition_end){0});
        }
        cut_source_split *split = &self->splits.items[i];
        cut_source_split_measure(split, self->streams->items[split->stream].next, sent->ends[i],
                                 &self->goals.items[i]);
    }
}

/* Or NULL. Until the rows are there, the node counts as stalled, and its watermark waits. */
static const char *describe_loss(repartitioner *self) {
    for (size_t i = 0; i < self->gap_ends.count; i++) {
        const cut_stream *stream = &self->streams->items[i];
        if (stream->next < self->gap_ends.items[i])
            return cut_arena_printf(&self->scratch, "%s lacks the rows of %s[%ld] from offset %ld",
                                    self->topic, stream->name, (long)stream->number,
                                    (long)stream->next);
    }
    if (!self->has_lost_messages) return NULL;
    return cut_arena_printf(&self->scratch, "%s[%d] has lost its messages from offset %ld",
                            self->topic, self->shard,
                            (long)self->streams->items[self->own_stream].next);
}

/* It reads every partition, from the first record that this shard has not had. */
static cut_status open_rereader(repartitioner *self, const char *fields, cut_error *err) {
    cut_batch_splitter *reader = &self->rereader;
    *reader = (cut_batch_splitter){.group = self->group,
                                   .node = self->source_reader->node,
                                   .options = self->source_reader->options};
    reader->options.partitions = (cut_shard){0};
    CUT_EACH(split, self->splits) {
        const cut_stream *had = &self->streams->items[split->stream];
        cut_stream stream = cut_stream_new(cut_copy_text(had->name), had->number, had->source);
        cut_stream_advance(&stream, had->next, CUT_NO_LAST_MESSAGE);
        stream.newest_us = had->newest_us;
        if (fields && split == self->splits.items) stream.fields = cut_copy_text(fields);
        CUT_PUSH(reader->streams, stream);
    }
    return cut_batch_splitter_open(reader, reader->streams.count, err);
}

static cut_status take_reread(void *context, uint32_t shard, cut_bytes bytes, cut_error *err) {
    (void)err;
    repartitioner *self = context;
    if (shard != (uint32_t)self->shard) return CUT_OK;
    /* Its bad records point into it until they are stored. */
    bytes.bytes = cut_arena_copy(&self->scratch, bytes.bytes, bytes.size);
    cut_shard_batch shard_batch;
    CUT_ASSERT(cut_shard_batch_decode(bytes, &self->rows.batch, &self->scratch, &shard_batch));
    take_shard_batch(self, &shard_batch);
    return CUT_OK;
}

static cut_status reread(repartitioner *self, const cut_sender *sender, const char *loss,
                         cut_error *err) {
    cut_status status =
        self->rereader.source ? CUT_OK : open_rereader(self, cut_sender_fields(sender), err);
    cut_source_batch batch = {0};
    if (status == CUT_OK)
        status = cut_batch_splitter_step(&self->rereader, true,
                                         (cut_shard_batch_taker){self, take_reread}, &batch, err);
    if (status != CUT_OK) {
        cut_error_prefix(err, "%s", loss);
        return status;
    }
    bool is_caught_up = true;
    CUT_EACH(split, batch.splits) is_caught_up &= split->caught_up_us > 0;
    self->has_lost_messages &= !is_caught_up;
    if (batch.at_end) cut_batch_splitter_close(&self->rereader);
    return CUT_OK;
}

/* The place in the repartitioner's topic is not saved while rows are missing, so that a restart
 * finds the loss again. */
static cut_status recover_lost_rows(repartitioner *self, const cut_sender *sender,
                                    const char **stall, cut_error *err) {
    const char *loss = describe_loss(self);
    if (loss) {
        *stall = cut_arena_printf(&self->scratch, "%s; reading the source again", loss);
        return reread(self, sender, loss, err);
    }
    cut_batch_splitter_close(&self->rereader);
    cut_stream *own = &self->streams->items[self->own_stream];
    if (own->next != self->next_offset)
        cut_stream_advance(own, self->next_offset, CUT_NO_LAST_MESSAGE);
    return CUT_OK;
}

static cut_status store(repartitioner *self, const cut_source_batch *sent, const char *stall,
                        cut_error *err) {
    cut_latest_dates_merge(&self->dates, &sent->dates);
    cut_source_batch batch = {.rows = cut_builder_view(&self->rows, &self->scratch),
                              .rejects = self->rejects.items,
                              .reject_count = self->rejects.count,
                              .records = (int64_t)(self->rows.batch.rows + self->rejects.count) +
                                         self->keyless,
                              .keyless = self->keyless,
                              .dates = self->dates,
                              .lateness_us = sent->lateness_us,
                              .splits = self->splits,
                              .stall = stall};
    return cut_source_reader_store(self->source_reader, &batch, self->streams, err);
}

static void close_repartitioner(repartitioner *self) {
    release_messages(self);
    if (self->is_fetching) rd_kafka_consume_stop(self->reader.client.topic, self->shard);
    cut_kafka_client_close(&self->reader.client);
    cut_batch_splitter_close(&self->rereader);
    cut_builder_free(&self->rows);
    free(self->rejects.items);
    free(self->splits.items);
    free(self->goals.items);
    free(self->gap_ends.items);
    cut_arena_free(&self->arena);
    cut_arena_free(&self->scratch);
}

cut_status cut_repartitioner_read(const cut_group *group, cut_source_reader *source_reader,
                                  cut_streams *streams, bool sends, cut_error *err) {
    repartitioner self = {.group = group,
                          .source_reader = source_reader,
                          .streams = streams,
                          .shard = (int32_t)source_reader->options.partitions.index};
    self.topic = cut_group_repartition_topic(group, source_reader->node, &self.arena);
    cut_sender *sender = NULL;
    cut_status status = open_repartitioner(&self, err);
    if (status == CUT_OK)
        status =
            cut_sender_open(group, sends ? self.topic : NULL, source_reader, streams, &sender, err);
    for (cut_source_batch sent = {0}; status == CUT_OK && !sent.at_end;) {
        status = cut_progress(source_reader->options.observer, "reading", 0, -1, err);
        if (status == CUT_OK) status = cut_sender_step(sender, &sent, err);
        if (status == CUT_OK) status = receive(&self, err);
        if (status == CUT_OK) measure_splits(&self, &sent);
        const char *stall = NULL;
        if (status == CUT_OK) status = recover_lost_rows(&self, sender, &stall, err);
        if (status == CUT_OK) status = store(&self, &sent, stall, err);
    }
    cut_sender_free(sender);
    close_repartitioner(&self);
    return status;
}
