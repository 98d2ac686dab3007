#include "ingest/decode/connect_values.h"

#include "base/number_text.h"
#include "graph/placeholder.h"
#include "ingest/decode/avro_decimal.h"
#include "ingest/decode/base64.h"

typedef struct {
    cut_bytes unscaled;
    int64_t scale;
} decimal;

static bool read_decimal(cut_records *records, cut_bytes base64, int64_t scale, decimal *out) {
    out->scale = scale;
    return cut_base64_decode(base64, &records->rows.strings, &out->unscaled) &&
           out->unscaled.size > 0;
}

static cut_bytes text_of(const json_t *string) {
    return (cut_bytes){json_string_value(string), json_string_length(string)};
}

static bool read_decimal_with_scale(cut_records *records, const json_t *parts, decimal *out) {
    const json_t *scale = json_object_get(parts, "scale");
    const json_t *value = json_object_get(parts, "value");
    return json_is_integer(scale) && json_is_string(value) &&
           read_decimal(records, text_of(value), json_integer_value(scale), out);
}

/* The JSON text of a nested value, with its decimals as numbers and its times as text. */
typedef struct {
    cut_records *records;
    size_t field;
    cut_buffer text;
} writing;

static void add_value(writing *at, const json_t *schema, json_t *value);

static void add_plain(writing *at, const json_t *value) {
    char room[CUT_NUMBER_TEXT_BYTES];
    char *text = json_is_real(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    text ? cut_buffer_add_text(&at->text, text)
         : cut_buffer_add(&at->text, room, cut_float_format(json_real_value(value), room));
    free(text);
}

static void add_items(writing *at, const json_t *schema, const json_t *array) {
    cut_buffer_add_byte(&at->text, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i > 0) cut_buffer_add_byte(&at->text, ',');
        add_value(at, json_object_get(schema, "items"), json_array_get(array, i));
    }
    cut_buffer_add_byte(&at->text, ']');
}

static void add_members(writing *at, const json_t *schema, json_t *object) {
    const json_t *map_values = json_object_get(schema, "values");
    const char *name = NULL;
    json_t *member = NULL;
    cut_buffer_add_byte(&at->text, '{');
    size_t start = at->text.size;
    json_object_foreach(object, name, member) {
        if (at->text.size > start) cut_buffer_add_byte(&at->text, ',');
        json_t *quoted = json_string(name);
        add_plain(at, quoted);
        json_decref(quoted);
        cut_buffer_add_byte(&at->text, ':');
        add_value(at, map_values ? map_values : cut_connect_member(schema, name), member);
    }
    cut_buffer_add_byte(&at->text, '}');
}

static void add_value(writing *at, const json_t *schema, json_t *value) {
    cut_connect_type type = cut_connect_type_of(schema);
    decimal number;
    if (type.meaning == CUT_CONNECT_TIME && json_is_integer(value)) {
        cut_add_time(at->records, at->field, json_integer_value(value), type.time, &at->text);
    } else if ((type.meaning == CUT_CONNECT_DECIMAL && json_is_string(value) &&
                read_decimal(at->records, text_of(value), type.decimal_scale, &number)) ||
               (type.meaning == CUT_CONNECT_DECIMAL_WITH_SCALE &&
                read_decimal_with_scale(at->records, value, &number))) {
        cut_add_unscaled_decimal(at->records, at->field, number.unscaled, number.scale, &at->text);
    } else if (json_is_array(value)) {
        add_items(at, schema, value);
    } else if (json_is_object(value)) {
        add_members(at, schema, value);
    } else {
        add_plain(at, value);
    }
}

static bool put_nested(cut_records *records, size_t field, const cut_connect_type *type,
                       cut_bytes text) {
    json_t *value = cut_is_placeholder_text(text)
                        ? NULL
                        : json_loadb(text.bytes, text.size, JSON_ALLOW_NUL, NULL);
    if (!value) return false;
    decimal number;
    writing at = {records, field, {0}};
    if (type->meaning == CUT_CONNECT_DECIMAL_WITH_SCALE &&
        read_decimal_with_scale(records, value, &number)) {
        cut_put_unscaled_decimal(records, field, number.unscaled, number.scale);
    } else {
        add_value(&at, type->schema, value);
        cut_put_text(records, field, cut_bytes_of(&at.text));
    }
    cut_buffer_free(&at.text);
    json_decref(value);
    return true;
}

bool cut_put_connect_value(cut_records *records, size_t field, const cut_connect_type *type,
                           cut_json_kind kind, cut_bytes text) {
    int64_t count = 0;
    decimal number;
    switch (type->meaning) {
    case CUT_CONNECT_TIME:
        if (kind != CUT_JSON_WORD || !cut_int_parse(text.bytes, text.size, &count)) return false;
        cut_put_time(records, field, count, type->time);
        return true;
    case CUT_CONNECT_DECIMAL:
        if (kind != CUT_JSON_STRING || !read_decimal(records, text, type->decimal_scale, &number))
            return false;
        cut_put_unscaled_decimal(records, field, number.unscaled, number.scale);
        return true;
    case CUT_CONNECT_DECIMAL_WITH_SCALE:
    case CUT_CONNECT_NESTED:
        return kind == CUT_JSON_NESTED && put_nested(records, field, type, text);
    case CUT_CONNECT_PLAIN: break;
    }
    return false;
}
