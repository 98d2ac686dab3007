#include "base/key_text.h"

#include "base/buffer.h"
#include "base/number_text.h"

enum { SEPARATOR = '|', ESCAPE = '\\' };

static void add_part(cut_buffer *text, cut_type type, cut_cell part) {
    if (type != CUT_STRING) {
        char *room = cut_buffer_room(text, CUT_VALUE_TEXT_BYTES);
        text->size += cut_value_format(type, part, room);
        return;
    }
    for (size_t i = 0; i < part.string->size; i++) {
        char byte = part.string->bytes[i];
        if (byte == SEPARATOR || byte == ESCAPE) cut_buffer_add_byte(text, ESCAPE);
        cut_buffer_add_byte(text, byte);
    }
}

static bool join_row(const cut_batch *parts, size_t row, cut_buffer *text) {
    text->size = 0;
    for (size_t i = 0; i < parts->width; i++) {
        const cut_column *part = &parts->columns[i];
        if (cut_is_null(part, row)) return false;
        if (i > 0) cut_buffer_add_byte(text, SEPARATOR);
        add_part(text, part->type, part->cells[row]);
    }
    return true;
}

cut_column cut_key_text_join(const cut_batch *parts, cut_column_id id, cut_arena *arena) {
    cut_column keys = cut_column_of_nulls(arena, id, CUT_STRING, parts->rows);
    cut_buffer text = {0};
    for (size_t row = 0; row < parts->rows; row++) {
        if (!join_row(parts, row, &text)) continue;
        keys.cells[row].string = cut_string_new(arena, text.bytes, text.size);
        keys.nulls[row] = 0;
    }
    cut_buffer_free(&text);
    return keys;
}

/* Leaves *offset on the separator that ends the part, or at the end of the text. */
static const cut_string *read_part(const cut_string *text, size_t *offset, cut_arena *arena) {
    cut_string *part = cut_arena_alloc(arena, sizeof *part + text->size - *offset);
    part->size = 0;
    while (*offset < text->size && text->bytes[*offset] != SEPARATOR) {
        if (text->bytes[*offset] == ESCAPE && *offset + 1 < text->size) ++*offset;
        part->bytes[part->size++] = text->bytes[(*offset)++];
    }
    return part;
}

bool cut_key_text_split(const cut_string *text, const cut_batch *parts, size_t row, cut_zone *zone,
                        cut_arena *arena) {
    size_t offset = 0;
    for (size_t i = 0; i < parts->width; i++, offset++) {
        if (offset > text->size) return false;
        const cut_string *part = read_part(text, &offset, arena);
        cut_cell *cell = &parts->columns[i].cells[row];
        cell->string = part;
        cut_type type = parts->columns[i].type;
        if (type == CUT_INT && !cut_int_parse(part->bytes, part->size, &cell->integer))
            return false;
        if (type == CUT_TIMESTAMP &&
            !cut_timestamp_parse(part->bytes, part->size, zone, &cell->integer))
            return false;
    }
    return offset > text->size;
}
