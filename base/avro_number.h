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

static inline int64_t cut_avro_long(cut_avro_input *input) {
    uint64_t bits = 0;
    const char *at = input->at;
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
