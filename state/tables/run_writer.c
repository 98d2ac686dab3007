#include "state/tables/run_writer.h"

#include "base/builder.h"
#include "state/tables/history_writer.h"
#include "state/tables/key_stream.h"
#include "state/tables/page.h"

struct cut_run_writer {
    cut_run_target target;
    cut_history_writer *history;
    cut_builder directory, rows; /* Of the open page. */
    struct {
        size_t keys, rows, string_bytes;
    } page; /* With those of the block that are not copied yet. */
    cut_place last_place;
    cut_buffer blob;
    cut_arena work, block_work; /* For one page, and for one block. */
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
    writer->page.keys = writer->page.rows = writer->page.string_bytes = 0;
    cut_run *run = &writer->target.run;
    CUT_PUSH(run->pages, (cut_page_entry){writer->last_place, run->blobs});
    return cut_run_target_put(&writer->target, &writer->blob, err);
}

/* The part of a block that is on the open page, but not yet copied. Its keys have no history. */
typedef struct {
    const cut_block *block;
    size_t first_key;
} uncopied;

static void add_to_directory(cut_run_writer *writer, cut_keys keys, const uint32_t *starts,
                             cut_key_history history) {
    const int64_t constants[] = {history.rows, history.bytes, (int64_t)history.blob};
    cut_arena *work = &writer->work;
    cut_column columns[CUT_PAGE_DIRECTORY_WIDTH] = {
        {CUT_PAGE_PLACE, CUT_INT, keys.places, NULL},
        {CUT_PAGE_KEY, writer->target.layout->key_type, keys.cells, NULL},
        cut_column_new(work, CUT_PAGE_END, CUT_INT, keys.count)};
    for (int i = CUT_PAGE_HISTORY_ROWS; i < CUT_PAGE_DIRECTORY_WIDTH; i++)
        columns[i] = cut_column_repeat(work, i, CUT_INT,
                                       (cut_cell){.integer = constants[i - CUT_PAGE_HISTORY_ROWS]},
                                       keys.count);
    int64_t offset = (int64_t)writer->rows.batch.rows - starts[0];
    for (size_t key = 0; key < keys.count; key++) {
        columns[CUT_PAGE_END].cells[key].integer = offset + starts[key + 1];
        cut_place_filter_add(writer->target.run.filter, keys.places[key].integer);
    }
    cut_builder_append(&writer->directory,
                       &(cut_batch){keys.count, CUT_PAGE_DIRECTORY_WIDTH, columns});
}

/* Keys and their rows are copied a stretch at a time. */
static void copy_keys(cut_run_writer *writer, uncopied *from, size_t end_key) {
    const cut_block *block = from->block;
    const uint32_t *starts = block->starts + from->first_key;
    cut_keys keys = cut_keys_from(block->keys, from->first_key);
    keys.count = end_key - from->first_key;
    from->first_key = end_key;
    if (keys.count == 0) return;
    add_to_directory(writer, keys, starts, (cut_key_history){0});
    cut_batch rows =
        cut_batch_slice(&block->rows, starts[0], starts[keys.count] - starts[0], &writer->work);
    cut_builder_append(&writer->rows, &rows);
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

/* For each row and for their end, the bytes of all strings before it. */
static const size_t *total_string_bytes(const cut_batch *rows, cut_arena *arena) {
    size_t *totals = CUT_ZEROED(arena, size_t, rows->rows + 1);
    for (const cut_column *column = rows->columns; column < rows->columns + rows->width; column++) {
        const cut_cell *cells = column->cells;
        for (size_t row = 0, total = 0; cut_type_has_bytes(column->type) && row < rows->rows; row++)
            totals[row + 1] += total += cells[row].string ? cells[row].string->size : 0;
    }
    return totals;
}

/* Keys with one place share a page. Returns whether this one must start the next. */
static inline bool needs_new_page(const cut_run_writer *writer, int64_t place, size_t rows) {
    const cut_limits *limits = writer->target.limits;
    return (writer->page.rows + rows > limits->page_rows ||
            writer->page.keys >= limits->page_rows ||
            writer->page.string_bytes >= limits->page_bytes) &&
           place != writer->last_place;
}

static inline void count_key(cut_run_writer *writer, cut_keys key, size_t rows,
                             size_t string_bytes) {
    writer->page.keys++;
    writer->page.rows += rows;
    writer->page.string_bytes += string_bytes;
    if (writer->target.layout->key_type == CUT_STRING)
        writer->page.string_bytes += sizeof(cut_string) + key.cells->string->size;
    writer->target.run.rows += rows;
    writer->last_place = (cut_place)key.places->integer;
}

static cut_status add_busy_key(cut_run_writer *writer, uncopied *from, size_t key, cut_error *err) {
    copy_keys(writer, from, key);
    from->first_key++;
    cut_keys one = cut_keys_from(from->block->keys, key);
    one.count = 1;
    cut_key_history history = {0};
    cut_status status = write_history(writer, from->block, key, &history, err);
    /* Each of its rows may have met its retraction. */
    if (status != CUT_OK || history.rows == 0) return status;
    if (needs_new_page(writer, one.places->integer, 0)) status = close_page(writer, err);
    count_key(writer, one, 0, 0);
    writer->target.run.rows += (uint64_t)history.rows;
    add_to_directory(writer, one, (const uint32_t[]){0, 0}, history);
    return status;
}

cut_status cut_run_writer_add(cut_run_writer *writer, const cut_block *block, cut_error *err) {
    const cut_limits *limits = writer->target.limits;
    cut_arena_reset(&writer->block_work);
    const size_t *bytes_before = total_string_bytes(&block->rows, &writer->block_work);
    uncopied from = {block, 0};
    cut_status status = CUT_OK;
    for (size_t key = 0; status == CUT_OK && key < block->keys.count; key++) {
        size_t rows = block->starts[key + 1] - block->starts[key];
        size_t bytes = bytes_before[block->starts[key + 1]] - bytes_before[block->starts[key]];
        if (cut_block_long_key(block, key) || rows > limits->history_rows ||
            (bytes > limits->page_bytes && rows > 1)) {
            status = add_busy_key(writer, &from, key, err);
            continue;
        }
        if (needs_new_page(writer, block->keys.places[key].integer, rows)) {
            copy_keys(writer, &from, key);
            status = close_page(writer, err);
        }
        count_key(writer, cut_keys_from(block->keys, key), rows, bytes);
    }
    if (status == CUT_OK) copy_keys(writer, &from, block->keys.count);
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
    cut_arena_free(&writer->block_work);
    free(writer);
}
