/* base/decimal.h: exact decimal numbers. Each is a whole count of the units that its type's scale
 * gives: 19.99 is 1999 at a scale of 2. Rounding takes halves away from zero. */
#ifndef CUT_BASE_DECIMAL_H
#define CUT_BASE_DECIMAL_H

#include "base/type.h"

#include <stddef.h>

/* Room for the product of two decimals, or the sum of any number of them. */
__extension__ typedef __int128 cut_wide_int;

int64_t cut_power_of_ten(int exponent); /* From 0 to 18. */

/* Whether a decimal's type has room for so many units; or an int for that value. */
static inline bool cut_units_fit(cut_type type, cut_wide_int units) {
    if (type == CUT_INT) return units == (int64_t)units;
    int64_t limit = cut_power_of_ten(cut_type_precision(type));
    return units > -limit && units < limit;
}

/* The scales are at most 18 apart. */
cut_wide_int cut_decimal_rescale(int64_t units, int scale, int new_scale);
double cut_decimal_to_float(int64_t units, int scale); /* The nearest. */

typedef enum {
    CUT_DECIMAL_EXACT,
    CUT_DECIMAL_ROUNDED, /* The text has more decimals than the type, and not only zeros. */
    CUT_DECIMAL_TOO_LARGE,
    CUT_DECIMAL_MALFORMED,
} cut_decimal_fit;

/* Reads a number such as -12.50 or 1e3, which is all of the text. */
cut_decimal_fit cut_decimal_parse(const char *text, size_t size, cut_type type, int64_t *out);

enum { CUT_LARGEST_DECIMAL_SCALE = 300, CUT_DECIMAL_TEXT_BYTES = 350 };
/* Writes all of the scale's decimals, and no NUL. A source's decimal may need all of the room
 * above, and one of ours needs 21 bytes. */
size_t cut_decimal_format(cut_wide_int units, int scale, char *out);

#endif
