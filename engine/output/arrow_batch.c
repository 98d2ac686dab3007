#include "engine/output/arrow_batch.h"

#include "base/byte_search.h"
#include "base/list.h"
#include "base/map.h"
#include "base/processor.h"

#include <stdio.h>

static void release_schema(cut_arrow_schema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
        free(schema->children[i]);
    }
    free((void *)schema->children);
    free((char *)schema->format);
    free((char *)schema->name);
    schema->release = NULL;
}

static void start_schema(cut_arrow_schema *out, const char *format, const char *name,
                         size_t children) {
    *out = (cut_arrow_schema){
        .format = cut_copy_text(format),
        .name = cut_copy_text(name),
        .flags = CUT_ARROW_NULLABLE,
        .n_children = (int64_t)children,
        .children = (cut_arrow_schema **)cut_alloc(children, sizeof(cut_arrow_schema *)),
        .release = release_schema};
    for (size_t i = 0; i < children; i++) out->children[i] = cut_alloc(1, sizeof(cut_arrow_schema));
}

static void make_field(const char *name, cut_type type, cut_arrow_schema *out);

static void make_map_field(const char *name, cut_type type, cut_arrow_schema *out) {
    start_schema(out, "+m", name, 1);
    cut_arrow_schema *entries = out->children[0];
    start_schema(entries, "+s", "entries", 2);
    make_field("key", cut_type_key_of(type), entries->children[0]);
    make_field("value", cut_type_item_of(type), entries->children[1]);
    entries->flags = entries->children[0]->flags = 0;
}

static void make_field(const char *name, cut_type type, cut_arrow_schema *out) {
    static const char *const formats[] = {[CUT_BOOL] = "b",
                                          [CUT_INT] = "l",
                                          [CUT_FLOAT] = "g",
                                          [CUT_STRING] = "u",
                                          [CUT_TIMESTAMP] = "tsu:UTC"};
    if (cut_type_is_map(type)) {
        make_map_field(name, type, out);
    } else if (cut_type_is_list(type)) {
        start_schema(out, "+l", name, 1);
        make_field("item", cut_type_item_of(type), out->children[0]);
    } else if (cut_type_is_decimal(type)) {
        char format[sizeof "d:18,18"];
        (void)snprintf(format, sizeof format, "d:%u,%u", (unsigned)cut_type_precision(type) % 32,
                       (unsigned)cut_type_scale(type) % 32);
        start_schema(out, format, name, 0);
    } else {
        start_schema(out, formats[type], name, 0);
    }
}

void cut_arrow_make_schema(const cut_headings *headings, cut_arrow_schema *out) {
    start_schema(out, "+s", "", headings->count);
    for (size_t i = 0; i < headings->count; i++)
        make_field(headings->items[i].name, headings->items[i].type, out->children[i]);
}

/* A buffer is its size, rounded up so that the next stays aligned, and then its bytes. */
static void *add_buffer(cut_buffer *out, size_t size) {
    size_t padded = (size + 7) / 8 * 8;
    cut_wire_add(out, padded);
    char *bytes = cut_buffer_room(out, padded);
    if (padded > 0) memset(bytes + padded - 8, 0, 8);
    out->size += padded;
    return bytes;
}

/* Returns how many are NULL. */
CUT_FOR_EACH_PROCESSOR static size_t set_validity(const uint8_t *nulls, size_t rows,
                                                  uint8_t *bits) {
    size_t valid = 0;
    size_t row = 0;
    for (; row + CUT_VECTOR_BYTES <= rows; row += CUT_VECTOR_BYTES) {
        uint16_t some =
            (uint16_t)cut_byte_vector_bits(cut_byte_vector_at((const char *)nulls + row) == 0);
        memcpy(bits + row / 8, &some, sizeof some);
        valid += (size_t)__builtin_popcount(some);
    }
    memset(bits + row / 8, 0, (rows - row + 7) / 8);
    for (; row < rows; row++) {
        bits[row / 8] |= (uint8_t)(!nulls[row] << (row % 8));
        valid += !nulls[row];
    }
    return rows - valid;
}

static void add_validity(cut_buffer *out, const cut_column *column, size_t rows) {
    size_t start = out->size;
    cut_wire_add(out, 0);
    uint8_t *bits = add_buffer(out, column->nulls ? (rows + 7) / 8 : 0);
    uint64_t nulls = column->nulls ? set_validity(column->nulls, rows, bits) : 0;
    memcpy(out->bytes + start, &nulls, sizeof nulls);
}

static void add_column(cut_buffer *out, const cut_column *column, size_t rows);

static void add_strings(cut_buffer *out, const cut_column *column, size_t rows) {
    int32_t *offsets = add_buffer(out, (rows + 1) * sizeof(int32_t));
    offsets[0] = 0;
    for (size_t row = 0; row < rows; row++)
        offsets[row + 1] =
            offsets[row] +
            (cut_is_null(column, row) ? 0 : (int32_t)column->cells[row].string->size);
    char *at = add_buffer(out, (size_t)offsets[rows]);
    for (size_t row = 0; row < rows; row++) {
        if (!cut_is_null(column, row))
            at = mempcpy(at, column->cells[row].string->bytes, column->cells[row].string->size);
    }
}

static void add_lists(cut_buffer *out, const cut_column *column, size_t rows) {
    int32_t *offsets = add_buffer(out, (rows + 1) * sizeof(int32_t));
    CUT_LIST(cut_cell) items = {0};
    CUT_RESERVE(items, 1);
    offsets[0] = 0;
    for (size_t row = 0; row < rows; row++) {
        cut_cell item;
        for (size_t offset = 0; !cut_is_null(column, row) &&
                                cut_list_next(column->cells[row].string,
                                              cut_type_item_of(column->type), &offset, &item);)
            CUT_PUSH(items, item);
        offsets[row + 1] = (int32_t)items.count;
    }
    add_column(out, &(cut_column){.type = cut_type_item_of(column->type), .cells = items.items},
               items.count);
    free(items.items);
}

