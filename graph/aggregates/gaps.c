/* The seconds between consecutive times. A single time has no gap, and gives NULL. */
#include "base/timestamp.h"
#include "graph/aggregates/sums.h"

#include <math.h>

/* The fields for some times in their order: their ends, and the extremes of their gaps or else the
 * sum of the gaps' squares. That is exact, since the gaps add up to less than 2^59. */
enum { FIRST_US, LAST_US, LEAST_US, GREATEST_US, SQUARES = LEAST_US };

static void extremes_of_time(cut_type type, cut_cell time, int64_t count, cut_cell *fields) {
    (void)type;
    fields[FIRST_US] = fields[LAST_US] = time;
    fields[LEAST_US].integer = count > 1 ? 0 : INT64_MAX;
}

static void join_extremes(cut_type type, cut_cell *fields, const cut_cell *later) {
    (void)type;
    int64_t gap_us = later[FIRST_US].integer - fields[LAST_US].integer;
    int64_t least_us = CUT_MIN(fields[LEAST_US].integer, later[LEAST_US].integer);
    int64_t greatest_us = CUT_MAX(fields[GREATEST_US].integer, later[GREATEST_US].integer);
    fields[LEAST_US].integer = CUT_MIN(least_us, gap_us);
    fields[GREATEST_US].integer = CUT_MAX(greatest_us, gap_us);
    fields[LAST_US] = later[LAST_US];
}

static void squares_of_time(cut_type type, cut_cell time, int64_t count, cut_cell *fields) {
    (void)type, (void)count;
    fields[FIRST_US] = fields[LAST_US] = time;
}

static void join_squares(cut_type type, cut_cell *fields, const cut_cell *later) {
    (void)type;
    cut_wide_int gap_us = later[FIRST_US].integer - fields[LAST_US].integer;
    cut_set_wide_int(fields + SQUARES, cut_wide_int_in(fields + SQUARES) +
                                           cut_wide_int_in(later + SQUARES) + gap_us * gap_us);
    fields[LAST_US] = later[LAST_US];
}

static cut_aggregate_result in_seconds(double gap_us, bool has_enough) {
    return (cut_aggregate_result){.value.real = gap_us / (double)CUT_SECOND_US,
                                  .is_null = !has_enough};
}

static cut_aggregate_result least(const cut_cell *fields, int64_t times) {
    return in_seconds((double)fields[LEAST_US].integer, times > 1);
}

static cut_aggregate_result greatest(const cut_cell *fields, int64_t times) {
    return in_seconds((double)fields[GREATEST_US].integer, times > 1);
}

/* The squares are first taken about the whole part of the mean, which loses no digits. */
static cut_aggregate_result deviation(const cut_cell *fields, int64_t times) {
    if (times < 3) return in_seconds(0, false);
    int64_t gaps = times - 1;
    int64_t span_us = fields[LAST_US].integer - fields[FIRST_US].integer;
    int64_t rest_us = span_us % gaps;
    cut_wide_int squares =
        cut_wide_int_in(fields + SQUARES) - (cut_wide_int)(span_us / gaps) * (span_us + rest_us);
    double about_mean = (double)squares - (double)rest_us * (double)rest_us / (double)gaps;
    return in_seconds(sqrt(about_mean / (double)(gaps - 1)), true);
}

static const cut_value_fold extremes = {extremes_of_time, join_extremes};
static const cut_value_fold squares = {squares_of_time, join_squares};

/* Defines a result of those fields both for times that are sorted and for the rows' own dates. */
#define DEFINE_FINISHES(result)                                                                    \
    static cut_aggregate_result result##_of_times(cut_exact_aggregate *exact) {                    \
        return result(exact->fields, exact->total);                                                \
    }                                                                                              \
    static cut_aggregate_result result##_of_dates(const cut_aggregate_state *state) {              \
        return result(state->fields, state->count);                                                \
    }

DEFINE_FINISHES(least)
DEFINE_FINISHES(greatest)
DEFINE_FINISHES(deviation)

static inline void add_dates(cut_value_fold fold, cut_cell *fields, const cut_value_range *range) {
    bool is_first = true;
    for (size_t row = range->first; row < range->end; row++) {
        if (cut_is_null(range->values, row)) continue;
        cut_cell own[CUT_STATE_FIELDS] = {0};
        fold.of_value(CUT_TIMESTAMP, range->values->cells[row], 1, is_first ? fields : own);
        if (!is_first) fold.join(CUT_TIMESTAMP, fields, own);
        is_first = false;
    }
}

static void add_extremes(cut_aggregate_state *state, const cut_value_range *range) {
    add_dates(extremes, state->fields, range);
}

static void add_squares(cut_aggregate_state *state, const cut_value_range *range) {
    add_dates(squares, state->fields, range);
}

static void merge_extremes(cut_aggregate_state *into, const cut_aggregate_state *from) {
    join_extremes(CUT_TIMESTAMP, into->fields, from->fields);
}

static void merge_squares(cut_aggregate_state *into, const cut_aggregate_state *from) {
    join_squares(CUT_TIMESTAMP, into->fields, from->fields);
}

static const cut_state_type date_extremes = {16, add_extremes, merge_extremes, NULL, NULL, NULL};
static const cut_state_type date_squares = {17, add_squares, merge_squares, NULL, NULL, NULL};

const cut_aggregate_function cut_gap_aggregates[] = {
    {"min_gap", CUT_OF_TIMES, CUT_TO_FLOAT, CUT_PLAIN, CUT_FOLDED(&extremes, least_of_times)},
    {"max_gap", CUT_OF_TIMES, CUT_TO_FLOAT, CUT_PLAIN, CUT_FOLDED(&extremes, greatest_of_times)},
    {"stddev_gap", CUT_OF_TIMES, CUT_TO_FLOAT, CUT_PLAIN, CUT_FOLDED(&squares, deviation_of_times)},
    {"min_gap of dates", CUT_OF_TIMES, CUT_TO_FLOAT, CUT_WITH_DATES,
     CUT_MERGEABLE(&date_extremes, least_of_dates, NULL)},
    {"max_gap of dates", CUT_OF_TIMES, CUT_TO_FLOAT, CUT_WITH_DATES,
     CUT_MERGEABLE(&date_extremes, greatest_of_dates, NULL)},
    {"stddev_gap of dates", CUT_OF_TIMES, CUT_TO_FLOAT, CUT_WITH_DATES,
     CUT_MERGEABLE(&date_squares, deviation_of_dates, NULL)},
    {0},
};
