#include "ingest/arrow/json_text.h"

#include <stdlib.h>
#include <string.h>

#include "ingest/decode/json_text.h"

cut_arrow_json *cut_arrow_json_new(cut_records *records, cut_arrow_column column) {
    cut_arrow_json *json = cut_alloc(1, sizeof *json);
    *json = (cut_arrow_json){.records = records, .column = column};
    return json;
}

void cut_arrow_json_free(cut_arrow_json *json) {
    if (json) cut_buffer_free(&json->text);
    free(json);
}

static void add_value(cut_arrow_json *json, cut_arrow_place place);

static void add_scalar(cut_arrow_json *json, const cut_arrow_value *value) {
    cut_records *records = json->records;
    cut_buffer *text = &json->text;
    if (value->is_null) {
        cut_buffer_add_text(text, "null");
    } else if (value->type == CUT_BOOL) {
        cut_buffer_add_text(text, value->cell.integer ? "true" : "false");
    } else if (value->type == CUT_INT) {
        cut_buffer_printf(text, "%ld", (long)value->cell.integer);
    } else if (value->type == CUT_FLOAT) {
        cut_add_json_real(text, value->cell.real);
    } else if (value->type == CUT_TIMESTAMP) {
        cut_add_time(records, records->field_count - 1, value->cell.integer, value->scale, text);
    } else {
        cut_add_json_string(text, value->text);
    }
}

static bool is_list(const cut_arrow_schema *schema) {
    return strcmp(schema->format, "+l") == 0 || strcmp(schema->format, "+L") == 0;
}

static void add_list(cut_arrow_json *json, cut_arrow_place list) {
    int64_t first = 0;
    int64_t end = 0;
    cut_arrow_items_at(list, &first, &end);
    cut_buffer_add_byte(&json->text, '[');
    for (int64_t item = first; item < end; item++) {
        if (item > first) cut_buffer_add_byte(&json->text, ',');
        add_value(json, (cut_arrow_place){list.schema->children[0], list.array->children[0], item});
    }
    cut_buffer_add_byte(&json->text, ']');
}

static void add_struct(cut_arrow_json *json, cut_arrow_place whole) {
    cut_buffer_add_byte(&json->text, '{');
    for (int64_t i = 0; i < whole.schema->n_children; i++) {
        const cut_arrow_schema *member = whole.schema->children[i];
        if (i > 0) cut_buffer_add_byte(&json->text, ',');
        cut_add_json_string(&json->text, cut_bytes_of_text(member->name ? member->name : ""));
        cut_buffer_add_byte(&json->text, ':');
        add_value(json, cut_arrow_member_at(whole, i));
    }
    cut_buffer_add_byte(&json->text, '}');
}

/* A type with no counterpart does no harm unless a column reads it. Its text then fits no type. */
static void add_value(cut_arrow_json *json, cut_arrow_place place) {
    if (!cut_arrow_has_value_at(place)) {
        cut_buffer_add_text(&json->text, "null");
    } else if (is_list(place.schema)) {
        add_list(json, place);
    } else if (strcmp(place.schema->format, "+s") == 0) {
        add_struct(json, place);
    } else if (cut_arrow_column_of(place.schema).is_supported) {
        cut_arrow_value value;
        cut_arrow_read_at(place, &value);
        add_scalar(json, &value);
    } else {
        cut_buffer_add_text(&json->text, "unsupported_arrow_type");
    }
}

void cut_arrow_json_read(cut_arrow_json *json, const cut_arrow_table *table, cut_arrow_value *out) {
    cut_arrow_place place = {&table->schema, &table->batch, table->row};
    for (size_t i = 0; i < json->column.depth && cut_arrow_has_value_at(place); i++)
        place = cut_arrow_member_at(place, json->column.steps[i]);
    json->text.size = 0;
    add_value(json, place);
    *out = (cut_arrow_value){.type = CUT_STRING, .text = cut_bytes_of(&json->text)};
}
