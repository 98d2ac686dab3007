#include "state/tables/sort.h"

#include "base/bits.h"
#include "base/processor.h"
#include "state/tables/codes.h"

enum { MOST_DIGIT_BITS = 12, FEWEST_DIGIT_BITS = 6, FEW_ROWS = 48, ROW_BITS = 31, AHEAD = 8 };

/* What is sorted: for each row, a cell of its place and then its number. */
typedef struct {
    cut_cell *items, *spare;
    size_t count;
    int digit_bits;
} sorting;

static inline int64_t place_of(cut_cell item) { return item.integer >> ROW_BITS; }
static inline cut_cell item_of(cut_cell place, size_t row) {
    return (cut_cell){.integer = place.integer << ROW_BITS | (int64_t)row};
}

/* Turns counts into where each one's rows start. */
static void accumulate(uint32_t *counts, size_t size) {
    uint32_t total = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t count = counts[i];
        counts[i] = total;
        total += count;
    }
}

CUT_FOR_EACH_PROCESSOR static uint64_t find_varying_bits(const cut_cell *cells, size_t count) {
    int64_t varying = 0;
    for (size_t i = 0; i < count; i++) varying |= cells[i].integer ^ cells[0].integer;
    return (uint64_t)varying;
}

static void sort_by_digit(sorting *at, int shift, int bits) {
    uint32_t next[1 << MOST_DIGIT_BITS];
    size_t mask = ((size_t)1 << bits) - 1;
    size_t count = at->count;
    cut_cell *restrict items = at->items;
    cut_cell *restrict sorted = at->spare;
    memset(next, 0, (mask + 1) * sizeof *next);
    for (size_t i = 0; i < count; i++) next[(size_t)items[i].integer >> shift & mask]++;
    accumulate(next, mask + 1);
    for (size_t i = 0; i < count; i++)
        sorted[next[(size_t)items[i].integer >> shift & mask]++] = items[i];
    at->items = sorted;
    at->spare = items;
}

static void sort_by_place(sorting *at, const cut_cell *places) {
    if (at->count <= FEW_ROWS) {
        cut_cells_sort(CUT_INT, at->items, at->count, at->spare);
        return;
    }
    int bits = cut_bits_of(find_varying_bits(places, at->count));
    int passes = (bits + at->digit_bits - 1) / at->digit_bits;
    for (int pass = 0, done = 0; pass < passes; pass++) {
        int digit_bits = (bits - done) / (passes - pass);
        sort_by_digit(at, ROW_BITS + done, digit_bits);
        done += digit_bits;
    }
}

/* Judged from a few neighbours. */
static bool is_shuffled(const cut_cell *times, size_t count) {
    enum { SAMPLES = 64 };
    size_t descents = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t row = i * (count - 1) / SAMPLES;
        descents += times[row + 1].integer < times[row].integer;
    }
    return descents > SAMPLES / 4;
}

/* Makes the items in the order of their times' leading bits, which the later passes keep. Few of a
 * key's rows are then left out of order. */
static void list_by_time(sorting *at, const cut_cell *places, const cut_cell *times) {
    uint32_t next[1 << MOST_DIGIT_BITS] = {0};
    cut_coding coding = cut_coding_of(times, at->count);
    int shift = CUT_MAX((int)coding.bits - at->digit_bits, 0);
    size_t count = at->count;
    for (size_t row = 0; row < count; row++)
        next[((uint64_t)times[row].integer - coding.base) >> shift]++;
    accumulate(next, (size_t)1 << at->digit_bits);
    for (size_t row = 0; row < count; row++)
        at->items[next[((uint64_t)times[row].integer - coding.base) >> shift]++] =
            item_of(places[row], row);
}

static cut_order order_within_place(const cut_layout *layout, const cut_batch *rows) {
    cut_order order = cut_layout_order(layout, rows);
    memmove(&order.by[1], &order.by[0], order.count++ * sizeof order.by[0]);
    order.by[0].type = layout->key_type;
    order.by[0].cells = cut_batch_column(rows, layout->key)->cells;
    order.by[0].ranks = NULL;
    return order;
}

/* The first column that tells any of a key's rows apart, if it sorts as plain numbers; else NULL.
 */
static const cut_cell *find_times(const cut_order *order, size_t count) {
    for (size_t i = 1; i < order->count; i++) {
        const cut_cell *cells = order->by[i].cells;
        bool is_last = i + 1 == order->count;
        if (!is_last && cells[0].integer == cells[count - 1].integer &&
            find_varying_bits(cells, count) == 0)
            continue;
        bool is_plain = order->by[i].type == CUT_TIMESTAMP || order->by[i].type == CUT_INT;
        return is_plain && !order->by[i].ranks ? cells : NULL;
    }
    return NULL;
}

/* Rows in the order of their places, on their way to table order. Equal keys have equal cells. */
typedef struct {
    size_t count;
    uint32_t *rows;
    cut_cell *places, *keys;
} sorted_rows;

static sorted_rows read_items(const sorting *at, const cut_cell *keys, cut_arena *arena) {
    size_t count = at->count;
    uint32_t *restrict rows = CUT_ARRAY(arena, uint32_t, count);
    cut_cell *restrict places = at->items;
    cut_cell *restrict own_keys = at->spare;
    for (size_t i = 0; i < count; i++) {
        rows[i] = (uint32_t)(places[i].integer & INT32_MAX);
        own_keys[i] = keys[rows[i]];
        places[i].integer = place_of(places[i]);
    }
    return (sorted_rows){count, rows, places, own_keys};
}

