/* engine/output/avro.c: an Avro container, with a deflated block for each batch. */
#include "base/avro_number.h"
#include "base/list.h"
#include "base/map.h"
#include "engine/output/format.h"

#include <ctype.h>
#include <endian.h>
#include <jansson.h>
#include <zlib.h>

/* Constant, so that equal results are equal files. */
static const char sync_marker[16] =
    "\x9c\x41\xe7\x05\x6b\xd2\x38\xfa\x17\x8e\xc3\x5d\xb0\x29\x74\xaf";

static json_t *type_of(cut_type type) {
    static const char *const names[] = {[CUT_BOOL] = "boolean",
                                        [CUT_INT] = "long",
                                        [CUT_FLOAT] = "double",
                                        [CUT_STRING] = "string"};
    if (cut_type_is_list(type))
        return json_pack("{s:s,s:o}", "type", "array", "items", type_of(cut_type_item_of(type)));
    if (cut_type_is_map(type))
        return json_pack("{s:s,s:[s,o]}", "type", "map", "values", "null",
                         type_of(cut_type_item_of(type)));
    if (cut_type_is_decimal(type))
        return json_pack("{s:s,s:s,s:i,s:i}", "type", "bytes", "logicalType", "decimal",
                         "precision", cut_type_precision(type), "scale", cut_type_scale(type));
    return type == CUT_TIMESTAMP
               ? json_pack("{s:s,s:s}", "type", "long", "logicalType", "timestamp-micros")
               : json_string(names[type]);
}

static bool is_avro_name(const char *name) {
    for (const char *at = name; *at; at++) {
        if (*at != '_' && !(isascii(*at) && isalnum(*at))) return false;
    }
    return *name && !isdigit((unsigned char)*name);
}

cut_status cut_avro_schema_of(const cut_headings *headings, char **out, cut_error *err) {
    *out = NULL;
    CUT_EACH(heading, *headings) {
        if (!is_avro_name(heading->name))
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "an Avro field cannot be called \"%s\"; rename the column with "
                            "letters, digits and _, or write CSV or JSON Lines",
                            heading->name);
    }
    json_t *fields = json_array();
    CUT_EACH(heading, *headings)
        json_array_append_new(fields, json_pack("{s:s,s:[s,o],s:n}", "name", heading->name, "type",
                                                "null", type_of(heading->type), "default"));
    json_t *schema =
        json_pack("{s:s,s:s,s:o}", "type", "record", "name", "features", "fields", fields);
    *out = json_dumps(schema, JSON_COMPACT);
    json_decref(schema);
    return CUT_OK;
}

static cut_status begin(const cut_headings *headings, cut_buffer *out, cut_error *err) {
    char *text = NULL;
    cut_status status = cut_avro_schema_of(headings, &text, err);
    if (status != CUT_OK) return status;
    const char *metadata[] = {"avro.schema", text, "avro.codec", "deflate"};
    cut_buffer_add_text(out, "Obj\1");
    cut_avro_add_long(out, CUT_COUNT_OF(metadata) / 2);
    for (size_t i = 0; i < CUT_COUNT_OF(metadata); i++)
        cut_avro_add_bytes(out, cut_bytes_of_text(metadata[i]));
    cut_avro_add_long(out, 0);
    cut_buffer_add(out, sync_marker, sizeof sync_marker);
    free(text);
    return CUT_OK;
}

static void add_value(cut_buffer *out, cut_type type, cut_cell value);

/* Avro's keys are always strings. */
static void add_map(cut_buffer *out, cut_type type, const cut_string *map) {
    cut_map_entry entry;
    for (size_t offset = 0; cut_map_next(map, type, &offset, &entry);) {
        char room[CUT_VALUE_TEXT_BYTES];
        cut_avro_add_long(out, 1);
        cut_avro_add_bytes(out, cut_value_text(cut_type_key_of(type), entry.key, room));
        cut_avro_add_long(out, !entry.is_null);
        if (!entry.is_null) add_value(out, cut_type_item_of(type), entry.value);
    }
    cut_avro_add_long(out, 0);
}

static void add_value(cut_buffer *out, cut_type type, cut_cell value) {
    if (cut_type_is_map(type)) {
        add_map(out, type, value.string);
    } else if (cut_type_is_decimal(type)) {
        uint64_t big_endian = htobe64((uint64_t)value.integer);
        cut_avro_add_bytes(out, (cut_bytes){(const char *)&big_endian, sizeof big_endian});
    } else if (cut_type_is_list(type)) {
        cut_cell item;
        for (size_t offset = 0;
             cut_list_next(value.string, cut_type_item_of(type), &offset, &item);) {
            cut_avro_add_long(out, 1);
            add_value(out, cut_type_item_of(type), item);
        }
        cut_avro_add_long(out, 0);
    } else if (type == CUT_STRING) {
        cut_avro_add_bytes(out, cut_bytes_of_string(value.string));
    } else if (type == CUT_FLOAT || type == CUT_BOOL) {
        cut_buffer_add(out, &value, type == CUT_FLOAT ? sizeof value : 1);
    } else {
        cut_avro_add_long(out, value.integer);
    }
}

static void add_deflated(cut_buffer *out, const cut_buffer *block) {
    z_stream stream = {.next_in = (Bytef *)block->bytes, .avail_in = (uInt)block->size};
    CUT_ASSERT(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL - 1,
                            Z_DEFAULT_STRATEGY) == Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, block->size);
    char *deflated = cut_resize(NULL, stream.avail_out, 1);
    stream.next_out = (Bytef *)deflated;
    CUT_ASSERT(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    cut_avro_add_bytes(out, (cut_bytes){deflated, stream.total_out});
    deflateEnd(&stream);
    free(deflated);
}

void cut_avro_add_record(cut_buffer *out, const cut_headings *headings, const cut_batch *rows,
                         size_t row) {
    for (const cut_column *column = rows->columns; column < rows->columns + headings->count;
         column++) {
        cut_avro_add_long(out, !cut_is_null(column, row));
        if (!cut_is_null(column, row)) add_value(out, column->type, column->cells[row]);
    }
}

static void encode(const cut_headings *headings, const cut_batch *rows, cut_buffer *out) {
    cut_buffer block = {0};
    for (size_t row = 0; row < rows->rows; row++) cut_avro_add_record(&block, headings, rows, row);
    cut_avro_add_long(out, (int64_t)rows->rows);
    add_deflated(out, &block);
    cut_buffer_add(out, sync_marker, sizeof sync_marker);
    cut_buffer_free(&block);
}

const cut_format cut_avro_format = {begin, encode};
