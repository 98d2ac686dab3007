/* Rows are sorted as a table of one key, by a string whose bytes compare as the terms do. */
#include "engine/query/ordering.h"

#include "state/tables/key_stream.h"
#include "state/tables/packing.h"
#include "state/tables/sorter.h"

#include <endian.h>

enum { ONLY_KEY = CUT_FIRST_PLAN_COLUMN, SORT_TEXT, FIRST_SHOWN };

typedef struct {
    const cut_ordering *ordering;
    cut_layout layout;
    cut_sorter *sorter;
    size_t most_rows, rows;
    bool has_enough;
    const cut_row_consumer *consumer;
    const cut_observer *observer;
    cut_buffer encoded;
    cut_arena arena;
} sorting;

static uint64_t sortable_bits(cut_type type, cut_cell value) {
    uint64_t sign = UINT64_C(1) << 63;
    if (type == CUT_FLOAT && value.real == 0) return sign;
    return type == CUT_FLOAT && value.integer < 0 ? ~(uint64_t)value.integer
                                                  : (uint64_t)value.integer ^ sign;
}

static void add_term(cut_buffer *text, const cut_term *term, const cut_column *column, size_t row) {
    bool is_null = cut_is_null(column, row);
    cut_buffer_add_byte(text, (char)(is_null != term->nulls_first));
    if (is_null) return;
    size_t start = text->size;
    if (column->type == CUT_STRING) {
        /* UTF-8 never uses the highest byte, so each can move up to make room for an ending. */
        const cut_string *string = column->cells[row].string;
        for (size_t i = 0; i < string->size; i++)
            cut_buffer_add_byte(text, (char)(string->bytes[i] + 1));
        cut_buffer_add_byte(text, 0);
    } else {
        cut_wire_add(text, htobe64(sortable_bits(column->type, column->cells[row])));
    }
    for (size_t i = start; term->descending && i < text->size; i++)
        text->bytes[i] = (char)~text->bytes[i];
}

static cut_column sort_texts(const cut_ordering *ordering, const cut_batch *rows,
                             cut_arena *arena) {
    cut_column texts = cut_column_new(arena, SORT_TEXT, CUT_STRING, rows->rows);
    cut_buffer text = {0};
    for (size_t row = 0; row < rows->rows; row++, text.size = 0) {
        for (size_t i = 0; i < ordering->by.count; i++)
            add_term(&text, &ordering->by.items[i], &rows->columns[ordering->headings->count + i],
                     row);
        texts.cells[row].string = cut_string_new(arena, cut_buffer_text(&text), text.size);
    }
    cut_buffer_free(&text);
    return texts;
}

static cut_batch best_rows(const cut_batch *rows, const cut_column *texts, size_t count,
                           cut_arena *arena) {
    uint32_t *listed = CUT_ARRAY(arena, uint32_t, 2 * rows->rows);
    for (uint32_t row = 0; row < rows->rows; row++) listed[row] = row;
    cut_order_sort(&(cut_order){1, {{CUT_STRING, texts->cells, NULL}}}, listed, rows->rows,
                   listed + rows->rows);
    return cut_batch_gather(rows, listed, count, arena);
}

static cut_status pack(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    (void)err;
    const sorting *self = context;
    cut_arena arena = {0};
    size_t shown = self->ordering->headings->count;
    cut_batch loose = {rows->rows, shown + 3, CUT_ARRAY(&arena, cut_column, shown + 3)};
    memcpy(loose.columns, rows->columns, shown * sizeof(cut_column));
    loose.columns[shown] = sort_texts(self->ordering, rows, &arena);
    loose.columns[shown + 1] = loose.columns[shown + 2] =
        cut_column_repeat(&arena, ONLY_KEY, CUT_INT, (cut_cell){0}, rows->rows);
    if (loose.rows > self->most_rows)
        loose = best_rows(&loose, &loose.columns[shown], self->most_rows, &arena);
    cut_buffer packed = {0};
    cut_pack_rows(&loose, &packed, &arena);
    cut_wire_add(out, loose.rows);
    cut_wire_add_bytes(out, packed.bytes, packed.size);
    cut_buffer_free(&packed);
    cut_arena_free(&arena);
    return CUT_OK;
}

