#include "cluster/sender.h"

#include "base/timestamp.h"
#include "base/wire.h"
#include "cluster/batch_splitter.h"
#include "cluster/topics.h"
#include "ingest/kafka/partition.h"
#include "service/kafka_producer.h"

#include <xxhash.h>

/* A shard that gets no rows is still told this often how far a busy partition has got. */
#define TELL_EVERY_US (CUT_SECOND_US / 5)
#define SAVE_EVERY_US (2 * CUT_SECOND_US)

struct cut_sender {
    cut_source_reader *source_reader;
    cut_batch_splitter reader;
    cut_kafka_producer *kafka_producer;
    int64_t tell_due_us, save_due_us;
    bool is_unsaved;
};

static uint64_t note_number(const cut_node *node) {
    return XXH3_64bits(node->name, strlen(node->name));
}

/* In the note, an entry with this number holds the `fields` of the stream before it. */
enum { FIELDS_ENTRY = -1 };

static void read_streams(cut_wire *wire, cut_streams *streams) {
    while (wire->rest.size > 0 && !wire->damaged) {
        int64_t numbers[4];
        cut_wire_copy(wire, numbers, sizeof numbers);
        cut_stream stream = {.number = numbers[0],
                             .oldest_us = INT64_MAX,
                             .next = numbers[1],
                             .source = numbers[2],
                             .newest_us = numbers[3]};
        if (stream.number == FIELDS_ENTRY && streams->count > 0) {
            streams->items[streams->count - 1].fields = cut_wire_text(wire);
            continue;
        }
        stream.name = cut_wire_text(wire);
        stream.resume = cut_wire_text(wire);
        CUT_PUSH(*streams, stream);
    }
}

static cut_status load_place(cut_sender *self, cut_error *err) {
    cut_notes notes;
    cut_status status =
        cut_writer_read_notes(self->source_reader->task.committer->writer, CUT_NOTE_REPARTITIONER,
                              &self->reader.scratch, &notes, err);
    CUT_EACH(note, notes) {
        cut_wire wire = {.rest = note->bytes};
        if (note->number == note_number(self->source_reader->node))
            read_streams(&wire, &self->reader.streams);
        if (wire.damaged) status = CUT_DAMAGED(err, "its note of a repartitioned node");
    }
    return status;
}

/* A partition that was read in place goes on from there, so that a gap after it is noticed. */
static void take_over_place(cut_sender *self, const cut_streams *stored) {
    CUT_EACH(stream, *stored) {
        if ((size_t)stream->source != self->source_reader->options.address || !stream->resume ||
            strcmp(stream->resume, CUT_NO_LAST_MESSAGE) == 0)
            continue;
        cut_stream own = *stream;
        own.name = cut_copy_text(stream->name);
        own.resume = cut_copy_text(stream->resume);
        own.fields = stream->fields ? cut_copy_text(stream->fields) : NULL;
        CUT_PUSH(self->reader.streams, own);
    }
}

static cut_status save_place(cut_sender *self, cut_error *err) {
    cut_status status = cut_kafka_producer_flush(self->kafka_producer, err);
    if (status != CUT_OK) return status;
    cut_buffer *note = &self->reader.message;
    note->size = 0;
    CUT_EACH(stream, self->reader.streams) {
        const int64_t numbers[] = {stream->number, stream->next, stream->source, stream->newest_us};
        cut_buffer_add(note, numbers, sizeof numbers);
        cut_wire_add_text(note, stream->name);
        cut_wire_add_text(note, stream->resume);
        if (!stream->fields) continue;
        const int64_t marker[CUT_COUNT_OF(numbers)] = {FIELDS_ENTRY};
        cut_buffer_add(note, marker, sizeof marker);
        cut_wire_add_text(note, stream->fields);
    }
    self->is_unsaved = false;
    cut_source_committed(self->reader.source);
    return cut_writer_put_note(self->source_reader->task.committer->writer, CUT_NOTE_REPARTITIONER,
                               note_number(self->source_reader->node), cut_bytes_of(note), err);
}

cut_status cut_sender_open(const cut_group *group, const char *repartition_topic,
                           cut_source_reader *source_reader, const cut_streams *stored,
                           cut_sender **out, cut_error *err) {
    static const cut_setting usual[] = {{"compression.type", "lz4", 0},
                                        {"enable.gapless.guarantee", "true", 0},
                                        {"message.timeout.ms", "30000", 0},
                                        {"message.max.bytes", CUT_LARGEST_SHARD_BATCH_BYTES, 0},
                                        {"queue.buffering.max.kbytes", "32768", 0},
                                        {0}};
    cut_sender *self = *out = cut_alloc(1, sizeof *self);
    *self = (cut_sender){
        .source_reader = source_reader,
        .reader = {.group = group, .node = source_reader->node, .options = source_reader->options}};
    if (!repartition_topic) {
        self->reader.options.partitions.index = group->shards;
        return cut_batch_splitter_open(&self->reader, 0, err);
    }
    cut_kafka_producer_setup setup = {
        .connection = cut_group_connection(group, &source_reader->task.observer),
        .topic = repartition_topic,
        .usual = usual};
    cut_status status = load_place(self, err);
    size_t resumed =
        self->reader.streams.count; /* Of the others, no shard has been told anything. */
    if (resumed == 0) take_over_place(self, stored);
    if (status == CUT_OK) status = cut_kafka_producer_open(&setup, &self->kafka_producer, err);
    return status == CUT_OK ? cut_batch_splitter_open(&self->reader, resumed, err) : status;
}

static cut_status send_shard_batch(void *context, uint32_t shard, cut_bytes shard_batch,
                                   cut_error *err) {
    cut_sender *self = context;
    self->is_unsaved = true;
    return cut_kafka_producer_send(self->kafka_producer, (int32_t)shard, (cut_bytes){0},
                                   shard_batch, err);
}

cut_status cut_sender_step(cut_sender *sender, cut_source_batch *out, cut_error *err) {
    int64_t now_us = cut_steady_us();
    bool tells_all = now_us >= sender->tell_due_us;
    if (tells_all) sender->tell_due_us = now_us + TELL_EVERY_US;
    cut_status status = cut_batch_splitter_step(
        &sender->reader, tells_all, (cut_shard_batch_taker){sender, send_shard_batch}, out, err);
    if (status != CUT_OK || !tells_all || !sender->is_unsaved || now_us < sender->save_due_us)
        return status;
    sender->save_due_us = now_us + SAVE_EVERY_US;
    return save_place(sender, err);
}

const char *cut_sender_fields(const cut_sender *sender) {
    const cut_streams *streams = &sender->reader.streams;
    return streams->count > 0 ? streams->items->fields : NULL;
}

void cut_sender_free(cut_sender *sender) {
    if (!sender) return;
    cut_batch_splitter_close(&sender->reader);
    cut_kafka_producer_free(sender->kafka_producer);
    free(sender);
}
