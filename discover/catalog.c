/* discover/catalog.c: the tables at a connector's address, and the keys that they declare.
 */
#include "discover/fields.h"
#include "discover/file_names.h"
#include "discover/steps.h"
#include "discover/words.h"
#include "graph/secrets.h"
#include "ingest/connectors/job.h"

/* A table of the listing, and what became of it; NULL if it is left out. */
typedef struct {
    const json_t *listed;
    cut_found_table *table;
} entry;

static const char *text_at(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static const char *with_options(cut_arena *arena, const char *address, json_t *options) {
    cut_buffer text = {0};
    cut_buffer_add_text(&text, address);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(options, name, value) {
        cut_buffer_printf(&text, "%c%s=", cut_find_options(cut_buffer_text(&text)) ? '&' : '?',
                          name);
        for (const char *at = text_at(options, name); *at; at++)
            cut_buffer_printf(&text, strchr("%&?", *at) ? "%%%02X" : "%c", *at);
    }
    const char *joined = cut_arena_printf(arena, "%s", cut_buffer_text(&text));
    cut_buffer_free(&text);
    return joined;
}

static const char *from_graph(const cut_found_schema *schema, const char *source) {
    const char *options = cut_find_options(source);
    const char *path = cut_arena_copy(schema->arena, source,
                                      options ? (size_t)(options - source) : strlen(source));
    if (*path == '$' || strstr(path, "://")) return source;
    for (char *end = strchr(path, '\0'); end > path + 1 && end[-1] == '/';) *--end = '\0';
    return cut_arena_printf(schema->arena, "%s%s",
                            cut_path_from(schema->arena, schema->graph_folder, path),
                            options ? options : "");
}

static cut_found_column *find_column(cut_found_table *table, const char *path) {
    CUT_EACH(column, table->columns) {
        if (path && strcmp(column->path, path) == 0) return column;
    }
    return NULL;
}

static void declare_primary_key(cut_found_table *table, const json_t *names) {
    cut_key_parts parts = {.count = json_array_size(names)};
    for (size_t i = 0; i < parts.count; i++) {
        if (i == CUT_MOST_KEY_PARTS) return;
        parts.items[i] = find_column(table, json_string_value(json_array_get(names, i)));
        if (!parts.items[i]) return;
    }
    table->declared_key = parts;
}

static void declare_foreign_keys(const entry *entries, size_t count, const entry *from) {
    const json_t *keys = json_object_get(from->listed, "foreign_keys");
    for (size_t i = 0; from->table && i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        cut_found_column *column = find_column(from->table, text_at(key, "column"));
        for (const entry *to = entries; column && to < entries + count; to++) {
            if (!to->table || strcmp(text_at(to->listed, "name"), text_at(key, "table")) != 0)
                continue;
            column->refers_to = find_column(to->table, text_at(key, "target_column"));
            if (column->refers_to) column->refers_to->is_referred_to = true;
        }
    }
}

/* A table in a folder may be named by a file or a glob. Any other keeps its numbers. */
static const char *name_of_table(cut_arena *arena, const char *name) {
    const char *plain = cut_plain_name(arena, name);
    return *plain && !strpbrk(name, "./*") ? plain : cut_name_in_path(arena, name, false);
}

static cut_status add_table(cut_found_schema *schema, const char *source, const char *name,
                            cut_found_table **out, cut_error *err) {
    cut_arena *arena = schema->arena;
    cut_survey survey;
    cut_status status =
        cut_survey_source(schema, source, source, CUT_SURVEYED_RECORDS, &survey, err);
    if (status != CUT_OK) return status;
    cut_found_table *table = CUT_ZEROED(arena, cut_found_table, 1);
    *table = (cut_found_table){.source = source,
                               .graph_source = from_graph(schema, source),
                               .has_decimal_comma = strstr(source, "decimal=comma") != NULL};
    cut_add_columns(table, &(const cut_survey *){&survey}, 1, arena);
    status = cut_add_table(schema, table, name, err);
    if (status == CUT_OK) *out = table;
    return status;
}

/* A schema may hold a table that its user may not read, which should not stop the rest. */
static cut_status add_listed(cut_found_schema *schema, const char *address, const json_t *listing,
                             cut_error *err) {
    size_t count = json_array_size(listing);
    if (count == 0 || count > CUT_MOST_TABLES)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s has %zu tables; give from 1 to %d, with ?table=NAME if need be",
                        address, count, CUT_MOST_TABLES);
    entry *entries = CUT_ZEROED(schema->arena, entry, count);
    size_t failures = 0;
    for (entry *at = entries; at < entries + count; at++) {
        at->listed = json_array_get(listing, (size_t)(at - entries));
        const char *name = text_at(at->listed, "name");
        cut_status status = add_table(
            schema, with_options(schema->arena, address, json_object_get(at->listed, "options")),
            name_of_table(schema->arena, name), &at->table, err);
        if (status == CUT_OK) {
            declare_primary_key(at->table, json_object_get(at->listed, "primary_key"));
        } else if (status == CUT_CANCELLED || ++failures == count) {
            return status;
        } else {
            CUT_DOUBT(schema->arena, schema->remarks, "the table %s is left out: %s", name,
                      err->message);
        }
    }
    for (size_t i = 0; i < count; i++) declare_foreign_keys(entries, count, &entries[i]);
    return CUT_OK;
}

cut_status cut_add_catalog(cut_found_schema *schema, const char *written,
                           const cut_address *address, cut_error *err) {
    if (cut_address_holds_secret(written))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a graph holds no secrets; write the one in this address as ${NAME}, in "
                        "single quotes, and set NAME");
    json_t *answer = NULL;
    cut_status status = cut_connector_ask(address, json_pack("{s:s}", "action", "tables"), NULL,
                                          schema->observer, &answer, err);
    const json_t *listing = json_object_get(answer, "tables");
    const char *name = cut_settings_find(&address->uri.options, "table");
    if (status == CUT_OK)
        status = listing
                     ? add_listed(schema, written, listing, err)
                     : add_table(schema, written,
                                 name ? name_of_table(schema->arena, name)
                                      : cut_name_in_path(schema->arena, address->uri.path, false),
                                 &(cut_found_table *){NULL}, err);
    json_decref(answer);
    return status;
}
