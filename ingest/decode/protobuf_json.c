#include "ingest/decode/protobuf_json.h"

#include "ingest/decode/avro_decimal.h"
#include "ingest/decode/base64.h"
#include "ingest/decode/json_text.h"

/* Each empty message is written with all its defaults, so a short record can make a long text. */
enum { MOST_TEXT_BYTES = 4 * CUT_LARGEST_RECORD_BYTES };

typedef struct {
    cut_records *records;
    size_t column;
    cut_protobuf_input *input;
    int depth;
    cut_buffer text;
} writing;

static void add_message(writing *at, const cut_protobuf_message *type, cut_bytes bytes);

static void refuse(writing *at, const char *reason) {
    cut_records_fault(at->records, "column %s: %s", at->records->fields[at->column].name, reason);
}

static bool goes_on(writing *at) {
    if (at->text.size > MOST_TEXT_BYTES) cut_protobuf_fail(at->input, "its JSON is over 64 MiB");
    return !at->input->problem;
}

static void add_string(writing *at, cut_bytes text) {
    if (!cut_add_json_string(&at->text, text)) refuse(at, "a string in it is not UTF-8");
}

static void add_comma(writing *at) {
    if (!strchr("[{", at->text.bytes[at->text.size - 1])) cut_buffer_add_byte(&at->text, ',');
}

static void add_name(writing *at, cut_bytes name) {
    add_comma(at);
    add_string(at, name);
    cut_buffer_add_byte(&at->text, ':');
}

static void add_value(writing *at, const cut_protobuf_field *field, cut_protobuf_value value) {
    cut_protobuf_scalar scalar = cut_protobuf_scalar_of(field, value, at->input);
    cut_buffer *text = &at->text;
    switch (scalar.kind) {
    case CUT_SCALAR_NULL: cut_buffer_add_text(text, "null"); break;
    case CUT_SCALAR_BOOL: cut_buffer_add_text(text, scalar.integer ? "true" : "false"); break;
    case CUT_SCALAR_INT: cut_buffer_printf(text, "%ld", (long)scalar.integer); break;
    case CUT_SCALAR_FLOAT:
    case CUT_SCALAR_FLOAT32: cut_add_json_real(text, scalar.real); break;
    case CUT_SCALAR_DIGITS: cut_buffer_add(text, scalar.text.bytes, scalar.text.size); break;
    case CUT_SCALAR_DECIMAL:
        cut_add_unscaled_decimal(at->records, at->column, scalar.text, scalar.integer, text);
        break;
    case CUT_SCALAR_TEXT: add_string(at, scalar.text); break;
    case CUT_SCALAR_BYTES:
        cut_buffer_add_byte(text, '"');
        cut_base64_add(text, scalar.text);
        cut_buffer_add_byte(text, '"');
        break;
    case CUT_SCALAR_SYMBOL:
        scalar.text.bytes ? add_string(at, scalar.text)
                          : cut_buffer_printf(text, "%ld", (long)scalar.integer);
        break;
    case CUT_SCALAR_TIME:
        cut_add_time(at->records, at->column, scalar.integer, scalar.time, text);
        break;
    case CUT_SCALAR_NESTED: add_message(at, scalar.message, scalar.text); break;
    case CUT_SCALAR_BAD: refuse(at, scalar.text.bytes);
    }
}

typedef struct {
    cut_bytes key;
    size_t place;
    cut_protobuf_value value;
} map_entry;

