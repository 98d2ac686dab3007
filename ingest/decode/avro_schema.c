#include "ingest/decode/avro_schema.h"

#include "base/avro_number.h"
#include "base/file.h"

#include <stdio.h>

static const char *const kind_names[] = {"null",   "boolean", "int",    "long",   "float",
                                         "double", "bytes",   "string", "record", "enum",
                                         "fixed",  "array",   "map"};

/* By logical type, and by the name that Debezium and Kafka Connect give instead. */
static const struct {
    const char *name;
    cut_time_scale scale;
} times[] = {
    {"date", {CUT_DAY_US, true}},
    {"timestamp-millis", {1000, false}},
    {"timestamp-micros", {1, false}},
    {"timestamp-nanos", {0, false}},
    {"local-timestamp-millis", {1000, true}},
    {"local-timestamp-micros", {1, true}},
    {"local-timestamp-nanos", {0, true}},
    {"io.debezium.time.Date", {CUT_DAY_US, true}},
    {"io.debezium.time.Timestamp", {1000, true}},
    {"io.debezium.time.MicroTimestamp", {1, true}},
    {"io.debezium.time.NanoTimestamp", {0, true}},
    {"org.apache.kafka.connect.data.Date", {CUT_DAY_US, true}},
    {"org.apache.kafka.connect.data.Timestamp", {1000, false}},
};

bool cut_time_scale_named(const char *name, cut_time_scale *out) {
    for (size_t i = 0; i < CUT_COUNT_OF(times); i++) {
        if (strcmp(name, times[i].name) != 0) continue;
        *out = times[i].scale;
        return true;
    }
    return false;
}

typedef struct {
    cut_avro_schema *schema;
    cut_error *err;
    int depth;
} parser;

static const cut_avro_type *parse(parser *at, const json_t *json, const char *space);

static const char *text_of(const json_t *json, const char *key) {
    return json_string_value(json_object_get(json, key));
}

static const cut_avro_type *refuse(parser *at, const char *what, const char *name) {
    cut_error_set(at->err, "the Avro schema %s%s", what, name);
    return NULL;
}

static int kind_named(const char *name) {
    for (int kind = 0; kind < (int)CUT_COUNT_OF(kind_names); kind++) {
        if (strcmp(name, kind_names[kind]) == 0) return kind;
    }
    return strcmp(name, "error") == 0 ? CUT_AVRO_RECORD : -1;
}

static const char *full_name(parser *at, const char *name, const char *space) {
    return strchr(name, '.') || !*space
               ? name
               : cut_arena_printf(&at->schema->arena, "%s.%s", space, name);
}

static const cut_avro_type *find_named(parser *at, const char *name, const char *space) {
    const char *spellings[] = {full_name(at, name, space), name};
    for (size_t i = 0; i < CUT_COUNT_OF(spellings); i++) {
        CUT_EACH(named, at->schema->named) {
            if (strcmp((*named)->name, spellings[i]) == 0) return *named;
        }
    }
    return refuse(at, "uses a type that it does not define: ", name);
}

static void read_meaning(cut_avro_type *type, const json_t *json) {
    const char *name =
        text_of(json, "logicalType") ? text_of(json, "logicalType") : text_of(json, "connect.name");
    if (!name) return;
    bool is_whole = type->kind == CUT_AVRO_INT || type->kind == CUT_AVRO_LONG;
    if (is_whole && cut_time_scale_named(name, &type->time)) type->meaning = CUT_AVRO_TIME;
    json_int_t scale = json_integer_value(json_object_get(json, "scale"));
    if (strcmp(name, "decimal") == 0 &&
        (type->kind == CUT_AVRO_BYTES || type->kind == CUT_AVRO_FIXED) && scale >= 0 &&
        scale <= CUT_LARGEST_DECIMAL_SCALE) {
        type->meaning = CUT_AVRO_DECIMAL;
        type->decimal_scale = (int)scale;
    }
    type->has_scale_inside = strcmp(name, "big-decimal") == 0 && type->kind == CUT_AVRO_BYTES;
    if (type->has_scale_inside) type->meaning = CUT_AVRO_DECIMAL;
    if (strcmp(name, "uuid") == 0 && type->fixed_bytes == 16) type->meaning = CUT_AVRO_UUID;
}

