#include "engine/serve/sink/outbox.h"

#include "engine/serve/log.h"

static cut_bytes copy_bytes(cut_bytes bytes, cut_arena *arena) {
    if (bytes.bytes) bytes.bytes = cut_arena_copy(arena, bytes.bytes, bytes.size);
    return bytes;
}

cut_status cut_outbox_add(cut_outbox *outbox, cut_sent_row listed, cut_bytes value,
                          cut_row_digest digest, cut_error *err) {
    cut_arena *arena = &outbox->arena;
    listed.key = copy_bytes(listed.key, arena);
    CUT_ARENA_PUSH(arena, outbox->messages,
                   (cut_message){listed.key, copy_bytes(value, arena), false});
    CUT_ARENA_PUSH(arena, outbox->before, listed);
    CUT_ARENA_PUSH(arena, outbox->after, (cut_sent_row){listed.key, value.bytes != NULL, digest});
    return arena->used_bytes >= outbox->most_bytes ? cut_outbox_flush(outbox, err) : CUT_OK;
}

void cut_outbox_skip(cut_outbox *outbox, cut_bytes key, const char *reason) {
    outbox->skipped++;
    cut_log(CUT_LOG_ERROR, "sink_skipped", NULL, "the row of %s is not sent: %s",
            cut_quote(key).text, reason);
}

/* A key is listed before its first row goes out. After a crash between the two, that row could
 * otherwise outlast its entity. */
static cut_status list_new_keys(cut_outbox *outbox, cut_error *err) {
    cut_sent_row *rows = CUT_ARRAY(&outbox->arena, cut_sent_row, outbox->after.count);
    size_t count = 0;
    for (size_t i = 0; i < outbox->after.count; i++) {
        if (outbox->after.items[i].is_there && !outbox->before.items[i].is_there)
            rows[count++] = (cut_sent_row){.key = outbox->after.items[i].key, .is_there = true};
    }
    return cut_sent_rows_save(outbox->writer, rows, count, err);
}

static void note_outcome(cut_outbox *outbox, size_t index) {
    const cut_message *message = &outbox->messages.items[index];
    outbox->sent += !message->is_too_large;
    if (!message->is_too_large) return;
    cut_outbox_skip(outbox, message->key,
                    cut_arena_printf(&outbox->arena,
                                     "its %zu bytes are over the limit on a message; raise the "
                                     "topic's max.message.bytes, or leave out the long columns",
                                     message->value.size));
    outbox->after.items[index] = outbox->before.items[index];
    outbox->after.items[index].digest = (cut_row_digest){0};
}

cut_status cut_outbox_flush(cut_outbox *outbox, cut_error *err) {
    size_t count = outbox->messages.count;
    if (count == 0) return CUT_OK;
    cut_status status = list_new_keys(outbox, err);
    if (status == CUT_OK)
        status = cut_producer_deliver(outbox->producer, outbox->messages.items, count, err);
    for (size_t i = 0; status == CUT_OK && i < count; i++) note_outcome(outbox, i);
    if (status == CUT_OK)
        status = cut_sent_rows_save(outbox->writer, outbox->after.items, count, err);
    cut_arena_reset(&outbox->arena);
    *outbox = (cut_outbox){outbox->writer, outbox->producer, outbox->most_bytes,
                           outbox->sent,   outbox->skipped,  .arena = outbox->arena};
    return status;
}

void cut_outbox_free(cut_outbox *outbox) { cut_arena_free(&outbox->arena); }
