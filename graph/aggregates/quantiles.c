/* Quantiles, interpolated between the two nearest values. */
#include "graph/aggregates/quantiles.h"

#include "graph/aggregates/value_counts.h"

enum { BELOW, ABOVE }; /* The fields: those two values. */

static double as_float(cut_type type, cut_cell value) {
    return type == CUT_FLOAT ? value.real : (double)value.integer;
}

static void add(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    double place = cut_quantile_place(exact->aggregate, exact->total);
    double places[] = {[BELOW] = floor(place), [ABOVE] = ceil(place)};
    for (int field = BELOW; field <= ABOVE; field++) {
        int64_t i = (int64_t)places[field] - exact->seen;
        if (i >= 0 && i < (int64_t)count)
            exact->fields[field].real = as_float(exact->type, values[i]);
    }
}

static cut_aggregate_result finish(cut_exact_aggregate *exact) {
    return cut_quantile_between(exact->fields[BELOW].real, exact->fields[ABOVE].real,
                                cut_quantile_place(exact->aggregate, exact->total));
}

cut_aggregate_result cut_quantile_of_counts(const cut_aggregate *aggregate,
                                            const cut_value_counts *counts) {
    double place = cut_quantile_place(aggregate, cut_value_counts_total(counts));
    const cut_cell *values = counts->values.distinct;
    return cut_quantile_between(
        as_float(counts->type, values[cut_value_counts_after(counts, (int64_t)floor(place))]),
        as_float(counts->type, values[cut_value_counts_after(counts, (int64_t)ceil(place))]),
        place);
}

static cut_aggregate_result read_counts(cut_exact_aggregate *exact, cut_value_counts *counts) {
    return cut_quantile_of_counts(exact->aggregate, counts);
}

const cut_aggregate_function cut_quantile_aggregates[] = {
    {"median", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_PLAIN, CUT_SAME_AS("quantile", 0.5)},
    {"quantile", CUT_OF_NUMBERS, CUT_TO_FLOAT, CUT_WITH_FRACTION,
     CUT_EXACT_SLIDING(add, finish, read_counts, NULL)},
    {0},
};
