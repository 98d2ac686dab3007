/* The seconds between consecutive times. A single time has no gap, and gives NULL. */
#include "base/timestamp.h"
#include "graph/aggregates/function.h"
#include "graph/aggregates/moments.h"

#include <math.h>

enum { LEAST_US, GREATEST_US }; /* The fields; but those of stddev_gap hold the gaps' moments. */

static void add_extremes(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    int64_t *least_us = &exact->fields[LEAST_US].integer;
    int64_t *greatest_us = &exact->fields[GREATEST_US].integer;
    for (size_t i = 0; i < count; i++) {
        int64_t gap_us = values[i].integer - exact->previous.integer;
        bool has_earlier_gaps = exact->seen + (int64_t)i > 1;
        *least_us = has_earlier_gaps ? CUT_MIN(*least_us, gap_us) : gap_us;
        *greatest_us = has_earlier_gaps ? CUT_MAX(*greatest_us, gap_us) : gap_us;
        exact->previous = values[i];
    }
}

static void add_moments(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    cut_moments gaps = cut_moments_in(exact->fields);
    for (size_t i = 0; i < count; i++) {
        int64_t earlier_gaps = exact->seen + (int64_t)i - 1;
        cut_moments gap = {.origin.integer = values[i].integer - exact->previous.integer};
        if (earlier_gaps == 0) gaps = gap;
        if (earlier_gaps > 0) cut_moments_merge(CUT_INT, &gaps, earlier_gaps, &gap, 1);
        exact->previous = values[i];
    }
    memcpy(exact->fields, &gaps, sizeof gaps);
}

static cut_aggregate_result in_seconds(const cut_exact_aggregate *exact, double gap_us) {
    return (cut_aggregate_result){.value.real = gap_us / (double)CUT_SECOND_US,
                                  .is_null = exact->total < 2};
}

static cut_aggregate_result min_gap(cut_exact_aggregate *exact) {
    return in_seconds(exact, (double)exact->fields[LEAST_US].integer);
}

static cut_aggregate_result max_gap(cut_exact_aggregate *exact) {
    return in_seconds(exact, (double)exact->fields[GREATEST_US].integer);
}

static cut_aggregate_result stddev_gap(cut_exact_aggregate *exact) {
    cut_moments gaps = cut_moments_in(exact->fields);
    return in_seconds(exact, sqrt(cut_moments_variance(&gaps, exact->total - 1)));
}

const cut_aggregate_function cut_gap_aggregates[] = {
    {"min_gap", CUT_OF_TIMES, CUT_TO_FLOAT, CUT_PLAIN, CUT_EXACT(add_extremes, min_gap)},
    {"max_gap", CUT_OF_TIMES, CUT_TO_FLOAT, CUT_PLAIN, CUT_EXACT(add_extremes, max_gap)},
    {"stddev_gap", CUT_OF_TIMES, CUT_TO_FLOAT, CUT_PLAIN, CUT_EXACT(add_moments, stddev_gap)},
    {0},
};