static void add_maps(cut_buffer *out, const cut_column *column, size_t rows) {
    cut_arena arena = {0};
    cut_flat_maps flat = cut_maps_flatten(column, rows, &arena);
    size_t offset_bytes = (rows + 1) * sizeof *flat.starts;
    memcpy(add_buffer(out, offset_bytes), flat.starts, offset_bytes);
    add_column(out, &flat.keys, flat.starts[rows]);
    add_column(out, &flat.values, flat.starts[rows]);
    cut_arena_free(&arena);
}

/* Each takes 128 bits. */
static void add_decimals(cut_buffer *out, const cut_column *column, size_t rows) {
    int64_t *halves = add_buffer(out, 2 * rows * sizeof *halves);
    for (size_t row = 0; row < rows; row++) {
        halves[2 * row] = column->cells[row].integer;
        halves[2 * row + 1] = -(column->cells[row].integer < 0);
    }
}

static void add_column(cut_buffer *out, const cut_column *column, size_t rows) {
    cut_wire_add(out, rows);
    add_validity(out, column, rows);
    if (column->type == CUT_STRING) {
        add_strings(out, column, rows);
    } else if (cut_type_is_list(column->type)) {
        add_lists(out, column, rows);
    } else if (cut_type_is_map(column->type)) {
        add_maps(out, column, rows);
    } else if (cut_type_is_decimal(column->type)) {
        add_decimals(out, column, rows);
    } else if (column->type == CUT_BOOL) {
        uint8_t *bits = memset(add_buffer(out, (rows + 7) / 8), 0, (rows + 7) / 8);
        for (size_t row = 0; row < rows; row++)
            bits[row / 8] |= (uint8_t)(column->cells[row].integer << (row % 8));
    } else {
        memcpy(add_buffer(out, rows * sizeof(cut_cell)), column->cells, rows * sizeof(cut_cell));
    }
}

void cut_arrow_encode(const cut_headings *headings, const cut_batch *rows, cut_buffer *out) {
    enum { COLUMN_HEADER_BYTES = 64 };
    /* A consumer may keep the buffer, so it should not have doubled its way here. */
    cut_buffer_room(out, headings->count * (rows->rows * sizeof(cut_cell) + rows->rows / 8 +
                                            COLUMN_HEADER_BYTES));
    cut_wire_add(out, 0);
    size_t start = out->size;
    for (size_t i = 0; i < headings->count; i++) add_column(out, &rows->columns[i], rows->rows);
    uint64_t size = out->size - start;
    memcpy(out->bytes + start - sizeof size, &size, sizeof size);
}

/* A consumer may keep one column and release the rest, so each array holds the memory. */
static void release_array(cut_arrow_array *array) {
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    }
    array->release = NULL;
    cut_arrow_memory_release(array->private_data);
}

static void start_array(cut_arrow_array *out, cut_arrow_memory *held, size_t buffers,
                        size_t children) {
    held->holders++;
    *out = (cut_arrow_array){.n_buffers = (int64_t)buffers,
                             .n_children = (int64_t)children,
                             .buffers = CUT_ZEROED(&held->arrays, const void *, buffers),
                             .children = CUT_ARRAY(&held->arrays, cut_arrow_array *, children),
                             .release = release_array,
                             .private_data = held};
    for (size_t i = 0; i < children; i++)
        out->children[i] = CUT_ARRAY(&held->arrays, cut_arrow_array, 1);
}

/* Some readers load each as one number, which must then lie at a multiple of its size. */
static void align_decimals(cut_arrow_memory *held, cut_arrow_array *array) {
    enum { WIDTH = 16 };
    size_t size = (size_t)array->length * WIDTH;
    char *room = cut_arena_alloc(&held->arrays, size + WIDTH);
    array->buffers[1] = memcpy(room + -(uintptr_t)room % WIDTH, array->buffers[1], size);
}

static void make_array(cut_type type, cut_arrow_memory *held, cut_wire *wire,
                       cut_arrow_array *out) {
    start_array(out, held, type == CUT_STRING ? 3 : 2, cut_type_is_nested(type));
    out->length = (int64_t)cut_wire_number(wire);
    out->null_count = (int64_t)cut_wire_number(wire);
    for (int64_t i = 0; i < out->n_buffers; i++) out->buffers[i] = cut_wire_bytes(wire).bytes;
    if (out->null_count == 0) out->buffers[0] = NULL;
    if (cut_type_is_list(type)) make_array(cut_type_item_of(type), held, wire, out->children[0]);
    if (cut_type_is_decimal(type)) align_decimals(held, out);
    if (!cut_type_is_map(type)) return;
    cut_arrow_array *entries = out->children[0];
    start_array(entries, held, 1, 2);
    make_array(cut_type_key_of(type), held, wire, entries->children[0]);
    make_array(cut_type_item_of(type), held, wire, entries->children[1]);
    entries->length = entries->children[0]->length;
}

void cut_arrow_make_batch(const cut_headings *headings, cut_arrow_memory *held, cut_wire *pieces,
                          cut_arrow_array *out) {
    cut_wire wire = {.rest = cut_wire_bytes(pieces)};
    start_array(out, held, 1, headings->count);
    for (size_t i = 0; i < headings->count; i++) {
        make_array(headings->items[i].type, held, &wire, out->children[i]);
        out->length = out->children[i]->length;
    }
}
