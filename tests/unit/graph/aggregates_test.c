/* Laws that every row of the table of aggregates obeys, with each type that it takes. A new row is
 * tested here without being named. */
#include "unit.h"

#include "graph/aggregates/exact.h"
#include "graph/aggregates/ranges.h"
#include "graph/aggregates/state.h"
#include "graph/pair.h"
#include "graph/sql/bind.h"

#include <math.h>

enum { ROWS = 40, ROUNDS = 60 };

static cut_arena arena;
static cut_error err;
static const cut_cell cuts[ROWS] = {{5000}};

/* Few distinct values, so that some repeat, and from no NULLs to only NULLs. */
static cut_column draw_values(cut_type type) {
    cut_column values = cut_column_of_nulls(&arena, 0, type, ROWS);
    size_t nulls_in_four = draw_below(5);
    for (size_t row = 0; row < ROWS; row++) {
        values.nulls[row] = draw_below(4) < nulls_in_four;
        if (values.nulls[row]) continue;
        size_t number = draw_below(type == CUT_BOOL ? 2 : 12);
        cut_cell *cell = &values.cells[row];
        cell->integer = type == CUT_BOOL ? (int64_t)number : (int64_t)number * 1000 - 4000;
        if (type == CUT_FLOAT) cell->real = (double)number / 3 - 1;
        if (type == CUT_STRING) cell->string = cut_string_new(&arena, "abcdefghijkl", number);
    }
    if (nulls_in_four == 0) values.nulls = NULL;
    return values;
}

static cut_column draw_pairs(const cut_aggregate_function *function, cut_type type) {
    cut_aggregate_form form = function->form;
    cut_column firsts = draw_values(type);
    cut_column pairs = draw_values(cut_aggregate_decays(function) ? CUT_TIMESTAMP : type);
    for (size_t row = 0; row < ROWS; row++) {
        bool is_null = (form == CUT_WITH_N || form == CUT_WITH_RANK) && cut_is_null(&firsts, row);
        cut_pair pair = {{type, is_null, firsts.cells[row]}, {pairs.type, false, pairs.cells[row]}};
        if (!cut_is_null(&pairs, row)) pairs.cells[row].string = cut_pair_pack(pair, &arena);
    }
    pairs.type = CUT_STRING;
    return pairs;
}

static cut_aggregate use_of(const cut_aggregate_function *function, cut_type type) {
    cut_type given = cut_aggregate_takes_pairs(function) ? CUT_STRING : type;
    cut_aggregate aggregate = {.function = function,
                               .argument = cut_expression_column(&arena, 0, given, "x", NULL),
                               .type = cut_aggregate_result_type(function, type),
                               .where = function->name};
    if (cut_aggregate_decays(function)) aggregate.parameter = draw_below(2) ? 3000 : -3000;
    if (function->form == CUT_WITH_K || function->form == CUT_WITH_N)
        aggregate.parameter = (double)(1 + draw_below(5));
    if (function->form == CUT_WITH_FRACTION) aggregate.parameter = (double)draw_below(11) / 10;
    return aggregate;
}

static void put_in_order(cut_column *dates) {
    for (size_t row = 0, time_us = 0; row < ROWS; row++) {
        if (!cut_is_null(dates, row))
            dates->cells[row].integer = (int64_t)(time_us += draw_below(9));
    }
}

typedef void (*law)(const cut_aggregate *aggregate, const cut_column *values);

static void check_function(const cut_aggregate_function *function, law check) {
    for (cut_type type = CUT_BOOL; type <= CUT_TIMESTAMP; type++) {
        bool takes_pairs = cut_aggregate_takes_pairs(function);
        if (takes_pairs && function->input == CUT_OF_NUMBERS && type != CUT_FLOAT) continue;
        for (int round = 0; cut_aggregate_accepts(function, type) && round < ROUNDS; round++) {
            cut_aggregate aggregate = use_of(function, type);
            cut_column values = takes_pairs ? draw_pairs(function, type) : draw_values(type);
            if (function->form == CUT_WITH_DATES) put_in_order(&values);
            check(&aggregate, &values);
            cut_arena_free(&arena);
        }
    }
}

