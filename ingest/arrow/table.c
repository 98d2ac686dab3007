#include "ingest/arrow/table.h"

#include "base/suggest.h"

static cut_status stream_failed(cut_arrow_stream *stream, cut_error *err) {
    const char *problem = stream->get_last_error(stream);
    return CUT_FAIL(err, CUT_IO, "the Arrow stream failed: %s",
                    problem ? problem : "it gave no reason");
}

cut_status cut_arrow_table_open(cut_arrow_stream *stream, cut_arrow_table *table, cut_error *err) {
    *table = (cut_arrow_table){.stream = stream};
    if (!stream->release)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the Arrow stream is already used up; give a new one");
    if (stream->get_schema(stream, &table->schema) != 0) return stream_failed(stream, err);
    return strcmp(table->schema.format, "+s") == 0
               ? CUT_OK
               : CUT_FAIL(err, CUT_BAD_REQUEST, "the Arrow stream is one column; give a table");
}

cut_status cut_arrow_table_next(cut_arrow_table *table, bool *has_row, cut_error *err) {
    *has_row = true;
    for (table->row++; table->row >= table->batch.length && *has_row; table->row = 0) {
        if (table->batch.release) table->batch.release(&table->batch);
        table->batch = (cut_arrow_array){0};
        if (table->stream->get_next(table->stream, &table->batch) != 0)
            return stream_failed(table->stream, err);
        *has_row = table->batch.release != NULL;
    }
    return CUT_OK;
}

void cut_arrow_table_close(cut_arrow_table *table) {
    if (table->batch.release) table->batch.release(&table->batch);
    if (table->schema.release) table->schema.release(&table->schema);
}

static bool is_one_of(const char *format, const char *letters) {
    return format[0] && !format[1] && strchr(letters, format[0]);
}

static bool is_decimal128(const char *format) {
    const char *width = strncmp(format, "d:", 2) == 0 ? strchr(strchr(format, ',') + 1, ',') : "";
    return (!width || strcmp(width, ",128") == 0) && !strchr(format, '-');
}

/* Metadata is a count of pairs, and then each key and value as its size and its bytes. */
static bool has_metadata_key(const cut_arrow_schema *schema, const char *key) {
    const char *at = schema->metadata;
    int32_t pairs = 0;
    if (at) memcpy(&pairs, at, sizeof pairs);
    for (int32_t i = 0, size = 0; i < 2 * pairs; i++, at += sizeof size + (size_t)size) {
        memcpy(&size, at + sizeof pairs, sizeof size);
        cut_bytes text = {at + sizeof pairs + sizeof size, (size_t)size};
        if (i % 2 == 0 && cut_bytes_equal(text, cut_bytes_of_text(key))) return true;
    }
    return false;
}

static void set_type(cut_arrow_column *column, const cut_arrow_schema *schema) {
    const char *format = schema->dictionary ? schema->dictionary->format : schema->format;
    column->is_supported = true;
    column->is_decimal_text = has_metadata_key(schema, "cutline.decimal");
    column->is_plain = column->depth == 1 && !schema->dictionary &&
                       (is_one_of(format, "lg") || (strncmp(format, "tsu:", 4) == 0 && format[4]));
    if (is_one_of(format, "b")) {
        column->type = CUT_BOOL;
    } else if (is_one_of(format, "cCsSiIlL")) {
        column->type = CUT_INT;
    } else if (is_one_of(format, "fg")) {
        column->type = CUT_FLOAT;
    } else if (strncmp(format, "ts", 2) == 0 || strncmp(format, "td", 2) == 0) {
        column->type = CUT_TIMESTAMP;
    } else {
        column->type = CUT_STRING;
        column->is_supported = is_one_of(format, "nuUzZ") || strcmp(format, "vu") == 0 ||
                               strcmp(format, "vz") == 0 || is_decimal128(format);
    }
}

cut_arrow_column cut_arrow_column_of(const cut_arrow_schema *schema) {
    cut_arrow_column column = {0};
    set_type(&column, schema);
    return column;
}

cut_arrow_column cut_arrow_column_at(const cut_arrow_table *table, int64_t index) {
    cut_arrow_column column = {.depth = 1, .steps = {index}};
    set_type(&column, table->schema.children[index]);
    return column;
}

static bool find_within(const cut_arrow_schema *parent, const char *path,
                        cut_arrow_column *column) {
    for (int64_t i = 0; strcmp(parent->format, "+s") == 0 && column->depth < CUT_ARROW_DEPTH &&
                        i < parent->n_children;
         i++) {
        const cut_arrow_schema *child = parent->children[i];
        size_t size = child->name ? strlen(child->name) : 0;
        if (size == 0 || strncmp(path, child->name, size) != 0) continue;
        column->steps[column->depth++] = i;
        if (path[size] == '\0') set_type(column, child);
        if (path[size] == '\0' ||
            (path[size] == '.' && find_within(child, path + size + 1, column)))
            return true;
        column->depth--;
    }
    return false;
}

