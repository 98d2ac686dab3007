/* base/double_double.h: a number as the sum of two floats, which gives it about 106 bits.
 *
 * A sum of floats that is kept this way loses nothing, unless its values span over some 15 orders
 * of magnitude. It is rounded once, at the end, so it does not depend on the order or the grouping
 * of its terms: a lookup, a sliding window and a stored aggregate all give the same bits. */
#ifndef CUT_BASE_DOUBLE_DOUBLE_H
#define CUT_BASE_DOUBLE_DOUBLE_H

#include <math.h>

typedef struct {
    double high, low;
} cut_double_double;

/* The rounded sum, and what the rounding lost. */
static inline cut_double_double cut_exact_sum(double a, double b) {
    double sum = a + b;
    double part_of_b = sum - a;
    return (cut_double_double){sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

static inline cut_double_double cut_dd_add_float(cut_double_double a, double b) {
    cut_double_double sum = cut_exact_sum(a.high, b);
    return (cut_double_double){sum.high, a.low + sum.low};
}

static inline cut_double_double cut_dd_add(cut_double_double a, cut_double_double b) {
    cut_double_double sum = cut_exact_sum(a.high, b.high);
    return (cut_double_double){sum.high, a.low + b.low + sum.low};
}

static inline cut_double_double cut_dd_negate(cut_double_double a) {
    return (cut_double_double){-a.high, -a.low};
}

static inline cut_double_double cut_dd_multiply(cut_double_double a, cut_double_double b) {
    double product = a.high * b.high;
    return (cut_double_double){product, fma(a.high, b.high, -product) +
                                            (a.high * b.low + a.low * b.high + a.low * b.low)};
}

static inline cut_double_double cut_dd_divide(cut_double_double a, double b) {
    double quotient = a.high / b;
    return (cut_double_double){quotient, (fma(-quotient, b, a.high) + a.low) / b};
}

/* Beside an infinity, the low part means nothing. */
static inline double cut_dd_round(cut_double_double a) {
    return isfinite(a.high) ? a.high + a.low : a.high;
}

#endif
