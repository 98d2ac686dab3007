#include "state/tables/run_writer.h"

#include "base/builder.h"
#include "state/tables/history_writer.h"
#include "state/tables/key_stream.h"
#include "state/tables/page.h"

struct cut_run_writer {
    cut_run_target target;
    cut_history_writer *history;
    cut_builder directory, rows; /* Of the open page. */
    size_t page_rows;            /* With those of the block that are not copied yet. */
    size_t page_string_bytes;
    cut_place last_place;
    cut_buffer blob;
    cut_arena work;
};

cut_run_writer *cut_run_writer_new(const cut_layout *layout, const cut_page_store *page_store,
                                   const cut_limits *limits) {
    cut_run_writer *writer = cut_alloc(1, sizeof *writer);
    writer->target = (cut_run_target){.layout = layout, .page_store = page_store, .limits = limits};
    writer->history = cut_history_writer_new(&writer->target);
    for (cut_column_id id = 0; id < CUT_PAGE_DIRECTORY_WIDTH; id++) {
        cut_builder_add_column(&writer->directory, id,
                               id == CUT_PAGE_KEY ? layout->key_type : CUT_INT);
    }
    for (size_t i = 0; i < layout->shape.width; i++) {
        const cut_column *column = &layout->shape.columns[i];
        cut_builder_add_column(&writer->rows, column->id, column->type);
    }
    return writer;
}

void cut_run_writer_begin(cut_run_writer *writer, uint64_t id) {
    writer->target.run.id = id;
    writer->target.run.filter = writer->target.page_store->filter;
}

static cut_status close_page(cut_run_writer *writer, cut_error *err) {
    if (writer->directory.batch.rows == 0) return CUT_OK;
    cut_arena_reset(&writer->work);
    writer->blob.size = 0;
    cut_pack_rows(&writer->directory.batch, &writer->blob, &writer->work);
    cut_pack_rows(&writer->rows.batch, &writer->blob, &writer->work);
    cut_builder_clear(&writer->directory);
    cut_builder_clear(&writer->rows);
    writer->page_rows = writer->page_string_bytes = 0;
    cut_run *run = &writer->target.run;
    CUT_PUSH(run->pages, (cut_page_entry){writer->last_place, run->blobs});
    return cut_run_target_put(&writer->target, &writer->blob, err);
}

static void add_to_directory(cut_run_writer *writer, const cut_keys *keys, size_t key,
                             cut_key_history history) {
    cut_builder *directory = &writer->directory;
    const cut_cell entry[CUT_PAGE_DIRECTORY_WIDTH] = {
        [CUT_PAGE_PLACE] = keys->places[key],
        [CUT_PAGE_KEY] =
            cut_cell_copy(writer->target.layout->key_type, keys->cells[key], &directory->strings),
        [CUT_PAGE_END].integer = (int64_t)writer->page_rows,
        [CUT_PAGE_HISTORY_ROWS].integer = history.rows,
        [CUT_PAGE_HISTORY_BYTES].integer = history.bytes,
        [CUT_PAGE_HISTORY_BLOB].integer = (int64_t)history.blob,
    };
    size_t row = directory->batch.rows;
    if (row == directory->capacity) cut_builder_reserve(directory, row + 1);
    for (size_t i = 0; i < CUT_PAGE_DIRECTORY_WIDTH; i++) {
        directory->batch.columns[i].cells[row] = entry[i];
        directory->batch.columns[i].nulls[row] = 0;
    }
    directory->batch.rows++;
    writer->last_place = (cut_place)keys->places[key].integer;
    cut_place_filter_add(writer->target.run.filter, writer->last_place);
}

static cut_status copy_stream(cut_history_writer *history, const cut_long_key *key,
                              cut_error *err) {
    cut_key_stream *stream = NULL;
    cut_status status = cut_key_stream_open(key, INT64_MIN, INT64_MAX, &stream, err);
    cut_batch rows = {.rows = 1};
    while (status == CUT_OK && rows.rows > 0) {
        status = cut_key_stream_next(stream, &rows, err);
        if (status == CUT_OK) status = cut_history_writer_add(history, &rows, err);
    }
    cut_key_stream_free(stream);
    return status;
}

