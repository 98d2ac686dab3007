#include "unit.h"

#include "base/key_text.h"
#include "base/number_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TEST(ints_are_written_as_printf_does_and_read_back) {
    for (int i = 0; i < 100000; i++) {
        int64_t value = i > 1 ? draw_int() : INT64_MAX ^ -(int64_t)i;
        char text[CUT_NUMBER_TEXT_BYTES];
        char expected[CUT_NUMBER_TEXT_BYTES];
        size_t size = cut_int_format(value, text);
        assert_int_equal(size, snprintf(expected, sizeof expected, "%" PRId64, value));
        assert_memory_equal(text, expected, size);
        int64_t read = 0;
        assert_true(cut_int_parse(text, size, &read));
        assert_int_equal(read, value);
    }
}

TEST(floats_read_back_bit_for_bit) {
    for (int i = 0; i < 200000; i++) {
        cut_cell value = {.integer = (int64_t)draw()};
        if (i % 2) value.real = (double)draw_int() / pow(10, (double)draw_below(8));
        if (!isfinite(value.real)) continue;
        char text[CUT_NUMBER_TEXT_BYTES + 1];
        size_t size = cut_float_format(value.real, text);
        text[size] = '\0';
        cut_cell read = {.real = strtod(text, NULL)};
        assert_int_equal(read.integer, value.integer);
        assert_true(cut_float_parse(text, size, &read.real));
        assert_int_equal(read.integer, value.integer);
    }
}

static bool parse_int(const char *text, int64_t *out) {
    return cut_int_parse(text, strlen(text), out);
}

TEST(short_decimals_are_read_as_the_c_library_reads_them) {
    for (int i = 0; i < 200000; i++) {
        char text[20] = "";
        size_t size = 1 + draw_below(sizeof text - 1);
        for (size_t at = 0; at < size; at++) text[at] = "0123456789"[draw_below(10)];
        for (size_t marks = draw_below(3); marks > 0; marks--)
            text[draw_below(size)] = "..-"[draw_below(3)];
        char *end = NULL;
        double expected = strtod(text, &end);
        double read = 0;
        assert_int_equal(cut_float_parse(text, size, &read), end == text + size);
        if (end == text + size) assert_memory_equal(&read, &expected, sizeof read);
    }
}

TEST(an_int_may_have_a_fraction_only_when_it_is_whole) {
    int64_t value = 0;
    assert_true(parse_int("4.0128e+10", &value));
    assert_int_equal(value, INT64_C(40128000000));
    assert_true(parse_int("9007199254740993.0", &value));
    assert_int_equal(value, INT64_C(9007199254740993));
    const char *refused[] = {"", "-", "3.5", "1e-1", "9223372036854775808", "1e19", "12a", "0x10"};
    for (size_t i = 0; i < CUT_COUNT_OF(refused); i++) {
        if (parse_int(refused[i], &value)) fail_msg("read %s", refused[i]);
    }
}

TEST(a_composite_key_escapes_its_separator_and_splits_back) {
    cut_arena arena = {0};
    cut_cell word = {.string = cut_string_new(&arena, "a|b\\", 4)};
    cut_column columns[] = {cut_column_repeat(&arena, 0, CUT_STRING, word, 1),
                            cut_column_repeat(&arena, 1, CUT_INT, (cut_cell){.integer = -7}, 1)};
    cut_batch parts = {1, 2, columns};
    const cut_string *text = cut_key_text_join(&parts, 2, &arena).cells[0].string;
    assert_int_equal(text->size, 9);
    assert_memory_equal(text->bytes, "a\\|b\\\\|-7", 9);

    columns[0].cells[0] = columns[1].cells[0] = (cut_cell){0};
    assert_true(cut_key_text_split(text, &parts, 0, NULL, &arena));
    assert_int_equal(cut_string_compare(columns[0].cells[0].string, word.string), 0);
    assert_int_equal(columns[1].cells[0].integer, -7);
    assert_false(cut_key_text_split(cut_string_new(&arena, "a|b", 3), &parts, 0, NULL, &arena));
    assert_false(cut_key_text_split(cut_string_new(&arena, "a|1|2", 5), &parts, 0, NULL, &arena));
    cut_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ints_are_written_as_printf_does_and_read_back),
        cmocka_unit_test(floats_read_back_bit_for_bit),
        cmocka_unit_test(short_decimals_are_read_as_the_c_library_reads_them),
        cmocka_unit_test(an_int_may_have_a_fraction_only_when_it_is_whole),
        cmocka_unit_test(a_composite_key_escapes_its_separator_and_splits_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
