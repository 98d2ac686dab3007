/* base/bits.h: how wide a number is. */
#ifndef CUT_BASE_BITS_H
#define CUT_BASE_BITS_H

#include <stdint.h>

/* The least n for which the number is below 2^n. */
static inline int cut_bits_of(uint64_t number) {
    return number == 0 ? 0 : 64 - __builtin_clzll(number);
}

#endif
