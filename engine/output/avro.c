/* engine/output/avro.c: an Avro container, with a deflated block for each batch. */
#include "engine/output/avro_encoder.h"
#include "engine/output/format.h"

#include <ctype.h>
#include <jansson.h>
#include <zlib.h>

/* The schema is written here, since avro-c has no logical types. */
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
    cut_avro_encoder encoder = {0};
    cut_avro_encode_header(&encoder, text, "deflate", out);
    cut_avro_encoder_free(&encoder);
    free(text);
    return CUT_OK;
}

static void add_deflated(cut_buffer *out, const cut_buffer *block) {
    z_stream stream = {.next_in = (Bytef *)block->bytes, .avail_in = (uInt)block->size};
    CUT_ASSERT(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL - 1,
                            Z_DEFAULT_STRATEGY) == Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, block->size);
    stream.next_out = (Bytef *)cut_buffer_room(out, stream.avail_out);
    CUT_ASSERT(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    out->size += stream.total_out;
    deflateEnd(&stream);
}

static void encode(const cut_headings *headings, const cut_batch *rows, cut_buffer *out) {
    cut_avro_encoder encoder = {0};
    cut_buffer block = {0};
    cut_buffer packed = {0};
    for (size_t row = 0; row < rows->rows; row++)
        cut_avro_encode_record(&encoder, headings, rows, row, &block);
    add_deflated(&packed, &block);
    cut_avro_encode_block(&encoder, rows->rows, cut_bytes_of(&packed), out);
    cut_buffer_free(&packed);
    cut_buffer_free(&block);
    cut_avro_encoder_free(&encoder);
}

const cut_format cut_avro_format = {begin, encode};
