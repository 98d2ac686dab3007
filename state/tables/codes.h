/* state/tables/codes.h: numbers as codes of a fixed number of bits, one after another, least bit
 * first. They are padded to whole words and one more, so a code can be read with one unaligned
 * 8-byte load. For the same reason a code has at most 56 bits, or else all 64. */
#ifndef CUT_STATE_TABLES_CODES_H
#define CUT_STATE_TABLES_CODES_H

#include "base/value.h"

#include <string.h>

enum { CUT_WIDEST_UNALIGNED_BITS = 56 };

static inline size_t cut_code_bytes(size_t count, unsigned bits) {
    return (count * bits + 63) / 64 * 8 + 8;
}

static inline uint64_t cut_code_mask(unsigned bits) {
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline uint64_t cut_code_at(const char *codes, unsigned bits, uint64_t mask, size_t index) {
    size_t bit = index * bits;
    uint64_t word;
    memcpy(&word, codes + bit / 8, sizeof word);
    return (word >> (bit % 8)) & mask;
}

/* A value is base + step * code. The step has at most 32 bits. */
typedef struct {
    unsigned bits;
    uint64_t base, step;
} cut_coding;

/* The coding with a step of 1 and the fewest bits that holds the values. */
cut_coding cut_coding_of(const cut_cell *values, size_t count);
/* Takes such a coding, or one with more bits. out has room for cut_code_bytes. */
void cut_codes_write(cut_coding coding, const cut_cell *values, size_t count, char *out);
void cut_codes_read(cut_coding coding, const char *codes, size_t first, size_t count,
                    cut_cell *out);

#endif
