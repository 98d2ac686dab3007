/* A block is read in two passes. The first walks the directories and notes which spans of which
 * pages hold the keys' rows; neighbouring keys share a span. The second decodes the spans, run by
 * run, and interleaves them if more than one run had rows. */
#include "state/tables/reader.h"

#include "state/tables/cursor.h"
#include "state/tables/repeats.h"
#include "state/tables/row_mask.h"
#include "state/tables/summary.h"
#include "state/tables/version_maker.h"

typedef struct {
    cut_cursor cursor;
    CUT_LIST(cut_span) spans;
    uint32_t rows; /* In those spans. */
} lane;

/* The next `rows` rows of a lane belong to the key at hand. */
typedef struct {
    uint32_t lane, rows;
} share;

struct cut_reader {
    const cut_limits *limits;
    cut_bucket bucket;
    cut_column_ids columns; /* Those asked for, and then the order columns. */
    size_t asked_count;
    size_t most_key_rows;
    CUT_LIST(lane) lanes; /* One for each run, in use. */
    size_t lanes_made;
    CUT_LIST(cut_key_piece) pieces; /* Of the key at hand. */
    CUT_LIST(share) shares;
    cut_held_pages held;
    cut_arena arena;
};

cut_reader *cut_reader_new(const cut_limits *limits) {
    cut_reader *reader = cut_alloc(1, sizeof *reader);
    reader->limits = limits;
    return reader;
}

static void release_pages(cut_reader *reader) {
    for (size_t i = 0; i < reader->lanes.count; i++)
        cut_page_free(reader->lanes.items[i].cursor.page);
    cut_held_pages_release(&reader->held);
}

/* Ids mostly ascend, and one above all the others needs no search. */
static void add_columns(cut_column_ids *ids, const cut_column_id *added, size_t count) {
    cut_column_id highest = CUT_NO_COLUMN;
    CUT_EACH(id, *ids) highest = CUT_MAX(highest, *id);
    for (size_t i = 0; i < count; i++) {
        if (added[i] > highest || !cut_ids_hold(ids, added[i])) CUT_PUSH(*ids, added[i]);
        highest = CUT_MAX(highest, added[i]);
    }
}

void cut_reader_start(cut_reader *reader, cut_bucket bucket, const cut_column_ids *columns,
                      size_t most_key_rows) {
    release_pages(reader);
    reader->bucket = bucket;
    reader->most_key_rows = most_key_rows;
    reader->columns.count = 0;
    add_columns(&reader->columns, columns->items, columns->count);
    reader->asked_count = reader->columns.count;
    add_columns(&reader->columns, bucket.layout->order, bucket.layout->order_count);
    if (bucket.layout->mask)
        add_columns(&reader->columns, bucket.layout->compared.items, bucket.layout->compared.count);

    CUT_RESERVE(reader->lanes, bucket.run_count);
    while (reader->lanes_made < bucket.run_count) {
        reader->lanes.items[reader->lanes_made++] = (lane){0};
    }
    reader->lanes.count = bucket.run_count;
    for (size_t i = 0; i < bucket.run_count; i++) {
        reader->lanes.items[i].cursor =
            cut_cursor_start(&reader->bucket, &bucket.runs[i], &reader->held);
    }
    CUT_RESERVE(reader->pieces, bucket.run_count);
}

/* Moves the cursor to the key or past where it would be. */
static inline cut_status find_key(cut_cursor *cursor, cut_type type, int64_t place, cut_cell key,
                                  bool *found, cut_error *err) {
    cut_status status = cursor->place < place ? cut_cursor_seek(cursor, place, err) : CUT_OK;
    *found = false;
    while (status == CUT_OK && cursor->place == place) {
        int order = cut_key_compare(type, place, cut_cursor_key(cursor), place, key);
        *found = order == 0;
        if (order >= 0) break;
        status = cut_cursor_step(cursor, err);
    }
    return status;
}

