/* The general case of float text, which only C++'s library does both quickly and in any locale. */
#include "base/number_text.h"

#include <charconv>

size_t cut_charconv_format(double value, bool with_exponent, char *out) {
    auto style = with_exponent ? std::chars_format::scientific : std::chars_format::fixed;
    return (size_t)(std::to_chars(out, out + CUT_NUMBER_TEXT_BYTES, value, style).ptr - out);
}

size_t cut_charconv_format_float32(float value, char *out) {
    return (size_t)(std::to_chars(out, out + CUT_NUMBER_TEXT_BYTES, value).ptr - out);
}

bool cut_charconv_parse(const char *text, size_t size, double *out) {
    auto result = std::from_chars(text, text + size, *out);
    return result.ec == std::errc() && result.ptr == text + size;
}
