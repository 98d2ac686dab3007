/* base/number_text_digits.h: decimal digits without a loop, to write and to read. */
#ifndef CUT_BASE_NUMBER_TEXT_DIGITS_H
#define CUT_BASE_NUMBER_TEXT_DIGITS_H

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's lowest byte is written first");

#define CUT_ASCII_ZEROS UINT64_C(0x3030303030303030)

enum { CUT_EIGHT_DIGITS = 100000000 }; /* The least number with more. */

/* The eight digits of a value below 10^8, one in each byte, the leading one lowest. Each step
 * splits every lane in two at once, dividing by a multiply and a shift. */
static inline uint64_t cut_eight_digits(uint32_t value) {
    uint64_t fours = (value / 10000) | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - tens * 10) << 8;
}

/* Writes such a value without its leading zeros, and returns where it ends. out has room for eight.
 */
static inline char *cut_put_leading_digits(uint32_t value, char *out) {
    uint64_t digits = cut_eight_digits(value);
    int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    uint64_t text = (digits | CUT_ASCII_ZEROS) >> (zeros * 8);
    memcpy(out, &text, sizeof text);
    return out + sizeof text - zeros;
}

/* For a word of text less CUT_ASCII_ZEROS, by xor. It has bits set in the first byte that was no
 * digit, and in any other that was none. */
static inline uint64_t cut_non_digits(uint64_t digits) {
    return (digits | (digits + UINT64_C(0x0606060606060606))) & UINT64_C(0xF0F0F0F0F0F0F0F0);
}

/* Undoes cut_eight_digits, by joining neighbouring lanes three times. */
static inline uint32_t cut_value_of_digits(uint64_t digits) {
    uint64_t pairs = (digits * 10 + (digits >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    return (uint32_t)(fours * 10000 + (fours >> 32));
}

#endif
