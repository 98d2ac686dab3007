/* A search costs a wait for memory at each line that it reads, so a key lies beside its outputs, in
 * a record of packed codes. A bucket's places are cut into equal slots, and a directory lists where
 * each slot's records start. Many keys are searched in step, so that their waits overlap. */
#include "engine/eval/reduced_table.h"

#include "base/processor.h"
#include "engine/eval/rows.h"
#include "state/tables/packing.h"

enum { KEYS_PER_SLOT = 2, FIRST_TRIES = 4, PLACE_BITS = 32 - CUT_BUCKET_BITS, KEYS_IN_STEP = 256 };

/* Where a column lies in one bucket's records, and how it is coded. See packing.h. */
typedef struct {
    uint64_t mask, base;
    double divisor;
    uint32_t step, code_bit, null_bit, has_nulls;
} field;

typedef struct {
    const char *directory, *records;
    uint32_t slot_count, directory_bits, key_count, record_bytes;
} bucket_of_records;

struct cut_reduced_table {
    cut_spill *spill;
    size_t room_bytes;
    atomic_size_t used_bytes;
    cut_batch shape; /* The key, and then the outputs. */
    field (*fields)[CUT_BUCKETS];
    bucket_of_records buckets[CUT_BUCKETS];
    cut_arena arena;
};

cut_reduced_table *cut_reduced_table_new(const cut_program *program, cut_column_id key,
                                         const cut_computed_list *outputs) {
    cut_reduced_table *table = cut_alloc(1, sizeof *table);
    table->spill = program->spill;
    table->room_bytes = cut_spill_room(program->spill);
    cut_batch *shape = &table->shape;
    shape->columns = CUT_ARRAY(&table->arena, cut_column, 1 + outputs->count);
    shape->columns[shape->width++] =
        (cut_column){.id = key, .type = cut_program_type(program, key)};
    CUT_EACH(output, *outputs)
        shape->columns[shape->width++] =
            (cut_column){.id = output->id, .type = cut_program_type(program, output->id)};
    table->fields = cut_arena_alloc(&table->arena, shape->width * sizeof *table->fields);
    return table;
}

static inline size_t slot_of(int64_t place, size_t slot_count) {
    return ((size_t)place & ((1 << PLACE_BITS) - 1)) * slot_count >> PLACE_BITS;
}

/* It has one more entry than there are slots, so that each ends where the next starts. */
static void write_directory(const bucket_of_records *bucket, const cut_cell *places, char *out,
                            cut_arena *arena) {
    size_t slots = bucket->slot_count;
    cut_cell *starts = CUT_ZEROED(arena, cut_cell, slots + 1);
    for (size_t key = 0, keys = bucket->key_count; key < keys; key++)
        starts[slot_of(places[key].integer, slots) + 1].integer = (int64_t)key + 1;
    int64_t start = 0;
    for (size_t slot = 0; slot <= slots; slot++)
        starts[slot].integer = start = CUT_MAX(start, starts[slot].integer);
    cut_codes_write((cut_coding){bucket->directory_bits, 0, 1}, starts, slots + 1, out);
}

/* Gives each column its bits, and returns the bytes of a record. A code of 64 bits starts a byte.
 */
static uint32_t lay_out_record(cut_reduced_table *table, size_t bucket,
                               const cut_recoded *columns) {
    uint32_t bit = 0;
    for (size_t i = 0; i < table->shape.width; i++) {
        cut_packed_header header = columns[i].header;
        if (header.code_bits > CUT_WIDEST_UNALIGNED_BITS) bit = (bit + 7) / 8 * 8;
        table->fields[i][bucket] = (field){
            .code_bit = bit, .null_bit = bit + header.code_bits, .has_nulls = header.has_nulls};
        bit += header.code_bits + header.has_nulls;
    }
    return (bit + 7) / 8;
}

