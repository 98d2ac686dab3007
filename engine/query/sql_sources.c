#include "engine/query/sql_sources.h"

#include "graph/rules/violations.h"
#include "ingest/connectors/address.h"

#include "ingest/files/file_names.h"
#include <fnmatch.h>
#include <sys/stat.h>

typedef struct {
    const char *scheme, *usual_schema;
    cut_dialect dialect;
} warehouse;

static const warehouse *warehouse_of(const cut_uri *uri) {
    static const warehouse warehouses[] = {
        {"postgresql", "public", CUT_POSTGRES},    {"postgres", "public", CUT_POSTGRES},
        {"redshift", "public", CUT_REDSHIFT},      {"snowflake", "public", CUT_SNOWFLAKE},
        {"databricks", "default", CUT_DATABRICKS},
    };
    for (size_t i = 0; i < CUT_COUNT_OF(warehouses); i++) {
        if (strcmp(uri->scheme, warehouses[i].scheme) == 0) return &warehouses[i];
    }
    return NULL;
}

static cut_status parse(const cut_plan *plan, const cut_node *node, const char *written,
                        cut_arena *arena, cut_address *out, cut_error *err) {
    cut_status status = cut_address_parse(written, plan->folder, arena, out, err);
    if (status != CUT_OK)
        cut_error_prefix(err, "%s:%d: %s", plan->path, node->source.addresses.items[0].line,
                         node->name);
    return status;
}

/* So that planning needs no password in the environment. */
static const char *without_login(const char *written, cut_arena *arena) {
    const char *host = strstr(written, "://");
    if (!host) return written;
    host += strlen("://");
    const char *mark = memrchr(host, '@', strcspn(host, "/?"));
    return mark ? cut_arena_printf(arena, "%.*s%s", (int)(host - written), written, mark + 1)
                : written;
}

static cut_sql_source table_source(const cut_uri *uri) {
    const char *schema = cut_settings_find(&uri->options, "schema");
    const char *table = cut_settings_find(&uri->options, "table");
    return (cut_sql_source){.kind = CUT_SQL_TABLE,
                            .schema = schema ? schema : warehouse_of(uri)->usual_schema,
                            .table = table ? table : "",
                            .cursor = cut_settings_find(&uri->options, "cursor"),
                            .obstacle = table ? NULL : "a source with no table="};
}

