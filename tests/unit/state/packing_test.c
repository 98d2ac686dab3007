#include "unit.h"

#include "state/tables/packing.h"

#include <math.h>

static cut_cell draw_cell(cut_type type, size_t style, cut_arena *arena) {
    int64_t number = (int64_t)draw() >> style;
    if (type == CUT_STRING) {
        const char *text = cut_arena_printf(arena, "%ld", (long)number);
        return (cut_cell){.string = cut_string_new(arena, text, draw_below(strlen(text) + 1))};
    }
    if (type == CUT_INT) return (cut_cell){.integer = style > 32 ? number * 1000 + 7 : number};
    const double odd[] = {-0.0, INFINITY, -INFINITY, 5e-324, 1.7e308, 0.1 + 0.2};
    bool is_odd = style % 3 == 0 && draw_below(20) == 0;
    return (cut_cell){.real = is_odd ? odd[draw_below(CUT_COUNT_OF(odd))] : (double)number / 100};
}

static cut_batch draw_rows(cut_arena *arena) {
    const cut_type types[] = {CUT_INT, CUT_FLOAT, CUT_STRING};
    cut_batch rows = {.rows = 1 + draw_below(200)};
    for (cut_column_id id = 0; id < 3; id++) {
        cut_column column = cut_column_of_nulls(arena, id, types[id], rows.rows);
        size_t style = draw_below(64);
        size_t nulls_in_four = draw_below(5);
        for (size_t row = 0; row < rows.rows; row++) {
            column.nulls[row] = draw_below(4) < nulls_in_four;
            if (!column.nulls[row]) column.cells[row] = draw_cell(column.type, style, arena);
        }
        cut_batch_put(&rows, column, arena);
    }
    return rows;
}

static void expect_stretch(const cut_column *column, const cut_packed *packed, size_t first,
                           size_t count, cut_arena *arena) {
    cut_column read = cut_column_new(arena, 0, column->type, count);
    read.nulls = CUT_ZEROED(arena, uint8_t, count);
    assert_true(cut_unpack(packed, first, count, &read, 0));
    for (size_t row = 0; row < count; row++) {
        cut_cell expected = column->cells[first + row];
        assert_int_equal(read.nulls[row], column->nulls[first + row]);
        if (column->type == CUT_STRING && !read.nulls[row]) {
            assert_int_equal(cut_string_compare(read.cells[row].string, expected.string), 0);
        } else {
            assert_int_equal(read.cells[row].integer, expected.integer);
        }
    }
}

TEST(any_stretch_of_any_column_reads_back_bit_for_bit) {
    cut_arena arena = {0};
    cut_buffer bytes = {0};
    for (int round = 0; round < 3000; round++, bytes.size = 0, cut_arena_reset(&arena)) {
        cut_batch rows = draw_rows(&arena);
        cut_pack_rows(&rows, &bytes, &arena);
        cut_packed columns[3];
        cut_packed_rows packed = {.columns = columns};
        cut_wire wire = {cut_bytes_of(&bytes), false};
        cut_packed_rows_open(&wire, &rows, &packed);
        assert_false(wire.damaged);
        assert_int_equal(packed.rows, rows.rows);
        size_t first = draw_below(rows.rows);
        for (size_t i = 0; i < rows.width; i++)
            expect_stretch(&rows.columns[i], &columns[i], first, rows.rows - first, &arena);
    }
    cut_buffer_free(&bytes);
    cut_arena_free(&arena);
}

TEST(bytes_cut_off_anywhere_are_damaged) {
    cut_arena arena = {0};
    cut_buffer bytes = {0};
    cut_batch rows = draw_rows(&arena);
    cut_pack_rows(&rows, &bytes, &arena);
    for (size_t size = 0; size < bytes.size; size++) {
        cut_packed columns[3];
        cut_wire wire = {{cut_arena_copy(&arena, bytes.bytes, size), size}, false};
        cut_packed_rows_open(&wire, &rows, &(cut_packed_rows){.columns = columns});
        assert_true(wire.damaged);
    }
    cut_buffer_free(&bytes);
    cut_arena_free(&arena);
}

TEST(prices_in_cents_take_the_bits_of_their_range) {
    enum { ROWS = 4096 };
    cut_arena arena = {0};
    cut_buffer bytes = {0};
    cut_column prices = cut_column_new(&arena, 0, CUT_FLOAT, ROWS);
    for (size_t row = 0; row < ROWS; row++)
        prices.cells[row].real = (double)draw_below(65536) / 100;
    cut_pack_rows(&(cut_batch){ROWS, 1, &prices}, &bytes, &arena);
    assert_in_range(bytes.size, 2 * ROWS, 2 * ROWS + 100);
    cut_buffer_free(&bytes);
    cut_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_stretch_of_any_column_reads_back_bit_for_bit),
        cmocka_unit_test(bytes_cut_off_anywhere_are_damaged),
        cmocka_unit_test(prices_in_cents_take_the_bits_of_their_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
