/* Casts, and the operators that pick a value out of JSON text. */
#include "base/value_text.h"
#include "graph/sql/function.h"
#include "graph/sql/functions/json_text.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static void int_to_float(cut_call *call) {
    const cut_cell *in = call->arguments[0].cells;
    for (size_t row = 0; row < call->rows; row++)
        call->out.cells[row].real = (double)in[row].integer;
}

static void keep_int(cut_call *call) {
    memcpy(call->out.cells, call->arguments[0].cells, call->rows * sizeof(cut_cell));
}

static bool float_to_int(cut_call *call, const cut_cell *in, cut_cell *out) {
    double whole = nearbyint(in[0].real);
    if (whole < -0x1p63 || whole >= 0x1p63)
        return cut_call_fail(call, "%g does not fit in an int", in[0].real);
    out->integer = (int64_t)whole;
    return true;
}

static bool number_to_bool(cut_call *call, const cut_cell *in, cut_cell *out) {
    out->integer = call->arguments[0].type == CUT_FLOAT ? in[0].real != 0 : in[0].integer != 0;
    return true;
}

static bool from_text(cut_call *call, const cut_cell *in, cut_cell *out) {
    cut_bytes text = cut_bytes_of_string(in[0].string);
    return cut_value_parse(call->out.type, text, out) ||
           cut_call_fail(call, "cannot cast %s to %s", cut_quote(text).text,
                         cut_type_name(call->out.type).text);
}

static bool to_text(cut_call *call, const cut_cell *in, cut_cell *out) {
    char text[CUT_VALUE_TEXT_BYTES];
    size_t size = cut_value_format(call->arguments[0].type, in[0], text);
    if (call->arguments[0].type == CUT_TIMESTAMP) {
        /* SQL's spelling: a space, no zone, and no zeros at the end of a fraction. */
        text[strlen("2025-01-01")] = ' ';
        for (size--; size > strlen("2025-01-01 00:00:00") && text[size - 1] == '0';) size--;
    }
    out->string = cut_string_new(call->arena, text, size);
    return true;
}

static const cut_string *json_to_text(const json_t *value, bool unquoted, cut_arena *arena) {
    if (unquoted && json_is_string(value))
        return cut_string_new(arena, json_string_value(value), json_string_length(value));
    if (json_is_real(value)) {
        char text[CUT_VALUE_TEXT_BYTES];
        return cut_string_new(
            arena, text,
            cut_value_format(CUT_FLOAT, (cut_cell){.real = json_real_value(value)}, text));
    }
    char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    CUT_ASSERT(dumped);
    const cut_string *text = cut_string_new(arena, dumped, strlen(dumped));
    free(dumped);
    return text;
}

/* Parsing takes some 200 bytes for each value, however short its text. */
enum { MOST_JSON_MARKS = 500000 };

static bool has_too_many_values(cut_bytes text) {
    size_t marks = 0;
    for (size_t i = 0; text.size > MOST_JSON_MARKS && i < text.size; i++)
        marks += text.bytes[i] == ',' || text.bytes[i] == '[' || text.bytes[i] == '{';
    return marks > MOST_JSON_MARKS;
}

static size_t index_in(const json_t *document, int64_t index) {
    return (size_t)index + (index < 0 ? json_array_size(document) : 0);
}

static bool give_json(const cut_call *call, const json_t *value, cut_cell *out) {
    bool unquoted = call->expression->function->variant;
    bool found = value && !(unquoted && json_is_null(value));
    if (found) out->string = json_to_text(value, unquoted, call->arena);
    return found;
}

/* The document has lost the digits of its wide integers, so the member is taken from the text. */
static bool pick_from_text(const cut_call *call, const json_t *document, const cut_cell *in,
                           cut_cell *out) {
    cut_bytes text = cut_bytes_of_string(in[0].string);
    text = call->arguments[1].type == CUT_STRING
               ? cut_json_text_member(text, cut_bytes_of_string(in[1].string))
               : cut_json_text_item(text, index_in(document, in[1].integer));
    if (!text.bytes) return false;
    json_t *value = json_loadb(text.bytes, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!value) out->string = cut_json_text_compact(text, call->arena);
    bool found = !value || give_json(call, value, out);
    json_decref(value);
    return found;
}

static bool pick(cut_call *call, const cut_cell *in, cut_cell *out) {
    cut_bytes text = cut_bytes_of_string(in[0].string);
    if (has_too_many_values(text))
        return cut_call_fail(call,
                             "the JSON has over %d commas and brackets, the limit; read the field "
                             "through a column's `path`",
                             MOST_JSON_MARKS);
    json_error_t fault;
    json_t *document = json_loadb(text.bytes, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    bool has_wide_integer = !document && json_error_code(&fault) == json_error_numeric_overflow;
    if (has_wide_integer)
        document = json_loadb(text.bytes, text.size,
                              JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &fault);
    if (!document)
        return cut_call_fail(call, "%s is not JSON: %s", cut_quote(text).text, fault.text);
    const json_t *value = call->arguments[1].type == CUT_STRING
                              ? json_object_getn(document, in[1].string->bytes, in[1].string->size)
                              : json_array_get(document, index_in(document, in[1].integer));
    bool found =
        has_wide_integer ? pick_from_text(call, document, in, out) : give_json(call, value, out);
    json_decref(document);
    return found;
}

static cut_status refuse_json_path(cut_expression *call, cut_arena *arena, cut_error *err) {
    (void)arena;
    const cut_expression *name = call->arguments[1];
    if (!cut_expression_is_constant(name) || name->is_null || name->value.string->size < 2 ||
        memcmp(name->value.string->bytes, "$.", 2) != 0)
        return CUT_OK;
    return CUT_FAIL(
        err, CUT_BAD_REQUEST,
        "JSON paths are not supported; write one step at a time, as in x -> 'a' ->> 'b'");
}

const cut_function cut_conversion_functions[] = {
    {"cast", "i>f", .whole = int_to_float},
    {"cast", "b>f", .whole = int_to_float},
    {"cast", "b>i", .whole = keep_int},
    {"cast", "f>i", .each_row = float_to_int},
    {"cast", "i>b", .each_row = number_to_bool},
    {"cast", "f>b", .each_row = number_to_bool},
    {"cast", "d>b", .each_row = number_to_bool},
    {"cast", "d>s", .each_row = to_text},
    {"cast", "s>b", .each_row = from_text},
    {"cast", "s>i", .each_row = from_text},
    {"cast", "s>f", .each_row = from_text},
    {"cast", "s>t", .each_row = from_text},
    {"cast", "b>s", .each_row = to_text},
    {"cast", "i>s", .each_row = to_text},
    {"cast", "f>s", .each_row = to_text},
    {"cast", "t>s", .each_row = to_text},
    {"->", "ss>s", pick, .variant = false, .prepare = refuse_json_path},
    {"->", "si>s", pick, .variant = false},
    {"->>", "ss>s", pick, .variant = true, .prepare = refuse_json_path},
    {"->>", "si>s", pick, .variant = true},
    {0},
};
