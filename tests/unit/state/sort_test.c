/* Rows are sorted as qsort sorts them, at once or by way of packed segments. */
#include "unit.h"

#include "state/tables/sort.h"
#include "state/tables/unsorted_buffer.h"

enum { KEY, NUMBER, TIME, TEXT, REAL, ROUNDS = 400 };

static cut_arena arena;

static cut_cell text_cell(int64_t number) {
    const char *text = cut_arena_printf(&arena, "%ld", (long)number);
    return (cut_cell){.string = cut_string_new(&arena, text, strlen(text))};
}

/* In order, in order but for a few, shuffled, or all the same. */
static int64_t draw_time(size_t style, size_t row, size_t shift) {
    if (style == 3) return 5;
    bool is_in_order = style == 0 || (style == 1 && draw_below(20) > 0);
    return is_in_order ? (int64_t)row / 3 : (int64_t)draw() >> shift;
}

/* So few places that keys share them, or so many that none do. */
static int64_t place_of_key(int64_t key, uint64_t place_mask) {
    return (int64_t)((uint64_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32 & place_mask);
}

static cut_batch draw_rows(cut_type key_type) {
    size_t count = draw_below(4) ? 1 + draw_below(300) : 1 + draw_below(20000);
    const cut_type types[] = {key_type, CUT_INT, CUT_TIMESTAMP, CUT_STRING, CUT_FLOAT};
    cut_column *columns = CUT_ARRAY(&arena, cut_column, CUT_COUNT_OF(types) + 1);
    for (cut_column_id id = KEY; id <= REAL; id++)
        columns[id] = cut_column_of_nulls(&arena, id, types[id], count);
    columns[REAL + 1] = cut_column_new(&arena, CUT_COLUMN_PLACE, CUT_INT, count);
    columns[KEY].nulls = columns[TIME].nulls = columns[NUMBER].nulls = NULL;
    size_t keys = 1 + draw_below(1 + (count >> draw_below(12)));
    size_t texts = 1 + draw_below(1 + (count >> draw_below(14)));
    size_t time_style = draw_below(4);
    size_t shift = draw_below(64);
    uint64_t place_mask = draw_below(2) ? UINT32_MAX : draw() & 0xC1008421;
    for (size_t row = 0; row < count; row++) {
        int64_t key = (int64_t)draw_below(keys) - 3;
        columns[KEY].cells[row] = key_type == CUT_STRING ? text_cell(key) : (cut_cell){key};
        columns[TIME].cells[row].integer = draw_time(time_style, row, shift);
        columns[NUMBER].cells[row].integer = (int64_t)row;
        columns[REAL + 1].cells[row].integer = place_of_key(key, place_mask);
        if (draw_below(5) == 0) continue;
        columns[TEXT].nulls[row] = columns[REAL].nulls[row] = 0;
        columns[TEXT].cells[row] = text_cell((int64_t)draw_below(texts));
        columns[REAL].cells[row].real = (double)((int64_t)draw() >> shift) / 100;
    }
    return (cut_batch){count, CUT_COUNT_OF(types) + 1, columns};
}

static cut_layout layout_of(const cut_batch *rows) {
    cut_layout layout = {.key = KEY,
                         .key_type = rows->columns[KEY].type,
                         .shape = {0, REAL, rows->columns + NUMBER},
                         .time = TIME};
    cut_layout_order_by(&layout, TIME);
    return layout;
}

static int compare_rows(const void *a, const void *b, void *context) {
    const cut_column_id by[] = {CUT_COLUMN_PLACE, KEY, TIME, NUMBER};
    int order = 0;
    for (size_t i = 0; order == 0 && i < CUT_COUNT_OF(by); i++) {
        const cut_column *column = cut_batch_column(context, by[i]);
        order = cut_cell_compare(column->type, column->cells[*(const uint32_t *)a],
                                 column->cells[*(const uint32_t *)b]);
    }
    return order;
}

static const uint32_t *order_by_qsort(cut_batch *rows) {
    uint32_t *order = CUT_ARRAY(&arena, uint32_t, rows->rows);
    for (uint32_t row = 0; row < rows->rows; row++) order[row] = row;
    qsort_r(order, rows->rows, sizeof *order, compare_rows, rows);
    return order;
}

static void expect_cell(const cut_column *got, size_t row, const cut_column *given, size_t from) {
    assert_int_equal(cut_is_null(got, row), cut_is_null(given, from));
    if (!cut_is_null(got, row))
        assert_int_equal(cut_cell_compare(given->type, got->cells[row], given->cells[from]), 0);
}

static void expect_block(const cut_block *block, const cut_batch *rows, const uint32_t *order) {
    cut_column keys = {.type = rows->columns[KEY].type, .cells = block->keys.cells};
    assert_int_equal(block->starts[block->keys.count], block->rows.rows);
    for (size_t key = 0; key < block->keys.count; key++) {
        if (key > 0)
            assert_true(cut_cell_compare(keys.type, keys.cells[key - 1], keys.cells[key]) != 0);
        for (size_t row = block->starts[key]; row < block->starts[key + 1]; row++) {
            expect_cell(&keys, key, &rows->columns[KEY], order[row]);
            expect_cell(&(cut_column){.cells = block->keys.places}, key,
                        cut_batch_column(rows, CUT_COLUMN_PLACE), order[row]);
            for (cut_column_id id = NUMBER; id <= REAL; id++)
                expect_cell(cut_batch_column(&block->rows, id), row, &rows->columns[id],
                            order[row]);
        }
    }
}

TEST(rows_are_sorted_by_place_key_and_time_and_ties_keep_their_order) {
    for (int round = 0; round < ROUNDS; round++, cut_arena_free(&arena)) {
        cut_batch rows = draw_rows(round % 2 ? CUT_STRING : CUT_INT);
        cut_layout layout = layout_of(&rows);
        cut_block block = cut_sort_rows(&layout, &rows, &arena);
        assert_int_equal(block.rows.rows, rows.rows);
        expect_block(&block, &rows, order_by_qsort(&rows));
    }
}

/* Returns how many rows it had. */
static size_t expect_bucket(const cut_bucket *bucket, const cut_batch *rows,
                            const uint32_t *order) {
    if (bucket->run_count == 0) return 0;
    const cut_block *block = bucket->runs[0].memtable;
    expect_block(block, rows, order);
    return block->rows.rows;
}

static void feed(const cut_layout *layout, const cut_batch *rows, cut_unsorted_buffer *unsorted) {
    cut_feeder feeder = {0};
    cut_error err;
    for (size_t first = 0, count = 0; first < rows->rows; first += count) {
        count = 1 + draw_below(rows->rows - first);
        cut_batch part = cut_batch_slice(rows, first, count, &arena);
        assert_int_equal(cut_feeder_add(&feeder, layout, &part, 1, unsorted, &err), CUT_OK);
    }
    cut_feeder_free(&feeder);
}

TEST(rows_come_back_whole_from_the_buckets_of_segments) {
    cut_limits limits;
    cut_error err;
    assert_int_equal(cut_limits_from_budget(0, &limits, &err), CUT_OK);
    cut_spill *spill = cut_spill_new(limits.spill_bytes);
    for (int round = 0; round < ROUNDS; round++, cut_arena_free(&arena)) {
        cut_batch rows = draw_rows(round % 2 ? CUT_STRING : CUT_INT);
        cut_layout layout = layout_of(&rows);
        cut_unsorted_buffer unsorted = cut_unsorted_buffer_empty(spill);
        feed(&layout, &rows, &unsorted);
        cut_sorter *sorter = cut_sorter_new(&layout, false, spill, &limits);
        const uint32_t *order = order_by_qsort(&rows);
        size_t done = 0;
        for (size_t number = 0; number < CUT_BUCKETS; number++) {
            cut_bucket bucket;
            assert_int_equal(cut_unsorted_buffer_sort(&unsorted, number, sorter, &bucket, &err),
                             CUT_OK);
            done += expect_bucket(&bucket, &rows, order + done);
        }
        assert_int_equal(done, rows.rows);
        cut_sorter_free(sorter);
        cut_unsorted_buffer_clear(&unsorted);
    }
    cut_spill_free(spill);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_sorted_by_place_key_and_time_and_ties_keep_their_order),
        cmocka_unit_test(rows_come_back_whole_from_the_buckets_of_segments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
