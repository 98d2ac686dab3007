#include "service/sink/new_events.h"

#include "base/log.h"
#include "base/wire.h"
#include "engine/query/entity_lists.h"

typedef struct {
    const cut_updates *updates;
    const cut_node *parent;
    const cut_node_progress *progress;
    cut_key_bag *keys;
    int64_t earliest_us, too_old;
    cut_arena arena;
} search;

static cut_evaluator *evaluator_of(const cut_store *view) {
    return cut_evaluator_new(view, cut_store_plan(view), NULL, (cut_audience){0});
}

/* Each of a group's shards sees all events, and sends those whose primary keys fall to it. */
static bool is_to_send(const search *at, const cut_column *keys, size_t row) {
    const cut_slice *held = cut_writer_slice(at->updates->outbox->writer);
    return !cut_slice_is_partition(held) || cut_slice_holds(held, keys->type, keys->cells[row]);
}

static cut_status note_new(void *context, const cut_batch *rows, const uint8_t *is_first,
                           cut_error *err) {
    (void)is_first;
    search *at = context;
    cut_arena_reset(&at->arena);
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    const cut_cell *dates = cut_batch_column(rows, at->parent->date_key)->cells;
    const cut_column *keys = cut_batch_column(rows, at->parent->key.id);
    uint32_t *listed = CUT_ARRAY(&at->arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (cut_sink_progress_covers(at->progress, streams[row].integer, positions[row].integer))
            continue;
        if (!is_to_send(at, keys, row)) continue;
        listed[count] = row;
        count += dates[row].integer >= at->earliest_us;
        at->too_old += dates[row].integer < at->earliest_us;
    }
    cut_status status = cut_key_bag_add(at->keys, keys, listed, count, err);
    return status == CUT_OK ? cut_progress(at->updates->observer, "scanning", 0, -1, err) : status;
}

static int64_t find_earliest_cut(const cut_store *view) {
    cut_evaluator *evaluator = evaluator_of(view);
    int64_t earliest_us = cut_evaluator_earliest_cut(evaluator);
    cut_evaluator_free(evaluator);
    return earliest_us;
}

cut_status cut_find_new_events(const cut_updates *updates, const cut_store *earlier,
                               const cut_sink_progress *progress, cut_key_bag *keys,
                               cut_error *err) {
    const cut_store *view = updates->view;
    const cut_node *parent = cut_plan_parent(cut_store_plan(view));
    search at = {updates, parent, progress->nodes, keys, .earliest_us = find_earliest_cut(view)};
    cut_arena layout = {0};
    cut_table table =
        earlier ? cut_store_newer_rows(view, earlier, parent, &layout)
                : cut_store_table(view, cut_store_plan(view), parent, CUT_TABLE_ROWS, &layout);
    cut_scan scan = {cut_store_limits(view), {0}, &at, note_new};
    const cut_column_id read[] = {parent->key.id, parent->date_key, CUT_COLUMN_STREAM,
                                  CUT_COLUMN_POSITION};
    for (size_t i = 0; i < CUT_COUNT_OF(read); i++) cut_ids_add(&scan.columns, read[i], &layout);
    cut_status status = cut_table_scan(&table, NULL, &scan, err);
    updates->outbox->skipped += at.too_old;
    if (at.too_old > 0)
        cut_log(CUT_LOG_ERROR, "sink_skipped", NULL,
                "%ld events are not sent, since retention has dropped rows of their history",
                (long)at.too_old);
    cut_arena_free(&at.arena);
    cut_arena_free(&layout);
    return status;
}

typedef struct {
    const cut_updates *updates;
    cut_buffer messages;
} sending;

/* For each row: its key and its message, as bytes. */
static cut_status encode_messages(void *context, const cut_batch *rows, cut_buffer *out,
                                  cut_error *err) {
    (void)err;
    const cut_updates *updates = ((const sending *)context)->updates;
    cut_arena arena = {0};
    cut_buffer message = {0};
    cut_avro_encoder encoder = {0};
    cut_column keys = cut_keys_of_rows(cut_store_plan(updates->view), rows, &arena);
    for (size_t row = 0; row < rows->rows; row++) {
        cut_bytes key = cut_text_of_key(keys.type, keys.cells[row], &arena);
        message.size = 0;
        cut_sink_producer_encode(updates->outbox->producer, &encoder, rows, row, &message);
        cut_wire_add_bytes(out, key.bytes, key.size);
        cut_wire_add_bytes(out, message.bytes, message.size);
    }
    cut_avro_encoder_free(&encoder);
    cut_buffer_free(&message);
    cut_arena_free(&arena);
    return CUT_OK;
}

static cut_status keep_messages(void *context, cut_buffer *bytes, cut_error *err) {
    (void)err;
    cut_buffer_add(&((sending *)context)->messages, bytes->bytes, bytes->size);
    return CUT_OK;
}

static cut_status send_messages(const sending *at, cut_error *err) {
    cut_status status = CUT_OK;
    for (cut_wire wire = {.rest = cut_bytes_of(&at->messages)};
         status == CUT_OK && wire.rest.size > 0;) {
        cut_sent_row row = {.key = cut_wire_bytes(&wire)};
        status = cut_outbox_add(at->updates->outbox, row, cut_wire_bytes(&wire),
                                (cut_row_digest){0}, err);
    }
    return status;
}

/* Nothing is sent unless all of the rows can be computed, since they will be tried again in halves.
 */
static cut_status compute_and_send(void *context, const cut_slice *keys, cut_error *err) {
    const cut_updates *updates = context;
    sending at = {.updates = updates};
    cut_evaluator *evaluator = evaluator_of(updates->view);
    cut_event_choice events = {cut_evaluator_earliest_cut(evaluator), INT64_MAX, keys};
    cut_status status = cut_evaluate_events(
        evaluator, events, NULL, &(cut_row_consumer){&at, encode_messages, keep_messages},
        &(cut_observer){updates->observer->context, NULL, updates->observer->progress}, err);
    cut_evaluator_free(evaluator);
    if (status == CUT_OK) status = send_messages(&at, err);
    cut_buffer_free(&at.messages);
    return status;
}

static cut_status withdraw(void *context, const cut_slice *event, cut_error *err) {
    const cut_updates *updates = context;
    cut_arena arena = {0};
    cut_error reason = *err;
    cut_sent_row row = {.key = cut_text_of_key(event->key_type, event->keys[0], &arena)};
    cut_status status = cut_outbox_withdraw(updates->outbox, row, reason.message, err);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_send_events(void *context, const cut_slice *keys, cut_error *err) {
    return cut_attempt_in_halves(&(cut_halving){context, compute_and_send, withdraw}, keys, err);
}
