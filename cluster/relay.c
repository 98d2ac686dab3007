#include "cluster/relay.h"

#include "base/builder.h"
#include "base/order.h"
#include "cluster/parcel.h"
#include "cluster/parcel_reader.h"
#include "cluster/sender.h"
#include "cluster/topics.h"
#include "ingest/kafka/partition.h"

enum { MOST_MESSAGES = 256, WAKE_MS = 20 };

typedef struct {
    const cut_group *group;
    cut_follower *follower;
    cut_streams *streams; /* The shard's: one for each partition of the source, and the relay's. */
    const char *topic, *source_topic;
    int32_t shard;
    size_t own_stream;
    cut_group_reader reader;
    bool is_fetching;
    size_t unwoken_bytes;
    cut_lanes lanes;
    CUT_LIST(cut_partition_end) goals;
    int64_t next_offset; /* In the relay's topic. */

    /* Rows that the relay's topic has lost are read from the source again. */
    bool has_lost_messages;     /* The topic does not reach back to where this shard left off. */
    CUT_LIST(int64_t) gap_ends; /* For each stream, how far the parcels after a gap went; or 0. */
    cut_parcel_reader rereader;

    /* What one step has received. */
    rd_kafka_message_t *messages[MOST_MESSAGES];
    size_t message_count;
    cut_builder rows;
    cut_rejects rejects;
    int64_t keyless;
    cut_latest_dates dates;
    cut_arena arena, scratch;
} relay;

static size_t stream_of(relay *self, const char *name, int64_t number) {
    const cut_feed_setup setup = {.streams = self->streams, .options = self->follower->options};
    CUT_EACH(stream, *self->streams) {
        if (stream->number == number && cut_feed_owns(&setup, stream) &&
            strcmp(stream->name, name) == 0)
            return (size_t)(stream - self->streams->items);
    }
    size_t added = cut_feed_add_stream(&setup, name, number);
    cut_stream_advance(&self->streams->items[added], 0, CUT_NO_LAST_MESSAGE);
    return added;
}

static cut_status start_fetching(relay *self, cut_error *err) {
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
static bool is_other_relay(const relay *self, const cut_stream *stream) {
    size_t before_hash = (size_t)(strrchr(self->topic, '.') + 1 - self->topic);
    return (size_t)stream->source == self->follower->options.address &&
           strlen(stream->name) == strlen(self->topic) &&
           strncmp(stream->name, self->topic, before_hash) == 0 &&
           strcmp(stream->name, self->topic) != 0 && strcmp(stream->name, self->source_topic) != 0;
}

/* A store refuses a change of a node only once it has records of it, and a shard has none of those
 * that a filter dropped. */
static cut_status check_unchanged(const relay *self, cut_error *err) {
    const cut_node *node = self->follower->node;
    CUT_EACH(stream, *self->streams) {
        if (stream->next > 0 && is_other_relay(self, stream))
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "%s:%d: the node %s has changed, and has to be read from its source "
                            "again; give the group a new name, or undo the change",
                            self->group->plan->path, node->line, node->name);
    }
    return CUT_OK;
}

static cut_status open_relay(relay *self, cut_error *err) {
    const cut_node *node = self->follower->node;
    const cut_source_options *options = &self->follower->options;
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
        cut_group_make_relay_topic(self->group, self->reader.client.handle, self->topic, &ignored);
    return status;
}

