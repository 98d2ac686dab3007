#include "ingest/decode/avro_json.h"

#include "graph/placeholder.h"
#include "ingest/decode/avro_decimal.h"
#include "ingest/decode/avro_evolution.h"
#include "ingest/decode/avro_values.h"
#include "ingest/decode/base64.h"
#include "ingest/decode/json_text.h"

typedef struct {
    cut_avro_input *input;
    cut_records *records;
    size_t field;
    bool heeds_meanings, has_meanings; /* Those of decimals and times. */
    /* For `unnest`, values are as a column would read them from the record itself: bytes are text,
     * and the newest schema, whose type for the value at hand this is, gives names and defaults. */
    bool is_for_items;
    const cut_avro_type *newest;
    cut_buffer text;
} writing;

static void add_value(writing *at, const cut_avro_type *type, int depth);

static void add_string(writing *at, cut_bytes text) {
    at->input->is_broken |= !cut_add_json_string(&at->text, text);
}

static void add_bytes(writing *at, const cut_avro_type *type, cut_bytes bytes) {
    char room[CUT_AVRO_UUID_TEXT_BYTES];
    if (at->is_for_items) {
        cut_add_json_string(&at->text, cut_avro_text_of_bytes(type, bytes, room));
        return;
    }
    cut_buffer_add_byte(&at->text, '"');
    cut_base64_add(&at->text, bytes);
    cut_buffer_add_byte(&at->text, '"');
}

/* Items may take no bytes, so only the limit on the text ends a count that is absurd. */
static void add_items(writing *at, const cut_avro_type *type, int depth) {
    bool is_map = type->kind == CUT_AVRO_MAP;
    cut_buffer_add_byte(&at->text, is_map ? '{' : '[');
    size_t start = at->text.size;
    const cut_avro_type *newest = cut_avro_later_type(type, at->newest);
    for (uint64_t count = 0; (count = cut_avro_block_count(at->input)) > 0;) {
        for (; count > 0 && !at->input->is_broken; count--) {
            if (at->text.size > start) cut_buffer_add_byte(&at->text, ',');
            if (is_map) add_string(at, cut_avro_bytes(at->input));
            if (is_map) cut_buffer_add_byte(&at->text, ':');
            at->newest = newest ? newest->members.items[0].type : NULL;
            add_value(at, type->members.items[0].type, depth + 1);
        }
    }
    cut_buffer_add_byte(&at->text, is_map ? '}' : ']');
}

static void add_name(writing *at, const char *name) {
    if (at->text.bytes[at->text.size - 1] != '{') cut_buffer_add_byte(&at->text, ',');
    add_string(at, cut_bytes_of_text(name));
    cut_buffer_add_byte(&at->text, ':');
}

static void add_default(writing *at, const cut_avro_member *member, int depth) {
    cut_buffer bytes = {0};
    if (cut_avro_encode_default(member->type, member->default_value, &bytes)) {
        cut_avro_input constant =
            cut_avro_input_of((cut_bytes){cut_buffer_text(&bytes), bytes.size});
        cut_avro_input *input = at->input;
        add_name(at, member->name);
        at->input = &constant;
        at->newest = NULL;
        add_value(at, member->type, depth + 1);
        at->input = input;
    }
    cut_buffer_free(&bytes);
}

/* A field that has been renamed since is given under both of its names. */
static void add_member(writing *at, const cut_avro_type *record, const cut_avro_member *member,
                       const cut_avro_type *newest, int depth) {
    const cut_avro_member *later = cut_avro_field(newest, member->name);
    const cut_avro_member *renamed = later ? NULL : cut_avro_field_once_named(newest, member->name);
    cut_avro_input start = *at->input;
    add_name(at, member->name);
    at->newest = later ? later->type : NULL;
    add_value(at, member->type, depth + 1);
    if (!renamed || cut_avro_field(record, renamed->name) || at->input->is_broken) return;
    *at->input = start;
    add_name(at, renamed->name);
    at->newest = renamed->type;
    add_value(at, member->type, depth + 1);
}