static inline cut_status note_piece(cut_reader *reader, const cut_cursor *cursor, cut_error *err) {
    const cut_page *page = cursor->page;
    size_t key = cursor->key;
    uint64_t first = key > 0 ? (uint64_t)cut_page_entry_at(page, CUT_PAGE_END, key - 1) : 0;
    uint64_t end = (uint64_t)cut_page_entry_at(page, CUT_PAGE_END, key);
    if (first > end || end > page->rows || cursor->place < 0)
        return CUT_DAMAGED(err, "a page's directory");
    cut_key_piece *piece = &reader->pieces.items[reader->pieces.count++];
    *piece = (cut_key_piece){.run = cursor->run, .span = {page, (uint32_t)first, (uint32_t)end}};
    if (first == end) {
        piece->history_rows = (uint64_t)cut_page_entry_at(page, CUT_PAGE_HISTORY_ROWS, key);
        piece->history_bytes = (uint64_t)cut_page_entry_at(page, CUT_PAGE_HISTORY_BYTES, key);
        piece->history_blob = (uint64_t)cut_page_entry_at(page, CUT_PAGE_HISTORY_BLOB, key);
    }
    return CUT_OK;
}

/* Fills reader->pieces. A scan moves on past the key; a fetch may be asked for it again. */
static inline cut_status find_pieces(cut_reader *reader, int64_t place, cut_cell key, bool move_on,
                                     cut_error *err) {
    cut_status status = CUT_OK;
    reader->pieces.count = 0;
    for (size_t i = 0; status == CUT_OK && i < reader->lanes.count; i++) {
        cut_cursor *cursor = &reader->lanes.items[i].cursor;
        if (cursor->place > place ||
            (!move_on && !cut_place_filter_passes(cursor->run->filter, place)))
            continue;
        bool found = false;
        status = find_key(cursor, reader->bucket.layout->key_type, place, key, &found, err);
        if (status == CUT_OK && found) status = note_piece(reader, cursor, err);
        if (status == CUT_OK && found && move_on) status = cut_cursor_step(cursor, err);
    }
    return status;
}

static inline bool pieces_are_long(const cut_reader *reader) {
    uint64_t rows = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < reader->pieces.count; i++) {
        const cut_key_piece *piece = &reader->pieces.items[i];
        rows += piece->history_rows + piece->span.end - piece->span.first;
        bytes += piece->history_bytes;
    }
    return rows > reader->most_key_rows || bytes > reader->limits->block_bytes;
}

static const cut_long_key *make_long_key(cut_reader *reader, cut_cell key) {
    size_t count = reader->pieces.count;
    cut_long_key *long_key = CUT_ARRAY(&reader->arena, cut_long_key, 1);
    *long_key = (cut_long_key){
        .bucket = &reader->bucket,
        .limits = reader->limits,
        .columns = &reader->columns,
        .key = key,
        .pieces = memcpy(CUT_ARRAY(&reader->arena, cut_key_piece, count), reader->pieces.items,
                         count * sizeof(cut_key_piece)),
        .piece_count = count,
    };
    return long_key;
}

static inline void add_span(cut_reader *reader, size_t lane_index, cut_span span, uint32_t *rows) {
    lane *lane = &reader->lanes.items[lane_index];
    cut_span *last = lane->spans.count > 0 ? &lane->spans.items[lane->spans.count - 1] : NULL;
    if (last && last->page == span.page && last->end == span.first) {
        last->end = span.end;
    } else {
        CUT_PUSH(lane->spans, span);
    }
    uint32_t count = span.end - span.first;
    lane->rows += count;
    *rows += count;
    if (reader->lanes.count > 1) CUT_PUSH(reader->shares, (share){(uint32_t)lane_index, count});
}

static cut_status add_history(cut_reader *reader, const cut_key_piece *piece, size_t lane_index,
                              uint32_t *rows, cut_error *err) {
    cut_chunk_list chunks = {0};
    cut_status status = cut_history_chunks(&reader->bucket, piece->run, piece->history_blob,
                                           INT64_MIN, INT64_MAX, &chunks, err);
    for (size_t i = 0; status == CUT_OK && i < chunks.count; i++) {
        cut_page *chunk = NULL;
        status = cut_chunk_open(&reader->bucket, piece->run, chunks.items[i], &chunk, err);
        cut_held_pages_add(&reader->held, chunk);
        if (chunk) add_span(reader, lane_index, (cut_span){chunk, 0, (uint32_t)chunk->rows}, rows);
    }
    free(chunks.items);
    return status;
}

