/* Covariance, correlation and slope. As in variance.c, the sums are of distances from the first
 * pair, and have twice a float's digits. They are too many for the fields, so they are the bytes.
 */
#include "base/double_double.h"
#include "graph/aggregates/state.h"
#include "graph/pair.h"

enum { Y, X };

typedef struct {
    double origin[2];
    cut_double_double distances[2];
    cut_double_double products[3]; /* By the sum of their factors' indexes: yy, yx and xx. */
} co_moments;

static const int factors[3][2] = {{Y, Y}, {Y, X}, {X, X}};

static co_moments read_sums(const cut_aggregate_state *state) {
    co_moments sums;
    memcpy(&sums, state->bytes->bytes, sizeof sums);
    return sums;
}

static void write_sums(cut_aggregate_state *state, const co_moments *sums) {
    memcpy(cut_aggregate_state_resize(state, sizeof *sums), sums, sizeof *sums);
}

static void add(cut_aggregate_state *state, const cut_value_range *range) {
    co_moments sums = {0};
    bool has_origin = false;
    for (size_t row = range->first; row < range->end; row++) {
        if (cut_is_null(range->values, row)) continue;
        cut_pair pair = cut_pair_of(range->values->cells[row]);
        const double values[] = {[Y] = pair.first.cell.real, [X] = pair.second.cell.real};
        if (!has_origin) memcpy(sums.origin, values, sizeof values);
        has_origin = true;
        cut_double_double off[2];
        for (int i = 0; i < 2; i++) {
            off[i] = cut_exact_sum(values[i], -sums.origin[i]);
            sums.distances[i] = cut_dd_add(sums.distances[i], off[i]);
        }
        for (int i = 0; i < 3; i++)
            sums.products[i] = cut_dd_add(sums.products[i],
                                          cut_dd_multiply(off[factors[i][0]], off[factors[i][1]]));
    }
    write_sums(state, &sums);
}

/* With g and h between the origins, (d + g)(e + h) is d e + g e + h (d + g). */
static void merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    co_moments sums = read_sums(into);
    co_moments added = read_sums(from);
    cut_double_double gap[2];
    cut_double_double moved[2];
    for (int i = 0; i < 2; i++) {
        gap[i] = cut_exact_sum(added.origin[i], -sums.origin[i]);
        moved[i] = cut_dd_add(added.distances[i],
                              cut_dd_multiply(gap[i], (cut_double_double){(double)from->count, 0}));
        sums.distances[i] = cut_dd_add(sums.distances[i], moved[i]);
    }
    for (int i = 0; i < 3; i++) {
        int a = factors[i][0];
        int b = factors[i][1];
        cut_double_double growth = cut_dd_add(cut_dd_multiply(gap[a], added.distances[b]),
                                              cut_dd_multiply(gap[b], moved[a]));
        sums.products[i] = cut_dd_add(sums.products[i], cut_dd_add(added.products[i], growth));
    }
    write_sums(into, &sums);
}

static bool decode(cut_aggregate_state *state, cut_bytes heap) {
    return cut_decode_state_bytes(state, heap) && state->bytes->size == sizeof(co_moments);
}

/* The sum of the products of two variables' distances from their means. */
static double about_means(const cut_aggregate_state *state, int a, int b) {
    co_moments sums = read_sums(state);
    cut_double_double of_means =
        cut_dd_divide(cut_dd_multiply(sums.distances[a], sums.distances[b]), (double)state->count);
    return cut_dd_round(cut_dd_add(sums.products[a + b], cut_dd_negate(of_means)));
}

static cut_aggregate_result ratio(double dividend, double divisor) {
    return (cut_aggregate_result){.value.real = divisor > 0 ? dividend / divisor : NAN};
}

static cut_aggregate_result covariance(const cut_aggregate_state *state) {
    return ratio(about_means(state, Y, X), (double)(state->count - 1));
}

static cut_aggregate_result correlation(const cut_aggregate_state *state) {
    cut_aggregate_result result = ratio(
        about_means(state, Y, X), sqrt(about_means(state, Y, Y)) * sqrt(about_means(state, X, X)));
    if (fabs(result.value.real) > 1) result.value.real = copysign(1, result.value.real);
    return result;
}

static cut_aggregate_result slope(const cut_aggregate_state *state) {
    return ratio(about_means(state, Y, X), about_means(state, X, X));
}

static const cut_state_type products = {13, add, merge, NULL, cut_encode_state_bytes, decode};

const cut_aggregate_function cut_regression_aggregates[] = {
    {"covar_samp", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_WITH_NUMBER,
     CUT_MERGEABLE(&products, covariance, NULL)},
    {"corr", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_WITH_NUMBER,
     CUT_MERGEABLE(&products, correlation, NULL)},
    {"regr_slope", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_WITH_NUMBER,
     CUT_MERGEABLE(&products, slope, NULL)},
    {0},
};