static void share_strings(sorted_rows at, size_t first, size_t end) {
    for (size_t i = first + 1; i < end; i++) {
        __builtin_prefetch(at.keys[CUT_MIN(i + AHEAD, end - 1)].string);
        if (at.places[i].integer == at.places[i - 1].integer &&
            cut_string_compare(at.keys[i].string, at.keys[i - 1].string) == 0)
            at.keys[i] = at.keys[i - 1];
    }
}

/* Lists the rows that share their place with the one before, but are not plainly after it: by the
 * same key, and a greater time. With no times, that is all but a place's first. */
static size_t list_doubts(sorted_rows at, const cut_cell *times, uint32_t *restrict out) {
    size_t doubts = 0;
    int64_t before = times ? times[at.rows[0]].integer : 0;
    for (size_t i = 1; i < at.count; i++) {
        int64_t time = times ? times[at.rows[i]].integer : 0;
        bool is_after = (at.keys[i].integer == at.keys[i - 1].integer) & (time > before);
        out[doubts] = (uint32_t)i;
        doubts += (at.places[i].integer == at.places[i - 1].integer) & !is_after;
        before = time;
    }
    return doubts;
}

/* Sorts the rows of one place, which nearly always have one key. */
static void sort_place(sorted_rows at, size_t first, size_t end, cut_order order, uint32_t *spare) {
    const cut_cell *keys = order.by[0].cells;
    bool has_one_key = find_varying_bits(at.keys + first, end - first) == 0;
    if (has_one_key) memmove(&order.by[0], &order.by[1], --order.count * sizeof order.by[0]);
    cut_order_sort(&order, at.rows + first, end - first, spare);
    if (has_one_key) return;
    for (size_t i = first; i < end; i++) at.keys[i] = keys[at.rows[i]];
    if (cut_type_has_bytes(order.by[0].type)) share_strings(at, first, end);
}

/* Rows mostly come in order of time, so that only a few places need sorting. */
static void settle_doubts(sorted_rows at, const cut_order *order, const cut_cell *times,
                          cut_arena *arena) {
    uint32_t *doubts = CUT_ARRAY(arena, uint32_t, 2 * at.count);
    size_t doubt_count = list_doubts(at, times, doubts);
    for (size_t i = 0, end = 0; i < doubt_count; i++) {
        if (doubts[i] < end) continue;
        size_t first = end = doubts[i];
        while (first > 0 && at.places[first - 1].integer == at.places[end].integer) first--;
        while (end < at.count && at.places[end].integer == at.places[first].integer) end++;
        sort_place(at, first, end, *order, doubts + at.count);
    }
}

static sorted_rows find_order(const cut_layout *layout, const cut_batch *rows, cut_arena *arena) {
    size_t count = rows->rows;
    if (count == 0) return (sorted_rows){0};
    const cut_cell *places = cut_batch_column(rows, CUT_COLUMN_PLACE)->cells;
    cut_order order = order_within_place(layout, rows);
    const cut_cell *times = find_times(&order, count);
    cut_cell *room = CUT_ARRAY(arena, cut_cell, 2 * count);
    sorting at = {room, room + count, count,
                  CUT_MIN(CUT_MAX(cut_bits_of(count), FEWEST_DIGIT_BITS), MOST_DIGIT_BITS)};
    if (times && count > FEW_ROWS && is_shuffled(times, count)) {
        list_by_time(&at, places, times);
    } else {
        for (size_t row = 0; row < count; row++) room[row] = item_of(places[row], row);
    }
    sort_by_place(&at, places);
    sorted_rows sorted = read_items(&at, order.by[0].cells, arena);
    if (cut_type_has_bytes(layout->key_type)) share_strings(sorted, 0, count);
    settle_doubts(sorted, &order, times, arena);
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

/* The stream's column, above all, mostly has one value. */
static cut_column put_in_order(const cut_column *column, sorted_rows order, cut_arena *arena) {
    const cut_cell *cells = column->cells;
    bool is_constant = order.count > 0 && !column->nulls &&
                       cells[0].integer == cells[order.count - 1].integer &&
                       find_varying_bits(cells, order.count) == 0;
    return is_constant ? cut_column_repeat(arena, column->id, column->type, cells[0], order.count)
                       : cut_column_gather(column, order.rows, order.count, arena);
}

cut_block cut_sort_rows(const cut_layout *layout, const cut_batch *rows, cut_arena *arena) {
    CUT_ASSERT(rows->rows <= INT32_MAX);
    sorted_rows order = find_order(layout, rows, arena);
    /* Keys are by now told apart by their cells alone. */
    cut_block block =
        cut_group_keys(&(cut_column){.cells = order.places},
                       &(cut_column){.type = CUT_INT, .cells = order.keys}, order.count, arena);
    size_t width = layout->shape.width;
    block.rows = (cut_batch){order.count, width, CUT_ARRAY(arena, cut_column, width)};
    for (size_t i = 0; i < width; i++)
        block.rows.columns[i] =
            put_in_order(cut_batch_column(rows, layout->shape.columns[i].id), order, arena);
    return block;
}
