#include "unit.h"

#include "base/duration.h"
#include "base/memory.h"
#include "base/timestamp.h"

#include <string.h>
#include <time.h>

static void expect_instant(const char *text, cut_zone *zone, const char *expected) {
    int64_t time_us = 0;
    char written[CUT_TIMESTAMP_TEXT_BYTES];
    if (!cut_timestamp_parse(text, strlen(text), zone, &time_us)) fail_msg("refused %s", text);
    cut_timestamp_format(time_us, written);
    assert_string_equal(written, expected);
}

TEST(any_instant_agrees_with_the_c_library_and_reads_back) {
    for (int i = 0; i < 100000; i++) {
        int64_t time_us = CUT_EARLIEST_US + (int64_t)draw_below(CUT_LATEST_US - CUT_EARLIEST_US);
        time_t seconds = time_us / CUT_SECOND_US - (time_us % CUT_SECOND_US < 0);
        struct tm parts;
        gmtime_r(&seconds, &parts);
        char expected[64];
        size_t known = strftime(expected, sizeof expected, "%4Y-%m-%dT%H:%M:%S", &parts);
        char text[CUT_TIMESTAMP_TEXT_BYTES];
        size_t size = cut_timestamp_format(time_us, text);
        assert_memory_equal(text, expected, known);
        int64_t read_us = 0;
        assert_true(cut_timestamp_parse(text, size, NULL, &read_us));
        assert_int_equal(read_us, time_us);
    }
}

TEST(no_other_byte_passes_for_a_digit_or_a_separator) {
    const char sound[] = "2024-02-19T13:45:56";
    for (size_t at = 0; at + 1 < sizeof sound; at++) {
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            char text[sizeof sound];
            memcpy(text, sound, sizeof sound);
            text[at] = (char)byte;
            bool is_digit = sound[at] >= '0' && sound[at] <= '9';
            if (byte && strchr(is_digit ? "0123456789" : "-+:Tt ", byte)) continue;
            assert_false(cut_timestamp_parse(text, sizeof text - 1, NULL, &(int64_t){0}));
        }
    }
}

TEST(the_relatives_of_iso_8601_are_read) {
    expect_instant("2024-02-29", NULL, "2024-02-29T00:00:00Z");
    expect_instant("2024-02-29 10:30", NULL, "2024-02-29T10:30:00Z");
    expect_instant("2024-03-01T01:00:00+03", NULL, "2024-02-29T22:00:00Z");
    expect_instant("2024-03-01 01:00:00.25-03:30", NULL, "2024-03-01T04:30:00.250000Z");
}

TEST(impossible_and_ambiguous_dates_are_refused) {
    const char *texts[] = {"",           "2023-02-29",       "2024-13-01", "01/02/2024",
                           "1700000000", "2024-01-01 25:00", "2024-01-01x"};
    for (size_t i = 0; i < CUT_COUNT_OF(texts); i++) {
        int64_t time_us = 0;
        if (cut_timestamp_parse(texts[i], strlen(texts[i]), NULL, &time_us))
            fail_msg("read %s", texts[i]);
    }
}

TEST(a_repeated_hour_is_its_first_and_a_skipped_one_moves_forward) {
    cut_zone *zone = NULL;
    cut_error err;
    assert_int_equal(cut_zone_open("America/New_York", &zone, &err), CUT_OK);
    expect_instant("2024-11-03 01:30", zone, "2024-11-03T05:30:00Z");
    expect_instant("2024-03-10 02:30", zone, "2024-03-10T07:30:00Z");
    expect_instant("2024-03-10 02:30Z", zone, "2024-03-10T02:30:00Z");
    cut_zone_free(zone);
    assert_int_not_equal(cut_zone_open("America/Nowhere", &zone, &err), CUT_OK);
}

TEST(durations_keep_their_unit_and_refuse_months) {
    cut_duration duration;
    cut_error err;
    assert_int_equal(cut_duration_parse("2 weeks", &duration, &err), CUT_OK);
    assert_int_equal(duration.us, 14 * CUT_DAY_US);
    assert_string_equal(duration.spelling, "2w");
    assert_int_not_equal(cut_duration_parse("3 months", &duration, &err), CUT_OK);
    assert_non_null(strstr(err.message, "90"));
    assert_int_not_equal(cut_duration_parse("0d", &duration, &err), CUT_OK);
    assert_int_not_equal(cut_duration_parse("99999999999999999999w", &duration, &err), CUT_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_instant_agrees_with_the_c_library_and_reads_back),
        cmocka_unit_test(no_other_byte_passes_for_a_digit_or_a_separator),
        cmocka_unit_test(the_relatives_of_iso_8601_are_read),
        cmocka_unit_test(impossible_and_ambiguous_dates_are_refused),
        cmocka_unit_test(a_repeated_hour_is_its_first_and_a_skipped_one_moves_forward),
        cmocka_unit_test(durations_keep_their_unit_and_refuse_months),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
