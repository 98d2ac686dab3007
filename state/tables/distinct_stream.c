#include "state/tables/distinct_stream.h"

#include "state/tables/dropped_copies.h"
#include "state/tables/repeats.h"
#include "state/tables/scan.h"
#include "state/tables/sorter.h"

enum { SORTING_KEY = CUT_COLUMN_PLACE - 1 };

/* A tie that does not fit in memory is sorted twice: by its rows' values, which brings equal rows
 * together, and then the first of each back into source order. */
typedef struct {
    cut_layout by_values, by_source;
    cut_spill *spill;
    cut_sorter *values, *firsts;
    int64_t time_us;
    size_t repeats;
    const cut_layout *layout;
    cut_row_origin previous; /* Of the last row in the order of values. */
    cut_reader *reader;
    cut_key_stream *sorted; /* NULL until the tie has ended. */
    cut_arena arena;
} large_tie;

typedef struct {
    const cut_layout *layout;
    const cut_limits *limits;
    cut_row_reader read;
    void *context;
    cut_batch unread; /* What is left of the last rows that `read` gave. */
    bool has_ended;
    cut_builder held; /* Whole ties, or the start of one. */
    large_tie *large;
    cut_arena arena, unread_arena;
} distinct_stream;

static void *open_stream(const cut_layout *layout, const cut_limits *limits, cut_row_reader read,
                         void *context) {
    distinct_stream *stream = cut_alloc(1, sizeof *stream);
    *stream =
        (distinct_stream){.layout = layout, .limits = limits, .read = read, .context = context};
    for (size_t i = 0; i < layout->shape.width; i++)
        cut_builder_add_column(&stream->held, layout->shape.columns[i].id,
                               layout->shape.columns[i].type);
    return stream;
}

static cut_layout sorting_layout(const cut_layout *layout, cut_type key_type) {
    cut_layout sorting = {.key = SORTING_KEY,
                          .key_type = key_type,
                          .shape = layout->shape,
                          .time = CUT_NO_COLUMN,
                          .stream_ranks = layout->stream_ranks};
    for (size_t i = 0; i < layout->order_count; i++) {
        if (layout->order[i] != layout->time) cut_layout_order_by(&sorting, layout->order[i]);
    }
    return sorting;
}

static large_tie *large_tie_new(const distinct_stream *stream, int64_t time_us) {
    large_tie *tie = cut_alloc(1, sizeof *tie);
    tie->by_values = sorting_layout(stream->layout, CUT_STRING);
    tie->by_source = sorting_layout(stream->layout, CUT_INT);
    tie->spill = cut_spill_new(0);
    tie->values = cut_sorter_new(&tie->by_values, false, tie->spill, stream->limits);
    tie->firsts = cut_sorter_new(&tie->by_source, false, tie->spill, stream->limits);
    tie->reader = cut_reader_new(stream->limits);
    tie->time_us = time_us;
    tie->layout = stream->layout;
    return tie;
}

static void large_tie_free(large_tie *tie) {
    if (!tie) return;
    cut_key_stream_free(tie->sorted);
    cut_reader_free(tie->reader);
    cut_sorter_free(tie->values);
    cut_sorter_free(tie->firsts);
    cut_spill_free(tie->spill);
    cut_arena_free(&tie->arena);
    free(tie);
}

static void add_value(cut_buffer *bytes, const cut_column *column, size_t row) {
    cut_cell cell = column->cells[row];
    cut_buffer_add_byte(bytes, (char)cut_is_null(column, row));
    if (cut_is_null(column, row)) return;
    if (column->type == CUT_FLOAT) cell.real += 0.0; /* -0.0 equals 0.0. */
    cut_type_has_bytes(column->type)
        ? cut_wire_add_bytes(bytes, cell.string->bytes, cell.string->size)
        : cut_buffer_add(bytes, &cell, sizeof cell);
}

static cut_status sort_under(cut_sorter *sorter, cut_batch rows, cut_column keys, cut_arena *arena,
                             cut_error *err) {
    cut_batch_put(&rows, keys, arena);
    cut_batch_put(&rows, cut_key_places(&keys, rows.rows, CUT_COLUMN_PLACE, arena), arena);
    return cut_sorter_add(sorter, &rows, err);
}

static cut_status large_tie_add(large_tie *tie, const cut_layout *layout, const cut_batch *rows,
                                cut_error *err) {
    cut_arena_reset(&tie->arena);
    cut_batch compared =
        cut_batch_project(rows, layout->compared.items, layout->compared.count, &tie->arena);
    cut_column keys = cut_column_new(&tie->arena, SORTING_KEY, CUT_STRING, rows->rows);
    cut_buffer bytes = {0};
    for (size_t row = 0; row < rows->rows; row++) {
        bytes.size = 0;
        for (size_t i = 0; i < compared.width; i++) add_value(&bytes, &compared.columns[i], row);
        keys.cells[row].string = cut_string_new(&tie->arena, cut_buffer_text(&bytes), bytes.size);
    }
    cut_buffer_free(&bytes);
    return sort_under(tie->values, *rows, keys, &tie->arena, err);
}

static cut_status keep_firsts(void *context, const cut_batch *rows, const uint8_t *is_first,
                              cut_error *err) {
    large_tie *tie = context;
    cut_arena_reset(&tie->arena);
    uint32_t *firsts = CUT_ARRAY(&tie->arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (is_first[row]) firsts[count++] = row;
        if (!tie->layout->dropped_copies) continue;
        cut_dropped_copy copy = {tie->previous, cut_row_origin_of(tie->layout, rows, row)};
        if (!is_first[row]) cut_dropped_copies_add(tie->layout->dropped_copies, copy);
        tie->previous = copy.dropped;
    }
    tie->repeats += rows->rows - count;
    return sort_under(tie->firsts, cut_batch_gather(rows, firsts, count, &tie->arena),
                      cut_column_repeat(&tie->arena, SORTING_KEY, CUT_INT, (cut_cell){0}, count),
                      &tie->arena, err);
}

