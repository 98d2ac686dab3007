/* Reads a node's sources, its columns and the settings of its clients. */
#include "base/suggest.h"
#include "base/time_format.h"
#include "base/timestamp.h"
#include "graph/file/sections.h"

#include <stdio.h>

static const char *const origins[] = {"$key",    "$timestamp", "$partition",
                                      "$offset", "$envelope",  NULL};

const char *cut_field_path(const cut_field *field, cut_arena *arena) {
    return cut_field_is_in_value(field)
               ? field->path
               : cut_arena_printf(arena, "%s%s%s", origins[field->origin - 1],
                                  *field->path ? "." : "", field->path);
}

static void read_path(cut_document *document, cut_word path, cut_field *field) {
    field->path = path.text;
    if (path.text[0] != '$') return;
    size_t size = strcspn(path.text, ".");
    cut_error reason;
    int index = cut_choose("part of a message", cut_arena_copy(document->arena, path.text, size),
                           origins, &reason);
    if (index < 0) cut_fault(&document->faults, path.line, "%s", reason.message);
    field->origin = (cut_field_origin)(index + 1);
    field->path += size + (path.text[size] == '.');
    bool has_fields = field->origin == CUT_FROM_KEY || field->origin == CUT_FROM_ENVELOPE;
    if (has_fields ? field->origin == CUT_FROM_ENVELOPE && !*field->path : *field->path != '\0') {
        cut_fault(&document->faults, path.line,
                  "\"%.200s\" is not a path; write one such as $key, $key.id, $timestamp "
                  "or $envelope.op",
                  path.text);
    }
}

static void read_paths(cut_document *document, cut_yaml value, cut_field *field) {
    cut_words paths = cut_yaml_as_words(document, value, "path");
    if (paths.count > 0) read_path(document, paths.items[0], field);
    for (size_t i = 1; i < paths.count; i++) {
        cut_field other = {0};
        read_path(document, paths.items[i], &other);
        if (other.origin != field->origin || !*other.path || !*field->path) {
            cut_fault(&document->faults, paths.items[i].line,
                      "column %s: the paths in a list must all name fields of the record, or all "
                      "of $key, or all of $envelope",
                      field->name);
        }
        CUT_ARENA_PUSH(document->arena, field->other_paths, other.path);
    }
}

static cut_type read_decimal_type(cut_document *document, cut_word word) {
    char precision[3] = "";
    char scale[3] = "0";
    int end = 0;
    const char *sizes = word.text + strlen("decimal");
    if (sscanf(sizes, " ( %2[0-9] , %2[0-9] )%n", precision, scale, &end) < 2)
        (void)sscanf(sizes, " ( %2[0-9] )%n", precision, &end);
    int digits[] = {(int)strtol(precision, NULL, 10), (int)strtol(scale, NULL, 10)};
    if (end > 0 && !sizes[end] && cut_decimal_type_exists(digits[0], digits[1]))
        return cut_decimal_type(digits[0], digits[1]);
    cut_fault(&document->faults, word.line,
              "\"%.100s\" is not a type; write one such as 'decimal(18,2)', in quotes, with at "
              "most 18 digits in all and then how many of them follow the point",
              word.text);
    return CUT_FLOAT;
}

static cut_type read_type(cut_document *document, cut_yaml value) {
    static const char *const types[] = {"bool",      "int",          "float", "string",
                                        "timestamp", "decimal(p,s)", NULL};
    cut_word word = cut_yaml_as_word(document, value, "type");
    if (word.text && (strncmp(word.text, "decimal", strlen("decimal")) == 0 ||
                      strncmp(word.text, "numeric", strlen("numeric")) == 0))
        return read_decimal_type(document, word);
    return (cut_type)CUT_MAX(cut_yaml_as_choice(document, value, "type", types), 0);
}

static cut_field read_field(cut_document *document, const cut_yaml_entry *entry) {
    static const char *const keys[] = {"type", "path",        "unit",     "format", "optional",
                                       "tags", "from_now_on", "known_at", NULL};
    static const char *const truths[] = {"false", "true", NULL};
    static const char *const units[] = {"s", "ms", "us", "ns", "d", NULL};
    cut_field field = {.name = entry->key.text, .path = entry->key.text, .line = entry->key.line};
    const char *what = cut_arena_printf(document->arena, "column %s", field.name);
    cut_yaml type = entry->value;
    if (!type || cut_yaml_is_map(type)) {
        cut_yaml_map map = cut_yaml_as_map(document, type, what, keys);
        type = cut_yaml_need(document, &map, "type", what, field.line);
        read_paths(document, cut_yaml_get(&map, "path"), &field);
        field.is_optional =
            cut_yaml_as_choice(document, cut_yaml_get(&map, "optional"), "optional", truths) == 1;
        field.is_from_now_on = cut_yaml_as_choice(document, cut_yaml_get(&map, "from_now_on"),
                                                  "from_now_on", truths) == 1;
        field.unit = (cut_time_unit)(cut_yaml_as_choice(document, cut_yaml_get(&map, "unit"),
                                                        "unit", units) +
                                     1);
        field.format = cut_yaml_as_word(document, cut_yaml_get(&map, "format"), "format").text;
        field.known_at =
            cut_yaml_as_word(document, cut_yaml_get(&map, "known_at"), "known_at").text;
        field.tags = cut_yaml_as_names(document, cut_yaml_get(&map, "tags"), "tags",
                                       &document->settings->tags);
    }
    field.type = read_type(document, type);
    if ((field.unit || field.format) && field.type != CUT_TIMESTAMP) {
        cut_fault(&document->faults, field.line, "%s: unit and format are only for a timestamp",
                  what);
    }
    if (field.unit && field.format)
        cut_fault(&document->faults, field.line, "%s: give unit or format, not both", what);
    cut_error reason;
    if (field.format && cut_time_format_check(field.format, &reason) != CUT_OK)
        cut_fault(&document->faults, field.line, "%s: %s", what, reason.message);
    return field;
}