enum { MERGEABLE = 1, EXACT = 2 };

static void check_table(int kinds, law check) {
    size_t checked = 0;
    for (size_t i = 0; cut_aggregate_families[i]; i++) {
        for (const cut_aggregate_function *row = cut_aggregate_families[i]; row->name; row++) {
            if (row->same_as.name || !(kinds & (row->mergeable.state ? MERGEABLE : EXACT)))
                continue;
            check_function(row, check);
            checked++;
        }
    }
    assert_true(checked > 0);
}

static cut_column new_results(const cut_aggregate *aggregate, size_t count) {
    return cut_column_of_nulls(&arena, 0, aggregate->type, count);
}

static void expect_same(const cut_aggregate *aggregate, const cut_column *a, const cut_column *b,
                        size_t row) {
    cut_cell x = a->cells[row];
    cut_cell y = b->cells[row];
    bool is_same = a->nulls[row] == b->nulls[row];
    if (is_same && a->nulls[row]) {
        is_same = x.integer == 0 && y.integer == 0;
    } else if (is_same && a->type == CUT_FLOAT) {
        is_same = fabs(x.real - y.real) <= 1e-9 * (1 + fabs(x.real));
    } else if (is_same) {
        is_same = cut_cell_compare(a->type, x, y) == 0;
    }
    if (!is_same)
        fail_msg("%s of %s differs", aggregate->where,
                 cut_type_name(cut_expression_type(aggregate->argument)).text);
}

static cut_aggregate_state state_of(const cut_aggregate *aggregate, const cut_column *values,
                                    size_t first, size_t end) {
    cut_aggregate_state state = {.aggregate = aggregate};
    cut_aggregate_state_add(&state,
                            &(cut_value_range){.values = values, .first = first, .end = end});
    return state;
}

/* Clears both. */
static void expect_same_states(cut_aggregate_state *a, cut_aggregate_state *b) {
    cut_column results[] = {new_results(a->aggregate, 1), new_results(a->aggregate, 1)};
    assert_int_equal(a->count, b->count);
    assert_int_equal(cut_aggregate_state_finish(a, &results[0], 0, &arena, &err), CUT_OK);
    assert_int_equal(cut_aggregate_state_finish(b, &results[1], 0, &arena, &err), CUT_OK);
    cut_aggregate_state_clear(a, 0);
    cut_aggregate_state_clear(b, 0);
    expect_same(a->aggregate, &results[0], &results[1], 0);
}

static void check_merge(const cut_aggregate *aggregate, const cut_column *values) {
    cut_aggregate_state merged = {.aggregate = aggregate};
    for (size_t first = 0, end = 0; first < ROWS; first = end) {
        end = first + draw_below(ROWS - first + 1);
        cut_aggregate_state part = state_of(aggregate, values, first, end);
        cut_aggregate_state_merge(&merged, &part);
        cut_aggregate_state_clear(&part, 0);
    }
    cut_aggregate_state whole = state_of(aggregate, values, 0, ROWS);
    expect_same_states(&merged, &whole);
}

TEST(merging_states_equals_adding_their_rows) { check_table(MERGEABLE, check_merge); }

static void check_unknown(const cut_aggregate *aggregate, const cut_column *values) {
    cut_aggregate_state merged = state_of(aggregate, values, 0, draw_below(ROWS));
    cut_aggregate_state_merge(
        &merged, &(cut_aggregate_state){.aggregate = aggregate, .count = CUT_UNKNOWN_COUNT});
    cut_aggregate_state_add(&merged, &(cut_value_range){.values = values, .end = ROWS});
    cut_buffer encoded = {0};
    cut_aggregate_state_encode(&merged, &encoded, &(cut_buffer){0});
    assert_false(cut_aggregate_state_decode(encoded.bytes, (cut_bytes){0}, &merged));
    cut_aggregate_state_clear(&merged, 0);
    cut_buffer_free(&encoded);
}

