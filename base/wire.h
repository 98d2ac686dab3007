/* base/wire.h: numbers and strings in stored values: little-endian, and read with every length
 * checked. */
#ifndef CUT_BASE_WIRE_H
#define CUT_BASE_WIRE_H

#include "base/arena.h"
#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored numbers are copied as they are");

static inline void cut_wire_add(cut_buffer *out, uint64_t number) {
    cut_buffer_add(out, &number, sizeof number);
}

static inline void cut_wire_add_bytes(cut_buffer *out, const char *bytes, size_t size) {
    cut_wire_add(out, size);
    if (bytes) cut_buffer_add(out, bytes, size);
}

static inline void cut_wire_add_text(cut_buffer *out, const char *text) {
    cut_wire_add_bytes(out, text, text ? strlen(text) : 0);
}

/* A read past the end gives zeros and sets damaged, so a decoder checks once, when it is done. */
typedef struct {
    cut_bytes rest;
    bool damaged;
} cut_wire;

static inline cut_bytes cut_wire_take(cut_wire *wire, uint64_t size) {
    if (size > wire->rest.size) {
        wire->damaged = true;
        size = 0;
    }
    cut_bytes taken = {wire->rest.bytes, size};
    wire->rest = (cut_bytes){wire->rest.bytes + size, wire->rest.size - size};
    return taken;
}

static inline void cut_wire_copy(cut_wire *wire, void *out, size_t size) {
    cut_bytes taken = cut_wire_take(wire, size);
    if (taken.size == size) {
        memcpy(out, taken.bytes, size);
    } else {
        memset(out, 0, size);
    }
}

static inline uint64_t cut_wire_number(cut_wire *wire) {
    uint64_t number;
    cut_wire_copy(wire, &number, sizeof number);
    return number;
}

/* For a number that an older format ends before. */
static inline int64_t cut_wire_number_or(cut_wire *wire, int64_t otherwise) {
    return wire->rest.size > 0 ? (int64_t)cut_wire_number(wire) : otherwise;
}

static inline cut_bytes cut_wire_bytes(cut_wire *wire) {
    return cut_wire_take(wire, cut_wire_number(wire));
}

/* From malloc. */
static inline char *cut_wire_text(cut_wire *wire) {
    cut_bytes text = cut_wire_bytes(wire);
    return (char *)memcpy(cut_alloc(text.size + 1, 1), text.bytes, text.size);
}

static inline char *cut_wire_text_in(cut_wire *wire, cut_arena *arena) {
    cut_bytes text = cut_wire_bytes(wire);
    return cut_arena_copy(arena, text.bytes, text.size);
}

#define CUT_DAMAGED(err, what)                                                                     \
    CUT_FAIL(                                                                                      \
        err, CUT_CORRUPT,                                                                          \
        "the store is damaged: %s cannot be read; restore a backup, or ingest into a new store",   \
        what)

#endif