/* Adds the key whose pieces were just found, as the block's next. */
static inline cut_status add_key(cut_reader *reader, cut_block *block, size_t most_keys,
                                 cut_error *err) {
    size_t key = block->keys.count++;
    uint32_t *rows = &block->starts[key + 1];
    *rows = block->starts[key];
    if (pieces_are_long(reader)) {
        if (!block->long_keys) {
            block->long_keys = CUT_ZEROED(&reader->arena, const cut_long_key *, most_keys);
        }
        block->long_keys[key] = make_long_key(reader, block->keys.cells[key]);
        return CUT_OK;
    }
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < reader->pieces.count; i++) {
        const cut_key_piece *piece = &reader->pieces.items[i];
        size_t lane_index = (size_t)(piece->run - reader->bucket.runs);
        if (piece->history_rows > 0) {
            status = add_history(reader, piece, lane_index, rows, err);
        } else {
            add_span(reader, lane_index, piece->span, rows);
        }
    }
    return status;
}

/* By their times alone, as most do, since older runs come first. */
static inline bool ascend_plainly(const cut_order *order, const uint32_t *rows, size_t count) {
    if (order->count == 0 || order->by[0].type != CUT_TIMESTAMP) return false;
    const cut_cell *times = order->by[0].cells;
    bool ascend = true;
    for (size_t i = 1; i < count; i++)
        ascend &= times[rows[i - 1]].integer < times[rows[i]].integer;
    return ascend;
}

/* The rows were decoded lane by lane; this brings each key's together and into order. */
static uint32_t *interleave(cut_reader *reader, const cut_block *block) {
    cut_arena *arena = &reader->arena;
    uint32_t *next = CUT_ARRAY(arena, uint32_t, reader->lanes.count);
    for (size_t i = 0, first = 0; i < reader->lanes.count; first += reader->lanes.items[i++].rows) {
        next[i] = (uint32_t)first;
    }
    size_t count = block->rows.rows;
    uint32_t *rows = CUT_ARRAY(arena, uint32_t, 2 * count);
    for (size_t i = 0, at = 0; i < reader->shares.count; i++) {
        share share = reader->shares.items[i];
        for (size_t row = 0; row < share.rows; row++) rows[at++] = next[share.lane]++;
    }
    cut_order order = cut_layout_order(reader->bucket.layout, &block->rows);
    for (size_t key = 0; key < block->keys.count; key++) {
        uint32_t *own = rows + block->starts[key];
        size_t size = block->starts[key + 1] - block->starts[key];
        if (size > 1 && !ascend_plainly(&order, own, size))
            cut_order_sort(&order, own, size, rows + count);
    }
    return rows;
}

/* Columns are decoded only as the search needs them: most blocks have no tie, and most ties no
 * primary key twice. */
static cut_status mark_repeats(cut_reader *reader, const cut_span *spans, size_t span_count,
                               const cut_batch *decoded, cut_row_list list, size_t *marked,
                               cut_error *err) {
    const cut_layout *layout = reader->bucket.layout;
    cut_arena *arena = &reader->arena;
    *marked = cut_has_ties(layout, decoded, list);
    const size_t widths[] = {layout->identifying_count, layout->compared.count};
    for (size_t step = 0; *marked > 0 && step < CUT_COUNT_OF(widths); step++) {
        cut_column_ids columns = {.items = layout->compared.items, .count = widths[step]};
        cut_batch rows;
        cut_status status =
            cut_spans_decode(layout, spans, span_count, &columns, arena, &rows, err);
        if (status != CUT_OK) return status;
        if (layout->time != CUT_NO_COLUMN)
            cut_batch_put(&rows, *cut_batch_column(decoded, layout->time), arena);
        for (size_t i = 0; layout->dropped_copies && i < layout->order_count; i++)
            cut_batch_put(&rows, *cut_batch_column(decoded, layout->order[i]), arena);
        cut_row_list tried = list;
        if (step == 0)
            tried.rows = memcpy(CUT_ARRAY(arena, uint32_t, rows.rows), list.rows,
                                rows.rows * sizeof(uint32_t));
        *marked = cut_mark_repeats(layout, &rows, tried, arena);
    }
    cut_count_repeats(layout, *marked);
    return CUT_OK;
}

/* Rows are hidden first, since one that came later must not stand for one that was there. The block
 * has the compared columns. Returns how many of its rows go. */