/* Debezium writes a NUMERIC that has no fixed scale as a record of its scale and its digits. */
static bool is_decimal_record(const cut_avro_type *type) {
    return type->kind == CUT_AVRO_RECORD &&
           strcmp(type->name, "io.debezium.data.VariableScaleDecimal") == 0 &&
           type->members.count == 2 && type->members.items[0].type->kind == CUT_AVRO_INT &&
           type->members.items[1].type->kind == CUT_AVRO_BYTES;
}

static bool add_member(parser *at, cut_avro_type *type, cut_avro_member member,
                       const json_t *member_type, const char *space) {
    member.type = parse(at, member_type, space);
    CUT_ARENA_PUSH(&at->schema->arena, type->members, member);
    return member.type != NULL;
}

static const cut_avro_type *parse_named(parser *at, cut_avro_type *type, const json_t *json,
                                        const char *space) {
    const char *name = text_of(json, "name");
    if (!name) return refuse(at, "has no name for a ", kind_names[type->kind]);
    type->name =
        full_name(at, name, text_of(json, "namespace") ? text_of(json, "namespace") : space);
    const char *dot = strrchr(type->name, '.');
    space = cut_arena_copy(&at->schema->arena, type->name, dot ? (size_t)(dot - type->name) : 0);
    CUT_ARENA_PUSH(&at->schema->arena, at->schema->named, type);
    type->fixed_bytes = (size_t)json_integer_value(json_object_get(json, "size"));
    read_meaning(type, json);
    const json_t *members =
        json_object_get(json, type->kind == CUT_AVRO_ENUM ? "symbols" : "fields");
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *item = json_array_get(members, i);
        cut_avro_member member = {
            json_is_string(item) ? json_string_value(item) : text_of(item, "name"), NULL,
            json_object_get(item, "aliases"), json_object_get(item, "default")};
        if (!member.name) return refuse(at, "has a member with no name in ", name);
        if (type->kind == CUT_AVRO_ENUM) {
            CUT_ARENA_PUSH(&at->schema->arena, type->members, member);
        } else if (!add_member(at, type, member, json_object_get(item, "type"), space)) {
            return NULL;
        }
    }
    if (is_decimal_record(type)) type->meaning = CUT_AVRO_DECIMAL;
    return type;
}

static const cut_avro_type *parse_within_depth(parser *at, const json_t *json, const char *space) {
    cut_avro_type *type = CUT_ZEROED(&at->schema->arena, cut_avro_type, 1);
    if (json_is_array(json)) {
        type->kind = CUT_AVRO_UNION;
        for (size_t i = 0; i < json_array_size(json); i++) {
            if (!add_member(at, type, (cut_avro_member){0}, json_array_get(json, i), space))
                return NULL;
        }
        return type;
    }
    const json_t *inner = json_is_object(json) ? json_object_get(json, "type") : json;
    if (!json_is_string(inner))
        return inner && inner != json ? parse(at, inner, space) : refuse(at, "lacks a type", "");
    int kind = kind_named(json_string_value(inner));
    if (kind < 0 || (kind >= CUT_AVRO_RECORD && inner == json))
        return find_named(at, json_string_value(inner), space);
    type->kind = (cut_avro_kind)kind;
    if (kind >= CUT_AVRO_ARRAY) {
        const json_t *items = json_object_get(json, kind == CUT_AVRO_MAP ? "values" : "items");
        return add_member(at, type, (cut_avro_member){0}, items, space) ? type : NULL;
    }
    if (kind >= CUT_AVRO_RECORD) return parse_named(at, type, json, space);
    read_meaning(type, json);
    return type;
}

static const cut_avro_type *parse(parser *at, const json_t *json, const char *space) {
    if (at->depth == CUT_AVRO_DEPTH) return refuse(at, "is nested more than 100 deep", "");
    at->depth++;
    const cut_avro_type *type = parse_within_depth(at, json, space);
    at->depth--;
    return type;
}

