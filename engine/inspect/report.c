#include "engine/inspect/report.h"

#include "engine/output/format.h"

static const char verbatim_mark = '\xff';

json_t *cut_report_verbatim(cut_bytes json) {
    cut_buffer marked = {0};
    cut_buffer_add_byte(&marked, verbatim_mark);
    cut_buffer_add(&marked, json.bytes, json.size);
    json_t *value = json_stringn_nocheck(marked.bytes, marked.size);
    cut_buffer_free(&marked);
    return value;
}

json_t *cut_report_value(cut_type type, cut_cell value) {
    if (type == CUT_INT) return json_integer(value.integer);
    if (type == CUT_BOOL) return json_boolean(value.integer);
    if (type == CUT_STRING || type == CUT_TIMESTAMP) {
        char room[CUT_VALUE_TEXT_BYTES];
        cut_bytes text = cut_value_text(type, value, room);
        return cut_bytes_are_utf8(text) ? json_stringn_nocheck(text.bytes, text.size)
                                        : json_string(cut_quote(text).text);
    }
    cut_buffer json = {0};
    cut_json_add_value(&json, type, value);
    json_t *verbatim = cut_report_verbatim(cut_bytes_of(&json));
    cut_buffer_free(&json);
    return verbatim;
}

json_t *cut_report_cell(const cut_column *column, size_t row) {
    return cut_is_null(column, row) ? json_null()
                                    : cut_report_value(column->type, column->cells[row]);
}

static cut_bytes bytes_of(const json_t *string) {
    return (cut_bytes){json_string_value(string), json_string_length(string)};
}

static void write_object(const json_t *object, cut_buffer *out) {
    const char *name = NULL;
    json_t *member = NULL;
    size_t count = 0;
    cut_buffer_add_byte(out, '{');
    json_object_foreach((json_t *)object, name, member) {
        if (count++ > 0) cut_buffer_add_byte(out, ',');
        cut_json_add_string(out, cut_bytes_of_text(name));
        cut_buffer_add_byte(out, ':');
        cut_report_write(member, out);
    }
    cut_buffer_add_byte(out, '}');
}

static void write_array(const json_t *array, cut_buffer *out) {
    cut_buffer_add_byte(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i > 0) cut_buffer_add_byte(out, ',');
        cut_report_write(json_array_get(array, i), out);
    }
    cut_buffer_add_byte(out, ']');
}

static void write_string(cut_bytes text, cut_buffer *out) {
    text.bytes[0] == verbatim_mark ? cut_buffer_add(out, text.bytes + 1, text.size - 1)
                                   : cut_json_add_string(out, text);
}

void cut_report_write(const json_t *report, cut_buffer *out) {
    switch (report ? json_typeof(report) : JSON_NULL) {
    case JSON_OBJECT: write_object(report, out); break;
    case JSON_ARRAY: write_array(report, out); break;
    case JSON_STRING: write_string(bytes_of(report), out); break;
    case JSON_INTEGER: cut_buffer_printf(out, "%lld", json_integer_value(report)); break;
    case JSON_REAL:
        cut_json_add_value(out, CUT_FLOAT, (cut_cell){.real = json_real_value(report)});
        break;
    case JSON_TRUE: cut_buffer_add_text(out, "true"); break;
    case JSON_FALSE: cut_buffer_add_text(out, "false"); break;
    case JSON_NULL: cut_buffer_add_text(out, "null"); break;
    }
}

/* JSON escapes the first 32 control characters. This escapes DEL and the second 32 too. */
static void add_without_controls(cut_bytes json, cut_buffer *out) {
    const uint8_t *bytes = (const uint8_t *)json.bytes;
    for (size_t i = 0; i < json.size; i++) {
        bool takes_two = bytes[i] == 0xc2 && i + 1 < json.size && bytes[i + 1] < 0xa0;
        i += takes_two;
        takes_two || bytes[i] == 0x7f ? cut_buffer_printf(out, "\\u%04x", bytes[i])
                                      : cut_buffer_add_byte(out, json.bytes[i]);
    }
}

void cut_report_write_plain(const json_t *value, cut_buffer *out) {
    cut_buffer json = {0};
    cut_buffer safe = {0};
    cut_report_write(value, &json);
    add_without_controls(cut_bytes_of(&json), &safe);
    cut_bytes text = bytes_of(value);
    bool is_plain = text.size > 0 && safe.size == json.size && text.bytes[0] != verbatim_mark;
    for (size_t i = 0; is_plain && i < text.size; i++) is_plain = (uint8_t)text.bytes[i] >= ' ';
    if (!is_plain) text = cut_bytes_of(&safe);
    cut_buffer_add(out, text.bytes, text.size);
    cut_buffer_free(&json);
    cut_buffer_free(&safe);
}

void cut_report_write_member(const char *before, const json_t *object, const char *name,
                             cut_buffer *out) {
    cut_buffer_add_text(out, before);
    cut_report_write_plain(json_object_get(object, name), out);
}

const char *cut_report_string(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

long long cut_report_count(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}
