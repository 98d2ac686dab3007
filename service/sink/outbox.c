#include "service/sink/outbox.h"

#include "base/log.h"

static cut_bytes copy_bytes(cut_bytes bytes, cut_arena *arena) {
    if (bytes.bytes) bytes.bytes = cut_arena_copy(arena, bytes.bytes, bytes.size);
    return bytes;
}

cut_status cut_outbox_add(cut_outbox *outbox, cut_sent_row listed, cut_bytes value,
                          cut_row_digest digest, cut_error *err) {
    cut_arena *arena = &outbox->arena;
    listed.key = copy_bytes(listed.key, arena);
    CUT_ARENA_PUSH(arena, outbox->messages,
                   (cut_sink_message){listed.key, copy_bytes(value, arena), false});
    CUT_ARENA_PUSH(arena, outbox->before, listed);
    CUT_ARENA_PUSH(arena, outbox->after, (cut_sent_row){listed.key, digest.low != 0, digest});
    return arena->used_bytes >= outbox->most_bytes ? cut_outbox_flush(outbox, err) : CUT_OK;
}

static bool is_withdrawn(const cut_sent_row *listed) {
    return cut_digests_equal(listed->digest, CUT_WITHDRAWN_DIGEST);
}

static void report_withdrawal(cut_outbox *outbox, const cut_sent_row *listed, const char *reason) {
    if (is_withdrawn(listed) && !outbox->reports_again) return;
    outbox->skipped++;
    cut_log(CUT_LOG_ERROR, "sink_skipped", NULL, "%s has a tombstone in the place of its row: %s",
            cut_quote(listed->key).text, reason);
}

cut_status cut_outbox_withdraw(cut_outbox *outbox, cut_sent_row listed, const char *reason,
                               cut_error *err) {
    report_withdrawal(outbox, &listed, reason);
    if (is_withdrawn(&listed) && !outbox->is_list_stale) return CUT_OK;
    return cut_outbox_add(outbox, listed, (cut_bytes){0}, CUT_WITHDRAWN_DIGEST, err);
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

static cut_status withdraw_large_rows(cut_outbox *outbox, cut_error *err) {
    CUT_LIST(cut_sink_message) tombstones = {0};
    for (size_t i = 0; i < outbox->messages.count; i++) {
        const cut_sink_message *message = &outbox->messages.items[i];
        if (!message->is_too_large) continue;
        report_withdrawal(
            outbox, &outbox->before.items[i],
            cut_arena_printf(&outbox->arena,
                             "its %zu bytes are over the topic's max.message.bytes, or over 8 MB; "
                             "raise that and restart the service, or leave out the long columns",
                             message->key.size + message->value.size));
        outbox->after.items[i].digest = CUT_WITHDRAWN_DIGEST;
        CUT_ARENA_PUSH(&outbox->arena, tombstones, (cut_sink_message){.key = message->key});
    }
    if (tombstones.count == 0) return CUT_OK;
    return cut_sink_producer_deliver(outbox->producer, tombstones.items, tombstones.count, err);
}

cut_status cut_outbox_flush(cut_outbox *outbox, cut_error *err) {
    size_t count = outbox->messages.count;
    if (count == 0) return CUT_OK;
    cut_status status = outbox->keeps_no_list ? CUT_OK : list_new_keys(outbox, err);
    if (status == CUT_OK)
        status = cut_sink_producer_deliver(outbox->producer, outbox->messages.items, count, err);
    if (status == CUT_OK) status = withdraw_large_rows(outbox, err);
    if (status == CUT_OK) outbox->sent += (int64_t)count;
    if (status == CUT_OK && !outbox->keeps_no_list)
        status = cut_sent_rows_save(outbox->writer, outbox->after.items, count, err);
    cut_arena_reset(&outbox->arena);
    *outbox = (cut_outbox){outbox->writer,        outbox->producer,      outbox->most_bytes,
                           outbox->is_list_stale, outbox->reports_again, outbox->keeps_no_list,
                           outbox->sent,          outbox->skipped,       .arena = outbox->arena};
    return status;
}

void cut_outbox_free(cut_outbox *outbox) { cut_arena_free(&outbox->arena); }
