#include "base/decimal.h"

#include "base/macros.h"
#include "base/number_text.h"

#include <ctype.h>
#include <string.h>

int64_t cut_power_of_ten(int exponent) {
    static const int64_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    return powers[exponent % 9] * (exponent >= 9 ? 1000000000 : 1) *
           (exponent >= 18 ? 1000000000 : 1);
}

cut_wide_int cut_decimal_rescale(int64_t units, int scale, int new_scale) {
    if (new_scale >= scale) return (cut_wide_int)units * cut_power_of_ten(new_scale - scale);
    int64_t unit = cut_power_of_ten(scale - new_scale);
    return units / unit + 2 * (units % unit) / unit;
}

double cut_decimal_to_float(int64_t units, int scale) {
    /* A division of two exact floats rounds only once. */
    if (units > -CUT_EXACT_FLOAT_LIMIT && units < CUT_EXACT_FLOAT_LIMIT)
        return (double)units / (double)cut_power_of_ten(scale);
    char text[CUT_NUMBER_TEXT_BYTES];
    double value = 0;
    cut_float_parse(text, cut_decimal_format(units, scale, text), &value);
    return value;
}

/* The digits of a number as it is written, among which may be a point. */
typedef struct {
    const char *first, *end;
    int64_t whole_digits; /* Before the point, once the exponent has moved it. */
} written_digits;

static bool find_digits(const char *text, const char *end, written_digits *out) {
    const char *point = NULL;
    const char *at = text;
    for (; at < end && (isdigit((unsigned char)*at) || (*at == '.' && !point)); at++) {
        if (*at == '.') point = at;
    }
    *out = (written_digits){text, at, (point ? point : at) - text};
    if (at - text == (point != NULL)) return false;
    if (at == end) return true;
    int64_t exponent = 0;
    size_t size = (size_t)(end - at - 1);
    if ((*at != 'e' && *at != 'E') || cut_number_is_written_as_float(at + 1, size) ||
        !cut_int_parse(at + 1, size, &exponent))
        return false;
    out->whole_digits += CUT_MAX(CUT_MIN(exponent, INT32_MAX), INT32_MIN);
    return true;
}

cut_decimal_fit cut_decimal_parse(const char *text, size_t size, cut_type type, int64_t *out) {
    bool has_sign = size > 0 && (text[0] == '-' || text[0] == '+');
    written_digits digits;
    if (!find_digits(text + has_sign, text + size, &digits)) return CUT_DECIMAL_MALFORMED;
    uint64_t limit = (uint64_t)cut_power_of_ten(cut_type_precision(type));
    uint64_t units = 0;
    int64_t wanted = digits.whole_digits + cut_type_scale(type);
    bool is_rounded = false;
    for (const char *at = digits.first; at < digits.end && units < limit; at++) {
        if (*at == '.') continue;
        if (wanted > 0) units = units * 10 + (uint64_t)(*at - '0');
        if (wanted == 0) units += *at >= '5';
        is_rounded |= wanted-- <= 0 && *at != '0';
    }
    for (; wanted > 0 && units > 0 && units < limit; wanted--) units *= 10;
    if (units >= limit) return CUT_DECIMAL_TOO_LARGE;
    *out = text[0] == '-' ? -(int64_t)units : (int64_t)units;
    return is_rounded ? CUT_DECIMAL_ROUNDED : CUT_DECIMAL_EXACT;
}

size_t cut_decimal_format(cut_wide_int units, int scale, char *out) {
    char room[CUT_DECIMAL_TEXT_BYTES];
    char *end = room + sizeof room;
    char *at = end;
    bool is_negative = units < 0;
    scale = CUT_MIN(scale, CUT_LARGEST_DECIMAL_SCALE);
    for (int digits = 0; units != 0 || digits <= scale; digits++, units /= 10) {
        if (digits == scale && scale > 0) *--at = '.';
        *--at = (char)('0' + (int)(is_negative ? -(units % 10) : units % 10));
    }
    if (is_negative) *--at = '-';
    memcpy(out, at, (size_t)(end - at));
    return (size_t)(end - at);
}
