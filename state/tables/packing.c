/* A packed column:
 *
 *     header | null bitmap, if any | codes (codes.h) | string heap */
#include "state/tables/packing.h"

#include "base/processor.h"
#include "base/timestamp.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_ROWS = 1 << 30 };

/* The values, with each NULL's replaced by another row's, which costs no bits. */
CUT_FOR_EACH_PROCESSOR static const cut_cell *without_nulls(const cut_column *column, size_t rows,
                                                            cut_arena *arena) {
    const uint8_t *present = memchr(column->nulls, 0, rows);
    cut_cell filler = present ? column->cells[present - column->nulls] : (cut_cell){0};
    cut_cell *restrict cells = CUT_ARRAY(arena, cut_cell, rows);
    const cut_cell *given = column->cells;
    const uint8_t *nulls = column->nulls;
    for (size_t row = 0; row < rows; row++) {
        int64_t is_null = -(int64_t)nulls[row];
        cells[row].integer = (filler.integer & is_null) | (given[row].integer & ~is_null);
    }
    return cells;
}

/* Inlined, so that the division is by a constant. */
static inline bool divide_exactly(const cut_cell *values, size_t rows, int64_t by, cut_cell *out) {
    for (size_t row = 0; row < rows; row++) {
        out[row].integer = values[row].integer / by;
        if (out[row].integer * by != values[row].integer) return false;
    }
    return true;
}

/* Most timestamps are whole seconds or milliseconds. Returns 0 when these are neither. */
static uint32_t coarsen_times(const cut_cell *values, size_t rows, cut_cell *out) {
    if (divide_exactly(values, rows, CUT_SECOND_US, out)) return CUT_SECOND_US;
    return divide_exactly(values, rows, 1000, out) ? 1000 : 0;
}

/* Adding this to a whole number below 2^51 leaves that in the low bits of a double. Unlike a
 * conversion, it can be done to a vector on every processor. */
static const cut_cell whole_offset = {.real = 0x1.8p52};

CUT_FOR_EACH_PROCESSOR static bool scale_exactly(const cut_cell *restrict values, size_t rows,
                                                 double by, cut_cell *restrict out) {
    int64_t faults = 0;
    for (size_t row = 0; row < rows; row++) {
        double value = 0;
        int64_t bits = 0;
        memcpy(&value, &values[row], sizeof value);
        memcpy(&bits, &values[row], sizeof bits);
        cut_cell rounded = {.real = value * by + whole_offset.real};
        cut_cell back = {.real = (rounded.real - whole_offset.real) / by};
        out[row].integer = (int64_t)((uint64_t)rounded.integer - (uint64_t)whole_offset.integer);
        faults |= (back.integer ^ bits) | !(fabs(value * by) < 0x1p51);
    }
    return faults == 0;
}

CUT_FOR_EACH_PROCESSOR static void divide_wholes(int64_t *cells, size_t rows, double by) {
    for (size_t row = 0; row < rows; row++) {
        cut_cell shifted = {.integer =
                                (int64_t)((uint64_t)cells[row] + (uint64_t)whole_offset.integer)};
        cut_cell value = {.real = (shifted.real - whole_offset.real) / by};
        cells[row] = value.integer;
    }
}

/* Most floats are prices and the like, with few decimals. Returns 0 when these are not. */
static uint32_t scale_decimals(const cut_cell *values, size_t rows, cut_cell *out) {
    enum { TRIAL_ROWS = 8 };
    static const uint32_t powers[] = {1, 100, 10000, 1000000};
    for (size_t i = 0; i < CUT_COUNT_OF(powers); i++) {
        if (scale_exactly(values, CUT_MIN(rows, TRIAL_ROWS), powers[i], out) &&
            scale_exactly(values, rows, powers[i], out))
            return powers[i];
    }
    return 0;
}

static bool heap_has_at(const cut_buffer *heap, size_t offset, const cut_string *string) {
    const cut_string *held = (const cut_string *)(heap->bytes + offset);
    return held->size == string->size && memcmp(held->bytes, string->bytes, string->size) == 0;
}