static cut_status write_history(cut_run_writer *writer, const cut_block *block, size_t key,
                                cut_key_history *out, cut_error *err) {
    cut_history_writer_begin(writer->history, block->keys.cells[key]);
    size_t first = block->starts[key];
    cut_batch rows =
        cut_batch_slice(&block->rows, first, block->starts[key + 1] - first, &writer->work);
    const cut_long_key *long_key = cut_block_long_key(block, key);
    cut_status status = long_key ? copy_stream(writer->history, long_key, err)
                                 : cut_history_writer_add(writer->history, &rows, err);
    return status == CUT_OK ? cut_history_writer_finish(writer->history, out, err) : status;
}

static size_t string_bytes(const cut_batch *rows, size_t first, size_t end) {
    size_t bytes = 0;
    for (const cut_column *column = rows->columns; column < rows->columns + rows->width; column++) {
        for (size_t row = first; cut_type_has_bytes(column->type) && row < end; row++) {
            bytes += column->cells[row].string ? column->cells[row].string->size : 0;
        }
    }
    return bytes;
}

/* Rows are copied a stretch of keys at a time: those from *copied up to end. */
static void copy_rows(cut_run_writer *writer, const cut_batch *rows, size_t *copied, size_t end) {
    cut_batch stretch = cut_batch_slice(rows, *copied, end - *copied, &writer->work);
    cut_builder_append(&writer->rows, &stretch);
    *copied = end;
}

static bool page_is_full(const cut_run_writer *writer, size_t more_rows) {
    size_t most_rows = writer->target.limits->page_rows;
    return writer->page_rows + more_rows > most_rows || writer->directory.batch.rows >= most_rows ||
           writer->page_string_bytes + writer->directory.strings.used_bytes >=
               writer->target.limits->page_bytes;
}

cut_status cut_run_writer_add(cut_run_writer *writer, const cut_block *block, cut_error *err) {
    cut_status status = CUT_OK;
    size_t copied = 0;
    for (size_t key = 0; status == CUT_OK && key < block->keys.count; key++) {
        size_t first = block->starts[key];
        size_t rows = block->starts[key + 1] - first;
        size_t bytes = string_bytes(&block->rows, first, first + rows);
        cut_key_history history = {0};
        if (cut_block_long_key(block, key) || rows > writer->target.limits->history_rows ||
            (rows > 1 && bytes > writer->target.limits->page_bytes)) {
            copy_rows(writer, &block->rows, &copied, first);
            status = write_history(writer, block, key, &history, err);
            copied += rows;
            rows = bytes = 0;
            if (history.rows == 0) continue; /* Each of its rows has met its retraction. */
        }
        bool is_new_place = block->keys.places[key].integer != writer->last_place;
        if (status == CUT_OK && is_new_place && page_is_full(writer, rows)) {
            copy_rows(writer, &block->rows, &copied, CUT_MAX(first, copied));
            status = close_page(writer, err);
        }
        writer->page_rows += rows;
        writer->page_string_bytes += bytes;
        writer->target.run.rows += rows + (uint64_t)history.rows;
        add_to_directory(writer, &block->keys, key, history);
    }
    if (status == CUT_OK) copy_rows(writer, &block->rows, &copied, block->rows.rows);
    return status;
}

cut_status cut_run_writer_finish(cut_run_writer *writer, cut_run *out, cut_error *err) {
    cut_status status = close_page(writer, err);
    if (status != CUT_OK) return status;
    *out = writer->target.run;
    writer->target.run = (cut_run){0};
    return CUT_OK;
}

void cut_run_writer_free(cut_run_writer *writer) {
    if (!writer) return;
    free(writer->target.run.pages.items);
    cut_history_writer_free(writer->history);
    cut_builder_free(&writer->directory);
    cut_builder_free(&writer->rows);
    cut_buffer_free(&writer->blob);
    cut_arena_free(&writer->work);
    free(writer);
}
