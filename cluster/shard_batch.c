#include "cluster/shard_batch.h"

#include "cluster/packed_rows.h"

enum { FORMAT = 1 };

/* A tombstone, or a message with no key, has NULL bytes. */
static void add_optional(cut_buffer *out, const char *bytes, size_t size) {
    cut_wire_add(out, bytes != NULL);
    cut_wire_add_bytes(out, bytes, size);
}

static cut_bytes read_optional(cut_wire *wire) {
    bool is_there = cut_wire_number(wire);
    cut_bytes bytes = cut_wire_bytes(wire);
    return is_there ? bytes : (cut_bytes){0};
}

void cut_shard_batch_encode(const cut_shard_batch *shard_batch, cut_buffer *out) {
    const int64_t numbers[] = {FORMAT, shard_batch->partition, shard_batch->from, shard_batch->next,
                               shard_batch->newest_us};
    cut_buffer_add(out, numbers, sizeof numbers);
    cut_wire_add_text(out, shard_batch->topic);
    cut_wire_add_rows(out, &shard_batch->rows);
    CUT_EACH(reject, shard_batch->rejects) {
        cut_wire_add(out, (uint64_t)reject->position);
        cut_wire_add(out, (uint64_t)reject->timestamp_ms);
        cut_wire_add_text(out, reject->where);
        cut_wire_add_text(out, reject->reason);
        add_optional(out, reject->record, reject->record_size);
        add_optional(out, reject->key, reject->key_size);
    }
}

static cut_reject read_reject(cut_wire *wire, cut_arena *arena) {
    cut_reject reject = {.position = (int64_t)cut_wire_number(wire)};
    reject.timestamp_ms = (int64_t)cut_wire_number(wire);
    reject.where = cut_wire_text_in(wire, arena);
    reject.reason = cut_wire_text_in(wire, arena);
    cut_bytes record = read_optional(wire);
    cut_bytes key = read_optional(wire);
    reject.record = record.bytes;
    reject.record_size = record.size;
    reject.key = key.bytes;
    reject.key_size = key.size;
    return reject;
}

bool cut_shard_batch_decode(cut_bytes bytes, const cut_batch *shape, cut_arena *arena,
                            cut_shard_batch *out) {
    cut_wire wire = {.rest = bytes};
    int64_t numbers[5];
    if (bytes.size < sizeof numbers) return false;
    cut_wire_copy(&wire, numbers, sizeof numbers);
    if (numbers[0] != FORMAT) return false;
    *out = (cut_shard_batch){
        .partition = numbers[1], .from = numbers[2], .next = numbers[3], .newest_us = numbers[4]};
    out->topic = cut_wire_text_in(&wire, arena);
    out->rows = cut_wire_rows(&wire, shape, arena);
    while (wire.rest.size > 0 && !wire.damaged) {
        cut_reject reject = read_reject(&wire, arena);
        CUT_ARENA_PUSH(arena, out->rejects, reject);
    }
    return !wire.damaged;
}