/* Each of `ends` is an offset in the heap plus one, or 0 while it is free. */
static uint32_t find_or_add(cut_buffer *heap, uint32_t *ends, size_t slots,
                            const cut_string *string) {
    size_t slot = XXH3_64bits(string->bytes, string->size) & (slots - 1);
    while (ends[slot] && !heap_has_at(heap, ends[slot] - 1, string)) {
        slot = (slot + 1) & (slots - 1);
    }
    if (!ends[slot]) {
        ends[slot] = (uint32_t)heap->size + 1;
        cut_buffer_add(heap, string, sizeof *string + string->size);
        CUT_ASSERT(heap->size < UINT32_MAX);
    }
    return ends[slot] - 1;
}

/* Adds each distinct string to the heap once, and gives each row its offset. Equal strings that
 * were packed before are mostly one pointer, which spares reading them. */
static bool fill_heap(const cut_cell *values, size_t rows, size_t most_bytes, cut_buffer *heap,
                      cut_cell *restrict out, cut_arena *arena) {
    enum { SEEN_BITS = 6, ROWS_AHEAD = 12 };
    static const cut_string empty = {0};
    size_t slots = 16;
    while (slots < 2 * CUT_MIN(rows, most_bytes)) slots *= 2;
    uint32_t *ends = CUT_ZEROED(arena, uint32_t, slots);
    struct {
        const cut_string *string;
        size_t offset;
    } seen[1 << SEEN_BITS] = {0};
    for (uint32_t row = 0; row < rows; row++) {
        const cut_string *string = values[row].string ? values[row].string : &empty;
        size_t slot = cut_cell_slot(values[row], SEEN_BITS);
        if (seen[slot].string != string) {
            /* Rows that were split into buckets have their strings all over memory. */
            __builtin_prefetch(values[CUT_MIN(row + ROWS_AHEAD, rows - 1)].string);
            seen[slot].string = string;
            seen[slot].offset = find_or_add(heap, ends, slots, string);
            if (heap->size > most_bytes) return false;
        }
        out[row].integer = (int64_t)seen[slot].offset;
    }
    return true;
}

static void add_null_bits(const uint8_t *nulls, size_t rows, cut_buffer *out) {
    size_t size = (rows + 7) / 8;
    uint8_t *bits = memset(cut_buffer_room(out, size), 0, size);
    for (size_t row = 0; row < rows; row++) bits[row / 8] |= (uint8_t)(nulls[row] << (row % 8));
    out->size += size;
}

bool cut_recode(const cut_column *column, size_t rows, size_t most_heap_bytes, cut_arena *arena,
                cut_recoded *out) {
    bool has_nulls = column->nulls && memchr(column->nulls, 1, rows);
    const cut_cell *values = has_nulls ? without_nulls(column, rows, arena) : column->cells;
    cut_buffer heap = {0};
    uint32_t step = 0;
    if (column->type == CUT_TIMESTAMP || column->type == CUT_FLOAT ||
        cut_type_has_bytes(column->type)) {
        cut_cell *recoded = CUT_ARRAY(arena, cut_cell, rows);
        if (column->type == CUT_TIMESTAMP) step = coarsen_times(values, rows, recoded);
        if (column->type == CUT_FLOAT) step = scale_decimals(values, rows, recoded);
        if (cut_type_has_bytes(column->type) &&
            !fill_heap(values, rows, most_heap_bytes, &heap, recoded, arena)) {
            cut_buffer_free(&heap);
            return false;
        }
        if (step != 0 || heap.size > 0) values = recoded;
    }
    cut_coding coding = cut_coding_of(values, rows);
    *out = (cut_recoded){
        {(uint8_t)coding.bits, has_nulls, step, coding.base, (uint32_t)heap.size}, values, heap};
    return true;
}

void cut_pack_column(const cut_column *column, size_t rows, cut_buffer *out, cut_arena *arena) {
    cut_recoded recoded;
    CUT_ASSERT(cut_recode(column, rows, SIZE_MAX, arena, &recoded));
    cut_packed_header header = recoded.header;
    cut_buffer_add(out, &header, sizeof header);
    if (header.has_nulls) add_null_bits(column->nulls, rows, out);
    size_t code_bytes = cut_code_bytes(rows, header.code_bits);
    cut_codes_write((cut_coding){header.code_bits, header.base, 1}, recoded.numbers, rows,
                    cut_buffer_room(out, code_bytes));
    out->size += code_bytes;
    cut_buffer_add(out, recoded.heap.bytes, recoded.heap.size);
    cut_buffer_free(&recoded.heap);
}

void cut_pack_rows(const cut_batch *rows, cut_buffer *out, cut_arena *arena) {
    cut_wire_add(out, rows->rows);
    for (size_t i = 0; i < rows->width; i++)
        cut_pack_column(&rows->columns[i], rows->rows, out, arena);
}

