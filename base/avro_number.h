/* base/avro_number.h: Avro's variable-length integers, and the strings that start with one. */
#ifndef CUT_BASE_AVRO_NUMBER_H
#define CUT_BASE_AVRO_NUMBER_H

#include "base/buffer.h"

static inline void cut_avro_add_long(cut_buffer *out, int64_t value) {
    uint64_t rest = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    char *at = cut_buffer_room(out, 10);
    for (; rest >= 0x80; rest >>= 7) *at++ = (char)(rest | 0x80);
    *at++ = (char)rest;
    out->size = (size_t)(at - out->bytes);
}

static inline void cut_avro_add_bytes(cut_buffer *out, cut_bytes bytes) {
    cut_avro_add_long(out, (int64_t)bytes.size);
    cut_buffer_add(out, bytes.bytes, bytes.size);
}

/* A read past the end gives nothing and sets is_broken, so a decoder need not check each one. */
typedef struct {
    const char *at, *end;
    bool is_broken;
} cut_avro_input;

static inline cut_avro_input cut_avro_input_of(cut_bytes bytes) {
    return (cut_avro_input){bytes.bytes, bytes.bytes + bytes.size, false};
}

/* Reads a number of up to eight bytes with no loop, by closing the gaps between their bits. */
static inline bool cut_avro_long_in_word(cut_avro_input *input, uint64_t *out) {
    uint64_t word = 0;
    memcpy(&word, input->at, sizeof word);
    uint64_t lasts = ~word & UINT64_C(0x8080808080808080);
    if (lasts == 0) return false;
    input->at += __builtin_ctzll(lasts) / 8 + 1;
    word &= lasts ^ (lasts - 1);
    word = (word & UINT64_C(0x007F007F007F007F)) | (word & UINT64_C(0x7F007F007F007F00)) >> 1;
    word = (word & UINT64_C(0x00003FFF00003FFF)) | (word & UINT64_C(0x3FFF00003FFF0000)) >> 2;
    *out = (word & UINT64_C(0x0FFFFFFF)) | (word >> 32) << 28;
    return true;
}

static inline int64_t cut_avro_long(cut_avro_input *input) {
    uint64_t bits = 0;
    const char *at = input->at;
    if (at < input->end && (int8_t)*at >= 0) {
        input->at++;
        return *at >> 1 ^ -(*at & 1);
    }
    if (input->end - at >= (ptrdiff_t)sizeof bits && cut_avro_long_in_word(input, &bits))
        return (int64_t)(bits >> 1 ^ -(bits & 1));
    for (unsigned shift = 0; shift < 64 && at < input->end; shift += 7) {
        uint8_t byte = (uint8_t)*at++;
        bits |= (uint64_t)(byte & 0x7F) << shift;
        if (byte >= 0x80) continue;
        input->at = at;
        return (int64_t)(bits >> 1 ^ -(bits & 1));
    }
    input->is_broken = true;
    return 0;
}

static inline cut_bytes cut_avro_take(cut_avro_input *input, uint64_t size) {
    if (size > (uint64_t)(input->end - input->at)) {
        input->is_broken = true;
        size = 0;
    }
    input->at += size;
    return (cut_bytes){input->at - size, size};
}

static inline cut_bytes cut_avro_bytes(cut_avro_input *input) {
    return cut_avro_take(input, (uint64_t)cut_avro_long(input));
}

#endif