static inline void add_bits(char *record, uint32_t bit, uint64_t code) {
    uint64_t word = 0;
    memcpy(&word, record + bit / 8, sizeof word);
    word |= code << (bit % 8);
    memcpy(record + bit / 8, &word, sizeof word);
}

static void write_records(const cut_reduced_table *table, size_t bucket, const cut_batch *rows,
                          const cut_recoded *columns, char *out) {
    size_t size = table->buckets[bucket].record_bytes;
    for (size_t i = 0; i < rows->width; i++) {
        field at = table->fields[i][bucket];
        uint64_t base = columns[i].header.base;
        const cut_cell *numbers = columns[i].numbers;
        const uint8_t *nulls = rows->columns[i].nulls;
        for (size_t row = 0, count = rows->rows; at.mask && row < count; row++)
            add_bits(out + row * size, at.code_bit, (uint64_t)numbers[row].integer - base);
        for (size_t row = 0, count = rows->rows; at.has_nulls && row < count; row++)
            ((uint8_t *)out)[row * size + at.null_bit / 8] |= nulls[row] << (at.null_bit % 8);
    }
}

/* Hashes spread keys evenly, so one large bucket tells of them all. */
static bool take_room(cut_reduced_table *table, size_t bytes) {
    enum { TELLING_BYTES = 64 << 10 };
    if ((bytes > TELLING_BYTES && bytes * CUT_BUCKETS > table->room_bytes) ||
        !cut_spill_reserve(table->spill, bytes))
        return false;
    table->used_bytes += bytes;
    return true;
}

/* Its bytes are the directory, the records, room to read some more of those, and the heaps. */
static bool fill_bucket(cut_reduced_table *table, size_t number, const cut_batch *rows,
                        const cut_cell *places, const cut_recoded *columns, cut_arena *arena) {
    bucket_of_records *bucket = &table->buckets[number];
    bucket->key_count = (uint32_t)rows->rows - 1;
    bucket->slot_count = bucket->key_count / KEYS_PER_SLOT + 1;
    bucket->directory_bits = bucket->key_count <= UINT16_MAX ? 16 : 32;
    bucket->record_bytes = lay_out_record(table, number, columns);
    size_t directory_bytes = cut_code_bytes(bucket->slot_count + 1, bucket->directory_bits);
    size_t heaps_start =
        directory_bytes + (rows->rows + FIRST_TRIES) * bucket->record_bytes + sizeof(uint64_t);
    size_t size = heaps_start;
    for (size_t i = 0; i < rows->width; i++) size += columns[i].heap.size;
    if (!take_room(table, size)) return false;
    char *bytes = cut_alloc(size, 1);
    bucket->directory = bytes;
    bucket->records = bytes + directory_bytes;
    char *heap = bytes + heaps_start;
    for (size_t i = 0; i < rows->width; i++) {
        cut_packed packed = cut_packed_of(columns[i].header, rows->columns[i].type, heap);
        field *at = &table->fields[i][number];
        *at = (field){packed.mask,  packed.base,  packed.divisor, (uint32_t)packed.step,
                      at->code_bit, at->null_bit, at->has_nulls};
        if (packed.heap.size > 0) heap = mempcpy(heap, columns[i].heap.bytes, packed.heap.size);
    }
    write_directory(bucket, places, bytes, arena);
    write_records(table, number, rows, columns, bytes + directory_bytes);
    return true;
}

