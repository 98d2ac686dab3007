#include "state/tables/scan.h"

#include "state/tables/key_stream.h"

static cut_status visit_short_keys(const cut_scan *scan, const cut_block *block, size_t first,
                                   size_t end, cut_arena *arena, cut_error *err) {
    size_t start = block->starts[first];
    cut_batch rows = cut_batch_slice(&block->rows, start, block->starts[end] - start, arena);
    uint8_t *is_first = cut_arena_zeroed(arena, rows.rows + 1);
    for (size_t key = first; key < end; key++) is_first[block->starts[key] - start] = 1;
    return rows.rows > 0 ? scan->visit(scan->context, &rows, is_first, err) : CUT_OK;
}

static cut_status visit_long_key(const cut_scan *scan, const cut_long_key *key, cut_arena *arena,
                                 cut_error *err) {
    cut_key_stream *stream = NULL;
    cut_status status = cut_key_stream_open(key, INT64_MIN, INT64_MAX, &stream, err);
    for (bool has_begun = false; status == CUT_OK; has_begun = true) {
        cut_batch rows;
        status = cut_key_stream_next(stream, &rows, err);
        if (status != CUT_OK || rows.rows == 0) break;
        cut_arena_reset(arena);
        uint8_t *is_first = cut_arena_zeroed(arena, rows.rows);
        is_first[0] = !has_begun;
        status = scan->visit(scan->context, &rows, is_first, err);
    }
    cut_key_stream_free(stream);
    return status;
}

static cut_status visit_block(const cut_scan *scan, const cut_block *block, cut_arena *arena,
                              cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t first = 0, end = 0; status == CUT_OK && first < block->keys.count; first = ++end) {
        while (end < block->keys.count && !cut_block_long_key(block, end)) end++;
        cut_arena_reset(arena);
        status = visit_short_keys(scan, block, first, end, arena, err);
        if (status == CUT_OK && end < block->keys.count)
            status = visit_long_key(scan, block->long_keys[end], arena, err);
    }
    return status;
}

cut_status cut_scan_bucket(const cut_scan *scan, cut_bucket bucket, const cut_keys *keys,
                           cut_error *err) {
    if (bucket.run_count == 0 || (keys && keys->count == 0)) return CUT_OK;
    cut_reader *reader = cut_reader_new(scan->limits);
    cut_reader_start(reader, bucket, &scan->columns, scan->limits->block_rows);
    cut_arena arena = {0};
    cut_keys left = keys ? *keys : (cut_keys){0};
    cut_status status = CUT_OK;
    for (cut_block block = {.keys.count = 1}; status == CUT_OK && block.keys.count > 0;) {
        status = keys ? cut_reader_fetch(reader, left, &block, err)
                      : cut_reader_next(reader, &block, err);
        if (status == CUT_OK) status = visit_block(scan, &block, &arena, err);
        if (keys) left = cut_keys_from(left, block.keys.count);
    }
    cut_arena_free(&arena);
    cut_reader_free(reader);
    return status;
}