static cut_status gather(void *context, cut_buffer *bytes, cut_error *err) {
    sorting *self = context;
    cut_status status = CUT_OK;
    for (cut_wire wire = {.rest = cut_bytes_of(bytes)}; status == CUT_OK && wire.rest.size > 0;) {
        self->rows += cut_wire_number(&wire);
        cut_bytes packed = cut_wire_bytes(&wire);
        char *copy = memcpy(cut_resize(NULL, packed.size, 1), packed.bytes, packed.size);
        status =
            cut_sorter_add_packed(self->sorter, (cut_blob){{copy, packed.size}, copy, free}, err);
    }
    self->has_enough =
        status == CUT_OK && self->ordering->by.count == 0 && self->rows >= self->most_rows;
    return self->has_enough ? CUT_FAIL(err, CUT_CANCELLED, "cancelled") : status;
}

static cut_status give(sorting *self, const cut_batch *rows, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t first = 0, count = 0; status == CUT_OK && first < rows->rows && self->most_rows > 0;
         first += count) {
        count = CUT_MIN(CUT_MIN(rows->rows - first, self->most_rows),
                        self->ordering->limits->batch_rows);
        self->most_rows -= count;
        cut_arena arena = {0};
        cut_batch piece = cut_batch_slice(rows, first, count, &arena);
        self->encoded.size = 0;
        status = self->consumer->encode(self->consumer->context, &piece, &self->encoded, err);
        if (status == CUT_OK)
            status = self->consumer->write(self->consumer->context, &self->encoded, err);
        if (status == CUT_OK)
            status = cut_progress(self->observer, "sorting", (int64_t)self->rows, -1, err);
        cut_arena_free(&arena);
    }
    return status;
}

static cut_status give_sorted(sorting *self, cut_bucket sorted, cut_error *err) {
    cut_column_ids columns = cut_layout_columns(&self->layout, &self->arena);
    cut_reader *reader = cut_reader_new(self->ordering->limits);
    cut_reader_start(reader, sorted, &columns, self->ordering->limits->block_rows);
    cut_block block;
    cut_key_stream *stream = NULL;
    cut_status status = cut_reader_next(reader, &block, err);
    if (status == CUT_OK)
        status = block.long_keys
                     ? cut_key_stream_open(block.long_keys[0], INT64_MIN, INT64_MAX, &stream, err)
                     : give(self, &block.rows, err);
    for (cut_batch rows = {.rows = 1};
         stream && status == CUT_OK && rows.rows > 0 && self->most_rows > 0;) {
        status = cut_key_stream_next(stream, &rows, err);
        if (status == CUT_OK) status = give(self, &rows, err);
    }
    cut_key_stream_free(stream);
    cut_reader_free(reader);
    return status;
}

cut_status cut_run_ordered(const cut_ordering *ordering, cut_producer produce, void *context,
                           const cut_row_consumer *consumer, const cut_observer *observer,
                           cut_error *err) {
    if (ordering->limit == 0) return CUT_OK;
    sorting self = {.ordering = ordering,
                    .layout = {.key = ONLY_KEY, .key_type = CUT_INT, .time = CUT_NO_COLUMN},
                    .most_rows = (size_t)ordering->limit,
                    .consumer = consumer,
                    .observer = observer};
    CUT_EACH(heading, *ordering->headings)
        cut_batch_put(&self.layout.shape,
                      (cut_column){.id = FIRST_SHOWN + (cut_column_id)self.layout.shape.width,
                                   .type = heading->type},
                      &self.arena);
    cut_batch_put(&self.layout.shape, (cut_column){.id = SORT_TEXT, .type = CUT_STRING},
                  &self.arena);
    cut_layout_order_by(&self.layout, SORT_TEXT);
    cut_spill *spill = cut_spill_new(ordering->limits->sort_bytes);
    self.sorter = cut_sorter_new(&self.layout, false, spill, ordering->limits);
    cut_status status = produce(context, &(cut_row_consumer){&self, pack, gather}, observer, err);
    cut_bucket sorted;
    if (status == CUT_OK || (status == CUT_CANCELLED && self.has_enough))
        status = cut_sorter_finish(self.sorter, &sorted, err);
    if (status == CUT_OK) status = give_sorted(&self, sorted, err);
    cut_sorter_free(self.sorter);
    cut_spill_free(spill);
    cut_buffer_free(&self.encoded);
    cut_arena_free(&self.arena);
    return status;
}