static void add_record(writing *at, const cut_avro_type *type, int depth) {
    const cut_avro_type *newest = cut_avro_later_type(type, at->newest);
    cut_buffer_add_byte(&at->text, '{');
    CUT_EACH(member, type->members) {
        if (at->input->is_broken) return;
        add_member(at, type, member, newest, depth);
    }
    for (size_t i = 0; newest && i < newest->members.count; i++) {
        const cut_avro_member *later = &newest->members.items[i];
        if (!cut_avro_written_field(type, newest, later->name)) add_default(at, later, depth);
    }
    cut_buffer_add_byte(&at->text, '}');
}

static void add_choice(writing *at, const cut_avro_type *type, int depth) {
    uint64_t index = (uint64_t)cut_avro_long(at->input);
    at->input->is_broken |= index >= type->members.count;
    if (at->input->is_broken) return;
    const cut_avro_member *chosen = &type->members.items[index];
    type->kind == CUT_AVRO_ENUM ? add_string(at, cut_bytes_of_text(chosen->name))
                                : add_value(at, chosen->type, depth + 1);
}

static bool add_by_meaning(writing *at, const cut_avro_type *type) {
    bool is_time = type->meaning == CUT_AVRO_TIME;
    if (!is_time && type->meaning != CUT_AVRO_DECIMAL) return false;
    at->has_meanings = true;
    if (!at->heeds_meanings) return false;
    is_time ? cut_add_time(at->records, at->field, cut_avro_long(at->input), type->time, &at->text)
            : cut_avro_add_decimal(type, at->input, at->records, at->field, &at->text);
    return true;
}

static void add_value(writing *at, const cut_avro_type *type, int depth) {
    cut_avro_input *input = at->input;
    input->is_broken |=
        depth > CUT_AVRO_DEPTH || at->text.size > 4 * (size_t)CUT_LARGEST_RECORD_BYTES;
    if (input->is_broken || add_by_meaning(at, type)) return;
    switch (type->kind) {
    case CUT_AVRO_NULL: cut_buffer_add_text(&at->text, "null"); break;
    case CUT_AVRO_BOOLEAN:
        cut_buffer_add_text(&at->text, cut_avro_long(input) ? "true" : "false");
        break;
    case CUT_AVRO_INT:
    case CUT_AVRO_LONG: cut_buffer_printf(&at->text, "%ld", (long)cut_avro_long(input)); break;
    case CUT_AVRO_FLOAT:
    case CUT_AVRO_DOUBLE:
        cut_add_json_real(&at->text, cut_avro_real(input, type->kind == CUT_AVRO_DOUBLE));
        break;
    case CUT_AVRO_BYTES: add_bytes(at, type, cut_avro_bytes(input)); break;
    case CUT_AVRO_FIXED: add_bytes(at, type, cut_avro_take(input, type->fixed_bytes)); break;
    case CUT_AVRO_STRING: add_string(at, cut_avro_bytes(input)); break;
    case CUT_AVRO_RECORD: add_record(at, type, depth); break;
    case CUT_AVRO_ARRAY:
    case CUT_AVRO_MAP: add_items(at, type, depth); break;
    case CUT_AVRO_ENUM:
    case CUT_AVRO_UNION: add_choice(at, type, depth);
    }
}

void cut_avro_read_as_json(const cut_avro_type *type, cut_avro_input *input, cut_records *records,
                           size_t field) {
    writing at = {.input = input, .records = records, .field = field};
    cut_avro_input start = *input;
    type->kind == CUT_AVRO_BYTES ? cut_base64_add(&at.text, cut_avro_bytes(input))
                                 : add_value(&at, type, 0);
    /* A placeholder is known only by the plain numbers that it has in the place of times. */
    if (at.has_meanings && !input->is_broken && !cut_is_placeholder_text(cut_bytes_of(&at.text))) {
        *input = start;
        at.heeds_meanings = true;
        at.text.size = 0;
        add_value(&at, type, 0);
    }
    if (!input->is_broken)
        cut_put_text(records, field, (cut_bytes){cut_buffer_text(&at.text), at.text.size});
    cut_buffer_free(&at.text);
}

void cut_avro_read_items(const cut_avro_type *type, const cut_avro_type *newest,
                         cut_avro_input *input, cut_records *records, size_t field) {
    writing at = {input, records, field, .heeds_meanings = true, .is_for_items = true, newest};
    add_value(&at, type, 0);
    if (!input->is_broken)
        cut_put_text(records, field, (cut_bytes){cut_buffer_text(&at.text), at.text.size});
    cut_buffer_free(&at.text);
}
