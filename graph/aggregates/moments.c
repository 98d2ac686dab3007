#include "graph/aggregates/moments.h"

#include "graph/aggregates/function.h"

#include <math.h>

static double distance(cut_type type, cut_cell from, cut_cell to) {
    if (type == CUT_FLOAT) return to.real - from.real;
    int64_t exact = 0;
    if (!__builtin_sub_overflow(to.integer, from.integer, &exact)) return (double)exact;
    return (double)to.integer - (double)from.integer;
}

int64_t cut_moments_of(const cut_column *values, size_t first, size_t end, cut_moments *out) {
    *out = (cut_moments){0};
    int64_t count = 0;
    double sum = 0;
    for (size_t row = first; row < end; row++) {
        if (cut_is_null(values, row)) continue;
        if (count++ == 0) out->origin = values->cells[row];
        sum += distance(values->type, out->origin, values->cells[row]);
    }
    if (count == 0) return 0;
    out->mean = sum / (double)count;
    for (size_t row = first; row < end; row++) {
        if (cut_is_null(values, row)) continue;
        double off = distance(values->type, out->origin, values->cells[row]) - out->mean;
        out->second += off * off;
        out->third += off * off * off;
        out->fourth += off * off * off * off;
    }
    return count;
}

/* The same sums, about a point that is `by` below their mean. */
static cut_moments recentre(const cut_moments *m, double count, double by) {
    double square = by * by;
    return (cut_moments){
        .second = m->second + count * square,
        .third = m->third + 3 * by * m->second + count * square * by,
        .fourth = m->fourth + 4 * by * m->third + 6 * square * m->second + count * square * square,
    };
}

void cut_moments_merge(cut_type type, cut_moments *into, int64_t into_count,
                       const cut_moments *from, int64_t from_count) {
    double gap = distance(type, into->origin, from->origin) + (from->mean - into->mean);
    double shift = gap * (double)from_count / (double)(into_count + from_count);
    cut_moments left = recentre(into, (double)into_count, -shift);
    cut_moments right = recentre(from, (double)from_count, gap - shift);
    into->mean += shift;
    into->second = left.second + right.second;
    into->third = left.third + right.third;
    into->fourth = left.fourth + right.fourth;
}

double cut_moments_variance(const cut_moments *moments, int64_t count) {
    return count < 2 ? NAN : moments->second / (double)(count - 1);
}

double cut_moments_skewness(const cut_moments *moments, int64_t count) {
    if (count < 3 || moments->second == 0) return NAN;
    double n = (double)count;
    double variance = cut_moments_variance(moments, count);
    return n / ((n - 1) * (n - 2)) * moments->third / (variance * sqrt(variance));
}

double cut_moments_kurtosis(const cut_moments *moments, int64_t count) {
    if (count < 4 || moments->second == 0) return NAN;
    double n = (double)count;
    double ratio = n * moments->fourth / (moments->second * moments->second);
    return (n - 1) * ((n + 1) * ratio - 3 * (n - 1)) / ((n - 2) * (n - 3));
}

_Static_assert(sizeof(cut_moments) == CUT_STATE_FIELDS * sizeof(cut_cell), "it fills the fields");

static void add(cut_aggregate_state *state, const cut_value_range *range) {
    cut_moments moments;
    cut_moments_of(range->values, range->first, range->end, &moments);
    memcpy(state->fields, &moments, sizeof moments);
}

static void merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    cut_moments moments = cut_moments_in(into->fields);
    cut_moments added = cut_moments_in(from->fields);
    cut_moments_merge(cut_expression_type(into->aggregate->argument), &moments, into->count, &added,
                      from->count);
    memcpy(into->fields, &moments, sizeof moments);
}

static cut_aggregate_result finish_with(double (*formula)(const cut_moments *, int64_t),
                                        const cut_aggregate_state *state) {
    cut_moments moments = cut_moments_in(state->fields);
    return (cut_aggregate_result){.value.real = formula(&moments, state->count)};
}

static cut_aggregate_result skewness(const cut_aggregate_state *state) {
    return finish_with(cut_moments_skewness, state);
}

static cut_aggregate_result kurtosis(const cut_aggregate_state *state) {
    return finish_with(cut_moments_kurtosis, state);
}

static const cut_state_type powers = {6, add, merge, NULL, NULL, NULL};

const cut_aggregate_function cut_moment_aggregates[] = {
    {"skewness", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN, CUT_MERGEABLE(&powers, skewness, NULL)},
    {"kurtosis", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN, CUT_MERGEABLE(&powers, kurtosis, NULL)},
    {0},
};