/* They come through the relay only so that each is counted once, however often it is sent. */
static void drop_keyless(relay *self, cut_batch *rows) {
    const cut_column *keys = cut_batch_column(rows, self->follower->node->key.id);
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

static void take_new_rows(relay *self, cut_parcel *parcel, size_t stream, int64_t first) {
    cut_batch *rows = &parcel->rows;
    cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    for (size_t row = 0; row < rows->rows; row++) streams[row].integer = (int64_t)stream;
    size_t old = cut_lower_bound(positions, 0, rows->rows, first);
    cut_batch fresh = cut_batch_slice(rows, old, rows->rows - old, &self->scratch);
    drop_keyless(self, &fresh);
    if (fresh.rows > 0) cut_builder_append(&self->rows, &fresh);
    CUT_EACH(reject, parcel->rejects) {
        reject->stream = (int64_t)stream;
        if (reject->position >= first) CUT_PUSH(self->rejects, *reject);
    }
}

static void take_parcel(relay *self, cut_parcel *parcel) {
    size_t index = stream_of(self, parcel->topic, parcel->partition);
    cut_stream *stream = &self->streams->items[index];
    if (parcel->next <= stream->next) return;
    if (parcel->from > stream->next) {
        while (self->gap_ends.count <= index) CUT_PUSH(self->gap_ends, 0);
        self->gap_ends.items[index] = CUT_MAX(self->gap_ends.items[index], parcel->next);
        return;
    }
    take_new_rows(self, parcel, index, stream->next);
    cut_stream_advance(stream, parcel->next, CUT_NO_LAST_MESSAGE);
    if (parcel->newest_us == INT64_MIN) return;
    stream->newest_us = parcel->newest_us;
    cut_latest_dates_add(&self->dates, parcel->newest_us);
}

static cut_status take_message(relay *self, const rd_kafka_message_t *message, cut_error *err) {
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) return CUT_OK;
    if (message->err)
        return CUT_FAIL(err, CUT_IO, "cannot read %s[%d]: %s", self->topic, self->shard,
                        rd_kafka_message_errstr(message));
    cut_parcel parcel;
    if (!cut_parcel_decode((cut_bytes){message->payload, message->len}, &self->rows.batch,
                           &self->scratch, &parcel))
        return CUT_FAIL(
            err, CUT_IO,
            "%s[%d]@%ld is not from a worker of this release; upgrade this one or, if another "
            "program wrote it, give the group a new name",
            self->topic, self->shard, (long)message->offset);
    take_parcel(self, &parcel);
    self->next_offset = message->offset + 1;
    self->unwoken_bytes += message->len;
    return CUT_OK;
}

static void release_messages(relay *self) {
    for (size_t i = 0; i < self->message_count; i++) rd_kafka_message_destroy(self->messages[i]);
    self->message_count = self->rejects.count = 0;
    self->keyless = 0;
    cut_builder_clear(&self->rows);
    cut_arena_reset(&self->scratch);
}

static cut_status receive(relay *self, cut_error *err) {
    cut_kafka_client *client = &self->reader.client;
    release_messages(self);
    ssize_t count = rd_kafka_consume_batch_queue(client->queue, 0, self->messages, MOST_MESSAGES);
    rd_kafka_poll(client->handle, 0);
    self->message_count = count > 0 ? (size_t)count : 0;
    /* Its queue may have been full, and then it would not fetch for a second; see kafka/feed.c. */
    if (count <= 0 && self->unwoken_bytes > self->follower->options.memory_bytes / 8) {
        rd_kafka_query_watermark_offsets(client->handle, self->topic, self->shard, &(int64_t){0},
                                         &(int64_t){0}, WAKE_MS);
        self->unwoken_bytes = 0;
    }
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < self->message_count; i++)
        status = take_message(self, self->messages[i], err);
    return status;
}

/* A lane is caught up once its parcels reach where the source's partition was seen to end. */
static void measure_lanes(relay *self, const cut_source_batch *sent) {
    for (size_t i = 0; i < sent->partition_count; i++) {
        if (i == self->lanes.count) {
            int64_t stream = (int64_t)stream_of(self, self->source_topic, (int64_t)i);
            CUT_PUSH(self->lanes, (cut_lane){.stream = stream});
            CUT_PUSH(self->goals, (cut_partition_end){0});
        }
        cut_lane *lane = &self->lanes.items[i];
        cut_lane_measure(lane, self->streams->items[lane->stream].next, sent->ends[i],
                         &self->goals.items[i]);
    }
}

