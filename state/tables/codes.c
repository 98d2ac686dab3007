#include "state/tables/codes.h"

#include "base/bits.h"
#include "base/macros.h"
#include "base/processor.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

CUT_FOR_EACH_PROCESSOR static uint64_t find_spread(const cut_cell *values, size_t count,
                                                   int64_t *out_least) {
    int64_t least = count > 0 ? values[0].integer : 0;
    int64_t greatest = least;
    for (size_t i = 0; i < count; i++) {
        least = CUT_MIN(least, values[i].integer);
        greatest = CUT_MAX(greatest, values[i].integer);
    }
    *out_least = least;
    return (uint64_t)greatest - (uint64_t)least;
}

cut_coding cut_coding_of(const cut_cell *values, size_t count) {
    int64_t least = 0;
    uint64_t spread = find_spread(values, count, &least);
    unsigned bits = (unsigned)cut_bits_of(spread);
    return (cut_coding){bits > CUT_WIDEST_UNALIGNED_BITS ? 64 : bits, (uint64_t)least, 1};
}

typedef struct {
    char *next;
    uint64_t word;
    unsigned used;
} bit_writer;

/* Takes at most 56 bits. */
static inline void write_bits(bit_writer *writer, uint64_t code, unsigned bits) {
    writer->word |= code << writer->used;
    memcpy(writer->next, &writer->word, sizeof writer->word);
    writer->used += bits;
    writer->next += writer->used / 8;
    writer->word >>= writer->used & ~7U;
    writer->used %= 8;
}

/* Each write waits for the one before, so narrow codes are first joined into groups. */
static inline __attribute__((always_inline)) void
write_groups(cut_coding coding, const cut_cell *values, size_t count, unsigned group, char *out) {
    bit_writer writer = {.next = out};
    size_t i = 0;
    for (; i + group <= count; i += group) {
        uint64_t codes = 0;
        for (unsigned k = 0; k < group; k++)
            codes |= ((uint64_t)values[i + k].integer - coding.base) << (k * coding.bits);
        write_bits(&writer, codes, group * coding.bits);
    }
    for (; i < count; i++)
        write_bits(&writer, (uint64_t)values[i].integer - coding.base, coding.bits);
}

static inline __attribute__((always_inline)) void write_whole_bytes(uint64_t base,
                                                                    const cut_cell *restrict values,
                                                                    size_t count, size_t size,
                                                                    char *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t code = (uint64_t)values[i].integer - base;
        if (size == sizeof(uint8_t)) out[i] = (char)code;
        uint16_t quarter = (uint16_t)code;
        uint32_t half = (uint32_t)code;
        if (size == sizeof quarter) memcpy(out + i * size, &quarter, sizeof quarter);
        if (size == sizeof half) memcpy(out + i * size, &half, sizeof half);
        if (size == sizeof code) memcpy(out + i * size, &code, sizeof code);
    }
}

CUT_FOR_EACH_PROCESSOR static void write_codes(cut_coding coding, const cut_cell *values,
                                               size_t count, char *out) {
    switch (coding.bits) {
    case 0: break;
    case 8: write_whole_bytes(coding.base, values, count, 1, out); break;
    case 16: write_whole_bytes(coding.base, values, count, 2, out); break;
    case 32: write_whole_bytes(coding.base, values, count, 4, out); break;
    case 64: write_whole_bytes(coding.base, values, count, 8, out); break;
    default:
        if (4 * coding.bits <= CUT_WIDEST_UNALIGNED_BITS) {
            write_groups(coding, values, count, 4, out);
        } else if (2 * coding.bits <= CUT_WIDEST_UNALIGNED_BITS) {
            write_groups(coding, values, count, 2, out);
        } else {
            write_groups(coding, values, count, 1, out);
        }
    }
}

void cut_codes_write(cut_coding coding, const cut_cell *values, size_t count, char *out) {
    size_t size = cut_code_bytes(count, coding.bits);
    size_t padding = CUT_MIN(size, 2 * sizeof(uint64_t));
    memset(out + size - padding, 0, padding);
    write_codes(coding, values, count, out);
}

