#include "state/tables/sort.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW_ROWS = 48 };

/* Turns counts into where each one's rows start. */
static void accumulate(uint32_t *counts, size_t size) {
    uint32_t total = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t count = counts[i];
        counts[i] = total;
        total += count;
    }
}

/* Reading in order and writing to each bucket's end suits the cache better than a gather does. */
static cut_column scatter(const cut_column *column, const uint32_t *targets, size_t count,
                          cut_arena *arena) {
    cut_column out = cut_column_new(arena, column->id, column->type, count);
    for (size_t row = 0; row < count; row++) out.cells[targets[row]] = column->cells[row];
    if (!column->nulls) return out;
    uint8_t *nulls = out.nulls = cut_arena_alloc(arena, count);
    for (size_t row = 0; row < count; row++) nulls[targets[row]] = column->nulls[row];
    return out;
}

void cut_partition_rows(const cut_batch *rows, cut_arena *arena, cut_partition *out) {
    size_t count = rows->rows;
    const cut_cell *places = cut_batch_column(rows, CUT_COLUMN_PLACE)->cells;
    uint32_t next[CUT_BUCKETS + 1] = {0};
    for (size_t row = 0; row < count; row++) next[cut_bucket_of(places[row].integer)]++;
    accumulate(next, CUT_BUCKETS + 1);
    memcpy(out->starts, next, sizeof next);
    uint32_t *targets = CUT_ARRAY(arena, uint32_t, count);
    for (size_t row = 0; row < count; row++)
        targets[row] = next[cut_bucket_of(places[row].integer)]++;
    out->rows = (cut_batch){count, rows->width, CUT_ARRAY(arena, cut_column, rows->width)};
    for (size_t i = 0; i < rows->width; i++)
        out->rows.columns[i] = scatter(&rows->columns[i], targets, count, arena);
}

