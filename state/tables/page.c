#include "state/tables/page.h"

static cut_page *page_new(size_t width) {
    return cut_alloc(1, sizeof(cut_page) + width * sizeof(cut_packed));
}

static void open_directory(cut_page *page, cut_wire *wire, cut_type key_type) {
    cut_column columns[CUT_PAGE_DIRECTORY_WIDTH];
    for (size_t i = 0; i < CUT_PAGE_DIRECTORY_WIDTH; i++) {
        columns[i] = (cut_column){.type = i == CUT_PAGE_KEY ? key_type : CUT_INT};
    }
    cut_batch shape = {.width = CUT_PAGE_DIRECTORY_WIDTH, .columns = columns};
    cut_packed_rows directory = {.columns = page->directory};
    cut_packed_rows_open(wire, &shape, &directory);
    page->keys = directory.rows;

    /* Readers compare keys in place, so they are checked here, once. */
    const cut_packed *keys = &page->directory[CUT_PAGE_KEY];
    for (size_t i = 0; key_type == CUT_STRING && !wire->damaged && i < page->keys; i++) {
        wire->damaged = !cut_heap_holds(keys->heap, cut_packed_code(keys, i));
    }
}

static cut_status open_blob(const cut_bucket *bucket, const cut_run *run, uint32_t blob,
                            bool has_directory, cut_page **out, cut_error *err) {
    const cut_layout *layout = bucket->layout;
    cut_page *page = page_new(layout->shape.width);
    cut_status status =
        bucket->page_store->get(bucket->page_store->context, run->id, blob, &page->blob, err);
    if (status == CUT_OK) {
        cut_wire wire = {.rest = page->blob.bytes};
        if (has_directory) open_directory(page, &wire, layout->key_type);
        cut_packed_rows rows = {.columns = page->columns};
        cut_packed_rows_open(&wire, &layout->shape, &rows);
        page->rows = rows.rows;
        bool is_empty = (has_directory ? page->keys : page->rows) == 0;
        if (wire.damaged || is_empty) status = CUT_DAMAGED(err, "a page");
    }
    *out = status == CUT_OK ? page : NULL;
    if (status != CUT_OK) cut_page_free(page);
    return status;
}

cut_status cut_page_open(const cut_bucket *bucket, const cut_run *run, uint32_t blob,
                         cut_page **out, cut_error *err) {
    return open_blob(bucket, run, blob, true, out, err);
}

cut_status cut_chunk_open(const cut_bucket *bucket, const cut_run *run, uint32_t blob,
                          cut_page **out, cut_error *err) {
    return open_blob(bucket, run, blob, false, out, err);
}

cut_page *cut_page_of_block(const cut_block *block) {
    static const char zeros[sizeof(uint64_t)];
    cut_page *page = page_new(block->rows.width);
    page->keys = block->keys.count;
    page->rows = block->rows.rows;
    for (size_t i = 0; i < CUT_PAGE_DIRECTORY_WIDTH; i++) page->directory[i].codes = zeros;
    page->directory[CUT_PAGE_PLACE] = cut_packed_plain(&(cut_column){.cells = block->keys.places});
    page->directory[CUT_PAGE_KEY] = cut_packed_plain(&(cut_column){.cells = block->keys.cells});
    page->directory[CUT_PAGE_END] = (cut_packed){
        .codes = (const char *)(block->starts + 1), .code_bits = 32, .mask = UINT32_MAX, .step = 1};
    for (size_t i = 0; i < block->rows.width; i++) {
        page->columns[i] = cut_packed_plain(&block->rows.columns[i]);
    }
    return page;
}

void cut_page_free(cut_page *page) {
    if (page) cut_blob_release(&page->blob);
    free(page);
}

static bool decode_column(const cut_span *spans, size_t count, size_t index, size_t rows,
                          cut_arena *arena, cut_column *out) {
    bool has_nulls = false;
    for (size_t i = 0; i < count && !has_nulls; i++) {
        has_nulls = cut_packed_has_nulls(&spans[i].page->columns[index]);
    }
    if (has_nulls) out->nulls = cut_arena_alloc(arena, rows);
    size_t at = 0;
    for (const cut_span *span = spans; span < spans + count; span++) {
        size_t size = span->end - span->first;
        if (!cut_unpack(&span->page->columns[index], span->first, size, out, at)) return false;
        at += size;
    }
    return true;
}

cut_status cut_spans_decode(const cut_layout *layout, const cut_span *spans, size_t count,
                            const cut_column_ids *columns, cut_arena *arena, cut_batch *out,
                            cut_error *err) {
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) rows += spans[i].end - spans[i].first;
    *out = (cut_batch){rows, columns->count, CUT_ARRAY(arena, cut_column, columns->count)};
    for (size_t i = 0; i < columns->count; i++) {
        cut_column_id id = columns->items[i];
        if (id == layout->key) {
            out->columns[i] = cut_column_repeat(arena, id, layout->key_type, (cut_cell){0}, rows);
            continue;
        }
        size_t index = cut_layout_index(layout, id);
        out->columns[i] = cut_column_new(arena, id, layout->shape.columns[index].type, rows);
        if (!decode_column(spans, count, index, rows, arena, &out->columns[i])) {
            return CUT_DAMAGED(err, "a page");
        }
    }
    return CUT_OK;
}
