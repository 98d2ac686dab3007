#include "engine/group/sender.h"

#include "base/timestamp.h"
#include "engine/group/parcel.h"
#include "engine/group/topics.h"
#include "engine/serve/outlet.h"
#include "ingest/kafka/partition.h"
#include "state/wire.h"

#include <xxhash.h>

/* A shard that gets no rows is still told this often how far a busy partition has got. */
#define TELL_EVERY_US (CUT_SECOND_US / 5)
#define SAVE_EVERY_US (2 * CUT_SECOND_US)

struct cut_sender {
    const cut_group *group;
    cut_follower *follower;
    cut_streams streams;
    cut_source *source;
    cut_outlet *outlet;
    int64_t *sent; /* For each stream and then each shard, where its last parcel ended. */
    int64_t tell_due_us, save_due_us;
    bool is_unsaved;
    cut_buffer message;
    cut_arena scratch;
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
                             .newest_us = numbers[3],
                             .leap_us = INT64_MIN};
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
    cut_status status = cut_writer_read_notes(self->follower->duty.desk->writer, CUT_NOTE_RELAY,
                                              &self->scratch, &notes, err);
    CUT_EACH(note, notes) {
        cut_wire wire = {.rest = note->bytes};
        if (note->number == note_number(self->follower->node)) read_streams(&wire, &self->streams);
        if (wire.damaged) status = CUT_DAMAGED(err, "its note of a repartitioned node");
    }
    return status;
}

/* A partition that was read in place goes on from there, so that a gap after it is noticed. */
static void take_over_place(cut_sender *self, const cut_streams *stored) {
    CUT_EACH(stream, *stored) {
        if ((size_t)stream->source != self->follower->options.address || !stream->resume ||
            strcmp(stream->resume, CUT_NO_LAST_MESSAGE) == 0)
            continue;
        cut_stream own = *stream;
        own.name = cut_copy_text(stream->name);
        own.resume = cut_copy_text(stream->resume);
        own.fields = stream->fields ? cut_copy_text(stream->fields) : NULL;
        CUT_PUSH(self->streams, own);
    }
}

