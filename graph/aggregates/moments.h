/* graph/aggregates/moments.h: variance, skewness and kurtosis that keep their precision under a
 * large mean. */
#ifndef CUT_GRAPH_AGGREGATES_MOMENTS_H
#define CUT_GRAPH_AGGREGATES_MOMENTS_H

#include "base/batch.h"

#include <string.h>

/* Sums of powers of the distance from the mean. The mean is itself a distance, from the first value
 * seen: a mean near 1e12 has too few digits left to merge a spread near 1. */
typedef struct {
    cut_cell origin;
    double mean, second, third, fourth;
} cut_moments;

/* Reads the moments that were copied into a state's fields. */
static inline cut_moments cut_moments_in(const cut_cell *fields) {
    cut_moments moments;
    memcpy(&moments, fields, sizeof moments);
    return moments;
}

/* Of the int or float values[first..end) that are not NULL. Returns their count. */
int64_t cut_moments_of(const cut_column *values, size_t first, size_t end, cut_moments *out);
/* Both counts are above zero. */
void cut_moments_merge(cut_type type, cut_moments *into, int64_t into_count,
                       const cut_moments *from, int64_t from_count);

/* The sample forms; NaN where there are too few values or, for the last two, no spread. */
double cut_moments_variance(const cut_moments *moments, int64_t count);
double cut_moments_skewness(const cut_moments *moments, int64_t count);
double cut_moments_kurtosis(const cut_moments *moments, int64_t count); /* The excess. */

#endif