cut_status cut_avro_schema_add(cut_avro_schema *schema, cut_bytes text, const cut_avro_type **out,
                               cut_error *err) {
    json_error_t problem;
    json_t *document =
        json_loadb(text.bytes, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (!document)
        return CUT_FAIL(err, CUT_BAD_DATA, "the Avro schema is not JSON: line %d: %s", problem.line,
                        problem.text);
    if (!schema->documents) schema->documents = json_array();
    json_array_append_new(schema->documents, document);
    *out = parse(&(parser){schema, err, 0}, document, "");
    return *out ? CUT_OK : CUT_BAD_DATA;
}

cut_status cut_avro_schema_add_file(cut_avro_schema *schema, const char *path,
                                    const cut_avro_type **out, cut_error *err) {
    cut_buffer text = {0};
    cut_status status = cut_file_read(path, CUT_LARGEST_RECORD_BYTES, &text, err);
    if (status == CUT_OK) {
        status = cut_avro_schema_add(schema, cut_without_bom(cut_bytes_of(&text)), out, err);
        if (status != CUT_OK) cut_error_prefix(err, "%s", path);
    }
    cut_buffer_free(&text);
    return status;
}

void cut_avro_schema_free(cut_avro_schema *schema) {
    json_decref(schema->documents);
    cut_arena_free(&schema->arena);
    *schema = (cut_avro_schema){0};
}

/* A default of bytes is a string whose characters, from U+0000 to U+00FF, are the bytes. */
static void encode_bytes(const cut_avro_type *type, const json_t *value, cut_buffer *out) {
    const uint8_t *text = (const uint8_t *)json_string_value(value);
    cut_buffer bytes = {0};
    for (size_t i = 0; i < json_string_length(value); i++) {
        bool has_two = text[i] >= 0x80;
        cut_buffer_add_byte(&bytes,
                            (char)(has_two ? text[i] << 6 | (text[i + 1] & 0x3F) : text[i]));
        i += has_two;
    }
    if (type->kind == CUT_AVRO_BYTES) cut_avro_add_long(out, (int64_t)bytes.size);
    cut_buffer_add(out, bytes.bytes, bytes.size);
    cut_buffer_free(&bytes);
}

static bool encode(const cut_avro_type *type, const json_t *value, int depth, cut_buffer *out);

static bool encode_members(const cut_avro_type *type, const json_t *value, int depth,
                           cut_buffer *out) {
    size_t start = out->size;
    CUT_EACH(member, type->members) {
        if (type->kind == CUT_AVRO_RECORD) {
            const json_t *given = json_object_get(value, member->name);
            if (!encode(member->type, given ? given : member->default_value, depth + 1, out))
                return false;
            continue;
        }
        out->size = start;
        cut_avro_add_long(out, member - type->members.items);
        bool fits =
            type->kind == CUT_AVRO_UNION
                ? encode(member->type, value, depth + 1, out)
                : json_is_string(value) && strcmp(member->name, json_string_value(value)) == 0;
        if (fits) return true;
    }
    return type->kind == CUT_AVRO_RECORD && json_is_object(value);
}

static bool encode(const cut_avro_type *type, const json_t *value, int depth, cut_buffer *out) {
    if (!value || depth > CUT_AVRO_DEPTH) return false;
    double real = json_number_value(value);
    float short_real = (float)real;
    switch (type->kind) {
    case CUT_AVRO_NULL: return json_is_null(value);
    case CUT_AVRO_BOOLEAN:
        cut_buffer_add_byte(out, json_is_true(value));
        return json_is_boolean(value);
    case CUT_AVRO_INT:
    case CUT_AVRO_LONG:
        cut_avro_add_long(out, json_integer_value(value));
        return json_is_integer(value);
    case CUT_AVRO_FLOAT:
        cut_buffer_add(out, &short_real, sizeof short_real);
        return json_is_number(value);
    case CUT_AVRO_DOUBLE: cut_buffer_add(out, &real, sizeof real); return json_is_number(value);
    case CUT_AVRO_STRING:
        cut_avro_add_bytes(out, (cut_bytes){json_string_value(value), json_string_length(value)});
        return json_is_string(value);
    case CUT_AVRO_BYTES:
    case CUT_AVRO_FIXED: encode_bytes(type, value, out); return json_is_string(value);
    /* No column takes an array's or a map's items. */
    case CUT_AVRO_ARRAY:
    case CUT_AVRO_MAP:
        cut_avro_add_long(out, 0);
        return json_is_array(value) || json_is_object(value);
    default: return encode_members(type, value, depth, out);
    }
}

bool cut_avro_encode_default(const cut_avro_type *type, const json_t *value, cut_buffer *out) {
    return encode(type, value, 0, out);
}

cut_bytes cut_avro_text_of_bytes(const cut_avro_type *type, cut_bytes bytes, char *room) {
    if (type->meaning != CUT_AVRO_UUID || bytes.size != 16) return bytes;
    size_t size = 0;
    for (size_t i = 0; i < 16; i++)
        size += (size_t)sprintf(room + size, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x",
                                (uint8_t)bytes.bytes[i]);
    return (cut_bytes){room, size};
}
