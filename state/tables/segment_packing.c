/* A segment is soon read and dropped, so speed counts for more than size. All of its pieces code a
 * column alike, in whole bytes, and each code goes straight from its row to its piece. Only a
 * column of many strings is gathered first, and packed piece by piece. */
#include "state/tables/segment_packing.h"

#include "state/tables/packing.h"

/* Each piece has a copy of a shared heap, which may add so many bytes to a row. */
enum { SHARED_HEAP_BYTES_PER_ROW = 1 };

/* Bucket b has the rows that are listed from starts[b] up to starts[b + 1]. */
typedef struct {
    size_t count;
    uint32_t *rows;
    uint32_t starts[CUT_BUCKETS + 1];
} split;

typedef struct {
    const cut_column *column;
    bool is_shared;
    cut_recoded shared;
    cut_buffer own; /* Else each bucket's packed column, one after another. */
    size_t *own_ends;
} prepared;

static size_t rows_in(const split *rows, size_t bucket) {
    return rows->starts[bucket + 1] - rows->starts[bucket];
}

static void split_rows(const cut_batch *rows, cut_arena *arena, split *out) {
    const cut_cell *places = cut_batch_column(rows, CUT_COLUMN_PLACE)->cells;
    uint32_t count = (uint32_t)rows->rows;
    uint32_t *restrict listed = CUT_ARRAY(arena, uint32_t, count);
    uint32_t next[CUT_BUCKETS] = {0};
    for (uint32_t row = 0; row < count; row++) next[cut_bucket_of(places[row].integer)]++;
    *out = (split){count, listed, {0}};
    for (size_t i = 0; i < CUT_BUCKETS; i++) out->starts[i + 1] = out->starts[i] + next[i];
    memcpy(next, out->starts, sizeof next);
    for (uint32_t row = 0; row < count; row++)
        listed[next[cut_bucket_of(places[row].integer)]++] = row;
}

static void pack_each_bucket(const split *rows, prepared *column, cut_arena *arena) {
    column->own_ends = CUT_ARRAY(arena, size_t, CUT_BUCKETS);
    cut_arena work = {0};
    for (size_t i = 0; i < CUT_BUCKETS; i++) {
        cut_arena_reset(&work);
        cut_column piece = cut_column_gather(column->column, rows->rows + rows->starts[i],
                                             rows_in(rows, i), &work);
        if (rows_in(rows, i) > 0) cut_pack_column(&piece, rows_in(rows, i), &column->own, &work);
        column->own_ends[i] = column->own.size;
    }
    cut_arena_free(&work);
}

static prepared prepare(const cut_column *column, const split *rows, cut_arena *arena) {
    prepared out = {.column = column, .is_shared = true};
    if (column->id == CUT_COLUMN_PLACE) {
        out.shared =
            (cut_recoded){.header.code_bits = 32 - CUT_BUCKET_BITS, .numbers = column->cells};
        return out;
    }
    out.is_shared =
        cut_recode(column, rows->count, rows->count / CUT_BUCKETS * SHARED_HEAP_BYTES_PER_ROW,
                   arena, &out.shared);
    if (!out.is_shared) pack_each_bucket(rows, &out, arena);
    out.shared.header.code_bits = (uint8_t)((out.shared.header.code_bits + 7) / 8 * 8);
    return out;
}

static cut_bytes own_piece(const prepared *column, size_t bucket) {
    size_t start = bucket > 0 ? column->own_ends[bucket - 1] : 0;
    return (cut_bytes){column->own.bytes + start, column->own_ends[bucket] - start};
}

static size_t null_bytes(const prepared *column, size_t count) {
    return column->shared.header.has_nulls ? (count + 7) / 8 : 0;
}

static size_t piece_bytes(const prepared *column, size_t bucket, size_t count) {
    if (!column->is_shared) return own_piece(column, bucket).size;
    return sizeof column->shared.header + null_bytes(column, count) +
           cut_code_bytes(count, column->shared.header.code_bits) + column->shared.heap.size;
}

/* Each is written as a whole word. The next one overwrites what was too much, or else it falls in
 * the padding. */
static void write_codes(cut_packed_header header, const cut_cell *numbers, const uint32_t *rows,
                        size_t count, char *restrict out) {
    size_t width = header.code_bits / 8;
    size_t size = cut_code_bytes(count, header.code_bits);
    size_t padding = CUT_MIN(size, 2 * sizeof(uint64_t));
    memset(out + size - padding, 0, padding);
    if (width == 0) return;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint64_t code = (uint64_t)numbers[rows[i]].integer - header.base;
        memcpy(out + i * width, &code, sizeof code);
    }
}

static void write_shared(const prepared *column, size_t bucket, const uint32_t *rows, size_t count,
                         char *out) {
    cut_packed_header header = column->shared.header;
    if (column->column->id == CUT_COLUMN_PLACE) header.base = bucket << header.code_bits;
    uint8_t *null_bits = memset(mempcpy(out, &header, sizeof header), 0, null_bytes(column, count));
    for (size_t i = 0; header.has_nulls && i < count; i++)
        null_bits[i / 8] |= (uint8_t)(column->column->nulls[rows[i]] << (i % 8));
    char *codes = (char *)null_bits + null_bytes(column, count);
    write_codes(header, column->shared.numbers, rows, count, codes);
    if (header.heap_bytes > 0)
        memcpy(codes + cut_code_bytes(count, header.code_bits), column->shared.heap.bytes,
               header.heap_bytes);
}

/* Moves each bucket's place in `next` past it. One column at a time stays in the cache. */
static void write_column(const prepared *column, const split *rows, char **next) {
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++) {
        size_t count = rows_in(rows, bucket);
        if (count == 0) continue;
        size_t size = piece_bytes(column, bucket, count);
        if (column->is_shared)
            write_shared(column, bucket, rows->rows + rows->starts[bucket], count, next[bucket]);
        if (!column->is_shared) memcpy(next[bucket], own_piece(column, bucket).bytes, size);
        next[bucket] += size;
    }
}

/* Adds the start of each piece, and room for its columns, at which it points `next`. */
static void lay_out(const prepared *columns, size_t width, const split *rows, cut_buffer *out,
                    char **next) {
    size_t offsets[CUT_BUCKETS] = {0};
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++) {
        size_t count = rows_in(rows, bucket);
        if (count == 0) continue;
        size_t size = 0;
        for (size_t i = 0; i < width; i++) size += piece_bytes(&columns[i], bucket, count);
        cut_wire_add(out, bucket);
        cut_wire_add(out, sizeof(uint64_t) + size);
        cut_wire_add(out, count);
        cut_buffer_room(out, size);
        offsets[bucket] = out->size;
        out->size += size;
    }
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++)
        next[bucket] = out->bytes + offsets[bucket];
}

void cut_pack_segment(const cut_batch *rows, cut_buffer *out, cut_arena *arena) {
    if (rows->rows == 0) return;
    split by_bucket;
    split_rows(rows, arena, &by_bucket);
    prepared *columns = CUT_ARRAY(arena, prepared, rows->width);
    for (size_t i = 0; i < rows->width; i++)
        columns[i] = prepare(&rows->columns[i], &by_bucket, arena);
    char *next[CUT_BUCKETS];
    lay_out(columns, rows->width, &by_bucket, out, next);
    for (size_t i = 0; i < rows->width; i++) {
        write_column(&columns[i], &by_bucket, next);
        cut_buffer_free(&columns[i].shared.heap);
        cut_buffer_free(&columns[i].own);
    }
}
