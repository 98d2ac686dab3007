/* base/byte_search.h: compares sixteen bytes of text at once. */
#ifndef CUT_BASE_BYTE_SEARCH_H
#define CUT_BASE_BYTE_SEARCH_H

#include <stdint.h>
#include <string.h>

enum { CUT_VECTOR_BYTES = 16 };

/* A comparison of two gives -1 in each byte where it holds. */
typedef signed char cut_byte_vector __attribute__((vector_size(CUT_VECTOR_BYTES)));

static inline cut_byte_vector cut_byte_vector_at(const char *text) {
    cut_byte_vector bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

/* A bit for each byte in which a comparison held, the first byte's lowest. */
static inline uint32_t cut_byte_vector_bits(cut_byte_vector found) {
#ifdef __SSE2__
    typedef char plain_vector __attribute__((vector_size(CUT_VECTOR_BYTES)));
    return (uint32_t)__builtin_ia32_pmovmskb128((plain_vector)found);
#else
    uint32_t bits = 0;
    for (int i = 0; i < CUT_VECTOR_BYTES; i++) bits |= (uint32_t)(found[i] & 1) << i;
    return bits;
#endif
}

#endif
