#include "base/number_text.h"

#include "base/macros.h"
#include "base/number_text_digits.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { SAFE_INT_DIGITS = 18, LARGEST_EXPONENT = 100000 };

static char *put_eight_digits(uint32_t value, char *out) {
    uint64_t text = cut_eight_digits(value) | CUT_ASCII_ZEROS;
    memcpy(out, &text, sizeof text);
    return out + sizeof text;
}

static inline char *put_unsigned(uint64_t value, char *out) {
    if (value < CUT_EIGHT_DIGITS) return cut_put_leading_digits((uint32_t)value, out);
    uint64_t high = value / CUT_EIGHT_DIGITS;
    if (high < CUT_EIGHT_DIGITS) {
        out = cut_put_leading_digits((uint32_t)high, out);
    } else {
        out = cut_put_leading_digits((uint32_t)(high / CUT_EIGHT_DIGITS), out);
        out = put_eight_digits((uint32_t)(high % CUT_EIGHT_DIGITS), out);
    }
    return put_eight_digits((uint32_t)(value % CUT_EIGHT_DIGITS), out);
}

size_t cut_int_format(int64_t value, char *out) {
    *out = '-';
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return (size_t)(put_unsigned(magnitude, out + (value < 0)) - out);
}

static size_t format_ten_thousandths(bool negative, uint64_t count, char *out) {
    *out = '-';
    char *end = put_unsigned(count / 10000, out + negative);
    *end++ = '.';
    uint32_t decimals = (uint32_t)(cut_eight_digits((uint32_t)(count % 10000)) >> 32);
    int trailing_zeros = __builtin_clz(decimals | 1) / 8;
    decimals |= (uint32_t)CUT_ASCII_ZEROS;
    memcpy(end, &decimals, sizeof decimals);
    return (size_t)(end - out) + sizeof decimals - (size_t)trailing_zeros;
}

size_t cut_float_format(double value, char *out) {
    double magnitude = fabs(value);
    /* No two decimals of up to 15 digits read as the same double, so one that reads back as the
     * value is its shortest text. Most prices and counts are found this way. */
    if (magnitude < 1e11) {
        int64_t count = (int64_t)(magnitude * 1e4 + 0.5);
        if ((double)count / 1e4 == magnitude) {
            return format_ten_thousandths(signbit(value), (uint64_t)count, out);
        }
    }
    bool is_plain = magnitude >= 1e-4 && magnitude < 1e16;
    size_t size = cut_charconv_format(value, !is_plain, out);
    if (is_plain && (double)(int64_t)value == value) {
        out[size++] = '.';
        out[size++] = '0';
    }
    return size;
}

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && is_digit(*at)) at++;
    return at;
}

static const char *read_sign(const char *at, const char *end, bool *negative) {
    *negative = at < end && *at == '-';
    return at + (*negative || (at < end && *at == '+'));
}

static bool read_exponent(const char *at, const char *end, int64_t *exponent) {
    *exponent = 0;
    if (at == end) return true;
    if (*at != 'e' && *at != 'E') return false;
    bool negative = false;
    at = read_sign(at + 1, end, &negative);
    if (at == end || skip_digits(at, end) != end) return false;
    for (; at < end; at++) {
        *exponent = *exponent * 10 + (*at - '0');
        if (*exponent > LARGEST_EXPONENT) return false;
    }
    if (negative) *exponent = -*exponent;
    return true;
}

static bool append_digit(uint64_t *value, int digit) {
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, digit, value);
}

/* Works on the digits themselves, since a double would lose those past 2^53. */
static bool parse_whole_decimal(const char *at, const char *end, uint64_t *out) {
    const char *point = skip_digits(at, end);
    bool has_point = point < end && *point == '.';
    const char *digits_end = has_point ? skip_digits(point + 1, end) : point;
    int64_t exponent = 0;
    if (digits_end - at == has_point || !read_exponent(digits_end, end, &exponent)) return false;

    int64_t whole_digits = (point - at) + exponent;
    *out = 0;
    for (; at < digits_end; at++) {
        if (at == point) continue;
        bool fits = whole_digits-- > 0 ? append_digit(out, *at - '0') : *at == '0';
        if (!fits) return false;
    }
    for (; whole_digits > 0 && *out != 0; whole_digits--) {
        if (!append_digit(out, 0)) return false;
    }
    return true;
}

bool cut_int_parse(const char *text, size_t size, int64_t *out) {
    const char *end = text + size;
    bool negative = false;
    const char *digits = read_sign(text, end, &negative);
    const char *at = digits;
    uint64_t magnitude = 0;
    for (uint64_t word = 0; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        if (cut_non_digits(word ^ CUT_ASCII_ZEROS)) break;
        magnitude = magnitude * CUT_EIGHT_DIGITS + cut_value_of_digits(word ^ CUT_ASCII_ZEROS);
    }
    for (; at < end && is_digit(*at); at++) magnitude = magnitude * 10 + (uint64_t)(*at - '0');
    if (at != end || at == digits || at - digits > SAFE_INT_DIGITS) {
        if (!parse_whole_decimal(digits, end, &magnitude)) return false;
        if (magnitude > (uint64_t)INT64_MAX + negative) return false;
    }
    *out = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

bool cut_number_is_written_as_float(const char *text, size_t size) {
    return memchr(text, '.', size) || memchr(text, 'e', size) || memchr(text, 'E', size);
}

/* Digits and their power of ten are both exact doubles, so their quotient is rounded only once. */
static bool parse_short_float(const char *at, const char *end, double *out) {
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    bool negative = at < end && *at == '-';
    at += negative;
    if (at == end || end - at > (ptrdiff_t)CUT_COUNT_OF(powers) || !is_digit(*at)) return false;
    int64_t digits = 0;
    for (; at < end && is_digit(*at); at++) digits = digits * 10 + (*at - '0');
    at += at < end && *at == '.';
    double power = powers[end - at];
    for (; at < end && is_digit(*at); at++) digits = digits * 10 + (*at - '0');
    *out = (double)digits / (negative ? -power : power);
    return at == end;
}

bool cut_float_parse(const char *text, size_t size, double *out) {
    if (parse_short_float(text, text + size, out)) return true;
    bool has_plus = size > 1 && text[0] == '+' && text[1] != '-';
    return cut_charconv_parse(text + has_plus, size - has_plus, out);
}

bool cut_bool_parse(const char *text, size_t size, bool *out) {
    static const char *const words[] = {"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        *out = i % 2 == 1;
        if (strlen(words[i]) == size && strncasecmp(words[i], text, size) == 0) return true;
    }
    return false;
}