cut_arrow_column cut_arrow_find(const cut_arrow_table *table, const char *path) {
    cut_arrow_column column = {0};
    find_within(&table->schema, path, &column);
    return column;
}

cut_status cut_arrow_check(const cut_arrow_table *table, const cut_arrow_column *column,
                           const char *path, cut_error *err) {
    if (column->is_supported) return CUT_OK;
    if (column->depth > 0)
        return CUT_FAIL(
            err, CUT_BAD_DATA,
            "the table's column \"%s\" is not a bool, a number, a string or a time; cast it to one",
            path);
    cut_suggestion suggestion = {.typed = path};
    for (int64_t i = 0; i < table->schema.n_children; i++) {
        if (table->schema.children[i]->name)
            cut_suggestion_consider(&suggestion, table->schema.children[i]->name);
    }
    cut_error_set(err, "the table has no column \"%s\"", path);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_DATA;
}

static bool bit_at(const void *bits, int64_t index) {
    return ((const uint8_t *)bits)[index / 8] >> (index % 8) & 1;
}

static int64_t whole_at(char format, const void *values, int64_t index) {
    switch (format) {
    case 'c': return ((const int8_t *)values)[index];
    case 'C': return ((const uint8_t *)values)[index];
    case 's': return ((const int16_t *)values)[index];
    case 'S': return ((const uint16_t *)values)[index];
    case 'i': return ((const int32_t *)values)[index];
    case 'I': return ((const uint32_t *)values)[index];
    default: return ((const int64_t *)values)[index];
    }
}

/* A view holds a short string itself, and says where a longer one is. */
static cut_bytes viewed_string(const cut_arrow_array *array, int64_t index) {
    enum { LONGEST_INLINE = 12 };
    const int32_t *view = (const int32_t *)array->buffers[1] + 4 * index;
    return (cut_bytes){view[0] <= LONGEST_INLINE
                           ? (const char *)(view + 1)
                           : (const char *)array->buffers[2 + view[2]] + view[3],
                       (size_t)view[0]};
}

cut_bytes cut_arrow_text_at(const char *format, const cut_arrow_array *array, int64_t index) {
    if (format[0] == 'v') return viewed_string(array, index);
    char width = format[0] == 'u' || format[0] == 'z' ? 'i' : 'l';
    int64_t start = whole_at(width, array->buffers[1], index);
    size_t size = (size_t)(whole_at(width, array->buffers[1], index + 1) - start);
    return (cut_bytes){size > 0 ? (const char *)array->buffers[2] + start : "", size};
}

static void read_string(const char *format, const cut_arrow_array *array, int64_t index,
                        cut_arrow_value *out) {
    if (format[0] != 'd') {
        out->text = cut_arrow_text_at(format, array, index);
        return;
    }
    __int128 unscaled = 0;
    memcpy(&unscaled, (const char *)array->buffers[1] + index * 16, sizeof unscaled);
    int scale = (int)strtol(strchr(format, ',') + 1, NULL, 10);
    out->text = (cut_bytes){out->digits, cut_decimal_format(unscaled, scale, out->digits)};
}

cut_time_scale cut_arrow_time_scale(const char *format) {
    char unit = format[2];
    return (cut_time_scale){.unit_us = unit == 'D'   ? CUT_DAY_US
                                       : unit == 's' ? CUT_SECOND_US
                                       : unit == 'm' ? 1000
                                                     : unit == 'u',
                            .is_local = format[1] == 'd' || format[4] == '\0'};
}

static void read_time(const char *format, const cut_arrow_array *array, int64_t index,
                      cut_arrow_value *out) {
    out->cell.integer = whole_at(format[2] == 'D' ? 'i' : 'l', array->buffers[1], index);
    out->scale = cut_arrow_time_scale(format);
}

/* Adds the array's own offset to the index, and says whether there is a value. */
static bool has_value(const cut_arrow_array *array, int64_t *index) {
    *index += array->offset;
    return array->n_buffers > 0 && (!array->buffers[0] || bit_at(array->buffers[0], *index));
}