/* Sorts cells of place << 31 | row, and returns whichever of the two arrays holds the result. */
static cut_cell *sort_by_place(cut_cell *items, cut_cell *spare, size_t count) {
    if (count <= FEW_ROWS) {
        cut_cells_sort(CUT_INT, items, count, spare);
        return items;
    }
    int64_t varying = 0;
    for (size_t i = 0; i < count; i++) varying |= items[i].integer ^ items[0].integer;
    for (int shift = 31; shift < 63; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0) continue;
        uint32_t next[DIGITS] = {0};
        for (size_t i = 0; i < count; i++) next[(uint8_t)(items[i].integer >> shift)]++;
        accumulate(next, DIGITS);
        for (size_t i = 0; i < count; i++) {
            spare[next[(uint8_t)(items[i].integer >> shift)]++] = items[i];
        }
        cut_cell *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

static cut_order order_within_place(const cut_layout *layout, const cut_batch *rows) {
    cut_order order = cut_layout_order(layout, rows);
    memmove(&order.by[1], &order.by[0], order.count++ * sizeof order.by[0]);
    order.by[0].type = layout->key_type;
    order.by[0].cells = cut_batch_column(rows, layout->key)->cells;
    order.by[0].ranks = NULL;
    return order;
}

static inline int64_t place_of(cut_cell item) { return item.integer >> 31; }

/* Lists the rows that share their place with the one before, but are not plainly after it: by the
 * same key, and a greater value of the first column that orders them. */
static size_t list_doubts(const cut_order *order, const cut_cell *items, const uint32_t *rows,
                          size_t count, uint32_t *out) {
    bool has_plain_order = order->count > 1 && !order->by[1].ranks &&
                           (order->by[1].type == CUT_TIMESTAMP || order->by[1].type == CUT_INT);
    const cut_cell *keys = order->by[0].cells;
    const cut_cell *times = has_plain_order ? order->by[1].cells : keys;
    size_t doubts = 0;
    for (size_t i = 1; i < count; i++) {
        uint32_t row = rows[i];
        uint32_t before = rows[i - 1];
        bool is_after = (keys[row].integer == keys[before].integer) &
                        (times[row].integer > times[before].integer);
        out[doubts] = (uint32_t)i;
        doubts += (place_of(items[i]) == place_of(items[i - 1])) & !is_after;
    }
    return doubts;
}

static uint32_t *find_order(const cut_layout *layout, const cut_batch *rows, cut_arena *arena) {
    size_t count = rows->rows;
    const cut_cell *places = cut_batch_column(rows, CUT_COLUMN_PLACE)->cells;
    cut_cell *room = CUT_ARRAY(arena, cut_cell, 2 * count);
    for (size_t row = 0; row < count; row++) {
        room[row].integer = places[row].integer << 31 | (int64_t)row;
    }
    const cut_cell *items = sort_by_place(room, room + count, count);

    uint32_t *sorted = CUT_ARRAY(arena, uint32_t, 2 * count);
    for (size_t i = 0; i < count; i++) sorted[i] = (uint32_t)(items[i].integer & INT32_MAX);
    cut_order order = order_within_place(layout, rows);
    /* Rows mostly come in order of time, so that only a few places need sorting. */
    uint32_t *doubts = sorted + count;
    size_t doubt_count = list_doubts(&order, items, sorted, count, doubts);
    uint32_t *spare = CUT_ARRAY(arena, uint32_t, count);
    for (size_t i = 0, end = 0; i < doubt_count; i++) {
        if (doubts[i] < end) continue;
        size_t first = end = doubts[i];
        while (first > 0 && place_of(items[first - 1]) == place_of(items[end])) first--;
        while (end < count && place_of(items[end]) == place_of(items[first])) end++;
        cut_order_sort(&order, sorted + first, end - first, spare);
    }
    return sorted;
}

cut_block cut_group_keys(const cut_column *places, const cut_column *keys, size_t rows,
                         cut_arena *arena) {
    cut_cell *key_places = CUT_ARRAY(arena, cut_cell, rows);
    cut_cell *key_cells = CUT_ARRAY(arena, cut_cell, rows);
    uint32_t *starts = CUT_ARRAY(arena, uint32_t, rows + 2); /* One more for 8-byte loads. */
    const cut_cell *place = places->cells;
    const cut_cell *key = keys->cells;
    bool has_bytes = cut_type_has_bytes(keys->type);
    size_t count = rows > 0;
    starts[0] = 0;
    for (size_t row = 1; row < rows; row++) {
        starts[count] = (uint32_t)row;
        /* No branch waits on whether a number is new, which the processor cannot guess. */
        count += has_bytes ? cut_key_compare(keys->type, place[row].integer, key[row],
                                             place[row - 1].integer, key[row - 1]) != 0
                           : ((place[row].integer ^ place[row - 1].integer) |
                              (key[row].integer ^ key[row - 1].integer)) != 0;
    }
    for (size_t i = 0; i < count; i++) {
        key_places[i] = place[starts[i]];
        key_cells[i] = key[starts[i]];
    }
    starts[count] = starts[count + 1] = (uint32_t)rows;
    return (cut_block){.keys = {count, key_places, key_cells}, .starts = starts};
}

cut_block cut_sort_rows(const cut_layout *layout, const cut_batch *rows, cut_arena *arena) {
    size_t count = rows->rows;
    CUT_ASSERT(count <= INT32_MAX);
    const uint32_t *order = find_order(layout, rows, arena);
    const cut_column_id key_ids[] = {CUT_COLUMN_PLACE, layout->key};
    cut_batch keys = cut_batch_project(rows, key_ids, 2, arena);
    keys = cut_batch_gather(&keys, order, count, arena);
    cut_block block = cut_group_keys(&keys.columns[0], &keys.columns[1], count, arena);

    cut_column_ids ids = cut_layout_columns(layout, arena);
    cut_batch shaped = cut_batch_project(rows, ids.items, ids.count, arena);
    block.rows = cut_batch_gather(&shaped, order, count, arena);
    return block;
}
