#include "service/sink/updates.h"

#include "base/row_bytes.h"
#include "engine/query/entity_lists.h"

#include <xxhash.h>

/* The evaluator's threads get other entities each, so they share these arrays with no lock. */
typedef struct {
    cut_updates *updates;
    const cut_slice *entities;
    cut_sent_row *listed;
    bool *has_row;
} comparison;

cut_row_digest cut_digest_of_row(const cut_batch *rows, size_t row, cut_buffer *room) {
    room->size = 0;
    cut_add_row_bytes(&(cut_batch){rows->rows, rows->width - 1, rows->columns + 1}, row, room);
    XXH128_hash_t digest = XXH3_128bits(room->bytes, room->size);
    return (cut_row_digest){digest.low64 | 1, digest.high64};
}

/* For each row that has changed: its entity's index, its digest, and its message as bytes. */
static cut_status encode_changes(void *context, const cut_batch *rows, cut_buffer *out,
                                 cut_error *err) {
    (void)err;
    const comparison *at = context;
    cut_arena arena = {0};
    cut_buffer room = {0};
    cut_avro_encoder encoder = {0};
    cut_column keys = cut_keys_of_rows(cut_store_plan(at->updates->view), rows, &arena);
    for (size_t row = 0; row < rows->rows; row++) {
        size_t index = cut_slice_find(at->entities, keys.type, keys.cells[row]);
        at->has_row[index] = true;
        cut_row_digest digest = cut_digest_of_row(rows, row, &room);
        if (!at->updates->outbox->is_list_stale &&
            cut_digests_equal(digest, at->listed[index].digest))
            continue;
        room.size = 0;
        cut_sink_producer_encode(at->updates->outbox->producer, &encoder, rows, row, &room);
        cut_wire_add(out, index);
        cut_buffer_add(out, &digest, sizeof digest);
        cut_wire_add_bytes(out, room.bytes, room.size);
    }
    cut_avro_encoder_free(&encoder);
    cut_buffer_free(&room);
    cut_arena_free(&arena);
    return CUT_OK;
}

static cut_status send_changes(void *context, cut_buffer *bytes, cut_error *err) {
    const comparison *at = context;
    cut_status status = CUT_OK;
    for (cut_wire wire = {.rest = cut_bytes_of(bytes)}; status == CUT_OK && wire.rest.size > 0;) {
        cut_sent_row *listed = &at->listed[cut_wire_number(&wire)];
        cut_row_digest digest;
        cut_wire_copy(&wire, &digest, sizeof digest);
        status = cut_outbox_add(at->updates->outbox, *listed, cut_wire_bytes(&wire), digest, err);
        *listed = (cut_sent_row){listed->key, true, digest};
    }
    return status;
}

static cut_status compare_and_send(void *context, const cut_slice *entities, cut_error *err) {
    const comparison *all = context;
    const cut_updates *updates = all->updates;
    size_t first = (size_t)(entities->keys - all->entities->keys);
    comparison at = {all->updates, entities, all->listed + first, all->has_row + first};
    cut_evaluator *evaluator =
        cut_evaluator_new(updates->view, cut_store_plan(updates->view), NULL, (cut_audience){0});
    cut_status status = cut_evaluate_cuts(
        evaluator, &updates->cut_us, 1, entities,
        &(cut_row_consumer){&at, encode_changes, send_changes},
        &(cut_observer){updates->observer->context, NULL, updates->observer->progress}, err);
    cut_evaluator_free(evaluator);
    for (size_t i = 0; status == CUT_OK && i < entities->key_count; i++) {
        if (!at.has_row[i] && (at.listed[i].is_there || updates->outbox->is_list_stale))
            status = cut_outbox_add(updates->outbox, at.listed[i], (cut_bytes){0},
                                    (cut_row_digest){0}, err);
    }
    return status;
}

static cut_status withdraw(void *context, const cut_slice *entity, cut_error *err) {
    const comparison *all = context;
    cut_error reason = *err;
    return cut_outbox_withdraw(
        all->updates->outbox, all->listed[entity->keys - all->entities->keys], reason.message, err);
}

cut_status cut_updates_send(void *context, const cut_slice *entities, cut_error *err) {
    cut_updates *updates = context;
    cut_arena arena = {0};
    size_t most = entities->key_count;
    cut_slice held = {.key_type = entities->key_type,
                      .keys = CUT_ARRAY(&arena, cut_cell, most),
                      .places = CUT_ARRAY(&arena, cut_cell, most)};
    comparison at = {updates, &held, CUT_ZEROED(&arena, cut_sent_row, most),
                     CUT_ZEROED(&arena, bool, most)};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < most; i++) {
        if (!cut_slice_holds(cut_store_slice(updates->view), held.key_type, entities->keys[i]))
            continue;
        cut_sent_row *listed = &at.listed[held.key_count];
        listed->key = cut_text_of_key(held.key_type, entities->keys[i], &arena);
        status = cut_sent_rows_find(updates->outbox->writer, listed, err);
        held.keys[held.key_count] = entities->keys[i];
        held.places[held.key_count++] = entities->places[i];
    }
    /* One entity whose sum overflows must not hold up all the others. */
    if (status == CUT_OK)
        status = cut_attempt_in_halves(&(cut_halving){&at, compare_and_send, withdraw}, &held, err);
    cut_arena_free(&arena);
    return status;
}