/* out has its type, and is NULL unless the array has a value at the index. */
static void read_value(const cut_arrow_schema *schema, const cut_arrow_array *array, int64_t index,
                       cut_arrow_value *out) {
    if (!out->is_null && schema->dictionary) {
        index = whole_at(schema->format[0], array->buffers[1], index);
        schema = schema->dictionary;
        array = array->dictionary;
        out->is_null = schema->format[0] == 'n' || !has_value(array, &index);
    }
    if (out->is_null) return;
    const char *format = schema->format;
    out->is_float32 = format[0] == 'f';
    out->is_decimal = format[0] == 'd';
    if (out->type == CUT_BOOL) out->cell.integer = bit_at(array->buffers[1], index);
    if (out->type == CUT_INT) out->cell.integer = whole_at(format[0], array->buffers[1], index);
    if (out->type == CUT_FLOAT)
        out->cell.real = format[0] == 'f' ? ((const float *)array->buffers[1])[index]
                                          : ((const double *)array->buffers[1])[index];
    if (out->type == CUT_STRING) read_string(format, array, index, out);
    if (out->type == CUT_TIMESTAMP) read_time(format, array, index, out);
    if (format[0] == 'L' && out->cell.integer < 0) {
        out->type = CUT_STRING;
        out->text = (cut_bytes){out->digits,
                                cut_decimal_format((uint64_t)out->cell.integer, 0, out->digits)};
    }
}

void cut_arrow_read(const cut_arrow_table *table, const cut_arrow_column *column,
                    cut_arrow_value *out) {
    const cut_arrow_schema *schema = &table->schema;
    const cut_arrow_array *array = &table->batch;
    int64_t index = table->row;
    out->type = column->type;
    out->is_null = !has_value(array, &index);
    for (size_t i = 0; !out->is_null && i < column->depth; i++) {
        schema = schema->children[column->steps[i]];
        array = array->children[column->steps[i]];
        out->is_null = schema->format[0] == 'n' || !has_value(array, &index);
    }
    read_value(schema, array, index, out);
    if (column->is_decimal_text) out->is_decimal = true;
}

cut_arrow_column cut_arrow_list_at(const cut_arrow_table *table, int64_t index) {
    const cut_arrow_schema *list = table->schema.children[index];
    cut_arrow_column column = {.depth = 1, .steps = {index}};
    if (list->format[0] == '+' && is_one_of(list->format + 1, "lL"))
        set_type(&column, list->children[0]);
    column.is_supported |= is_one_of(list->format, "n");
    return column;
}

bool cut_arrow_has_value_at(cut_arrow_place place) {
    return place.schema->format[0] != 'n' && has_value(place.array, &place.index);
}

void cut_arrow_read_at(cut_arrow_place place, cut_arrow_value *out) {
    out->type = cut_arrow_column_of(place.schema).type;
    out->is_null = !cut_arrow_has_value_at(place);
    read_value(place.schema, place.array, place.index + place.array->offset, out);
}

void cut_arrow_items_at(cut_arrow_place list, int64_t *first, int64_t *end) {
    char width = list.schema->format[1] == 'l' ? 'i' : 'l';
    *first = whole_at(width, list.array->buffers[1], list.index + list.array->offset);
    *end = whole_at(width, list.array->buffers[1], list.index + list.array->offset + 1);
}

static cut_arrow_place list_in_row(const cut_arrow_table *table, const cut_arrow_column *column) {
    return cut_arrow_member_at((cut_arrow_place){&table->schema, &table->batch, table->row},
                               column->steps[0]);
}

bool cut_arrow_list_span(const cut_arrow_table *table, const cut_arrow_column *column,
                         int64_t *first, int64_t *end) {
    cut_arrow_place list = list_in_row(table, column);
    if (!cut_arrow_has_value_at(list)) return false;
    cut_arrow_items_at(list, first, end);
    return true;
}

void cut_arrow_read_item(const cut_arrow_table *table, const cut_arrow_column *column,
                         int64_t index, cut_arrow_value *out) {
    cut_arrow_place list = list_in_row(table, column);
    cut_arrow_read_at((cut_arrow_place){list.schema->children[0], list.array->children[0], index},
                      out);
}

void cut_arrow_put(cut_records *records, size_t field, const cut_arrow_value *value) {
    if (value->is_null) return;
    if (value->type == CUT_BOOL) cut_put_bool(records, field, value->cell.integer != 0);
    if (value->type == CUT_INT) cut_put_int(records, field, value->cell.integer);
    if (value->type == CUT_FLOAT)
        value->is_float32 ? cut_put_float32(records, field, (float)value->cell.real)
                          : cut_put_float(records, field, value->cell.real);
    if (value->type == CUT_STRING)
        value->is_decimal ? cut_put_decimal(records, field, value->text)
                          : cut_put_text(records, field, value->text);
    if (value->type == CUT_TIMESTAMP)
        cut_put_time(records, field, value->cell.integer, value->scale);
}
