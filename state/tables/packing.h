/* state/tables/packing.h: a column as bytes. Each value becomes a code of a fixed number of bits,
 * so any row is read in place, without decoding its neighbours:
 *
 *     int, bool, timestamp   base + step * code
 *     float                  (base + code) / step if exact for all; else the bits base + code
 *     string                 the one at offset `code` in the column's heap, which holds each once
 */
#ifndef CUT_STATE_TABLES_PACKING_H
#define CUT_STATE_TABLES_PACKING_H

#include "base/batch.h"
#include "base/wire.h"
#include "state/tables/codes.h"

/* A view of a packed column; or, with codes of 64 bits, of a plain one. */
typedef struct {
    const char *codes;
    unsigned code_bits;
    uint64_t mask, base, step;
    double divisor;           /* 0 unless floats are kept as decimals. */
    const uint8_t *null_bits; /* At most one of these two. */
    const uint8_t *null_bytes;
    cut_bytes heap; /* Only for packed strings. */
} cut_packed;

/* A view of packed rows, whose columns are known from elsewhere. */
typedef struct {
    size_t rows;
    cut_packed *columns;
} cut_packed_rows;

/* What comes before a packed column's bytes. */
typedef struct __attribute__((packed)) {
    uint8_t code_bits;
    uint8_t has_nulls;
    uint32_t step; /* For floats: the power of ten, or 0 for their bits. */
    uint64_t base;
    uint32_t heap_bytes;
} cut_packed_header;

/* A column that is ready to be packed: each row's code is its number less the header's base. */
typedef struct {
    cut_packed_header header;
    const cut_cell *numbers;
    cut_buffer heap; /* The caller frees it. */
} cut_recoded;

/* Returns false, with nothing to free, if the heap would take more than most_heap_bytes. */
bool cut_recode(const cut_column *column, size_t rows, size_t most_heap_bytes, cut_arena *arena,
                cut_recoded *out);
/* How to read such codes, but for where they and the NULLs lie. */
cut_packed cut_packed_of(cut_packed_header header, cut_type type, const char *heap);

void cut_pack_column(const cut_column *column, size_t rows, cut_buffer *out, cut_arena *arena);
/* Appends the row count and then each column. arena is for working space. */
void cut_pack_rows(const cut_batch *rows, cut_buffer *out, cut_arena *arena);
/* Fills out->columns, which has room for shape's, and points them into the wire's bytes. */
void cut_packed_rows_open(cut_wire *wire, const cut_batch *shape, cut_packed_rows *out);
cut_packed cut_packed_plain(const cut_column *column);

static inline uint64_t cut_packed_code(const cut_packed *packed, size_t row) {
    return cut_code_at(packed->codes, packed->code_bits, packed->mask, row);
}

/* For a column with no NULLs that is not of floats. A string's bounds are not checked. */
static inline cut_cell cut_packed_at(const cut_packed *packed, size_t row) {
    return (cut_cell){.integer =
                          (int64_t)(packed->base + packed->step * cut_packed_code(packed, row))};
}

/* The first of the rows [first, end), which ascend, whose value is at least bound; else end. */
size_t cut_packed_lower_bound(const cut_packed *packed, size_t first, size_t end, int64_t bound);
static inline bool cut_packed_has_nulls(const cut_packed *packed) {
    return packed->null_bits || packed->null_bytes;
}
bool cut_heap_holds(cut_bytes heap, uint64_t offset);

/* Decodes `count` rows into out from row `at`. out has a nulls array if packed has NULLs.
 * Strings point into the packed bytes. False if one lies outside them. */
bool cut_unpack(const cut_packed *packed, size_t first, size_t count, cut_column *out, size_t at);
#endif
