#include "ingest/decode/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool cut_base64_decode(cut_bytes text, cut_arena *arena, cut_bytes *out) {
    while (text.size > 0 && text.bytes[text.size - 1] == '=') text.size--;
    char *bytes = cut_arena_alloc(arena, text.size + 1);
    *out = (cut_bytes){bytes, 0};
    unsigned bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = memchr(digits, text.bytes[i], sizeof digits - 1);
        if (!digit) return false;
        bits = bits << 6 | (unsigned)(digit - digits);
        bit_count += 6;
        if (bit_count < 8) continue;
        bit_count -= 8;
        bytes[out->size++] = (char)(bits >> bit_count);
    }
    return true;
}

void cut_base64_add(cut_buffer *out, cut_bytes bytes) {
    for (size_t first = 0; first < bytes.size; first += 3) {
        size_t count = CUT_MIN(bytes.size - first, 3);
        unsigned bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (unsigned)(uint8_t)bytes.bytes[first + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            cut_buffer_add_byte(out, (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '='));
    }
}
