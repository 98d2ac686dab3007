#include "engine/profile/distribution.h"

#include "base/json.h"
#include "base/timestamp.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { USUAL_BINS = 20, MOST_BINS = 24 };

json_t *cut_json_share(int64_t part, int64_t whole) {
    return whole > 0 ? json_real((double)part / (double)whole) : json_null();
}

/* Of a type's values, though it need not be one: a mean, or the edge of a bin. */
static json_t *json_of_float(cut_type type, double value) {
    if (isnan(value)) return json_null();
    if (type == CUT_TIMESTAMP)
        return cut_json_time(CUT_MIN(CUT_MAX(llround(value), CUT_EARLIEST_US), CUT_LATEST_US));
    return isinf(value) ? json_string(value > 0 ? "inf" : "-inf") : json_real(value);
}

static json_t *json_of_text(const cut_string *text) {
    if (text->size <= CUT_LONGEST_SAMPLED_TEXT) return json_stringn(text->bytes, text->size);
    size_t size = CUT_LONGEST_SAMPLED_TEXT;
    while (!cut_bytes_are_utf8((cut_bytes){text->bytes, size})) size--;
    return json_pack("s%+", text->bytes, size, "…");
}

static json_t *json_of_value(cut_type type, cut_cell value) {
    if (type == CUT_STRING) return json_of_text(value.string);
    if (type == CUT_BOOL) return json_boolean(value.integer);
    if (type == CUT_TIMESTAMP) return cut_json_time(value.integer);
    return type == CUT_INT ? json_integer(value.integer)
                           : json_of_float(type, cut_cell_as_float(type, value));
}

static json_t *describe_quantiles(const cut_sorted_sample *sample) {
    static const size_t percents[] = {1, 5, 25, 50, 75, 95, 99};
    json_t *quantiles = json_object();
    for (size_t i = 0; i < CUT_COUNT_OF(percents); i++) {
        char name[8];
        (void)snprintf(name, sizeof name, "p%zu", percents[i]);
        json_object_set_new(
            quantiles, name,
            json_of_value(sample->type, cut_sample_percentile(sample, percents[i])));
    }
    return quantiles;
}

typedef struct {
    double low, high;
} span;

/* All the values, unless a few that lie far out would squeeze the rest into a corner. */
static span choose_span(const cut_sorted_sample *finite) {
    cut_type type = finite->type;
    span all = {cut_cell_as_float(type, finite->values[0]),
                cut_cell_as_float(type, finite->values[finite->count - 1])};
    span most = {cut_cell_as_float(type, cut_sample_percentile(finite, 1)),
                 cut_cell_as_float(type, cut_sample_percentile(finite, 99))};
    return most.low < most.high && 2 * (most.high - most.low) < all.high - all.low ? most : all;
}

/* A quotient, so that edges such as 0.3 come out as the floats that are written so. */
typedef struct {
    double numerator, denominator;
} bin_width;

/* 1, 2 or 5 times a power of ten. */
static bin_width round_up(double least) {
    double exponent = floor(log10(least));
    double digits = least / pow(10, exponent);
    double multiple = digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10;
    return exponent < 0 ? (bin_width){multiple, pow(10, -exponent)}
                        : (bin_width){multiple * pow(10, exponent), 1};
}

static double unit_of_time(double least_us) {
    static const int64_t units_s[] = {86400, 3600, 60};
    for (size_t i = 0; i < CUT_COUNT_OF(units_s); i++) {
        if (2 * least_us >= (double)(units_s[i] * CUT_SECOND_US))
            return (double)(units_s[i] * CUT_SECOND_US);
    }
    return (double)CUT_SECOND_US;
}

