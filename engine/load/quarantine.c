#include "engine/load/quarantine.h"

#include "engine/load/store_batch.h"

/* As many rejects of one source as fit in memory, which are retried in one commit. */
typedef struct {
    cut_writer *writer;
    const cut_node *node;
    cut_source_options options;
    cut_reject last; /* The place of the last that was taken. */
    cut_rejects taken;
    cut_arena arena;
} retrying;

static const char *copy_bytes(cut_arena *arena, const char *bytes, size_t size) {
    return bytes ? cut_arena_copy(arena, bytes, size) : NULL;
}

static cut_status take_reject(void *context, const cut_reject *reject, cut_error *err) {
    (void)err;
    retrying *at = context;
    const cut_stream *stream =
        &cut_writer_node_state(at->writer, at->node)->streams.items[reject->stream];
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

static cut_status retry_taken(retrying *at, int64_t *rows, cut_error *err) {
    cut_writer *writer = at->writer;
    CUT_EACH(reject, at->taken) cut_writer_release_reject(writer, at->node, reject);
    cut_source *source = NULL;
    cut_status status = cut_source_open(cut_writer_plan(writer), at->node,
                                        &cut_writer_node_state(writer, at->node)->streams,
                                        &at->options, &source, err);
    int64_t records = 0;
    for (cut_source_batch batch = {0}; status == CUT_OK && !batch.at_end;) {
        status = cut_source_read(source, &batch, err);
        if (status != CUT_OK) break;
        records += batch.records;
        *rows += (int64_t)batch.rows.rows;
        if (batch.rows.rows > 0) cut_writer_raise_epoch(writer);
        status = cut_store_decoded_batch(writer, at->node, &batch, err);
        if (status == CUT_OK)
            status = cut_progress(at->options.observer, "retrying", records, -1, err);
    }
    cut_source_free(source);
    if (status == CUT_OK && records != (int64_t)at->taken.count)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "cannot retry the records of %s, since a file that they came from is gone "
                        "or was rewritten; put it back, or use --rebuild",
                        at->node->name);
    bool is_durable = false;
    while (status == CUT_OK && !is_durable) status = cut_writer_commit(writer, &is_durable, err);
    return status;
}

static cut_status retry_source(retrying *at, int64_t *rows, cut_error *err) {
    at->last.stream = -1;
    for (;;) {
        cut_arena_reset(&at->arena);
        at->taken = (cut_rejects){0};
        cut_status status = cut_writer_rejects(at->writer, at->node, take_reject, at, err);
        if (status == CUT_OK && at->taken.count > 0) status = retry_taken(at, rows, err);
        if (status != CUT_OK || at->taken.count == 0) return status;
    }
}

cut_status cut_quarantine_retry(cut_writer *writer, const cut_node *node,
                                const cut_source_options *options, int64_t *rows, cut_error *err) {
    retrying at = {.writer = writer, .node = node, .options = *options};
    at.options.retries = &at.taken;
    if (cut_node_why_whole(node)) at.options.keep = NULL;
    const cut_node_state *state = cut_writer_node_state(writer, node);
    int64_t tried = state->rejects;
    cut_status status = CUT_OK;
    for (; status == CUT_OK && at.options.address < node->source.addresses.count;
         at.options.address++)
        status = retry_source(&at, rows, err);
    cut_arena_free(&at.arena);
    if (status == CUT_OK && state->rejects > 0)
        cut_warn(options->observer, "%ld of the %ld quarantined records of %s are still bad",
                 (long)state->rejects, (long)tried, node->name);
    return status;
}
