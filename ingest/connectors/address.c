#include "ingest/connectors/address.h"

#include "graph/secrets.h"
#include "ingest/files/listing.h"

#include "ingest/files/file_names.h"
#include <fnmatch.h>
#include <pthread.h>
#include <strings.h>
#include <sys/stat.h>

/* Those of the Python package, each with the install that has it. */
static const char *const packaged[][2] = {
    {"parquet", "."},
    {"arrow", "."},
    {"s3", "."},
    {"sqlite", "."},
    {"duckdb", "'.[duckdb]'"},
    {"delta", "'.[delta]'"},
    {"iceberg", "'.[iceberg]'"},
    {"postgresql", "'.[postgres]'"},
    {"postgres", "'.[postgres]'"},
    {"redshift", "'.[redshift]'"},
    {"snowflake", "'.[snowflake]'"},
    {"databricks", "'.[databricks]'"},
};

typedef struct {
    char *name;
    cut_connector connector;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUT_LIST(entry) registered;

void cut_connector_register(const char *name, cut_connector connector) {
    pthread_mutex_lock(&lock);
    CUT_PUSH(registered, (entry){cut_copy_text(name), connector});
    pthread_mutex_unlock(&lock);
}

static cut_connector connector_named(const char *name) {
    cut_connector found = {0};
    pthread_mutex_lock(&lock);
    CUT_EACH(each, registered) {
        if (strcmp(each->name, name) == 0) found = each->connector;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

cut_status cut_connector_find(const cut_address *address, cut_connector *out, cut_error *err) {
    *out = connector_named(address->kind);
    if (out->run) return CUT_OK;
    for (size_t i = 0; i < CUT_COUNT_OF(packaged); i++) {
        if (strcmp(address->kind, packaged[i][0]) != 0) continue;
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s needs the %s connector, which this program lacks; run `python -m "
            "cutline` in its place. To install that, in Cutline's checkout run: pip install %s",
            address->shown, address->kind, packaged[i][1]);
    }
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s:// is not a kind of address; give a path, kafka://HOST:PORT/TOPIC, or one "
                    "in s3, iceberg, postgresql, redshift, snowflake or databricks",
                    address->uri.scheme);
}

/* Either kind may be called .db, so their connector goes by a file's first bytes. */
static const char *database_format_of(const char *path) {
    if (fnmatch("*.@(duckdb|ddb)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0) return "duckdb";
    return fnmatch("*.@(sqlite|db)?(3)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ? "sqlite" : NULL;
}

static bool is_database_file(const cut_uri *uri, const char *folder) {
    if (!database_format_of(uri->path)) return false;
    /* Hive and Spark keep a database's files in a folder called NAME.db. */
    cut_arena arena = {0};
    struct stat about;
    bool is_folder =
        stat(*uri->path == '/' ? uri->path : cut_arena_printf(&arena, "%s/%s", folder, uri->path),
             &about) == 0 &&
        S_ISDIR(about.st_mode);
    cut_arena_free(&arena);
    return !is_folder;
}

static const char *kind_of(const cut_uri *uri, const char *folder) {
    const char *format = cut_settings_find(&uri->options, "format");
    bool is_path = cut_uri_is_path(uri);
    if (format && strcmp(format, "delta") == 0 && (is_path || strcmp(uri->scheme, "s3") == 0))
        return format;
    if (strcmp(uri->scheme, "kafka") == 0 || strcmp(uri->scheme, "arrow") == 0) return NULL;
    if (!is_path) return uri->scheme;
    if (!format && is_database_file(uri, folder)) return database_format_of(uri->path);
    if (!format) {
        format = cut_columnar_format_of(uri->path);
        return format ? format : cut_columnar_format_within(uri->path, folder);
    }
    return fnmatch("@(parquet|arrow|sqlite|duckdb)", format, FNM_EXTMATCH) == 0 ? format : NULL;
}

cut_status cut_address_parse(const char *written, const char *folder, cut_arena *arena,
                             cut_address *out, cut_error *err) {
    *out = (cut_address){.folder = folder, .shown = cut_shown_address(written, arena)};
    cut_status status = cut_uri_parse(written, arena, &out->uri, err);
    if (status != CUT_OK) return status;
    out->kind = kind_of(&out->uri, folder);
    /* The rest of such a password would pass for a database's name, and be printed. */
    if (out->kind && strchr(out->uri.host, ':') && !strchr(out->uri.host, '@') &&
        strchr(out->uri.path, '@'))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the address seems to have a \"/\" in its password; write that as %%2F, or "
                        "give the password alone as ${NAME}");
    return CUT_OK;
}

static const char *join(const char *folder, size_t size, const char *name, cut_arena *arena) {
    bool needs_slash = size > 0 && folder[size - 1] != '/';
    return cut_arena_printf(arena, "%.*s%s%s", (int)size, folder, needs_slash ? "/" : "", name);
}

cut_address cut_address_within(const cut_address *folder, const char *name, cut_arena *arena) {
    cut_address within = *folder;
    within.uri.path = join(folder->uri.path, strlen(folder->uri.path), name, arena);
    within.shown = join(folder->shown, strcspn(folder->shown, "?"), name, arena);
    return within;
}
