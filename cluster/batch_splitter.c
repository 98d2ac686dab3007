#include "cluster/batch_splitter.h"

#include "base/order.h"
#include "cluster/shard_batch.h"

/* Well below the 1 MB that brokers allow a message unless they are told otherwise. */
enum { USUAL_SHARD_BATCH_BYTES = 512 << 10 };

cut_status cut_batch_splitter_open(cut_batch_splitter *reader, size_t resumed_count,
                                   cut_error *err) {
    uint32_t shards = reader->group->shards;
    reader->options.passes_keyless = true;
    cut_status status = cut_source_open(reader->group->plan, reader->node, &reader->streams,
                                        &reader->options, &reader->source, err);
    reader->shard_batch_ends = cut_alloc(reader->streams.count * shards + 1, sizeof(int64_t));
    for (size_t i = 0; i < resumed_count * shards; i++)
        reader->shard_batch_ends[i] = reader->streams.items[i / shards].next;
    return status;
}

/* A bad record, or one with no key, has no entity. It goes to the shard that sends its partition.
 */
static uint32_t sending_shard(const cut_batch_splitter *self, size_t stream) {
    return (uint32_t)(self->streams.items[stream].number % self->group->shards);
}

/* A batch's rows, by slot: that is, by stream and then by shard. */
typedef struct {
    uint32_t *rows, *ends;
} sorted_rows;

static sorted_rows sort_rows(cut_batch_splitter *self, const cut_batch *rows) {
    const cut_group_spec *spec = &self->group->plan->group;
    const cut_column *keys = cut_batch_column(rows, self->node->key.id);
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    size_t slots = self->streams.count * spec->shards;
    uint32_t *slot_of = CUT_ARRAY(&self->scratch, uint32_t, rows->rows);
    sorted_rows sorted = {CUT_ARRAY(&self->scratch, uint32_t, rows->rows),
                          CUT_ZEROED(&self->scratch, uint32_t, slots + 1)};
    for (size_t row = 0; row < rows->rows; row++) {
        uint32_t shard = cut_is_null(keys, row) ? sending_shard(self, (size_t)streams[row].integer)
                                                : cut_key_partition(spec->partitioner, spec->shards,
                                                                    keys->type, keys->cells[row]);
        slot_of[row] = (uint32_t)streams[row].integer * spec->shards + shard;
        sorted.ends[slot_of[row] + 1]++;
    }
    for (size_t slot = 1; slot < slots; slot++) sorted.ends[slot] += sorted.ends[slot - 1];
    for (uint32_t row = 0; row < rows->rows; row++) sorted.rows[sorted.ends[slot_of[row]]++] = row;
    return sorted;
}

static cut_rejects rejects_for(cut_batch_splitter *self, const cut_source_batch *batch,
                               size_t stream, uint32_t shard) {
    cut_rejects rejects = {0};
    for (size_t i = 0; shard == sending_shard(self, stream) && i < batch->reject_count; i++) {
        if ((size_t)batch->rejects[i].stream == stream)
            CUT_ARENA_PUSH(&self->scratch, rejects, batch->rejects[i]);
    }
    return rejects;
}

static cut_shard_batch part_of(const cut_shard_batch *whole, int64_t from, int64_t next,
                               cut_arena *arena) {
    const cut_batch *rows = &whole->rows;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    size_t first = cut_lower_bound(positions, 0, rows->rows, from);
    size_t end = cut_lower_bound(positions, first, rows->rows, next);
    cut_shard_batch part = {.topic = whole->topic,
                            .partition = whole->partition,
                            .from = from,
                            .next = next,
                            .newest_us = next == whole->next ? whole->newest_us : INT64_MIN,
                            .rows = cut_batch_slice(rows, first, end - first, arena)};
    CUT_EACH(reject, whole->rejects) {
        if (reject->position >= from && reject->position < next)
            CUT_ARENA_PUSH(arena, part.rejects, *reject);
    }
    return part;
}

/* A large shard batch is halved, so that only a single record can be over the brokers' limit. */
static cut_status give_shard_batch(cut_batch_splitter *self, const cut_shard_batch *shard_batch,
                                   uint32_t shard, cut_shard_batch_taker taker, cut_error *err) {
    self->message.size = 0;
    cut_shard_batch_encode(shard_batch, &self->message);
    if (self->message.size <= USUAL_SHARD_BATCH_BYTES ||
        shard_batch->next - shard_batch->from == 1 ||
        shard_batch->rows.rows + shard_batch->rejects.count == 1)
        return taker.take(taker.context, shard, cut_bytes_of(&self->message), err);
    int64_t middle = shard_batch->from + (shard_batch->next - shard_batch->from) / 2;
    cut_shard_batch earlier = part_of(shard_batch, shard_batch->from, middle, &self->scratch);
    cut_shard_batch later = part_of(shard_batch, middle, shard_batch->next, &self->scratch);
    cut_status status = give_shard_batch(self, &earlier, shard, taker, err);
    return status == CUT_OK ? give_shard_batch(self, &later, shard, taker, err) : status;
}

cut_status cut_batch_splitter_step(cut_batch_splitter *reader, bool gives_empty,
                                   cut_shard_batch_taker taker, cut_source_batch *out,
                                   cut_error *err) {
    cut_arena_reset(&reader->scratch);
    cut_status status = cut_source_read(reader->source, out, err);
    if (status != CUT_OK) return status;
    uint32_t shards = reader->group->shards;
    sorted_rows sorted = sort_rows(reader, &out->rows);
    for (size_t slot = 0; status == CUT_OK && slot < reader->streams.count * shards; slot++) {
        const cut_stream *stream = &reader->streams.items[slot / shards];
        uint32_t shard = (uint32_t)(slot % shards);
        uint32_t first = slot > 0 ? sorted.ends[slot - 1] : 0;
        cut_shard_batch shard_batch = {.topic = stream->name,
                                       .partition = stream->number,
                                       .from = reader->shard_batch_ends[slot],
                                       .next = stream->next,
                                       .newest_us = stream->newest_us,
                                       .rejects = rejects_for(reader, out, slot / shards, shard)};
        bool is_empty = sorted.ends[slot] == first && shard_batch.rejects.count == 0;
        if (shard_batch.from == shard_batch.next || (is_empty && !gives_empty)) continue;
        shard_batch.rows = cut_batch_gather(&out->rows, sorted.rows + first,
                                            sorted.ends[slot] - first, &reader->scratch);
        status = give_shard_batch(reader, &shard_batch, shard, taker, err);
        reader->shard_batch_ends[slot] = shard_batch.next;
    }
    return status;
}

void cut_batch_splitter_close(cut_batch_splitter *reader) {
    cut_source_free(reader->source);
    cut_streams_free(&reader->streams);
    free(reader->shard_batch_ends);
    cut_buffer_free(&reader->message);
    cut_arena_free(&reader->scratch);
    *reader = (cut_batch_splitter){0};
}
