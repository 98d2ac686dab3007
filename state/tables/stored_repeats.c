#include "state/tables/stored_repeats.h"

#include "state/tables/key_stream.h"
#include "state/tables/repeats.h"
#include "state/tables/shared_times.h"
#include "state/tables/sort.h"

/* A history's blobs are numbered just before the page that lists its key, or the page before. */
static bool may_have_history(const cut_run *run, int64_t place) {
    const cut_page_entry *pages = run->pages.items;
    size_t page = 0;
    for (size_t end = run->pages.count; page < end;) {
        size_t middle = page + (end - page) / 2;
        if (pages[middle].last_place < place) {
            page = middle + 1;
        } else {
            end = middle;
        }
    }
    if (page == run->pages.count) return false;
    return page < 2 ? pages[page].blob > page : pages[page].blob > pages[page - 2].blob + 2;
}

/* The new rows that survive come out of a stream in their own order, among the stored ones. */
static cut_status check_stretch(const cut_long_key *key, cut_time_stretch stretch,
                                const cut_batch *rows, cut_span span, uint8_t *keeps,
                                cut_error *err) {
    const cut_layout *layout = key->bucket->layout;
    span = cut_span_between(layout, span, stretch.first_us, stretch.last_us);
    memset(keeps + span.first, 0, span.end - span.first);
    cut_order own = cut_layout_order(layout, rows);
    cut_key_stream *stream = NULL;
    cut_status status = cut_key_stream_open(key, stretch.first_us, stretch.last_us, &stream, err);
    cut_batch kept;
    while (status == CUT_OK && span.first < span.end &&
           (status = cut_key_stream_next(stream, &kept, err)) == CUT_OK && kept.rows > 0) {
        cut_order order = cut_layout_order(layout, &kept);
        for (size_t row = 0; row < kept.rows && span.first < span.end;) {
            int side = cut_order_compare(&own, span.first, &order, row);
            if (side <= 0) keeps[span.first++] = side == 0;
            row += side >= 0;
        }
    }
    cut_key_stream_free(stream);
    return status;
}

static cut_status check_key(cut_long_key key, const cut_block *block, size_t index, uint8_t *keeps,
                            cut_arena *arena, cut_error *err) {
    cut_page *page = cut_page_of_block(block);
    cut_span span = {page, block->starts[index], block->starts[index + 1]};
    cut_key_piece *pieces = CUT_ARRAY(arena, cut_key_piece, key.piece_count + 1);
    memcpy(pieces, key.pieces, key.piece_count * sizeof *pieces);
    pieces[key.piece_count++] =
        (cut_key_piece){.run = &(cut_run){.is_distinct = true}, .span = span};
    key.pieces = pieces;
    const cut_cell *times = cut_batch_column(&block->rows, key.bucket->layout->time)->cells;
    cut_shared_times *search = cut_shared_times_new(
        &key, (cut_time_stretch){times[span.first].integer, times[span.end - 1].integer});
    cut_time_stretch shared;
    cut_status status = CUT_OK;
    while (status == CUT_OK && (status = cut_shared_times_next(search, &shared, err)) == CUT_OK &&
           shared.first_us != INT64_MAX)
        status = check_stretch(&key, shared, &block->rows, span, keeps, err);
    cut_shared_times_free(search);
    cut_page_free(page);
    return status;
}

cut_status cut_find_stored_repeats(cut_bucket stored, const cut_limits *limits,
                                   const cut_batch *rows, uint8_t *keeps, cut_arena *arena,
                                   cut_error *err) {
    cut_layout layout = *stored.layout;
    layout.dropped_repeats = NULL; /* It would count those among the stored rows too. */
    const cut_column *keys = cut_batch_column(rows, layout.key);
    cut_column places = cut_key_places(keys, rows->rows, CUT_COLUMN_PLACE, arena);
    cut_block block = cut_group_keys(&places, keys, rows->rows, arena);
    cut_column_ids shape = cut_layout_columns(&layout, arena);
    block.rows = cut_batch_project(rows, shape.items, shape.count, arena);
    cut_reader *reader = cut_reader_new(limits);
    cut_reader_start(reader,
                     (cut_bucket){&layout, stored.page_store, stored.runs, stored.run_count},
                     &(cut_column_ids){0}, 0);
    cut_status status = CUT_OK;
    for (size_t key = 0; status == CUT_OK && key < block.keys.count; key++) {
        bool is_busy = false;
        for (size_t run = 0; run < stored.run_count; run++)
            is_busy |= may_have_history(&stored.runs[run], block.keys.places[key].integer);
        if (!is_busy) continue;
        cut_keys one = {1, &block.keys.places[key], &block.keys.cells[key]};
        cut_block found = {0};
        status = cut_reader_fetch(reader, one, &found, err);
        if (status == CUT_OK && cut_block_long_key(&found, 0))
            status = check_key(*found.long_keys[0], &block, key, keeps, arena, err);
    }
    cut_reader_free(reader);
    for (size_t row = 0; row < rows->rows; row++) cut_count_repeats(stored.layout, !keeps[row]);
    return status;
}
