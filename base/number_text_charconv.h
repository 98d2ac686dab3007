/* base/number_text_charconv.h: the general case of float text, which only C++'s library does both
 * quickly and whatever the locale. */
#ifndef CUT_BASE_NUMBER_TEXT_CHARCONV_H
#define CUT_BASE_NUMBER_TEXT_CHARCONV_H

#include "base/number_text.h"

#ifdef __cplusplus
extern "C" {
#endif

size_t cut_charconv_format(double value, bool with_exponent, char *out);
bool cut_charconv_parse(const char *text, size_t size, double *out);

#ifdef __cplusplus
}
#endif
#endif