static inline void read_singly(cut_coding coding, const char *codes, size_t first, size_t count,
                               cut_cell *out) {
    uint64_t mask = cut_code_mask(coding.bits);
    for (size_t i = 0; i < count; i++)
        out[i].integer =
            (int64_t)(coding.base + coding.step * cut_code_at(codes, coding.bits, mask, first + i));
}

#ifdef __x86_64__
/* Where four codes lie within every eight, which take a whole number of bytes. Each half of a
 * vector is loaded from where a pair of them starts. */
typedef struct {
    size_t low_byte, high_byte;
    __m256i shuffle, shifts;
} four_codes;

__attribute__((target("avx2"))) static inline four_codes locate_four(unsigned bits,
                                                                     unsigned first) {
    const uint64_t eight_bytes = UINT64_C(0x0706050403020100);
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    unsigned at[4] = {first * bits, (first + 1) * bits, (first + 2) * bits, (first + 3) * bits};
    uint64_t second = eight_bytes + each_byte * (at[1] / 8 - at[0] / 8);
    uint64_t fourth = eight_bytes + each_byte * (at[3] / 8 - at[2] / 8);
    return (four_codes){at[0] / 8, at[2] / 8,
                        _mm256_set_epi64x((int64_t)fourth, (int64_t)eight_bytes, (int64_t)second,
                                          (int64_t)eight_bytes),
                        _mm256_set_epi64x(at[3] % 8, at[2] % 8, at[1] % 8, at[0] % 8)};
}

__attribute__((target("avx2"))) static inline void
read_four(cut_coding coding, const four_codes *place, const char *eight, cut_cell *out) {
    __m256i codes = _mm256_loadu2_m128i((const void *)(eight + place->high_byte),
                                        (const void *)(eight + place->low_byte));
    codes = _mm256_srlv_epi64(_mm256_shuffle_epi8(codes, place->shuffle), place->shifts);
    codes = _mm256_and_si256(codes, _mm256_set1_epi64x((int64_t)cut_code_mask(coding.bits)));
    if (coding.step != 1) {
        __m256i step = _mm256_set1_epi64x((int64_t)coding.step);
        __m256i high = _mm256_mul_epu32(_mm256_srli_epi64(codes, 32), step);
        codes = _mm256_add_epi64(_mm256_mul_epu32(codes, step), _mm256_slli_epi64(high, 32));
    }
    _mm256_storeu_si256((void *)out,
                        _mm256_add_epi64(codes, _mm256_set1_epi64x((int64_t)coding.base)));
}

/* Returns how many it read. It leaves those whose loads would go past the last code's word. */
__attribute__((target("avx2"))) static size_t read_eights(cut_coding coding, const char *codes,
                                                          size_t count, cut_cell *out) {
    four_codes low = locate_four(coding.bits, 0);
    four_codes high = locate_four(coding.bits, 4);
    const char *end = codes + (count - 1) * coding.bits / 8 + sizeof(uint64_t);
    size_t i = 0;
    for (; i + 8 <= count && (size_t)(end - codes) >= high.high_byte + sizeof(__m128i);
         i += 8, codes += coding.bits) {
        read_four(coding, &low, codes, out + i);
        read_four(coding, &high, codes, out + i + 4);
    }
    return i;
}

/* Returns how many it read. */
static size_t read_by_vectors(cut_coding coding, const char *codes, size_t first, size_t count,
                              cut_cell *out) {
    enum { FEWEST = 32 };
    if (count < FEWEST || !__builtin_cpu_supports("avx2")) return 0;
    size_t lead = -first % 8;
    read_singly(coding, codes, first, lead, out);
    return lead +
           read_eights(coding, codes + (first + lead) / 8 * coding.bits, count - lead, out + lead);
}
#else
#define read_by_vectors(...) 0
#endif

void cut_codes_read(cut_coding coding, const char *codes, size_t first, size_t count,
                    cut_cell *out) {
    if (coding.bits == 64 && coding.base == 0 && coding.step == 1) {
        memcpy(out, codes + first * sizeof *out, count * sizeof *out);
    } else if (coding.bits == 0) {
        for (size_t i = 0; i < count; i++) out[i].integer = (int64_t)coding.base;
    } else {
        size_t done = read_by_vectors(coding, codes, first, count, out);
        read_singly(coding, codes, first + done, count - done, out + done);
    }
}