static int compare_entries(const void *first, const void *second) {
    const map_entry *a = first;
    const map_entry *b = second;
    int order = memcmp(a->key.bytes, b->key.bytes, CUT_MIN(a->key.size, b->key.size));
    if (order != 0) return order;
    if (a->key.size != b->key.size) return a->key.size < b->key.size ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

/* Of the entries with one key, the last counts. */
static void add_map(writing *at, cut_protobuf_items items) {
    const cut_protobuf_message *type = items.field->message;
    CUT_LIST(map_entry) entries = {0};
    cut_arena keys = {0};
    cut_protobuf_value parts[3];
    for (cut_protobuf_value item; cut_protobuf_next_item(&items, &item, at->input) &&
                                  cut_protobuf_split(type, item.bytes, parts, at->input);) {
        char room[CUT_NUMBER_TEXT_BYTES];
        cut_bytes key = cut_protobuf_key_text(type->fields, parts[0], room, at->input);
        if (key.bytes == room) key.bytes = cut_arena_copy(&keys, room, key.size);
        CUT_PUSH(entries, (map_entry){key, entries.count, parts[1]});
    }
    if (entries.items) qsort(entries.items, entries.count, sizeof(map_entry), compare_entries);
    cut_buffer_add_byte(&at->text, '{');
    for (size_t i = 0; i < entries.count && goes_on(at); i++) {
        const map_entry *entry = &entries.items[i];
        if (i + 1 < entries.count && cut_bytes_equal(entry->key, entry[1].key)) continue;
        add_name(at, entry->key);
        add_value(at, &type->fields[1], entry->value);
    }
    cut_buffer_add_byte(&at->text, '}');
    free(entries.items);
    cut_arena_free(&keys);
}

static void add_items(writing *at, cut_protobuf_items items) {
    if (cut_protobuf_is_map(items.field)) {
        add_map(at, items);
        return;
    }
    cut_buffer_add_byte(&at->text, '[');
    for (cut_protobuf_value item;
         goes_on(at) && cut_protobuf_next_item(&items, &item, at->input);) {
        add_comma(at);
        add_value(at, items.field, item);
    }
    cut_buffer_add_byte(&at->text, ']');
}

static void add_fields(writing *at, const cut_protobuf_fields *fields) {
    cut_buffer_add_byte(&at->text, '{');
    for (size_t i = 0; i < fields->type->field_count && goes_on(at); i++) {
        const cut_protobuf_field *field = &fields->type->fields[i];
        if (fields->counts[i] == 0 && !field->has_default && !field->is_repeated) continue;
        add_name(at, cut_bytes_of_text(field->name));
        field->is_repeated ? add_items(at, cut_protobuf_items_at(fields, i))
                           : add_value(at, field, cut_protobuf_value_at(fields, i, at->input));
    }
    cut_buffer_add_byte(&at->text, '}');
}

static void add_message(writing *at, const cut_protobuf_message *type, cut_bytes bytes) {
    if (at->depth == CUT_PROTOBUF_DEPTH) {
        cut_protobuf_fail(at->input, "it is nested over 100 deep, the limit");
        return;
    }
    void *room = cut_resize(NULL, cut_protobuf_fields_bytes(type), 1);
    cut_protobuf_fields fields = cut_protobuf_fields_in(type, room);
    bool is_items = type->meaning == CUT_PROTOBUF_STRUCT || type->meaning == CUT_PROTOBUF_LIST;
    at->depth++;
    if (cut_protobuf_find_fields(&fields, bytes, at->input))
        is_items ? add_items(at, cut_protobuf_items_at(&fields, 0)) : add_fields(at, &fields);
    at->depth--;
    free(room);
}

static void finish(writing *at) {
    if (at->records->fields[at->column].type != CUT_STRING) {
        refuse(at, "the field is a message, a list or a map; name one value in it, as `path: "
                   "outer.inner`");
    } else if (goes_on(at)) {
        cut_put_text(at->records, at->column,
                     (cut_bytes){cut_buffer_text(&at->text), at->text.size});
    }
    cut_buffer_free(&at->text);
}

void cut_protobuf_put_message_json(cut_records *records, size_t column,
                                   const cut_protobuf_message *type, cut_bytes bytes,
                                   cut_protobuf_input *input) {
    writing at = {.records = records, .column = column, .input = input};
    add_message(&at, type, bytes);
    finish(&at);
}

void cut_protobuf_put_items_json(cut_records *records, size_t column, cut_protobuf_items items,
                                 cut_protobuf_input *input) {
    writing at = {.records = records, .column = column, .input = input};
    add_items(&at, items);
    finish(&at);
}