static cut_status large_tie_end(distinct_stream *stream, cut_error *err) {
    large_tie *tie = stream->large;
    cut_scan scan = {stream->limits, cut_layout_columns(stream->layout, &stream->arena), tie,
                     keep_firsts};
    cut_bucket sorted;
    cut_status status = cut_sorter_finish(tie->values, &sorted, err);
    if (status == CUT_OK) status = cut_scan_bucket(&scan, sorted, NULL, err);
    cut_sorter_clear(tie->values);
    if (status == CUT_OK) status = cut_sorter_finish(tie->firsts, &sorted, err);
    if (status != CUT_OK) return status;
    cut_count_repeats(stream->layout, tie->repeats);
    cut_block block;
    cut_reader_start(tie->reader, sorted, &scan.columns, 0);
    status = cut_reader_next(tie->reader, &block, err);
    if (status != CUT_OK) return status;
    return cut_key_stream_open(block.long_keys[0], INT64_MIN, INT64_MAX, &tie->sorted, err);
}

static int64_t time_at(const cut_layout *layout, const cut_batch *rows, size_t row) {
    return layout->time == CUT_NO_COLUMN ? 0
                                         : cut_batch_column(rows, layout->time)->cells[row].integer;
}

/* How many of the unread rows are earlier than a time. */
static size_t count_before(const distinct_stream *stream, int64_t time_us) {
    const cut_batch *unread = &stream->unread;
    if (stream->layout->time == CUT_NO_COLUMN) return time_us > 0 ? unread->rows : 0;
    return cut_lower_bound(cut_batch_column(unread, stream->layout->time)->cells, 0, unread->rows,
                           time_us);
}

static cut_batch take_unread(distinct_stream *stream, size_t count) {
    cut_batch *unread = &stream->unread;
    cut_batch taken = cut_batch_slice(unread, 0, count, &stream->unread_arena);
    *unread = cut_batch_slice(unread, count, unread->rows - count, &stream->unread_arena);
    return taken;
}

static cut_status refill(distinct_stream *stream, cut_error *err) {
    if (stream->unread.rows > 0 || stream->has_ended) return CUT_OK;
    cut_arena_reset(&stream->unread_arena);
    cut_status status = stream->read(stream->context, &stream->unread, err);
    stream->has_ended = stream->unread.rows == 0;
    return status;
}

/* Moves the tie that is held to disk, with the rest of its rows. */
static cut_status sort_large_tie(distinct_stream *stream, cut_error *err) {
    large_tie *tie = stream->large =
        large_tie_new(stream, time_at(stream->layout, &stream->held.batch, 0));
    cut_status status = large_tie_add(tie, stream->layout, &stream->held.batch, err);
    cut_builder_clear(&stream->held);
    while (status == CUT_OK && (status = refill(stream, err)) == CUT_OK && !stream->has_ended) {
        cut_batch rows = take_unread(stream, count_before(stream, tie->time_us + 1));
        if (rows.rows == 0) break;
        status = large_tie_add(tie, stream->layout, &rows, err);
    }
    return status == CUT_OK ? large_tie_end(stream, err) : status;
}

/* Leaves whole ties in `held`, or one in `large`; or neither, at the end. */
static cut_status read_whole_ties(distinct_stream *stream, cut_error *err) {
    for (;;) {
        cut_status status = refill(stream, err);
        if (status != CUT_OK || stream->has_ended) return status;
        const cut_batch *unread = &stream->unread;
        int64_t last_us = time_at(stream->layout, unread, unread->rows - 1);
        bool ends_a_tie =
            last_us !=
            time_at(stream->layout, stream->held.batch.rows > 0 ? &stream->held.batch : unread, 0);
        cut_batch rows =
            take_unread(stream, ends_a_tie ? count_before(stream, last_us) : unread->rows);
        if (rows.rows > 0) cut_builder_append(&stream->held, &rows);
        if (ends_a_tie) return CUT_OK;
        if (cut_builder_bytes(&stream->held) > stream->limits->sort_bytes / 4)
            return sort_large_tie(stream, err);
    }
}

static cut_status next_rows(void *context, cut_batch *out, cut_error *err) {
    distinct_stream *stream = context;
    cut_arena_reset(&stream->arena);
    cut_builder_clear(&stream->held);
    cut_status status = stream->large ? CUT_OK : read_whole_ties(stream, err);
    if (status != CUT_OK) return status;
    if (!stream->large) {
        cut_batch rows = cut_builder_view(&stream->held, &stream->arena);
        cut_block key = {
            .keys.count = 1, .starts = (uint32_t[]){0, (uint32_t)rows.rows}, .rows = rows};
        *out = cut_block_without_repeats(stream->layout, key, &stream->arena).rows;
        return CUT_OK;
    }
    status = cut_key_stream_next(stream->large->sorted, out, err);
    if (status != CUT_OK || out->rows > 0) return status;
    large_tie_free(stream->large);
    stream->large = NULL;
    return next_rows(stream, out, err);
}

static void free_stream(void *context) {
    distinct_stream *stream = context;
    if (!stream) return;
    large_tie_free(stream->large);
    cut_builder_free(&stream->held);
    cut_arena_free(&stream->arena);
    cut_arena_free(&stream->unread_arena);
    free(stream);
}

const cut_repeat_filter cut_distinct_filter = {open_stream, next_rows, free_stream};
