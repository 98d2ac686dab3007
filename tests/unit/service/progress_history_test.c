/* What a service remembers of its rates, lags and watermarks. */
#include "unit.h"

#include "service/progress_history.h"

static double member(const json_t *points, size_t index, const char *name) {
    return json_number_value(json_object_get(json_array_get(points, index), name));
}

/* The rate of each point is its number, and its lag falls as that rises. */
static cut_progress_history *history_of(int64_t count) {
    cut_progress_history *history = cut_progress_history_new();
    for (int64_t i = 0; i < count; i++)
        cut_progress_history_add(history, "orders",
                                 (cut_progress_point){.time_us = i * CUT_PROGRESS_EVERY_US,
                                                      .rate = (double)i,
                                                      .lag_offsets = count - i,
                                                      .watermark_us = i * 1000000});
    return history;
}

TEST(a_longer_span_has_the_mean_rate_the_greatest_lag_and_the_last_watermark) {
    cut_progress_history *history = history_of(14);
    json_t *points = cut_progress_history_read(history, "orders", 1);
    assert_int_equal(json_array_size(points), 2);
    assert_float_equal(member(points, 0, "rate"), 5.5, 1e-6);
    assert_float_equal(member(points, 1, "rate"), 12.5, 1e-6);
    assert_int_equal(member(points, 0, "lag_offsets"), 14);
    assert_string_equal(json_string_value(json_object_get(json_array_get(points, 0), "watermark")),
                        "1970-01-01T00:00:11Z");
    json_decref(points);
    points = cut_progress_history_read(history, NULL, 1);
    assert_int_equal(json_array_size(points), 0);
    json_decref(points);
    cut_progress_history_free(history);
}

TEST(each_span_keeps_only_its_latest_points) {
    enum { ADDED = 144 * 400 };
    static const double widths[] = {1, 12, 144};
    cut_progress_history *history = history_of(ADDED);
    for (size_t span = 0; cut_progress_spans[span]; span++) {
        json_t *points = cut_progress_history_read(history, "orders", span);
        assert_int_equal(json_array_size(points), CUT_PROGRESS_POINTS);
        for (size_t i = 0; i < CUT_PROGRESS_POINTS; i++)
            assert_int_equal(member(points, i, "lag_offsets"),
                             (double)(CUT_PROGRESS_POINTS - i) * widths[span]);
        json_decref(points);
    }
    cut_progress_history_free(history);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_longer_span_has_the_mean_rate_the_greatest_lag_and_the_last_watermark),
        cmocka_unit_test(each_span_keeps_only_its_latest_points)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
