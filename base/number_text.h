/* base/number_text.h: numbers to and from text. Input needs no NUL, and output gets none. */
#ifndef CUT_BASE_NUMBER_TEXT_H
#define CUT_BASE_NUMBER_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Below this, each whole double stands for just one int. */
#define CUT_EXACT_FLOAT_LIMIT (INT64_C(1) << 53)

enum { CUT_NUMBER_TEXT_BYTES = 32 }; /* The room that a formatter may use. */

size_t cut_int_format(int64_t value, char *out);
/* The shortest text that reads back the same; a whole value ends in ".0". */
size_t cut_float_format(double value, char *out);

/* Each takes the whole text or returns false. */
/* Also takes a fraction or exponent when the value is exactly whole: 3.0, 4.0128e+10. */
bool cut_int_parse(const char *text, size_t size, int64_t *out);
bool cut_number_is_written_as_float(const char *text, size_t size); /* As 3.0 and 3e2 are. */
/* Whether an int, which was parsed from the text, is written as a float of 2^53 or more. Such a
 * float stands for several ints, so its last digits are made up. */
static inline bool cut_int_text_is_rounded(const char *text, size_t size, int64_t value) {
    return (value <= -CUT_EXACT_FLOAT_LIMIT || value >= CUT_EXACT_FLOAT_LIMIT) &&
           cut_number_is_written_as_float(text, size);
}
bool cut_float_parse(const char *text, size_t size, double *out); /* May give NaN. */
/* true, t, yes, y and 1, or their opposites, in any case. */
bool cut_bool_parse(const char *text, size_t size, bool *out);

/* The slower, general cases of cut_float_format and cut_float_parse. */
size_t cut_charconv_format(double value, bool with_exponent, char *out);
size_t cut_charconv_format_float32(float value, char *out);
bool cut_charconv_parse(const char *text, size_t size, double *out);

#ifdef __cplusplus
}
#endif
#endif