static inline void describe(cut_packed_header header, cut_type type, const char *heap,
                            cut_packed *out) {
    bool has_step = type == CUT_TIMESTAMP && header.step != 0;
    bool has_bytes = cut_type_has_bytes(type);
    out->code_bits = header.code_bits;
    out->mask = cut_code_mask(header.code_bits);
    out->step = has_step ? header.step : 1;
    out->base = has_bytes ? (uintptr_t)heap : header.base * out->step;
    out->divisor = type == CUT_FLOAT ? header.step : 0;
    out->heap = has_bytes ? (cut_bytes){heap, header.heap_bytes} : (cut_bytes){0};
}

cut_packed cut_packed_of(cut_packed_header header, cut_type type, const char *heap) {
    cut_packed packed = {0};
    describe(header, type, heap, &packed);
    return packed;
}

static void open_column(cut_wire *wire, cut_type type, size_t rows, cut_packed *out) {
    cut_packed_header header;
    cut_wire_copy(wire, &header, sizeof header);
    unsigned bits = header.code_bits;
    if (bits > CUT_WIDEST_UNALIGNED_BITS && bits != 64) wire->damaged = true;
    out->null_bytes = NULL;
    out->null_bits =
        header.has_nulls ? (const uint8_t *)cut_wire_take(wire, (rows + 7) / 8).bytes : NULL;
    out->codes = cut_wire_take(wire, cut_code_bytes(rows, bits)).bytes;
    cut_bytes heap =
        cut_type_has_bytes(type) ? cut_wire_take(wire, header.heap_bytes) : (cut_bytes){0};
    header.heap_bytes = (uint32_t)heap.size;
    describe(header, type, heap.bytes, out);
}

void cut_packed_rows_open(cut_wire *wire, const cut_batch *shape, cut_packed_rows *out) {
    out->rows = cut_wire_number(wire);
    if (out->rows > MOST_ROWS) wire->damaged = true;
    for (size_t i = 0; !wire->damaged && i < shape->width; i++) {
        open_column(wire, shape->columns[i].type, out->rows, &out->columns[i]);
    }
}

cut_packed cut_packed_plain(const cut_column *column) {
    return (cut_packed){
        .codes = (const char *)column->cells,
        .code_bits = 64,
        .mask = UINT64_MAX,
        .step = 1,
        .null_bytes = column->nulls,
    };
}

size_t cut_packed_lower_bound(const cut_packed *packed, size_t first, size_t end, int64_t bound) {
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (cut_packed_at(packed, middle).integer < bound) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

bool cut_heap_holds(cut_bytes heap, uint64_t offset) {
    if (heap.size < sizeof(cut_string) || offset > heap.size - sizeof(cut_string)) return false;
    const cut_string *string = (const cut_string *)(heap.bytes + offset);
    return string->size <= heap.size - sizeof(cut_string) - offset;
}

static void unpack_nulls(const cut_packed *packed, size_t first, size_t count, cut_cell *cells,
                         uint8_t *nulls) {
    if (packed->null_bytes) {
        memcpy(nulls, packed->null_bytes + first, count);
    } else if (!packed->null_bits) {
        memset(nulls, 0, count);
    } else {
        for (size_t i = 0; i < count; i++) {
            nulls[i] = (packed->null_bits[(first + i) / 8] >> ((first + i) % 8)) & 1;
            cells[i].integer = nulls[i] ? 0 : cells[i].integer;
        }
    }
}

static bool heap_holds_all(cut_bytes heap, const cut_cell *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!cut_heap_holds(heap, (uint64_t)cells[i].integer - (uintptr_t)heap.bytes)) return false;
    }
    return true;
}

bool cut_unpack(const cut_packed *packed, size_t first, size_t count, cut_column *out, size_t at) {
    const cut_packed column = *packed; /* A copy that the stores below cannot alias. */
    cut_cell *cells = out->cells + at;
    cut_codes_read((cut_coding){column.code_bits, column.base, column.step}, column.codes, first,
                   count, cells);
    if (column.divisor != 0) divide_wholes(&cells->integer, count, column.divisor);
    if (column.heap.bytes && !heap_holds_all(column.heap, cells, count)) return false;
    if (out->nulls) unpack_nulls(&column, first, count, cells, out->nulls + at);
    return true;
}