TEST(an_unknown_state_stays_unknown) { check_table(MERGEABLE, check_unknown); }

static size_t removals;

static void check_remove(const cut_aggregate *aggregate, const cut_column *values) {
    const cut_state_type *type = aggregate->function->mergeable.state;
    size_t middle = draw_below(ROWS);
    cut_aggregate_state whole = state_of(aggregate, values, 0, ROWS);
    cut_aggregate_state older = state_of(aggregate, values, 0, middle);
    cut_aggregate_state newer = state_of(aggregate, values, middle, ROWS);
    if (older.count > 0 && type->remove && type->remove(&whole, &older)) {
        whole.count -= older.count;
        expect_same_states(&whole, &newer);
        removals++;
    }
    cut_aggregate_state_clear(&whole, 0);
    cut_aggregate_state_clear(&older, 0);
    cut_aggregate_state_clear(&newer, 0);
}

TEST(remove_undoes_merge) {
    check_table(MERGEABLE, check_remove);
    assert_true(removals > 0);
}

static void check_encoding(const cut_aggregate *aggregate, const cut_column *values) {
    cut_aggregate_state original = state_of(aggregate, values, 0, draw_below(ROWS));
    cut_buffer encoded = {0};
    cut_buffer heap = {0};
    cut_buffer_add_text(&heap, "what other states left");
    size_t others_bytes = heap.size;
    cut_aggregate_state_encode(&original, &encoded, &heap);
    assert_int_equal(encoded.size, CUT_ENCODED_STATE_BYTES);

    cut_aggregate_state decoded = {.aggregate = aggregate};
    for (size_t size = others_bytes; size < heap.size; size++)
        assert_false(
            cut_aggregate_state_decode(encoded.bytes, (cut_bytes){heap.bytes, size}, &decoded));
    assert_true(cut_aggregate_state_decode(encoded.bytes, cut_bytes_of(&heap), &decoded));
    assert_memory_equal(decoded.fields, original.fields, sizeof original.fields);
    expect_same_states(&decoded, &original);
    cut_buffer_free(&encoded);
    cut_buffer_free(&heap);
}

TEST(decode_undoes_encode_and_refuses_a_short_heap) { check_table(MERGEABLE, check_encoding); }

/* Short ranges and long ones take different paths through a shortcut. */
static void check_shortcut(const cut_aggregate *aggregate, const cut_column *values) {
    uint32_t first[ROWS];
    uint32_t end[ROWS];
    size_t longest = draw_below(2) ? 4 : ROWS;
    for (size_t i = 0; i < ROWS; i++) {
        first[i] = (uint32_t)draw_below(ROWS);
        end[i] = first[i] + (uint32_t)draw_below(CUT_MIN(longest, ROWS - first[i]) + 1);
    }
    cut_ranges ranges = {.first = first, .end = end, .count = ROWS, .cuts = cuts};
    cut_column quick = new_results(aggregate, ROWS);
    cut_column plain = new_results(aggregate, ROWS);
    assert_int_equal(cut_aggregate_ranges(aggregate, values, &ranges, &quick, &arena, &err),
                     CUT_OK);
    assert_int_equal(cut_ranges_by_states(aggregate, values, &ranges, &plain, &arena, &err),
                     CUT_OK);
    for (size_t i = 0; i < ROWS; i++) expect_same(aggregate, &quick, &plain, i);
}

TEST(a_shortcut_gives_what_states_give) { check_table(MERGEABLE, check_shortcut); }