static bin_width choose_width(cut_type type, span values) {
    double least =
        values.low == values.high ? 1 : values.high / USUAL_BINS - values.low / USUAL_BINS;
    /* Edges must stay apart in the digits that are printed of them. */
    least = fmax(least, fmax(1e-12 * fmax(fabs(values.low), fabs(values.high)), 1e3 * DBL_MIN));
    if (type != CUT_TIMESTAMP) return round_up(type == CUT_INT ? fmax(least, 1) : least);
    double unit = unit_of_time(least);
    return (bin_width){round_up(fmax(least / unit, 1)).numerator * unit, 1};
}

static double edge_at(bin_width width, double index) {
    return index * width.numerator / width.denominator;
}

static cut_sorted_sample without_infinities(cut_sorted_sample sample) {
    if (sample.type != CUT_FLOAT) return sample;
    while (sample.count > 0 && isinf(sample.values[sample.count - 1].real)) sample.count--;
    for (; sample.count > 0 && isinf(sample.values[0].real); sample.count--) sample.values++;
    return sample;
}

/* Moves *next past the values that are below an edge, and returns how many they were. */
static json_int_t count_below(const cut_sorted_sample *sample, double edge, size_t *next) {
    size_t first = *next;
    while (*next < sample->count && cut_cell_as_float(sample->type, sample->values[*next]) < edge)
        ++*next;
    return (json_int_t)(*next - first);
}

static json_t *describe_histogram(const cut_sorted_sample *sample) {
    cut_sorted_sample finite = without_infinities(*sample);
    if (finite.count == 0) return json_null();
    span values = choose_span(&finite);
    bin_width width = choose_width(sample->type, values);
    double first = floor(values.low / width.numerator * width.denominator) + 1;
    while (edge_at(width, first) > values.low) first--;
    size_t next = 0;
    double edge = edge_at(width, first);
    json_int_t below = count_below(sample, edge, &next);
    json_t *edges = json_pack("[o]", json_of_float(sample->type, edge));
    json_t *counts = json_array();
    for (int bin = 1; bin <= MOST_BINS && edge <= values.high; bin++) {
        edge = edge_at(width, first + bin);
        json_array_append_new(edges, json_of_float(sample->type, edge));
        json_array_append_new(counts, json_integer(count_below(sample, edge, &next)));
    }
    return json_pack("{s:o,s:o,s:I,s:I}", "edges", edges, "counts", counts, "below", below, "above",
                     (json_int_t)(sample->count - next));
}

static void add_commonest(json_t *described, const cut_sorted_sample *sample) {
    cut_common_value commonest[CUT_COMMONEST_VALUES];
    size_t count = cut_sample_commonest(sample, commonest);
    size_t others = sample->count;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_pack("{s:o,s:I}", "value",
                                              json_of_value(sample->type, commonest[i].value),
                                              "count", (json_int_t)commonest[i].count));
        others -= commonest[i].count;
    }
    json_object_set_new(described, "commonest", list);
    json_object_set_new(described, "others", json_integer((json_int_t)others));
}

json_t *cut_describe_distribution(const cut_survey *survey, const cut_surveyed_column *column,
                                  const cut_sorted_sample *sample) {
    json_t *described =
        json_pack("{s:I,s:o,s:n,s:n,s:n,s:n,s:n,s:n,s:n}", "nulls", (json_int_t)column->nulls,
                  "null_share", cut_json_share(column->nulls, survey->rows), "min", "max", "mean",
                  "quantiles", "histogram", "commonest", "others");
    int64_t count = survey->rows - column->nulls;
    if (cut_type_is_category(column->type)) {
        add_commonest(described, sample);
    } else if (count > 0) {
        json_object_set_new(described, "min", json_of_value(column->type, column->least));
        json_object_set_new(described, "max", json_of_value(column->type, column->greatest));
        json_object_set_new(described, "mean",
                            json_of_float(column->type, (double)(column->sum / count)));
        if (sample->count > 0)
            json_object_set_new(described, "quantiles", describe_quantiles(sample));
        json_object_set_new(described, "histogram", describe_histogram(sample));
    }
    return described;
}
