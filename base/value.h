/* base/value.h: values. Every value is one 8-byte cell, whatever its type, so that
 * sorting, gathering and joining never ask what they are moving. */
#ifndef CUT_BASE_VALUE_H
#define CUT_BASE_VALUE_H

#include "base/arena.h"
#include "base/type.h"

#include <stdbool.h>
#include <stdint.h>

/* Packed, so that a cell can point into the middle of a stored page. No NUL follows the bytes. */
typedef struct __attribute__((packed)) {
    uint32_t size;
    char bytes[];
} cut_string;

typedef union {
    int64_t integer;
    double real;
    const cut_string *string;
} cut_cell;

const cut_string *cut_string_new(cut_arena *arena, const void *bytes, size_t size);
int cut_string_compare(const cut_string *a, const cut_string *b); /* By bytes. */

/* Negative, zero or positive. Neither cell is NULL. */
static inline int cut_cell_compare(cut_type type, cut_cell a, cut_cell b) {
    if (type == CUT_FLOAT) return (a.real > b.real) - (a.real < b.real);
    if (cut_type_has_bytes(type)) return cut_string_compare(a.string, b.string);
    return (a.integer > b.integer) - (a.integer < b.integer);
}

/* Which of 2^slot_bits slots a cell's own bits fall in. Only for tables in memory. */
static inline size_t cut_cell_slot(cut_cell cell, int slot_bits) {
    return (uint64_t)cell.integer * UINT64_C(0x9E3779B97F4A7C15) >> (64 - slot_bits);
}

/* The same value, with its bytes (if it has any) in arena. */
cut_cell cut_cell_copy(cut_type type, cut_cell cell, cut_arena *arena);

#endif