static void expect_as_if_alone(const cut_aggregate *aggregate, const cut_column *values,
                               const uint8_t *is_in, const cut_column *followed, size_t range) {
    uint32_t rows[ROWS];
    uint32_t count = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        if (is_in[row]) rows[count++] = row;
    }
    cut_column own = cut_column_gather(values, rows, count, &arena);
    cut_ranges all = {.first = &(uint32_t){0}, .end = &count, .count = 1, .cuts = cuts + range};
    cut_column alone = new_results(aggregate, 1);
    assert_int_equal(cut_aggregate_ranges(aggregate, &own, &all, &alone, &arena, &err), CUT_OK);
    cut_column one = {
        .type = alone.type, .cells = followed->cells + range, .nulls = followed->nulls + range};
    expect_same(aggregate, &one, &alone, 0);
}

static void check_changes(const cut_aggregate *aggregate, const cut_column *values) {
    enum { RANGES = 12, MOST_CHANGES = 9 };
    uint32_t rows[RANGES * MOST_CHANGES];
    uint32_t starts[RANGES + 1] = {0};
    for (size_t i = 0; i < RANGES; i++)
        starts[i + 1] = starts[i] + (uint32_t)draw_below(MOST_CHANGES);
    for (size_t i = 0; i < starts[RANGES]; i++) rows[i] = 3 + (uint32_t)draw_below(ROWS - 3);
    cut_ranges ranges = {.count = RANGES, .cuts = cuts, .changes = {rows, starts, 3, ROWS}};
    cut_column followed = new_results(aggregate, RANGES);
    assert_int_equal(cut_aggregate_ranges(aggregate, values, &ranges, &followed, &arena, &err),
                     CUT_OK);
    uint8_t is_in[ROWS] = {0};
    for (size_t i = 0; i < RANGES; i++) {
        for (size_t change = starts[i]; change < starts[i + 1]; change++) is_in[rows[change]] ^= 1;
        expect_as_if_alone(aggregate, values, is_in, &followed, i);
    }
}

TEST(rows_that_come_and_go_give_what_those_that_are_left_give) {
    check_table(MERGEABLE | EXACT, check_changes);
}

/* Each piece's strings are overwritten once it has been added. */
static void add_in_pieces(cut_exact_aggregate *exact, const cut_cell *cells, size_t count) {
    for (size_t done = 0, size = 0; done < count; done += size) {
        cut_cell piece[ROWS];
        size = draw_below(count - done + 1);
        for (size_t i = 0; i < size; i++)
            piece[i] = cut_cell_copy(exact->type, cells[done + i], &arena);
        cut_exact_add(exact, piece, size);
        cut_exact_keep(exact, &arena);
        for (size_t i = 0; exact->type == CUT_STRING && i < size; i++)
            memset((char *)piece[i].string->bytes, '?', piece[i].string->size);
    }
}

static void check_pieces(const cut_aggregate *aggregate, const cut_column *values) {
    cut_cell cells[ROWS];
    cut_cell spare[ROWS];
    size_t count = 0;
    for (size_t row = ROWS; row-- > 0;) {
        if (!cut_is_null(values, row)) cells[count++] = values->cells[row];
    }
    cut_cells_sort(values->type, cells, count, spare);
    cut_exact_aggregate exact = cut_exact_new(aggregate, &arena);
    cut_exact_begin(&exact, count);
    add_in_pieces(&exact, cells, count);
    cut_column pieces = new_results(aggregate, 1);
    assert_int_equal(cut_exact_finish(&exact, &pieces, 0, &arena, &err), CUT_OK);

    cut_column whole = new_results(aggregate, 1);
    cut_ranges all = {.first = &(uint32_t){0}, .end = &(uint32_t){ROWS}, .count = 1, .cuts = cuts};
    assert_int_equal(cut_aggregate_ranges(aggregate, values, &all, &whole, &arena, &err), CUT_OK);
    expect_same(aggregate, &pieces, &whole, 0);
}

TEST(an_exact_aggregate_takes_its_values_in_any_pieces) { check_table(EXACT, check_pieces); }