static size_t mask_rows(cut_reader *reader, cut_block *block, cut_row_list list, bool may_repeat) {
    const cut_layout *layout = reader->bucket.layout;
    cut_drop_marked(list);
    layout->mask->note_keys(layout->mask, block->keys);
    layout->mask->hide(layout->mask, layout, &block->rows, list, &reader->arena);
    cut_drop_marked(list);
    if (may_repeat) cut_mark_repeats(layout, &block->rows, list, &reader->arena);
    return block->rows.rows - cut_drop_marked(list);
}

static void fill_keys(const cut_block *block, cut_column *keys) {
    for (size_t key = 0; keys && key < block->keys.count; key++) {
        for (size_t row = block->starts[key]; row < block->starts[key + 1]; row++) {
            keys->cells[row] = block->keys.cells[key];
        }
    }
}

/* The first asked_count of the columns are given to the block. */
static cut_status decode_columns(cut_reader *reader, cut_column_ids columns, size_t asked_count,
                                 cut_block *block, cut_error *err) {
    size_t span_count = 0;
    size_t busy_lanes = 0;
    bool are_distinct = true;
    for (size_t i = 0; i < reader->lanes.count; i++) {
        span_count += reader->lanes.items[i].spans.count;
        busy_lanes += reader->lanes.items[i].rows > 0;
        are_distinct &= reader->lanes.items[i].rows == 0 || reader->bucket.runs[i].is_distinct;
    }
    cut_span *spans = CUT_ARRAY(&reader->arena, cut_span, span_count);
    for (size_t i = 0, at = 0; i < reader->lanes.count; i++) {
        const lane *lane = &reader->lanes.items[i];
        for (size_t span = 0; span < lane->spans.count; span++)
            spans[at++] = lane->spans.items[span];
    }
    const cut_layout *layout = reader->bucket.layout;
    bool may_repeat = layout->is_distinct && (busy_lanes > 1 || !are_distinct);
    bool may_drop = may_repeat || layout->streams_to_heed || layout->mask;
    bool must_interleave = busy_lanes > 1 && (asked_count > 0 || may_drop);
    if (!must_interleave && !may_drop) columns.count = asked_count;
    cut_batch *rows = &block->rows;
    cut_status status =
        cut_spans_decode(layout, spans, span_count, &columns, &reader->arena, rows, err);
    if (status != CUT_OK) return status;
    cut_row_list list = {NULL, block->starts, block->keys.count};
    if (must_interleave || may_drop)
        list.rows = must_interleave ? interleave(reader, block)
                                    : cut_list_rows(rows->rows, &reader->arena).rows;
    size_t marked = layout->streams_to_heed ? cut_mark_retired(layout, rows, list) : 0;
    if (layout->mask) marked = mask_rows(reader, block, list, may_repeat);
    if (may_repeat && !layout->mask)
        status = mark_repeats(reader, spans, span_count, rows, list, &marked, err);
    if (status != CUT_OK) return status;
    rows->width = asked_count;
    if (must_interleave || marked > 0)
        *rows = cut_batch_gather(rows, list.rows, marked > 0 ? cut_drop_marked(list) : rows->rows,
                                 &reader->arena);
    fill_keys(block, cut_batch_find(&block->rows, layout->key));
    return CUT_OK;
}

static cut_status decode_changes(void *reader, const cut_column_ids *columns, cut_block *block,
                                 cut_error *err) {
    return decode_columns(reader, *columns, columns->count, block, err);
}

static cut_status decode(cut_reader *reader, cut_block *block, cut_error *err) {
    const cut_version_maker *maker = reader->bucket.layout->changes.maker;
    if (!maker) return decode_columns(reader, reader->columns, reader->asked_count, block, err);
    cut_column_ids asked = {.items = reader->columns.items, .count = reader->asked_count};
    cut_block_reading reading = {&reader->bucket, reader->limits, &asked,
                                 &reader->arena,  reader,         decode_changes};
    return maker->make_block(&reading, block, err);
}

static void begin_block(cut_reader *reader, size_t most_keys, cut_block *block) {
    cut_held_pages_release(&reader->held);
    cut_arena_reset(&reader->arena);
    reader->shares.count = 0;
    for (size_t i = 0; i < reader->lanes.count; i++) {
        reader->lanes.items[i].spans.count = reader->lanes.items[i].rows = 0;
    }
    *block = (cut_block){.starts = CUT_ARRAY(&reader->arena, uint32_t, most_keys + 1)};
    block->starts[0] = 0;
}

