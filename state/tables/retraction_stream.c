#include "state/tables/retraction_stream.h"

#include "state/tables/repeats.h"
#include "state/tables/retractions.h"

/* The rows of the last place that was read wait in one of the builders, since more may follow. */
typedef struct {
    const cut_layout *layout;
    cut_row_reader read;
    void *context;
    cut_builder held[2];
    int current;
    bool has_ended;
    cut_arena arena;
} retraction_stream;

static void *open_stream(const cut_layout *layout, const cut_limits *limits, cut_row_reader read,
                         void *context) {
    (void)limits;
    retraction_stream *stream = cut_alloc(1, sizeof *stream);
    *stream = (retraction_stream){.layout = layout, .read = read, .context = context};
    return stream;
}

static void hold_last_place(cut_batch *rows, cut_builder *later, cut_arena *arena) {
    size_t first = cut_start_of_last_place(rows);
    cut_batch last = cut_batch_slice(rows, first, rows->rows - first, arena);
    cut_builder_append(later, &last);
    rows->rows = first;
}

static cut_status next_rows(void *context, cut_batch *out, cut_error *err) {
    retraction_stream *stream = context;
    *out = (cut_batch){0};
    while (out->rows == 0 && !stream->has_ended) {
        cut_batch more;
        cut_status status = stream->read(stream->context, &more, err);
        if (status != CUT_OK) return status;
        cut_arena_reset(&stream->arena);
        cut_builder *now = &stream->held[stream->current];
        cut_builder *later = &stream->held[stream->current ^= 1];
        cut_builder_clear(later);
        stream->has_ended = more.rows == 0;
        if (!stream->has_ended) cut_builder_append(now, &more);
        cut_batch rows = cut_builder_view(now, &stream->arena);
        if (!stream->has_ended) hold_last_place(&rows, later, &stream->arena);
        if (rows.rows == 0) continue;
        cut_block key = {
            .keys.count = 1, .starts = (uint32_t[]){0, (uint32_t)rows.rows}, .rows = rows};
        *out = cut_block_without_repeats(stream->layout, key, &stream->arena).rows;
    }
    return CUT_OK;
}

static void free_stream(void *context) {
    retraction_stream *stream = context;
    for (size_t i = 0; i < CUT_COUNT_OF(stream->held); i++) cut_builder_free(&stream->held[i]);
    cut_arena_free(&stream->arena);
    free(stream);
}

const cut_repeat_filter cut_retraction_filter = {open_stream, next_rows, free_stream};