static void check_empty(const cut_aggregate *aggregate, const cut_column *values) {
    cut_column result = new_results(aggregate, 1);
    cut_ranges none = {.first = &(uint32_t){7}, .end = &(uint32_t){7}, .count = 1, .cuts = cuts};
    assert_int_equal(cut_aggregate_ranges(aggregate, values, &none, &result, &arena, &err), CUT_OK);
    assert_int_equal(result.nulls[0], aggregate->function->output != CUT_TO_COUNT);
    assert_int_equal(result.cells[0].integer, 0);
}

TEST(over_no_values_a_count_is_zero_and_the_rest_are_null) {
    check_table(MERGEABLE | EXACT, check_empty);
}

static void expect_own_id(const cut_state_type *type) {
    for (size_t i = 0; cut_aggregate_families[i]; i++) {
        for (const cut_aggregate_function *row = cut_aggregate_families[i]; row->name; row++) {
            const cut_state_type *other = row->mergeable.state;
            if (other && other != type) assert_int_not_equal(other->stored_id, type->stored_id);
        }
    }
}

TEST(names_and_stored_ids_are_not_shared) {
    for (size_t i = 0; cut_aggregate_families[i]; i++) {
        for (const cut_aggregate_function *row = cut_aggregate_families[i]; row->name; row++) {
            assert_ptr_equal(cut_aggregate_find(row->name), row);
            if (row->mergeable.state) expect_own_id(row->mergeable.state);
            if (!row->same_as.name) continue;
            const cut_aggregate_function *target = cut_aggregate_find(row->same_as.name);
            assert_true(target && !target->same_as.name);
        }
    }
}

/* Stores hold these, so they cannot change. */
TEST(stored_ids_and_bytes_stay_as_they_are) {
    static const struct {
        const char *name;
        int id;
        cut_cell encoded[6];
    } stored[] = {
        {"count", 0, {{2}}},
        {"sum", 1, {{2}, {-2}, {-1}}},
        {"min", 2, {{2}, {-5}}},
        {"max", 3, {{2}, {3}}},
        {"first", 4, {{2}, {3}}},
        {"last", 5, {{2}, {-5}}},
        {"skewness", 6, {{2}, {3}, {.real = -4}, {.real = 32}, {.real = 0}, {.real = 512}}},
        {"variance", 7, {{2}, {3}, {.real = -8}, {.real = 0}, {.real = 64}, {.real = 0}}},
    };
    cut_column values = {.type = CUT_INT, .cells = (cut_cell[]){{3}, {-5}}};
    for (size_t i = 0; i < CUT_COUNT_OF(stored); i++) {
        cut_aggregate aggregate = use_of(cut_aggregate_find(stored[i].name), CUT_INT);
        cut_aggregate_state added = state_of(&aggregate, &values, 0, 2);
        cut_buffer encoded = {0};
        cut_aggregate_state_encode(&added, &encoded, &(cut_buffer){0});
        assert_int_equal(aggregate.function->mergeable.state->stored_id, stored[i].id);
        assert_memory_equal(encoded.bytes, stored[i].encoded, sizeof stored[i].encoded);
        cut_buffer_free(&encoded);
    }
    cut_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_states_equals_adding_their_rows),
        cmocka_unit_test(an_unknown_state_stays_unknown),
        cmocka_unit_test(remove_undoes_merge),
        cmocka_unit_test(decode_undoes_encode_and_refuses_a_short_heap),
        cmocka_unit_test(a_shortcut_gives_what_states_give),
        cmocka_unit_test(rows_that_come_and_go_give_what_those_that_are_left_give),
        cmocka_unit_test(an_exact_aggregate_takes_its_values_in_any_pieces),
        cmocka_unit_test(over_no_values_a_count_is_zero_and_the_rest_are_null),
        cmocka_unit_test(names_and_stored_ids_are_not_shared),
        cmocka_unit_test(stored_ids_and_bytes_stay_as_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
