/* engine/output/json.c: JSON Lines. */
#include "base/list.h"
#include "base/map.h"
#include "engine/output/format.h"

#include <math.h>

void cut_json_add_string(cut_buffer *out, cut_bytes text) {
    static const char hex[] = "0123456789abcdef";
    char *at = cut_buffer_room(out, 6 * text.size + 2);
    *at++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.bytes[i];
        if (byte >= ' ' && byte != '"' && byte != '\\') {
            *at++ = (char)byte;
        } else if (byte >= ' ' || byte == '\n') {
            *at++ = '\\';
            *at++ = (char)(byte == '\n' ? 'n' : byte);
        } else {
            at = mempcpy(at, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6);
        }
    }
    *at++ = '"';
    out->size = (size_t)(at - out->bytes);
}

static void add_list(cut_buffer *out, cut_type item_type, const cut_string *list,
                     cut_json_value_writer *add_item) {
    cut_buffer_add_byte(out, '[');
    cut_cell item;
    for (size_t offset = 0, count = 0; cut_list_next(list, item_type, &offset, &item); count++) {
        if (count > 0) cut_buffer_add_byte(out, ',');
        add_item(out, item_type, item);
    }
    cut_buffer_add_byte(out, ']');
}

static void add_map(cut_buffer *out, cut_type type, const cut_string *map,
                    cut_json_value_writer *add_item) {
    cut_buffer_add_byte(out, '{');
    cut_map_entry entry;
    for (size_t offset = 0, count = 0; cut_map_next(map, type, &offset, &entry); count++) {
        char room[CUT_VALUE_TEXT_BYTES];
        if (count > 0) cut_buffer_add_byte(out, ',');
        cut_json_add_string(out, cut_value_text(cut_type_key_of(type), entry.key, room));
        cut_buffer_add_byte(out, ':');
        entry.is_null ? cut_buffer_add_text(out, "null")
                      : add_item(out, cut_type_item_of(type), entry.value);
    }
    cut_buffer_add_byte(out, '}');
}

void cut_json_add_nested(cut_buffer *out, cut_type type, const cut_string *value,
                         cut_json_value_writer *add_item) {
    cut_type_is_map(type) ? add_map(out, type, value, add_item)
                          : add_list(out, cut_type_item_of(type), value, add_item);
}

void cut_json_add_value(cut_buffer *out, cut_type type, cut_cell value) {
    if (type == CUT_STRING) {
        cut_json_add_string(out, cut_bytes_of_string(value.string));
    } else if (cut_type_is_nested(type)) {
        cut_json_add_nested(out, type, value.string, cut_json_add_value);
    } else if (type == CUT_FLOAT && isinf(value.real)) {
        /* JSON has no infinity, but parsers read this as one. */
        cut_buffer_add_text(out, value.real > 0 ? "1e999" : "-1e999");
    } else {
        if (type == CUT_TIMESTAMP) cut_buffer_add_byte(out, '"');
        char *room = cut_buffer_room(out, CUT_VALUE_TEXT_BYTES);
        out->size += cut_value_format(type, value, room);
        if (type == CUT_TIMESTAMP) cut_buffer_add_byte(out, '"');
    }
}

void cut_json_add_record(cut_buffer *out, const cut_headings *headings, const cut_batch *rows,
                         size_t row) {
    for (size_t i = 0; i < headings->count; i++) {
        const cut_column *column = &rows->columns[i];
        cut_buffer_add_byte(out, i == 0 ? '{' : ',');
        cut_json_add_string(out, cut_bytes_of_text(headings->items[i].name));
        cut_buffer_add_byte(out, ':');
        cut_is_null(column, row) ? cut_buffer_add_text(out, "null")
                                 : cut_json_add_value(out, column->type, column->cells[row]);
    }
    cut_buffer_add_byte(out, '}');
}

static void encode(const cut_headings *headings, const cut_batch *rows, cut_buffer *out) {
    for (size_t row = 0; row < rows->rows; row++) {
        cut_json_add_record(out, headings, rows, row);
        cut_buffer_add_byte(out, '\n');
    }
}

const cut_format cut_json_lines_format = {NULL, encode};
