/* discover/tables.c: which tables some addresses stand for: a topic, a catalog's tables, or
 * groups of files. */
#include "discover/fields.h"
#include "discover/file_groups.h"
#include "discover/paths.h"
#include "discover/steps.h"
#include "discover/words.h"

#include <sys/stat.h>

static bool has_table_named(const cut_found_schema *schema, const char *name) {
    CUT_EACH(table, schema->tables) {
        if (strcmp((*table)->name, name) == 0) return true;
    }
    return false;
}

cut_status cut_add_table(cut_found_schema *schema, cut_found_table *table, const char *name,
                         cut_error *err) {
    if (schema->tables.count == CUT_MOST_TABLES)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "there are over %d tables, the limit; give only those that are related",
                        CUT_MOST_TABLES);
    if (table->columns.count == 0)
        return CUT_FAIL(err, CUT_BAD_DATA, "%s has no field that a column can hold; leave it out",
                        table->is_topic ? name : table->source);
    table->name = name;
    for (int number = 2; has_table_named(schema, table->name); number++)
        table->name = cut_arena_printf(schema->arena, "%s_%d", name, number);
    CUT_ARENA_PUSH(schema->arena, schema->tables, table);
    return CUT_OK;
}

static cut_status add_topic(cut_found_schema *schema, const char *address, const cut_uri *uri,
                            cut_error *err) {
    cut_arena *arena = schema->arena;
    cut_survey survey;
    cut_status status =
        cut_survey_source(schema, address, uri->path, CUT_SURVEYED_RECORDS, &survey, err);
    if (status == CUT_BAD_DATA && strstr(err->message, "is not one JSON object"))
        cut_error_prefix(err, "a topic of Avro needs ?registry=URL or --connection");
    if (status != CUT_OK) return status;
    cut_found_table *table = CUT_ZEROED(arena, cut_found_table, 1);
    *table =
        (cut_found_table){.source = address,
                          .graph_source = cut_topic_source(arena, schema->graph_folder, address),
                          .is_topic = true};
    cut_add_columns(table, &(const cut_survey *){&survey}, 1, arena);
    if (!table->envelope && table->columns.count > 0) cut_add_message_time(table, arena);
    /* Debezium calls a topic server.schema.table. */
    const char *dot = table->envelope ? strrchr(uri->path, '.') : NULL;
    const char *name = cut_plain_name(arena, dot ? dot + 1 : uri->path);
    return cut_add_table(schema, table, *name ? name : "topic", err);
}

static cut_status add_address(cut_found_schema *schema, const char *address, cut_data_files *files,
                              cut_error *err) {
    cut_uri uri = {.scheme = "", .path = address};
    struct stat about;
    /* A shell's wildcard may give a name that only looks as if it had options or variables. */
    cut_status status =
        stat(address, &about) == 0 ? CUT_OK : cut_uri_parse(address, schema->arena, &uri, err);
    if (status != CUT_OK) return status;
    if (!*address) return CUT_FAIL(err, CUT_BAD_REQUEST, "a URI is empty; give a path or a topic");
    cut_address place;
    if (cut_address_parse(address, ".", schema->arena, &place, err) == CUT_OK && place.kind)
        return cut_add_catalog(schema, address, &place, err);
    return cut_uri_is_path(&uri) ? cut_add_files(schema, &uri, files, err)
                                 : add_topic(schema, address, &uri, err);
}

cut_status cut_find_tables(cut_found_schema *schema, const char *const *uris, size_t count,
                           cut_error *err) {
    cut_data_files files = {0};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < count; i++)
        status = add_address(schema, uris[i], &files, err);
    return status == CUT_OK ? cut_add_file_groups(schema, &files, err) : status;
}