static cut_status save_place(cut_sender *self, cut_error *err) {
    cut_status status = cut_outlet_flush(self->outlet, err);
    if (status != CUT_OK) return status;
    cut_buffer *note = &self->message;
    note->size = 0;
    CUT_EACH(stream, self->streams) {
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
    cut_source_committed(self->source);
    return cut_writer_put_note(self->follower->duty.desk->writer, CUT_NOTE_RELAY,
                               note_number(self->follower->node), cut_bytes_of(note), err);
}

cut_status cut_sender_open(const cut_group *group, const char *relay_topic, cut_follower *follower,
                           const cut_streams *stored, cut_sender **out, cut_error *err) {
    static const cut_setting usual[] = {{"compression.type", "lz4", 0},
                                        {"enable.gapless.guarantee", "true", 0},
                                        {"message.timeout.ms", "30000", 0},
                                        {"message.max.bytes", CUT_LARGEST_PARCEL_BYTES, 0},
                                        {"queue.buffering.max.kbytes", "32768", 0},
                                        {0}};
    cut_sender *self = *out = cut_alloc(1, sizeof *self);
    *self = (cut_sender){.group = group, .follower = follower};
    cut_outlet_setup setup = {.connection = cut_group_connection(group, &follower->duty.observer),
                              .topic = relay_topic,
                              .usual = usual};
    cut_status status = load_place(self, err);
    size_t resumed = self->streams.count; /* Of the others, no shard has been told anything. */
    if (resumed == 0) take_over_place(self, stored);
    if (status == CUT_OK) status = cut_outlet_open(&setup, &self->outlet, err);
    if (status == CUT_OK)
        status = cut_source_open(group->plan, follower->node, &self->streams, &follower->options,
                                 &self->source, err);
    self->sent = cut_alloc(self->streams.count * group->shards + 1, sizeof *self->sent);
    for (size_t i = 0; i < resumed * group->shards; i++)
        self->sent[i] = self->streams.items[i / group->shards].next;
    return status;
}

/* A batch's rows, by slot: that is, by stream and then by shard. One with no key stays with the
 * shard that read it. */
typedef struct {
    uint32_t *rows, *ends;
} sorted_rows;

static sorted_rows sort_rows(cut_sender *self, const cut_batch *rows) {
    const cut_group_spec *spec = &self->group->plan->group;
    const cut_column *keys = cut_batch_column(rows, self->follower->node->key.id);
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    size_t slots = self->streams.count * spec->shards;
    uint32_t *slot_of = CUT_ARRAY(&self->scratch, uint32_t, rows->rows);
    sorted_rows sorted = {CUT_ARRAY(&self->scratch, uint32_t, rows->rows),
                          CUT_ZEROED(&self->scratch, uint32_t, slots + 1)};
    for (size_t row = 0; row < rows->rows; row++) {
        uint32_t shard = cut_is_null(keys, row) ? self->follower->options.partitions.index
                                                : cut_key_partition(spec->partitioner, spec->shards,
                                                                    keys->type, keys->cells[row]);
        slot_of[row] = (uint32_t)streams[row].integer * spec->shards + shard;
        sorted.ends[slot_of[row] + 1]++;
    }
    for (size_t slot = 1; slot < slots; slot++) sorted.ends[slot] += sorted.ends[slot - 1];
    for (uint32_t row = 0; row < rows->rows; row++) sorted.rows[sorted.ends[slot_of[row]]++] = row;
    return sorted;
}

/* A bad record may have no entity, so it stays with the shard that read it. */
static cut_rejects rejects_for(cut_sender *self, const cut_source_batch *batch, size_t stream,
                               uint32_t shard) {
    cut_rejects rejects = {0};
    for (size_t i = 0; shard == self->follower->options.partitions.index && i < batch->reject_count;
         i++) {
        if ((size_t)batch->rejects[i].stream == stream)
            CUT_ARENA_PUSH(&self->scratch, rejects, batch->rejects[i]);
    }
    return rejects;
}

static cut_status send_parcels(cut_sender *self, const cut_source_batch *batch, bool tells_all,
                               cut_error *err) {
    uint32_t shards = self->group->shards;
    sorted_rows sorted = sort_rows(self, &batch->rows);
    cut_status status = CUT_OK;
    for (size_t slot = 0; status == CUT_OK && slot < self->streams.count * shards; slot++) {
        const cut_stream *stream = &self->streams.items[slot / shards];
        uint32_t first = slot > 0 ? sorted.ends[slot - 1] : 0;
        cut_parcel parcel = {
            stream->name,
            stream->number,
            self->sent[slot],
            stream->next,
            stream->newest_us,
            .rejects = rejects_for(self, batch, slot / shards, (uint32_t)(slot % shards))};
        bool is_empty = sorted.ends[slot] == first && parcel.rejects.count == 0;
        if (parcel.from == parcel.next || (is_empty && !tells_all)) continue;
        parcel.rows = cut_batch_gather(&batch->rows, sorted.rows + first, sorted.ends[slot] - first,
                                       &self->scratch);
        self->message.size = 0;
        cut_parcel_encode(&parcel, &self->message);
        status = cut_outlet_send(self->outlet, (int32_t)(slot % shards), (cut_bytes){0},
                                 cut_bytes_of(&self->message), err);
        self->sent[slot] = parcel.next;
        self->is_unsaved = true;
    }
    return status;
}

cut_status cut_sender_step(cut_sender *sender, cut_source_batch *out, cut_error *err) {
    cut_arena_reset(&sender->scratch);
    cut_status status = cut_source_read(sender->source, out, err);
    if (status != CUT_OK) return status;
    int64_t now_us = cut_steady_us();
    bool tells_all = now_us >= sender->tell_due_us;
    if (tells_all) sender->tell_due_us = now_us + TELL_EVERY_US;
    status = send_parcels(sender, out, tells_all, err);
    if (status != CUT_OK || !tells_all || !sender->is_unsaved || now_us < sender->save_due_us)
        return status;
    sender->save_due_us = now_us + SAVE_EVERY_US;
    return save_place(sender, err);
}

void cut_sender_free(cut_sender *sender) {
    if (!sender) return;
    cut_source_free(sender->source);
    cut_outlet_free(sender->outlet);
    cut_streams_free(&sender->streams);
    free(sender->sent);
    cut_buffer_free(&sender->message);
    cut_arena_free(&sender->scratch);
    free(sender);
}
