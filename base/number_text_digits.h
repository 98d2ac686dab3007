/* base/number_text_digits.h: decimal digits without a loop, for the formatters in base/. */
#ifndef CUT_BASE_NUMBER_TEXT_DIGITS_H
#define CUT_BASE_NUMBER_TEXT_DIGITS_H

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's lowest byte is written first");

#define CUT_ASCII_ZEROS UINT64_C(0x3030303030303030)

/* The eight digits of a value below 10^8, one in each byte, the leading one lowest. Each step
 * splits every lane in two at once, dividing by a multiply and a shift. */
static inline uint64_t cut_eight_digits(uint32_t value) {
    uint64_t fours = (value / 10000) | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - tens * 10) << 8;
}

#endif
