#include "ingest/decode/connect_json.h"

#include "base/number_text.h"

#include "ingest/decode/avro_schema.h"
#include <strings.h>

static void free_schema(cut_connect_schema *schema) {
    json_decref(schema->schema);
    cut_arena_free(&schema->arena);
    *schema = (cut_connect_schema){0};
}

void cut_connect_schemas_free(cut_connect_schemas *schemas) {
    for (size_t i = 0; i < CUT_COUNT_OF(schemas->schemas); i++) free_schema(&schemas->schemas[i]);
}

static bool starts_with(cut_bytes text, cut_bytes start) {
    return text.size >= start.size && memcmp(text.bytes, start.bytes, start.size) == 0;
}

static cut_bytes after(cut_bytes text, size_t size) {
    return (cut_bytes){text.bytes + size, text.size - size};
}

static cut_bytes without_spaces(cut_bytes text) {
    while (text.size > 0 && (unsigned char)text.bytes[0] <= ' ') text = after(text, 1);
    while (text.size > 0 && (unsigned char)text.bytes[text.size - 1] <= ' ') text.size--;
    return text;
}

static bool take(cut_bytes *text, const char *token) {
    *text = without_spaces(*text);
    if (!starts_with(*text, cut_bytes_of_text(token))) return false;
    *text = without_spaces(after(*text, strlen(token)));
    return true;
}

/* Moves *text past the schema, which is JSON's null for a message that has none. */
static json_t *take_schema(cut_bytes *text) {
    if (take(text, "null")) return json_null();
    if (!starts_with(*text, cut_bytes_of_text("{"))) return NULL;
    json_error_t outcome;
    json_t *schema =
        json_loadb(text->bytes, text->size, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &outcome);
    if (json_is_string(json_object_get(schema, "type"))) {
        *text = after(*text, (size_t)outcome.position);
        return schema;
    }
    json_decref(schema);
    return NULL;
}

static cut_connect_schema *add_schema(cut_connect_schemas *schemas, cut_bytes text) {
    cut_bytes rest = text;
    if (!take(&rest, "{") || !take(&rest, "\"schema\"") || !take(&rest, ":")) return NULL;
    json_t *parsed = take_schema(&rest);
    if (!parsed || !take(&rest, ",") || !take(&rest, "\"payload\"") || !take(&rest, ":")) {
        json_decref(parsed);
        return NULL;
    }
    cut_connect_schema *added = &schemas->schemas[schemas->next++ % CUT_COUNT_OF(schemas->schemas)];
    free_schema(added);
    size_t size = (size_t)(rest.bytes - text.bytes);
    added->start = (cut_bytes){cut_arena_copy(&added->arena, text.bytes, size), size};
    added->schema = parsed;
    return added;
}

cut_connect_schema *cut_connect_unwrap(cut_connect_schemas *schemas, cut_bytes text,
                                       cut_bytes *payload) {
    text = without_spaces(text);
    if (text.size == 0 || text.bytes[--text.size] != '}') return NULL;
    cut_connect_schema *found = NULL;
    for (size_t i = 0; !found && i < CUT_MIN(schemas->next, CUT_COUNT_OF(schemas->schemas)); i++) {
        if (starts_with(text, schemas->schemas[i].start)) found = &schemas->schemas[i];
    }
    if (!found) found = add_schema(schemas, text);
    if (found) *payload = without_spaces(after(text, found->start.size));
    return found;
}

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* As in the payload, a name in another case will do where the exact one is not there. */
const json_t *cut_connect_member(const json_t *schema, const char *name) {
    const json_t *members = json_object_get(schema, "fields");
    const json_t *in_other_case = NULL;
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        if (strcmp(text_of(member, "field"), name) == 0) return member;
        if (strcasecmp(text_of(member, "field"), name) == 0) in_other_case = member;
    }
    return in_other_case;
}

static bool has_meaning(const json_t *schema) {
    return schema && cut_connect_type_of(schema).meaning != CUT_CONNECT_PLAIN;
}

static bool holds_meaning(const json_t *schema) {
    const json_t *members = json_object_get(schema, "fields");
    for (size_t i = 0; i < json_array_size(members); i++) {
        if (has_meaning(json_array_get(members, i))) return true;
    }
    return has_meaning(json_object_get(schema, "items")) ||
           has_meaning(json_object_get(schema, "values"));
}

cut_connect_type cut_connect_type_of(const json_t *schema) {
    const char *name = text_of(schema, "name");
    const char *scale = text_of(json_object_get(schema, "parameters"), "scale");
    cut_connect_type type = {.schema = schema,
                             .has_default = json_object_get(schema, "default") != NULL};
    if (cut_time_scale_named(name, &type.time)) {
        type.meaning = CUT_CONNECT_TIME;
    } else if (strcmp(name, "io.debezium.data.VariableScaleDecimal") == 0) {
        type.meaning = CUT_CONNECT_DECIMAL_WITH_SCALE;
    } else if (strcmp(name, "org.apache.kafka.connect.data.Decimal") == 0 &&
               cut_int_parse(scale, strlen(scale), &type.decimal_scale)) {
        type.meaning = CUT_CONNECT_DECIMAL;
    } else if (holds_meaning(schema)) {
        type.meaning = CUT_CONNECT_NESTED;
    }
    return type;
}

static void find_types(const json_t *schema, const cut_path *path, cut_connect_type *types) {
    for (size_t i = 0; i < path->field_count; i++)
        types[path->fields[i]] = cut_connect_type_of(schema);
    const json_t *map_values = json_object_get(schema, "values");
    for (const cut_path *child = path->first_child; child; child = child->sibling) {
        const json_t *member = map_values ? map_values : cut_connect_member(schema, child->name);
        if (member) find_types(member, child, types);
    }
}

const cut_connect_type *cut_connect_types_at(cut_connect_schema *schema, const cut_path *root,
                                             size_t count) {
    CUT_EACH(known, schema->known_types) {
        if (known->root == root) return known->types;
    }
    cut_connect_type *types = CUT_ZEROED(&schema->arena, cut_connect_type, count);
    find_types(schema->schema, root, types);
    CUT_ARENA_PUSH(&schema->arena, schema->known_types, (cut_connect_types){root, types});
    return types;
}
