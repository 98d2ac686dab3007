/* A table gives the very bits that a loop over each range gives, or else declines. */
#include "unit.h"

#include "base/double_double.h"
#include "graph/aggregates/range_tables.h"
#include "graph/aggregates/sums.h"

enum { ROUNDS = 4000, MOST_ROWS = 600, RANGES = 200 };

static cut_arena arena;

static double draw_real(size_t style, int spread) {
    const double odd[] = {-0.0, 0.0, INFINITY, -INFINITY, 5e-324, 1.7e308, -1.7e308};
    if (style == 0 && draw_below(100) == 0) return odd[draw_below(CUT_COUNT_OF(odd))];
    if (style == 1) return odd[draw_below(2)];
    if (style == 2) return (double)draw_below(1000000) / 100;
    /* All of one sign and near a power of two, so that the totals carry as far as they can. */
    if (style == 3) return draw_below(50) ? 0x1p20 - 0x1p-33 : ldexp(1 + 0x1p-52, 19 - spread);
    return ldexp((double)(int64_t)draw(), (int)draw_below((size_t)spread + 1) - 90);
}

static cut_column draw_values(cut_type type, size_t rows) {
    cut_column values = cut_column_of_nulls(&arena, 0, type, rows);
    size_t nulls_in_four = draw_below(4);
    size_t style = draw_below(6);
    int spread = (int)draw_below(64);
    for (size_t row = 0; row < rows; row++) {
        values.nulls[row] = draw_below(4) < nulls_in_four;
        if (values.nulls[row]) continue;
        values.cells[row].integer = (style == 0 ? INT64_MAX : (int64_t)draw()) >> spread;
        if (type == CUT_FLOAT) values.cells[row].real = draw_real(style, spread);
    }
    if (nulls_in_four == 0) values.nulls = NULL;
    return values;
}

static cut_ranges draw_ranges(size_t first_row, size_t end_row) {
    uint32_t *first = CUT_ARRAY(&arena, uint32_t, RANGES);
    uint32_t *end = CUT_ARRAY(&arena, uint32_t, RANGES);
    size_t longest = draw_below(2) ? 1 + draw_below(9) : MOST_ROWS;
    for (size_t i = 0; i < RANGES; i++) {
        first[i] = (uint32_t)(first_row + draw_below(end_row - first_row + 1));
        end[i] = first[i] + (uint32_t)draw_below(CUT_MIN(longest, end_row - first[i]) + 1);
    }
    return (cut_ranges){.first = first, .end = end, .count = RANGES};
}

/* Each returns whether the table answered. */
typedef bool check(cut_range_tables *tables, cut_ranges *ranges);

static bool check_sums(cut_range_tables *tables, cut_ranges *ranges) {
    const cut_cell *cells = tables->values->cells;
    cut_cell sums[RANGES];
    if (!cut_range_tables_sum(tables, ranges, sums)) return false;
    for (size_t i = 0; i < RANGES; i++) {
        cut_double_double real = {0};
        cut_wide_int integer = 0;
        for (size_t row = ranges->first[i]; row < ranges->end[i]; row++) {
            real = cut_dd_add_float(real, cells[row].real);
            integer += cells[row].integer;
        }
        if (tables->values->type == CUT_FLOAT)
            integer = (cut_cell){.real = cut_dd_round(real)}.integer;
        assert_true(sums[i].integer == integer);
    }
    return true;
}

static bool beats(cut_type type, bool greatest, cut_cell a, cut_cell b) {
    if (type == CUT_FLOAT) return greatest ? a.real > b.real : a.real < b.real;
    return greatest ? a.integer > b.integer : a.integer < b.integer;
}

static bool check_extremes(cut_range_tables *tables, cut_ranges *ranges) {
    const cut_column *values = tables->values;
    bool greatest = draw_below(2);
    cut_cell found[RANGES];
    if (!cut_range_tables_find_extremes(tables, ranges, greatest, found, &arena)) return false;
    for (size_t i = 0; i < RANGES; i++) {
        const cut_cell *best = NULL;
        for (size_t row = ranges->first[i]; row < ranges->end[i]; row++) {
            if (cut_is_null(values, row)) continue;
            if (!best || beats(values->type, greatest, values->cells[row], *best))
                best = &values->cells[row];
        }
        if (best) assert_int_equal(found[i].integer, best->integer);
        if (ranges->first[i] == ranges->end[i]) assert_int_equal(found[i].integer, 0);
    }
    return true;
}

static bool check_counts(cut_range_tables *tables, cut_ranges *ranges) {
    if (!tables->values->nulls) return false;
    uint32_t counts[RANGES];
    for (size_t i = 0; i < RANGES; i++) counts[i] = ranges->end[i] - ranges->first[i];
    cut_range_tables_subtract_nulls(tables, ranges, counts);
    for (size_t i = 0; i < RANGES; i++) {
        uint32_t count = 0;
        for (size_t row = ranges->first[i]; row < ranges->end[i]; row++)
            count += !tables->values->nulls[row];
        assert_int_equal(counts[i], count);
    }
    return true;
}

/* Several windows share one column's tables. */
static void check_windows(cut_type type, check *check_window) {
    enum { WINDOWS = 3 };
    size_t answered = 0;
    for (int round = 0; round < ROUNDS; round++, cut_arena_free(&arena)) {
        size_t rows = 1 + draw_below(MOST_ROWS);
        cut_column values = draw_values(type, rows);
        cut_ranges ranges = draw_ranges(draw_below(rows), rows);
        cut_range_tables tables = cut_range_tables_of(&values, &ranges, &arena);
        for (int window = 0; window < WINDOWS; window++) {
            answered += check_window(&tables, &ranges);
            ranges = draw_ranges(tables.first_row, tables.end_row);
        }
    }
    assert_true(answered > ROUNDS);
}

TEST(sums_of_ints) { check_windows(CUT_INT, check_sums); }
TEST(sums_of_floats) { check_windows(CUT_FLOAT, check_sums); }
TEST(extremes_of_ints) { check_windows(CUT_INT, check_extremes); }
TEST(extremes_of_floats) { check_windows(CUT_FLOAT, check_extremes); }
TEST(counts_of_values) { check_windows(CUT_INT, check_counts); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_of_ints),     cmocka_unit_test(sums_of_floats),
        cmocka_unit_test(extremes_of_ints), cmocka_unit_test(extremes_of_floats),
        cmocka_unit_test(counts_of_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