bool cut_reduced_table_put(cut_reduced_table *table, size_t bucket, const cut_batch *given,
                           cut_arena *arena) {
    size_t width = table->shape.width;
    cut_batch rows = {given->rows, width, CUT_ARRAY(arena, cut_column, width)};
    cut_recoded *columns = CUT_ARRAY(arena, cut_recoded, width);
    for (size_t i = 0; i < width; i++) {
        cut_column *column = &rows.columns[i];
        *column = *cut_batch_column(given, table->shape.columns[i].id);
        /* The last row's key means nothing, and should cost no bits. */
        if (i == 0) column->cells[rows.rows - 1] = column->cells[0];
        /* A key is compared as a code, which for an int is just its distance from the least. */
        if (i == 0 && column->type != CUT_STRING) column->type = CUT_INT;
        CUT_ASSERT(cut_recode(column, rows.rows, SIZE_MAX, arena, &columns[i]));
    }
    bool fits = fill_bucket(table, bucket, &rows, cut_batch_column(given, CUT_COLUMN_PLACE)->cells,
                            columns, arena);
    for (size_t i = 0; i < width; i++) cut_buffer_free(&columns[i].heap);
    return fits;
}

/* Some keys that are searched in step: each one's bucket, its slot's rows, and then its record. */
typedef struct {
    size_t count;
    uint8_t buckets[KEYS_IN_STEP];
    uint32_t firsts[KEYS_IN_STEP], ends[KEYS_IN_STEP];
    const char *records[KEYS_IN_STEP];
} search;

static inline void find_slot(const cut_reduced_table *table, int64_t place, search *at, size_t i) {
    const bucket_of_records *bucket = &table->buckets[cut_bucket_of(place)];
    size_t slot = slot_of(place, bucket->slot_count);
    at->buckets[i] = (uint8_t)cut_bucket_of(place);
    at->firsts[i] = (uint32_t)slot;
    __builtin_prefetch(bucket->directory + slot * bucket->directory_bits / 8);
}

static inline void read_slot(const cut_reduced_table *table, search *at, size_t i) {
    const bucket_of_records *bucket = &table->buckets[at->buckets[i]];
    unsigned bits = bucket->directory_bits;
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    uint64_t both =
        cut_code_at(bucket->directory + (size_t)at->firsts[i] * bits / 8, 0, UINT64_MAX, 0);
    at->firsts[i] = (uint32_t)(both & mask);
    at->ends[i] = (uint32_t)(both >> bits & mask);
    const char *records = bucket->records + (size_t)at->firsts[i] * bucket->record_bytes;
    __builtin_prefetch(records);
    __builtin_prefetch(records + (size_t)FIRST_TRIES * bucket->record_bytes);
}

static inline cut_cell read_number(const field *at, const char *record) {
    uint64_t code = cut_code_at(record, 1, at->mask, at->code_bit);
    return (cut_cell){.integer = (int64_t)(at->base + at->step * code)};
}

/* Each returns the key's row among those from `first` up to `end`, or else one that is not. */
static inline size_t find_string(const field *keys, const bucket_of_records *bucket, size_t first,
                                 size_t end, cut_cell key) {
    while (
        first < end &&
        cut_string_compare(read_number(keys, bucket->records + first * bucket->record_bytes).string,
                           key.string) != 0)
        first++;
    return first;
}

/* Few slots have more than FIRST_TRIES keys, and those are tried without a branch. */
static inline size_t find_number(const field *keys, const bucket_of_records *bucket, size_t first,
                                 size_t end, cut_cell key) {
    size_t size = bucket->record_bytes;
    uint64_t code = (uint64_t)key.integer - keys->base;
    const char *records = bucket->records + first * size;
    unsigned matches = 1U << FIRST_TRIES;
    for (size_t i = 0; i < FIRST_TRIES; i++)
        matches |= (unsigned)(cut_code_at(records + i * size, 0, keys->mask, 0) == code) << i;
    size_t row = first + (size_t)__builtin_ctz(matches);
    if (matches != 1U << FIRST_TRIES) return row;
    while (row < end && cut_code_at(bucket->records + row * size, 0, keys->mask, 0) != code) row++;
    return row;
}

