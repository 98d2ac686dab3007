#include "unit.h"

#include "graph/aggregates/moments.h"

#include <math.h>

enum { COUNT = 500 };

static long double central_sum(const cut_cell *cells, int power) {
    long double mean = 0;
    long double sum = 0;
    for (size_t i = 0; i < COUNT; i++) mean += (long double)cells[i].real - cells[0].real;
    for (size_t i = 0; i < COUNT; i++)
        sum += powl((long double)cells[i].real - cells[0].real - mean / COUNT, power);
    return sum;
}

static void expect_close(double got, long double expected) {
    assert_true(fabsl(got - expected) <= 1e-10 * fmaxl(1, fabsl(expected)));
}

TEST(merging_any_split_under_a_large_mean_equals_two_passes) {
    cut_cell cells[COUNT];
    cut_column values = {.type = CUT_FLOAT, .cells = cells};
    for (int round = 0; round < 100; round++) {
        for (size_t i = 0; i < COUNT; i++)
            cells[i].real = 1e12 + exp((double)draw_below(1000) / 500);
        cut_moments whole;
        size_t done = (size_t)cut_moments_of(&values, 0, 1 + draw_below(50), &whole);
        while (done < COUNT) {
            cut_moments part;
            size_t end = done + 1 + draw_below(COUNT - done);
            cut_moments_of(&values, done, end, &part);
            cut_moments_merge(CUT_FLOAT, &whole, (int64_t)done, &part, (int64_t)(end - done));
            done = end;
        }
        long double n = COUNT;
        long double variance = central_sum(cells, 2) / (n - 1);
        expect_close(cut_moments_variance(&whole, COUNT), variance);
        expect_close(cut_moments_skewness(&whole, COUNT),
                     n / (n - 1) / (n - 2) * central_sum(cells, 3) / powl(variance, 1.5));
        expect_close(cut_moments_kurtosis(&whole, COUNT),
                     (n * (n + 1) / (n - 1) * central_sum(cells, 4) / powl(variance, 2) -
                      3 * (n - 1) * (n - 1)) /
                         (n - 2) / (n - 3));
    }
}

TEST(equal_values_have_no_spread_and_no_shape) {
    cut_cell cells[] = {{.real = 0.1}, {.real = 0.1}, {.real = 0.1}, {.real = 0.1}};
    cut_column values = {.type = CUT_FLOAT, .cells = cells};
    cut_moments moments;
    assert_int_equal(cut_moments_of(&values, 0, 4, &moments), 4);
    assert_true(cut_moments_variance(&moments, 4) == 0);
    assert_true(isnan(cut_moments_skewness(&moments, 4)));
    assert_true(isnan(cut_moments_kurtosis(&moments, 4)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_any_split_under_a_large_mean_equals_two_passes),
        cmocka_unit_test(equal_values_have_no_spread_and_no_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