/* Small blocks stay in the cache, so a block ends well before the size of the longest key. */
static inline bool has_room(const cut_reader *reader, const cut_block *block, size_t most_keys) {
    const cut_limits *limits = reader->limits;
    return block->keys.count < most_keys &&
           block->starts[block->keys.count] < 2 * limits->batch_rows &&
           reader->held.bytes < limits->block_bytes;
}

/* Most tables are one run, whose keys have a few rows each. The next two take such keys from the
 * page at hand, and leave all else to the general way: its last key, histories, long keys, damage.
 */
static inline bool is_short(const cut_reader *reader, const cut_page *page, uint64_t first,
                            uint64_t end) {
    return first < end && end <= page->rows && end - first <= reader->most_key_rows;
}

static void fetch_from_page(cut_reader *reader, cut_block *block, size_t most_keys) {
    enum { NEAR_KEYS = 16 };
    cut_cursor *cursor = &reader->lanes.items[0].cursor;
    const cut_page *page = cursor->page;
    const cut_packed places = page->directory[CUT_PAGE_PLACE];
    const cut_packed ends = page->directory[CUT_PAGE_END];
    cut_type type = reader->bucket.layout->key_type;
    size_t key = cursor->key;
    int64_t place = cursor->place;
    for (; key > 0 && has_room(reader, block, most_keys); block->keys.count++) {
        size_t asked = block->keys.count;
        int64_t wanted = block->keys.places[asked].integer;
        size_t farthest = CUT_MIN(key + NEAR_KEYS, page->keys - 1);
        while (place < wanted && key < farthest) place = cut_packed_at(&places, ++key).integer;
        if (place < wanted) break;
        block->starts[asked + 1] = block->starts[asked];
        if (place > wanted) continue;
        uint64_t first = (uint64_t)cut_packed_at(&ends, key - 1).integer;
        uint64_t end = (uint64_t)cut_packed_at(&ends, key).integer;
        cut_cell found = cut_packed_at(&page->directory[CUT_PAGE_KEY], key);
        if (!is_short(reader, page, first, end) ||
            cut_key_compare(type, place, found, place, block->keys.cells[asked]) != 0)
            break;
        add_span(reader, 0, (cut_span){page, (uint32_t)first, (uint32_t)end},
                 &block->starts[asked + 1]);
    }
    cursor->key = key;
    cursor->place = place;
}

static void read_directory(const cut_page *page, size_t column, size_t first, size_t count,
                           cut_cell *out) {
    const cut_packed *packed = &page->directory[column];
    cut_codes_read((cut_coding){packed->code_bits, packed->base, packed->step}, packed->codes,
                   first, count, out);
}

/* Adds up to `count` keys whose places are in the block already, and returns how many. Key i has
 * the page's rows from ends[i] up to ends[i + 1]. */
static size_t take_short_keys(const cut_reader *reader, const cut_page *page, const cut_cell *ends,
                              size_t count, cut_block *block) {
    if (reader->held.bytes >= reader->limits->block_bytes) return 0;
    const cut_cell *places = block->keys.places + block->keys.count;
    uint32_t *restrict starts = block->starts + block->keys.count;
    uint64_t most_block_rows = 2 * reader->limits->batch_rows;
    uint64_t most_key_rows = reader->most_key_rows;
    uint64_t page_rows = page->rows;
    uint64_t rows = starts[0];
    size_t taken = 0;
    for (; taken < count && rows < most_block_rows; taken++) {
        uint64_t first = (uint64_t)ends[taken].integer;
        uint64_t end = (uint64_t)ends[taken + 1].integer;
        if (first >= end || end > page_rows || end - first > most_key_rows ||
            (uint64_t)places[taken].integer >= CUT_PAST_ALL_PLACES)
            break;
        starts[taken + 1] = (uint32_t)(rows += end - first);
    }
    block->keys.count += taken;
    return taken;
}