/* A key that is not there gets its bucket's last record. */
static inline void find_record(const cut_reduced_table *table, const cut_column *keys, size_t row,
                               search *at, size_t i) {
    const bucket_of_records *bucket = &table->buckets[at->buckets[i]];
    const field *held = &table->fields[0][at->buckets[i]];
    size_t end = cut_is_null(keys, row) ? 0 : at->ends[i];
    size_t found = keys->type == CUT_STRING
                       ? find_string(held, bucket, at->firsts[i], end, keys->cells[row])
                       : find_number(held, bucket, at->firsts[i], end, keys->cells[row]);
    at->records[i] =
        bucket->records + (found < end ? found : bucket->key_count) * bucket->record_bytes;
}

/* Each step of a key comes a while after the one before, which has by then fetched what it reads.
 */
CUT_FOR_EACH_PROCESSOR static void find_records(const cut_reduced_table *table, cut_column keys,
                                                const cut_cell *places, size_t first_row,
                                                search *restrict at) {
    enum { LAG = 12, LAST_LAG = 2 * LAG };
    for (size_t i = 0, count = at->count; i < count + LAST_LAG; i++) {
        if (i < count) find_slot(table, places[first_row + i].integer, at, i);
        if (i - LAG < count) read_slot(table, at, i - LAG);
        if (i >= LAST_LAG) find_record(table, &keys, first_row + i - LAST_LAG, at, i - LAST_LAG);
    }
}

CUT_FOR_EACH_PROCESSOR static void read_column(const field *fields, const search *at,
                                               cut_cell *restrict cells, uint8_t *restrict nulls) {
    for (size_t i = 0, count = at->count; i < count; i++) {
        const field *own = &fields[at->buckets[i]];
        cut_cell cell = read_number(own, at->records[i]);
        if (own->divisor != 0) cell.real = (double)cell.integer / own->divisor;
        int64_t is_null = (int64_t)cut_code_at(at->records[i], 1, own->has_nulls, own->null_bit);
        cells[i].integer = cell.integer & (is_null - 1);
        nulls[i] = (uint8_t)is_null;
    }
}

static void fill_outputs(const cut_reduced_table *table, const cut_column *keys, size_t count,
                         const cut_column *outputs, cut_arena *arena) {
    const cut_cell *places = cut_key_places(keys, count, CUT_COLUMN_PLACE, arena).cells;
    search at;
    for (size_t first = 0; first < count; first += at.count) {
        at.count = CUT_MIN(KEYS_IN_STEP, count - first);
        find_records(table, *keys, places, first, &at);
        for (size_t i = 1; i < table->shape.width; i++) {
            if (outputs[i].cells)
                read_column(table->fields[i], &at, outputs[i].cells + first,
                            outputs[i].nulls + first);
        }
    }
}

void cut_reduced_table_join(const cut_reduced_table *table, cut_column_id key, const bool *live,
                            cut_batch *rows, cut_arena *arena) {
    size_t width = table->shape.width;
    cut_column *outputs = CUT_ZEROED(arena, cut_column, width);
    for (size_t i = 1; i < width; i++) {
        const cut_column *held = &table->shape.columns[i];
        if (!live[held->id]) continue;
        outputs[i] = cut_column_new(arena, held->id, held->type, rows->rows);
        outputs[i].nulls = CUT_ARRAY(arena, uint8_t, rows->rows);
    }
    fill_outputs(table, cut_batch_column(rows, key), rows->rows, outputs, arena);
    rows->columns = memcpy(CUT_ARRAY(arena, cut_column, rows->width + width), rows->columns,
                           rows->width * sizeof(cut_column));
    for (cut_column *output = outputs + 1; output < outputs + width; output++) {
        if (!output->cells) continue;
        if (!memchr(output->nulls, 1, rows->rows)) output->nulls = NULL;
        cut_append_column(rows, *output);
    }
}

void cut_reduced_table_free(cut_reduced_table *table) {
    if (!table) return;
    for (size_t i = 0; i < CUT_BUCKETS; i++) free((char *)table->buckets[i].directory);
    cut_spill_release(table->spill, table->used_bytes);
    cut_arena_free(&table->arena);
    free(table);
}
