#include "engine/load/reject_batches.h"

typedef struct {
    const cut_reject_batches *batches;
    cut_source_options options;
    cut_reject last; /* The place of the last that was taken. */
    cut_rejects taken;
    cut_arena arena;
} taking;

static const char *copy_bytes(cut_arena *arena, const char *bytes, size_t size) {
    return bytes ? cut_arena_copy(arena, bytes, size) : NULL;
}

static cut_status take_reject(void *context, const cut_reject *reject, cut_error *err) {
    (void)err;
    taking *at = context;
    const cut_streams *streams = at->batches->streams;
    if ((size_t)reject->stream >= streams->count) return CUT_OK; /* A service has read on. */
    const cut_stream *stream = &streams->items[reject->stream];
    bool is_next = reject->stream > at->last.stream ||
                   (reject->stream == at->last.stream && reject->position > at->last.position);
    if (!is_next || (size_t)stream->source != at->options.address ||
        cut_names_table(stream->name) || at->arena.used_bytes > at->options.memory_bytes / 4)
        return CUT_OK;
    at->last = *reject;
    at->last.record = copy_bytes(&at->arena, reject->record, reject->record_size);
    at->last.key = copy_bytes(&at->arena, reject->key, reject->key_size);
    CUT_ARENA_PUSH(&at->arena, at->taken, at->last);
    return CUT_OK;
}

static cut_status visit_source(taking *at, cut_error *err) {
    const cut_reject_batches *batches = at->batches;
    at->last.stream = -1;
    for (;;) {
        cut_arena_reset(&at->arena);
        at->taken = (cut_rejects){0};
        cut_status status =
            cut_writer_rejects(batches->writer, batches->node, take_reject, at, err);
        if (status == CUT_OK && at->taken.count > 0)
            status = batches->visit(batches->context, &at->options, err);
        if (status != CUT_OK || at->taken.count == 0) return status;
    }
}

cut_status cut_reject_batches_visit(const cut_reject_batches *batches, cut_source_options options,
                                    cut_error *err) {
    taking at = {.batches = batches, .options = options};
    at.options.retries = &at.taken;
    cut_status status = CUT_OK;
    for (; status == CUT_OK && at.options.address < batches->node->source.addresses.count;
         at.options.address++)
        status = visit_source(&at, err);
    cut_arena_free(&at.arena);
    return status;
}
