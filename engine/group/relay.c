#include "engine/group/relay.h"

#include "base/builder.h"
#include "base/order.h"
#include "engine/group/parcel.h"
#include "engine/group/sender.h"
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
    CUT_LIST(int64_t) gap_ends; /* For each stream, how far the parcels after a gap went; or 0. */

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
    if (next < low || next > high)
        return CUT_FAIL(err, CUT_IO,
                        "%s[%d] no longer has offset %ld, where this shard left off; its rows were "
                        "deleted before "
                        "they were stored, so give the group a new name",
                        self->topic, self->shard, (long)next);
    CUT_ASSERT(rd_kafka_consume_start_queue(client->topic, self->shard, next, client->queue) == 0);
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
    return status == CUT_OK ? start_fetching(self, err) : status;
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
    cut_stream_advance(&self->streams->items[self->own_stream], message->offset + 1,
                       CUT_NO_LAST_MESSAGE);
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

/* A sender that fails to deliver a parcel starts again from before it. So the relay is read on, but
 * until then the node counts as stalled, and that partition holds its watermark. */
static const char *describe_gap(relay *self) {
    for (size_t i = 0; i < self->gap_ends.count; i++) {
        const cut_stream *stream = &self->streams->items[i];
        if (stream->next < self->gap_ends.items[i])
            return cut_arena_printf(&self->scratch,
                                    "%s lacks the rows of %s[%ld] from offset %ld; if they are not "
                                    "sent again, give the group a new name",
                                    self->topic, stream->name, (long)stream->number,
                                    (long)stream->next);
    }
    return NULL;
}

static cut_status store(relay *self, const cut_source_batch *sent, cut_error *err) {
    measure_lanes(self, sent);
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
                              .stall = describe_gap(self)};
    return cut_follower_store(self->follower, &batch, self->streams, err);
}

static void close_relay(relay *self) {
    release_messages(self);
    if (self->is_fetching) rd_kafka_consume_stop(self->reader.client.topic, self->shard);
    cut_kafka_client_close(&self->reader.client);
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
    follower->options.passes_keyless = true;
    cut_sender *sender = NULL;
    cut_status status = open_relay(&self, err);
    if (status == CUT_OK)
        status = cut_sender_open(group, self.topic, follower, streams, &sender, err);
    for (cut_source_batch sent = {0}; status == CUT_OK && !sent.at_end;) {
        status = cut_progress(follower->options.observer, "reading", 0, -1, err);
        if (status == CUT_OK) status = cut_sender_step(sender, &sent, err);
        if (status == CUT_OK) status = receive(&self, err);
        if (status == CUT_OK) status = store(&self, &sent, err);
    }
    cut_sender_free(sender);
    close_relay(&self);
    return status;
}
