#include "ingest/kafka/registry.h"

#include <curl/curl.h>
#include <unistd.h>

#define PATIENCE_US (600 * CUT_SECOND_US)
enum { MOST_REFERENCES = 1000, MOST_CACHED_FAULTS = 10000 };

typedef struct {
    uint32_t id;
    cut_avro_reader *reader;
    const char *fault;
} known_schema;

struct cut_registry {
    cut_connection connection;
    CURL *curl;
    const char *url;
    const char *shown_url; /* Without any password. */
    cut_buffer reply;
    char problem[CURL_ERROR_SIZE];
    CUT_LIST(known_schema) known;
    size_t last_found;
    bool has_asked_for_newest;
    cut_avro_schema newest_schema;
    const cut_avro_type *newest;
    cut_error last_fault;
    cut_arena arena;
};

static size_t add_to_reply(const char *bytes, size_t size, size_t count, void *context) {
    cut_buffer *reply = context;
    if (reply->size > CUT_LARGEST_RECORD_BYTES) return 0;
    cut_buffer_add(reply, bytes, size * count);
    return size * count;
}

static cut_status apply_settings(cut_registry *registry, cut_error *err) {
    static const struct {
        const char *name;
        CURLoption option;
        bool is_path;
    } options[] = {{"user", CURLOPT_USERNAME, false},
                   {"password", CURLOPT_PASSWORD, false},
                   {"ca_file", CURLOPT_CAINFO, true},
                   {"cert_file", CURLOPT_SSLCERT, true},
                   {"key_file", CURLOPT_SSLKEY, true}};
    for (size_t i = 0; i < CUT_COUNT_OF(options); i++) {
        const char *value =
            cut_settings_find(&registry->connection.settings->registry, options[i].name);
        if (!value) continue;
        cut_status status = cut_expand_variables(value, &registry->arena, &value, err);
        if (status != CUT_OK) return status;
        curl_easy_setopt(registry->curl, options[i].option,
                         options[i].is_path
                             ? cut_path_within(registry->connection.folder, value, &registry->arena)
                             : value);
    }
    curl_easy_setopt(registry->curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(registry->curl, CURLOPT_TIMEOUT, 15L);
    curl_easy_setopt(registry->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(registry->curl, CURLOPT_WRITEFUNCTION, add_to_reply);
    curl_easy_setopt(registry->curl, CURLOPT_WRITEDATA, &registry->reply);
    curl_easy_setopt(registry->curl, CURLOPT_ERRORBUFFER, registry->problem);
    return CUT_OK;
}

cut_status cut_registry_open(const cut_connection *connection, cut_registry **out, cut_error *err) {
    *out = NULL;
    const char *url = cut_settings_find(&connection->uri->options, "registry");
    const char *written = cut_settings_find(&connection->settings->registry, "url");
    if (!url && !written) return CUT_OK;
    cut_registry *registry = *out = cut_alloc(1, sizeof *registry);
    *registry = (cut_registry){.connection = *connection, .curl = curl_easy_init()};
    cut_status status = url ? CUT_OK : cut_expand_variables(written, &registry->arena, &url, err);
    if (status != CUT_OK) return status;
    size_t size = strlen(url);
    registry->url =
        cut_arena_copy(&registry->arena, url, size - (size > 0 && url[size - 1] == '/'));
    registry->shown_url =
        strrchr(registry->url, '@') ? strrchr(registry->url, '@') + 1 : registry->url;
    return apply_settings(registry, err);
}

static bool may_pass(CURLcode code, long http) {
    if (code == CURLE_OK) return http >= 500 || http == 408 || http == 429;
    return code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
           code == CURLE_OPERATION_TIMEDOUT || code == CURLE_GOT_NOTHING ||
           code == CURLE_PARTIAL_FILE || code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR;
}

/* Asks until there is an answer that waiting would not change. */
static cut_status ask(cut_registry *registry, const char *path, long *http, cut_error *err) {
    cut_buffer url = {0};
    cut_buffer_printf(&url, "%s%s", registry->url, path);
    curl_easy_setopt(registry->curl, CURLOPT_URL, cut_buffer_text(&url));
    cut_buffer_free(&url);
    const cut_observer *observer = registry->connection.observer;
    int64_t start_us = cut_steady_us();
    for (useconds_t pause_us = 50000;; pause_us = CUT_MIN(2 * pause_us, 999999)) {
        registry->reply.size = 0;
        CURLcode code = curl_easy_perform(registry->curl);
        curl_easy_getinfo(registry->curl, CURLINFO_RESPONSE_CODE, http);
        if (code == CURLE_OK && !may_pass(code, *http)) return CUT_OK;
        if (code == CURLE_OK) {
            cut_error_set(err, "the schema registry at %s answers HTTP %ld", registry->shown_url,
                          *http);
        } else {
            cut_error_set(err, "the schema registry at %s cannot be reached: %s",
                          registry->shown_url, registry->problem);
        }
        if (!may_pass(code, *http) || cut_steady_us() - start_us > PATIENCE_US) return CUT_IO;
        if (pause_us == 50000)
            cut_warn(observer, "%s; trying again for up to 10 minutes", err->message);
        usleep(pause_us);
        cut_status status = cut_progress(observer, "waiting for the schema registry", 0, -1, err);
        if (status != CUT_OK) return status;
    }
}

/* CUT_BAD_DATA says that the registry has no such thing. */
static cut_status get(cut_registry *registry, const char *path, json_t **out, cut_error *err) {
    long http = 0;
    cut_status status = ask(registry, path, &http, err);
    if (status != CUT_OK) return status;
    *out = json_loadb(cut_buffer_text(&registry->reply), registry->reply.size, 0, NULL);
    if (http == 200 && json_is_string(json_object_get(*out, "schema"))) return CUT_OK;
    /* A 404 from anything but a registry, as for a wrong URL, lacks this code. */
    json_int_t code = json_integer_value(json_object_get(*out, "error_code"));
    json_decref(*out);
    *out = NULL;
    if (http == 404 && code / 100 == 404)
        return CUT_FAIL(err, CUT_BAD_DATA, "the registry does not have %s", path);
    return CUT_FAIL(err, CUT_IO,
                    "the schema registry at %s answers HTTP %ld, with no schema, for %s; check its "
                    "%s under `registry`",
                    registry->shown_url, http, path,
                    http == 401 || http == 403 ? "user and password" : "url");
}

static const char *version_path(cut_registry *registry, const char *subject, const char *version,
                                cut_arena *arena) {
    char *escaped = curl_easy_escape(registry->curl, subject, 0);
    const char *path = cut_arena_printf(arena, "/subjects/%s/versions/%s", escaped, version);
    curl_free(escaped);
    return path;
}

static const char *subject_of(cut_registry *registry) {
    const cut_uri *uri = registry->connection.uri;
    const char *given = cut_settings_find(&uri->options, "subject");
    return given ? given : cut_arena_printf(&registry->arena, "%s-value", uri->path);
}

typedef CUT_LIST(const char *) path_list;

/* Adds the schema at a path after those that it refers to, each of which it adds once. */
static cut_status load(cut_registry *registry, const char *path, cut_avro_schema *schema,
                       path_list *loaded, const cut_avro_type **out, cut_error *err) {
    CUT_EACH(earlier, *loaded) {
        if (strcmp(*earlier, path) == 0) return CUT_OK;
    }
    if (loaded->count > MOST_REFERENCES)
        return CUT_FAIL(err, CUT_BAD_DATA, "the schema refers to more than %d others",
                        MOST_REFERENCES);
    CUT_ARENA_PUSH(&schema->arena, *loaded, path);
    json_t *reply = NULL;
    cut_status status = get(registry, path, &reply, err);
    const char *kind = json_string_value(json_object_get(reply, "schemaType"));
    if (kind && strcmp(kind, "AVRO") != 0)
        status = CUT_FAIL(err, CUT_BAD_DATA, "the registry's %s is %s, not Avro", path, kind);
    const json_t *references = json_object_get(reply, "references");
    for (size_t i = 0; status == CUT_OK && i < json_array_size(references); i++) {
        const json_t *reference = json_array_get(references, i);
        const char *subject = json_string_value(json_object_get(reference, "subject"));
        const char *version =
            cut_arena_printf(&schema->arena, "%lld?deleted=true",
                             json_integer_value(json_object_get(reference, "version")));
        status =
            load(registry, version_path(registry, subject ? subject : "", version, &schema->arena),
                 schema, loaded, out, err);
    }
    if (status == CUT_OK)
        status = cut_avro_schema_add(
            schema, cut_bytes_of_text(json_string_value(json_object_get(reply, "schema"))), out,
            err);
    json_decref(reply);
    return status;
}

/* The subject's latest schema gives older records its defaults. A topic need not have one. */
static cut_status find_newest(cut_registry *registry, cut_error *err) {
    if (registry->has_asked_for_newest) return CUT_OK;
    registry->has_asked_for_newest = true;
    const char *given = cut_settings_find(&registry->connection.uri->options, "subject");
    cut_status status =
        load(registry, version_path(registry, subject_of(registry), "latest", &registry->arena),
             &registry->newest_schema, &(path_list){0}, &registry->newest, err);
    if (status != CUT_OK) registry->newest = NULL;
    return status == CUT_BAD_DATA && !given ? CUT_OK : status;
}

cut_status cut_registry_newest(cut_registry *registry, const cut_avro_type **out, cut_error *err) {
    cut_status status = find_newest(registry, err);
    *out = registry->newest;
    return status;
}

static cut_status fetch(cut_registry *registry, uint32_t id, known_schema *out, cut_error *err) {
    cut_status status = find_newest(registry, err);
    if (status != CUT_OK) return status;
    cut_avro_reader *reader = cut_alloc(1, sizeof *reader);
    reader->newest = registry->newest;
    status = load(registry, cut_arena_printf(&reader->schema.arena, "/schemas/ids/%u", id),
                  &reader->schema, &(path_list){0}, &reader->writer, err);
    *out = (known_schema){id, reader, NULL};
    if (status == CUT_OK) return CUT_OK;
    cut_avro_schema_free(&reader->schema);
    free(reader);
    registry->last_fault = *err;
    *out = (known_schema){id, NULL, registry->last_fault.message};
    return status == CUT_BAD_DATA ? CUT_OK : status;
}

cut_status cut_registry_find(cut_registry *registry, uint32_t id, cut_avro_reader **out,
                             const char **fault, cut_error *err) {
    size_t at = registry->last_found;
    if (at >= registry->known.count || registry->known.items[at].id != id) {
        for (at = 0; at < registry->known.count && registry->known.items[at].id != id;) at++;
    }
    known_schema found = at < registry->known.count ? registry->known.items[at] : (known_schema){0};
    if (at == registry->known.count) {
        cut_status status = fetch(registry, id, &found, err);
        if (status != CUT_OK) return status;
        if (found.reader || at < MOST_CACHED_FAULTS) {
            if (found.fault) found.fault = cut_arena_printf(&registry->arena, "%s", found.fault);
            CUT_PUSH(registry->known, found);
        }
    }
    registry->last_found = at;
    *out = found.reader;
    *fault = found.fault;
    return CUT_OK;
}

static cut_status read_id(const cut_registry *registry, const char *subject, long http,
                          uint32_t *id, cut_error *err) {
    json_t *reply = json_loadb(registry->reply.bytes, registry->reply.size, 0, NULL);
    *id = (uint32_t)json_integer_value(json_object_get(reply, "id"));
    const char *reason = json_string_value(json_object_get(reply, "message"));
    cut_status status = CUT_OK;
    if (http != 200 || !json_is_integer(json_object_get(reply, "id"))) {
        status = CUT_FAIL(err, CUT_IO,
                          "the schema registry at %s refuses the schema for %s, with HTTP %ld: "
                          "%.500s; %s",
                          registry->shown_url, subject, http, reason ? reason : "no reason given",
                          http == 409 ? "relax the subject's compatibility, or use a new topic"
                                      : "check the settings under `registry`");
    }
    json_decref(reply);
    return status;
}

cut_status cut_registry_register(cut_registry *registry, const char *schema, uint32_t *id,
                                 cut_error *err) {
    const char *subject = subject_of(registry);
    char *escaped = curl_easy_escape(registry->curl, subject, 0);
    const char *path = cut_arena_printf(&registry->arena, "/subjects/%s/versions", escaped);
    curl_free(escaped);
    json_t *request = json_pack("{s:s}", "schema", schema);
    char *body = json_dumps(request, JSON_COMPACT);
    struct curl_slist *headers =
        curl_slist_append(NULL, "Content-Type: application/vnd.schemaregistry.v1+json");
    curl_easy_setopt(registry->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(registry->curl, CURLOPT_POSTFIELDS, body);
    long http = 0;
    cut_status status = ask(registry, path, &http, err);
    curl_easy_setopt(registry->curl, CURLOPT_HTTPHEADER, NULL);
    curl_easy_setopt(registry->curl, CURLOPT_HTTPGET, 1L);
    curl_slist_free_all(headers);
    free(body);
    json_decref(request);
    return status == CUT_OK ? read_id(registry, subject, http, id, err) : status;
}

void cut_registry_free(cut_registry *registry) {
    if (!registry) return;
    CUT_EACH(known, registry->known) {
        if (known->reader) cut_avro_schema_free(&known->reader->schema);
        free(known->reader);
    }
    free(registry->known.items);
    cut_avro_schema_free(&registry->newest_schema);
    curl_easy_cleanup(registry->curl);
    cut_buffer_free(&registry->reply);
    cut_arena_free(&registry->arena);
    free(registry);
}