static bool matches(const char *text, const char *pattern) {
    return text && fnmatch(pattern, text, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

static const char *find_obstacle(const cut_uri *uri, cut_arena *arena) {
    CUT_EACH(option, uri->options) {
        if (matches(option->name, "@(encoding|decimal|table|quote|header|short_rows|keys)"))
            return cut_arena_printf(arena, "the option %s", option->name);
    }
    return strchr(uri->path, '{') ? "a glob with braces" : NULL;
}

/* A glob that finds only this name. */
static const char *escape_wildcards(const char *name, cut_arena *arena) {
    const char *escaped = "";
    for (const char *mark = NULL; (mark = strpbrk(name, "*?[")); name = mark + 1)
        escaped = cut_arena_printf(arena, "%s%.*s[%c]", escaped, (int)(mark - name), name, *mark);
    return cut_arena_printf(arena, "%s%s", escaped, name);
}

/* As DuckDB has it in the names of the files that it finds: with no needless steps. */
static const char *tidy_path(const char *path, cut_arena *arena) {
    cut_names steps = {0};
    for (char *rest = cut_arena_printf(arena, "%s", path); rest;) {
        const char *step = strsep(&rest, "/");
        if (matches(step, "..") && steps.count > 0 &&
            !matches(steps.items[steps.count - 1], "..")) {
            steps.count--;
        } else if (!matches(step, "?(.)")) {
            CUT_ARENA_PUSH(arena, steps, step);
        }
    }
    const char *tidy = "";
    CUT_EACH(step, steps)
        tidy = cut_arena_printf(arena, "%s%s%s", tidy, *tidy || *path == '/' ? "/" : "", *step);
    return tidy;
}

/* A connector and the engine's own reader pass over different names, and DuckDB over none. */
static void find_files(cut_sql_source *source, const char *glob, bool is_folder, bool is_connector,
                       cut_arena *arena) {
    source->files = cut_arena_printf(arena, "%s%s", escape_wildcards(source->root, arena),
                                     is_folder ? "/**/[!._]*" : glob);
    if (!is_folder && !*glob) return;
    source->hidden = is_connector || is_folder ? "(^|/)([.]|_[^/=]*(/|$))" : "(^|/)[.]";
    if (matches(glob, is_connector ? "?(*/)[._]*" : "?(*/).*"))
        source->obstacle = "a glob of hidden names";
    if (!is_connector && strstr(glob, "**")) source->obstacle = "a glob of CSV files with **";
}

static cut_sql_source file_source(const cut_address *address, cut_arena *arena) {
    const cut_uri *uri = &address->uri;
    bool is_local = cut_uri_is_path(uri);
    if (!is_local && strcmp(uri->scheme, "s3") != 0) return (cut_sql_source){0};
    char *path =
        is_local ? cut_arena_printf(arena, "%s", cut_path_within(address->folder, uri->path, arena))
                 : cut_arena_printf(arena, "s3://%s/%s", uri->host, uri->path);
    struct stat about;
    bool exists = is_local && stat(path, &about) == 0;
    char *wildcard = exists ? NULL : strpbrk(path + strlen(path) - strlen(uri->path), "*?[");
    for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';) path[--size] = '\0';
    const char *format = cut_settings_find(&uri->options, "format");
    if (!format && is_local) format = address->kind;
    bool is_csv = matches(path, "*.@(csv|tsv)?(.gz)");
    bool is_parquet = matches(cut_columnar_format_of(path), "parquet");
    bool is_folder =
        is_local ? exists && S_ISDIR(about.st_mode) : !is_csv && !is_parquet && !wildcard;
    if (is_folder && !format) return (cut_sql_source){.obstacle = "a folder with no format="};
    cut_sql_source source = {.obstacle = find_obstacle(uri, arena)};
    if (format ? matches(format, "@(csv|tsv)") : is_csv) source.kind = CUT_SQL_CSV;
    if (format ? matches(format, "parquet") : is_parquet) source.kind = CUT_SQL_PARQUET;
    if (source.kind == CUT_SQL_STAND_IN) return (cut_sql_source){0};
    const char *glob = wildcard ? wildcard : path + strlen(path);
    while (wildcard && glob > path && *glob != '/') glob--;
    source.root = cut_arena_copy(arena, path, (size_t)(glob - path));
    find_files(&source, glob, is_folder, address->kind != NULL, arena);
    if (is_local) source.root = tidy_path(source.root, arena);
    return source;
}

cut_status cut_sql_sources_find(const cut_plan *plan, cut_dialect dialect, cut_arena *arena,
                                const cut_sql_source **out, cut_error *err) {
    cut_sql_source *sources = CUT_ZEROED(arena, cut_sql_source, plan->nodes.count);
    *out = sources;
    CUT_EACH(node, plan->nodes) {
        if (!cut_node_has_source(*node)) continue;
        cut_address address;
        const char *written = without_login((*node)->source.addresses.items[0].uri, arena);
        cut_status status = parse(plan, *node, written, arena, &address, err);
        if (status != CUT_OK) return status;
        /* A variable may have held the login. */
        if (strchr(address.uri.host, '@')) address.uri.host = strrchr(address.uri.host, '@') + 1;
        if (warehouse_of(&address.uri)) {
            sources[(*node)->index] = table_source(&address.uri);
        } else if (dialect == CUT_DUCKDB) {
            sources[(*node)->index] = file_source(&address, arena);
        }
    }
    return CUT_OK;
}

/* Whether the other has each option of this one that says how to connect. */
static bool has_options_of(const cut_uri *uri, const cut_uri *other) {
    CUT_EACH(option, uri->options) {
        const char *value = cut_settings_find(&other->options, option->name);
        if (!matches(option->name, "@(schema|table|cursor|format|poll)") &&
            (!value || strcmp(value, option->value) != 0))
            return false;
    }
    return true;
}

static bool is_same_database(const cut_uri *a, const cut_uri *b) {
    return strcmp(a->host, b->host) == 0 && strcmp(a->path, b->path) == 0 && has_options_of(a, b) &&
           has_options_of(b, a);
}

cut_status cut_sql_sources_share(const cut_plan *plan, cut_arena *arena, const char **address,
                                 cut_dialect *dialect, cut_error *err) {
    cut_violations faults = {.arena = arena};
    const cut_node *first = NULL;
    cut_address shared = {0};
    CUT_EACH(node, plan->nodes) {
        if (!cut_node_has_source(*node)) continue;
        const cut_source_address *written = (*node)->source.addresses.items;
        cut_address own;
        cut_status status = parse(plan, *node, written->uri, arena, &own, err);
        if (status != CUT_OK) return status;
        const warehouse *kind = warehouse_of(&own.uri);
        const char *how = "is not in a warehouse";
        if (kind && !first) {
            first = *node;
            shared = own;
            *address = written->uri;
            *dialect = kind->dialect;
        }
        if (kind && kind->dialect == *dialect && is_same_database(&own.uri, &shared.uri)) continue;
        if (kind)
            how = cut_arena_printf(arena, "is not in the database of %s, %s", first->name,
                                   shared.shown);
        cut_violations_add(
            &faults, written->line, NULL,
            cut_arena_printf(
                arena,
                "%s: %s %s; a pushdown needs every node in one, so ingest this graph into a store",
                (*node)->name, own.shown, how));
    }
    return cut_violations_report(&faults, plan->path, err);
}