/* Adds a map's entries, each in the place of an earlier one with its name. */
static void add_settings(cut_document *document, cut_yaml value, const char *what,
                         const char *const *keys, cut_settings *settings) {
    cut_yaml_map map = cut_yaml_as_map(document, value, what, keys);
    CUT_EACH(entry, map) {
        const char *text = cut_yaml_as_address(document, entry->value, entry->key.text).text;
        cut_setting setting = {entry->key.text, text ? text : "", entry->key.line};
        size_t at = 0;
        while (at < settings->count && strcmp(settings->items[at].name, setting.name) != 0) at++;
        if (at == settings->count) CUT_ARENA_PUSH(document->arena, *settings, setting);
        settings->items[at] = setting;
    }
}

cut_client_settings cut_read_clients(cut_document *document, const cut_yaml_map *graph,
                                     const cut_yaml_map *own) {
    static const char *const registry_keys[] = {
        "url",           "user",  "password",   "ca_file",       "cert_file",
        "key_file",      "token", "token_file", "token_url",     "client_id",
        "client_secret", "scope", "cluster",    "identity_pool", NULL};
    cut_client_settings clients = {0};
    const cut_yaml_map *levels[] = {graph, own};
    for (size_t i = 0; i < CUT_COUNT_OF(levels); i++) {
        add_settings(document, cut_yaml_get(levels[i], "kafka"), "kafka", NULL, &clients.kafka);
        add_settings(document, cut_yaml_get(levels[i], "registry"), "registry", registry_keys,
                     &clients.registry);
    }
    return clients;
}

static cut_source_address read_address(cut_document *document, cut_yaml value, int64_t since_us,
                                       bool is_last) {
    static const char *const keys[] = {"uri", "until", NULL};
    cut_source_address address = {NULL, cut_yaml_line(value), since_us, INT64_MAX};
    bool has_end = false;
    if (cut_yaml_is_map(value)) {
        cut_yaml_map map = cut_yaml_as_map(document, value, "a source", keys);
        value = cut_yaml_need(document, &map, "uri", "a source", address.line);
        has_end =
            cut_yaml_as_time(document, cut_yaml_get(&map, "until"), "until", &address.until_us);
    }
    address.uri = cut_yaml_as_address(document, value, "source").text;
    if (has_end == is_last || address.until_us <= since_us) {
        cut_fault(&document->faults, address.line,
                  "list sources oldest first, and write each but the last as {uri: ..., until: "
                  "TIME}, with the time at which the next takes over");
    }
    return address;
}

static void read_addresses(cut_document *document, cut_yaml value, cut_source_spec *spec) {
    cut_yaml_list list = cut_yaml_as_list(document, value);
    int64_t since_us = INT64_MIN;
    for (size_t i = 0; i < list.count; i++) {
        cut_source_address address =
            read_address(document, list.items[i], since_us, i + 1 == list.count);
        CUT_ARENA_PUSH(document->arena, spec->addresses, address);
        since_us = address.until_us;
    }
}

cut_source_spec cut_read_source(cut_document *document, const cut_yaml_map *graph,
                                const cut_yaml_map *node, int line) {
    static const char *const on_error[] = {"fail", "quarantine", NULL};
    static const char *const envelopes[] = {"debezium", NULL};
    cut_source_spec spec = {.clients = cut_read_clients(document, graph, node)};
    read_addresses(document, cut_yaml_get(node, "source"), &spec);
    cut_yaml declared = cut_yaml_get(node, "rows")
                            ? NULL
                            : cut_yaml_need(document, node, "columns", "a node", line);
    cut_yaml_map columns = cut_yaml_as_map(document, declared, "columns", NULL);
    CUT_EACH(entry, columns)
        CUT_ARENA_PUSH(document->arena, spec.fields, read_field(document, entry));
    spec.debezium =
        cut_yaml_as_choice(document, cut_yaml_get(node, "envelope"), "envelope", envelopes) == 0;
    spec.timezone = cut_read_zone(document, node);
    cut_words nulls = cut_yaml_as_words(document, cut_yaml_get(node, "null_values"), "null_values");
    CUT_EACH(word, nulls) CUT_ARENA_PUSH(document->arena, spec.null_values, word->text);
    spec.on_error = (cut_on_error)(cut_yaml_as_choice(document, cut_yaml_get(node, "on_error"),
                                                      "on_error", on_error) +
                                   1);
    cut_yaml lateness = cut_yaml_get(node, "lateness");
    spec.lateness = cut_yaml_as_duration(
        document, lateness ? lateness : cut_yaml_get(graph, "lateness"), "lateness");
    spec.retention = cut_yaml_as_duration(document, cut_yaml_get(node, "retention"), "retention");
    cut_read_unnest(document, node, &spec);
    CUT_EACH(field, spec.fields) {
        if (field->origin != CUT_FROM_ENVELOPE || spec.debezium) continue;
        cut_fault(&document->faults, field->line,
                  "$envelope needs `envelope: debezium` on the node");
    }
    return spec;
}