/* Or NULL. Until the rows are there, the node counts as stalled, and its watermark waits. */
static const char *describe_loss(relay *self) {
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
static cut_status open_rereader(relay *self, const char *fields, cut_error *err) {
    cut_parcel_reader *reader = &self->rereader;
    *reader = (cut_parcel_reader){
        .group = self->group, .node = self->follower->node, .options = self->follower->options};
    reader->options.partitions = (cut_shard){0};
    CUT_EACH(lane, self->lanes) {
        const cut_stream *had = &self->streams->items[lane->stream];
        cut_stream stream = cut_stream_new(cut_copy_text(had->name), had->number, had->source);
        cut_stream_advance(&stream, had->next, CUT_NO_LAST_MESSAGE);
        stream.newest_us = had->newest_us;
        if (fields && lane == self->lanes.items) stream.fields = cut_copy_text(fields);
        CUT_PUSH(reader->streams, stream);
    }
    return cut_parcel_reader_open(reader, reader->streams.count, err);
}

static cut_status take_reread(void *context, uint32_t shard, cut_bytes bytes, cut_error *err) {
    (void)err;
    relay *self = context;
    if (shard != (uint32_t)self->shard) return CUT_OK;
    /* Its bad records point into it until they are stored. */
    bytes.bytes = cut_arena_copy(&self->scratch, bytes.bytes, bytes.size);
    cut_parcel parcel;
    CUT_ASSERT(cut_parcel_decode(bytes, &self->rows.batch, &self->scratch, &parcel));
    take_parcel(self, &parcel);
    return CUT_OK;
}

static cut_status reread(relay *self, const cut_sender *sender, const char *loss, cut_error *err) {
    cut_status status =
        self->rereader.source ? CUT_OK : open_rereader(self, cut_sender_fields(sender), err);
    cut_source_batch batch = {0};
    if (status == CUT_OK)
        status = cut_parcel_reader_step(&self->rereader, true,
                                        (cut_parcel_taker){self, take_reread}, &batch, err);
    if (status != CUT_OK) {
        cut_error_prefix(err, "%s", loss);
        return status;
    }
    bool is_caught_up = true;
    CUT_EACH(lane, batch.lanes) is_caught_up &= lane->caught_up_us > 0;
    self->has_lost_messages &= !is_caught_up;
    if (batch.at_end) cut_parcel_reader_close(&self->rereader);
    return CUT_OK;
}

/* The place in the relay's topic is not saved while rows are missing, so that a restart finds the
 * loss again. */
static cut_status recover_lost_rows(relay *self, const cut_sender *sender, const char **stall,
                                    cut_error *err) {
    const char *loss = describe_loss(self);
    if (loss) {
        *stall = cut_arena_printf(&self->scratch, "%s; reading the source again", loss);
        return reread(self, sender, loss, err);
    }
    cut_parcel_reader_close(&self->rereader);
    cut_stream *own = &self->streams->items[self->own_stream];
    if (own->next != self->next_offset)
        cut_stream_advance(own, self->next_offset, CUT_NO_LAST_MESSAGE);
    return CUT_OK;
}

static cut_status store(relay *self, const cut_source_batch *sent, const char *stall,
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
                              .lanes = self->lanes,
                              .stall = stall};
    return cut_follower_store(self->follower, &batch, self->streams, err);
}

static void close_relay(relay *self) {
    release_messages(self);
    if (self->is_fetching) rd_kafka_consume_stop(self->reader.client.topic, self->shard);
    cut_kafka_client_close(&self->reader.client);
    cut_parcel_reader_close(&self->rereader);
    cut_builder_free(&self->rows);
    free(self->rejects.items);
    free(self->lanes.items);
    free(self->goals.items);
    free(self->gap_ends.items);
    cut_arena_free(&self->arena);
    cut_arena_free(&self->scratch);
}

cut_status cut_relay_follow(const cut_group *group, cut_follower *follower, cut_streams *streams,
                            cut_error *err) {
    relay self = {.group = group,
                  .follower = follower,
                  .streams = streams,
                  .shard = (int32_t)follower->options.partitions.index};
    self.topic = cut_group_relay_topic(group, follower->node, &self.arena);
    cut_sender *sender = NULL;
    cut_status status = open_relay(&self, err);
    if (status == CUT_OK)
        status = cut_sender_open(group, self.topic, follower, streams, &sender, err);
    for (cut_source_batch sent = {0}; status == CUT_OK && !sent.at_end;) {
        status = cut_progress(follower->options.observer, "reading", 0, -1, err);
        if (status == CUT_OK) status = cut_sender_step(sender, &sent, err);
        if (status == CUT_OK) status = receive(&self, err);
        if (status == CUT_OK) measure_lanes(&self, &sent);
        const char *stall = NULL;
        if (status == CUT_OK) status = recover_lost_rows(&self, sender, &stall, err);
        if (status == CUT_OK) status = store(&self, &sent, stall, err);
    }
    cut_sender_free(sender);
    close_relay(&self);
    return status;
}