static void scan_page(cut_reader *reader, cut_block *block, size_t most_keys) {
    enum { MOST_AT_ONCE = 256 };
    cut_cursor *cursor = &reader->lanes.items[0].cursor;
    const cut_page *page = cursor->page;
    size_t at = block->keys.count;
    size_t count = CUT_MIN(CUT_MIN(page->keys - 1 - cursor->key, most_keys - at), MOST_AT_ONCE);
    if (count == 0 || cursor->key == 0) return;
    cut_cell ends[MOST_AT_ONCE + 1];
    read_directory(page, CUT_PAGE_END, cursor->key - 1, count + 1, ends);
    read_directory(page, CUT_PAGE_PLACE, cursor->key, count, block->keys.places + at);
    read_directory(page, CUT_PAGE_KEY, cursor->key, count, block->keys.cells + at);
    size_t taken = take_short_keys(reader, page, ends, count, block);
    if (taken == 0) return;
    add_span(reader, 0, (cut_span){page, (uint32_t)ends[0].integer, (uint32_t)ends[taken].integer},
             &(uint32_t){0});
    cursor->key += taken;
    cursor->place = cut_page_entry_at(page, CUT_PAGE_PLACE, cursor->key);
}

static inline bool has_one_page(const cut_reader *reader) {
    return reader->lanes.count == 1 && reader->lanes.items[0].cursor.page;
}

cut_status cut_reader_fetch(cut_reader *reader, cut_keys keys, cut_block *out, cut_error *err) {
    begin_block(reader, keys.count, out);
    out->keys = (cut_keys){0, keys.places, keys.cells};
    cut_status status = CUT_OK;
    while (status == CUT_OK && has_room(reader, out, keys.count)) {
        size_t key = out->keys.count;
        status = find_pieces(reader, keys.places[key].integer, keys.cells[key], false, err);
        if (status == CUT_OK) status = add_key(reader, out, keys.count, err);
        if (status == CUT_OK && has_one_page(reader)) fetch_from_page(reader, out, keys.count);
    }
    return status == CUT_OK ? decode(reader, out, err) : status;
}

/* The cursor that is on the least key, or NULL when all are at their ends. */
static inline const cut_cursor *least_cursor(const cut_reader *reader) {
    const cut_cursor *least = NULL;
    int64_t least_place = CUT_PAST_ALL_PLACES - 1;
    for (size_t i = 0; i < reader->lanes.count; i++) {
        const cut_cursor *cursor = &reader->lanes.items[i].cursor;
        if (cursor->place > least_place) continue;
        if (!least || cursor->place < least_place ||
            cut_cell_compare(reader->bucket.layout->key_type, cut_cursor_key(cursor),
                             cut_cursor_key(least)) < 0) {
            least = cursor;
            least_place = cursor->place;
        }
    }
    return least;
}

static size_t most_keys_in_scan(const cut_reader *reader) {
    uint64_t rows = 0;
    for (size_t i = 0; i < reader->bucket.run_count; i++) rows += reader->bucket.runs[i].rows;
    return CUT_MIN(rows, reader->limits->batch_rows);
}

cut_status cut_reader_next(cut_reader *reader, cut_block *out, cut_error *err) {
    size_t most_keys = most_keys_in_scan(reader);
    begin_block(reader, most_keys, out);
    out->keys.places = CUT_ARRAY(&reader->arena, cut_cell, most_keys);
    out->keys.cells = CUT_ARRAY(&reader->arena, cut_cell, most_keys);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < reader->lanes.count; i++) {
        cut_cursor *cursor = &reader->lanes.items[i].cursor;
        if (cursor->place < 0) status = cut_cursor_step(cursor, err);
    }
    const cut_cursor *least = NULL;
    while (status == CUT_OK && has_room(reader, out, most_keys) && (least = least_cursor(reader))) {
        size_t key = out->keys.count;
        out->keys.places[key].integer = least->place;
        out->keys.cells[key] = cut_cursor_key(least);
        status = find_pieces(reader, least->place, out->keys.cells[key], true, err);
        if (status == CUT_OK) status = add_key(reader, out, most_keys, err);
        if (status == CUT_OK && has_one_page(reader)) scan_page(reader, out, most_keys);
    }
    return status == CUT_OK ? decode(reader, out, err) : status;
}

void cut_reader_free(cut_reader *reader) {
    if (!reader) return;
    release_pages(reader);
    for (size_t i = 0; i < reader->lanes_made; i++) free(reader->lanes.items[i].spans.items);
    free(reader->lanes.items);
    free(reader->columns.items);
    free(reader->pieces.items);
    free(reader->shares.items);
    free(reader->held.pages.items);
    cut_arena_free(&reader->arena);
    free(reader);
}
