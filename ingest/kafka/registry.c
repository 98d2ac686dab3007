#include "ingest/kafka/registry.h"

#include "ingest/decode/wire_formats.h"
#include <curl/curl.h>
#include <unistd.h>

#define PATIENCE_US (600 * CUT_SECOND_US)
/* The members of a registry's cluster learn of a schema moments apart, so a message may come before
 * its schema does. Where waiting did not help, ids are being made up, and it is not tried again
 * soon. */
#define LAG_US CUT_SECOND_US
#define BETWEEN_WAITS_US (60 * CUT_SECOND_US)
enum { MOST_REFERENCES = 1000, MOST_CACHED_FAULTS = 10000 };

typedef struct {
    uint32_t id;
    cut_wire_reader *reader;
    const char *fault;
    int64_t asked_us;
} known_schema;

struct cut_registry {
    cut_connection connection;
    CURL *curl;
    const char *url;
    const char *shown_url; /* Without any password. */
    const char *context;   /* As ":.name:", or empty. Each has subjects and ids of its own. */
    cut_buffer reply;
    bool was_missing; /* What was last asked for. */
    int64_t next_wait_us;
    char problem[CURL_ERROR_SIZE];
    CUT_LIST(known_schema) known;
    size_t last_found;
    bool has_asked_for_newest;
    cut_wire_reader *newest;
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

static const char *subject_of(cut_registry *registry) {
    const cut_uri *uri = registry->connection.uri;
    const char *given = cut_settings_find(&uri->options, "subject");
    return given ? given : cut_arena_printf(&registry->arena, "%s-value", uri->path);
}

static size_t context_size(const char *subject) {
    const char *end = strncmp(subject, ":.", 2) == 0 ? strchr(subject + 1, ':') : NULL;
    return end ? (size_t)(end + 1 - subject) : 0;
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
    const char *subject = subject_of(registry);
    registry->context = cut_arena_copy(&registry->arena, subject, context_size(subject));
    return apply_settings(registry, err);
}

static bool may_pass(CURLcode code, long http) {
    if (code == CURLE_OK) return http >= 500 || http == 408 || http == 429;
    /* A load balancer with nothing behind it hangs up in the TLS handshake, or ends the stream. */
    static const CURLcode passing[] = {
        CURLE_COULDNT_CONNECT, CURLE_COULDNT_RESOLVE_HOST, CURLE_OPERATION_TIMEDOUT,
        CURLE_GOT_NOTHING,     CURLE_PARTIAL_FILE,         CURLE_SEND_ERROR,
        CURLE_RECV_ERROR,      CURLE_SSL_CONNECT_ERROR,    CURLE_HTTP2,
        CURLE_HTTP2_STREAM};
    for (size_t i = 0; i < CUT_COUNT_OF(passing); i++) {
        if (code == passing[i]) return true;
    }
    return false;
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

static const char *advice_for(long http) {
    if (http == 401) return "check its user and password under `registry`";
    return http == 403 ? "give the user under `registry` the right to that subject"
                       : "check its url under `registry`";
}

/* CUT_BAD_DATA says that the registry has no such thing. */
static cut_status get(cut_registry *registry, const char *path, json_t **out, cut_error *err) {
    long http = 0;
    cut_status status = ask(registry, path, &http, err);
    if (status != CUT_OK) return status;
    *out = json_loadb(cut_buffer_text(&registry->reply), registry->reply.size, 0, NULL);
    /* A 404 from anything but a registry, as for a wrong URL, lacks this code. */
    json_int_t code = json_integer_value(json_object_get(*out, "error_code"));
    registry->was_missing = http == 404 && code / 100 == 404;
    if (http == 200 && json_is_string(json_object_get(*out, "schema"))) return CUT_OK;
    json_decref(*out);
    *out = NULL;
    if (registry->was_missing)
        return CUT_FAIL(err, CUT_BAD_DATA, "the registry does not have %s", path);
    return CUT_FAIL(err, CUT_IO,
                    "the schema registry at %s answers HTTP %ld, with no schema, for %s; %s",
                    registry->shown_url, http, path, advice_for(http));
}

static const char *escape(cut_registry *registry, const char *text, cut_arena *arena) {
    char *escaped = curl_easy_escape(registry->curl, text, 0);
    const char *copy = cut_arena_printf(arena, "%s", escaped);
    curl_free(escaped);
    return copy;
}

/* A reference that names no context means that of the schema that has it. */
static const char *versions_path(cut_registry *registry, const char *subject, cut_arena *arena) {
    const char *context = context_size(subject) > 0 ? "" : registry->context;
    return cut_arena_printf(arena, "/subjects/%s%s/versions", escape(registry, context, arena),
                            escape(registry, subject, arena));
}

static const char *reference_path(cut_registry *registry, const json_t *reference,
                                  cut_arena *arena) {
    const char *subject = json_string_value(json_object_get(reference, "subject"));
    return cut_arena_printf(arena, "%s/%lld?deleted=true",
                            versions_path(registry, subject ? subject : "", arena),
                            json_integer_value(json_object_get(reference, "version")));
}

static const char *id_path(cut_registry *registry, uint32_t id, cut_arena *arena) {
    return cut_arena_printf(arena, "/schemas/ids/%u%s%s", id, *registry->context ? "?subject=" : "",
                            escape(registry, registry->context, arena));
}

typedef CUT_LIST(const char *) path_list;

typedef struct {
    path_list loaded;
    cut_wire_reader *reader; /* NULL until the first answer gives its format. */
    cut_arena arena;
} loading;

/* Adds the schema at a path after those that it refers to, each of which it adds once. */
static cut_status add_schema(cut_registry *registry, const char *path, loading *at,
                             cut_error *err) {
    CUT_EACH(earlier, at->loaded) {
        if (strcmp(*earlier, path) == 0) return CUT_OK;
    }
    if (at->loaded.count > MOST_REFERENCES)
        return CUT_FAIL(err, CUT_BAD_DATA, "the schema refers to more than %d others",
                        MOST_REFERENCES);
    CUT_ARENA_PUSH(&at->arena, at->loaded, path);
    json_t *reply = NULL;
    cut_status status = get(registry, path, &reply, err);
    if (status != CUT_OK) return status;
    const char *type = json_string_value(json_object_get(reply, "schemaType"));
    const cut_wire_format *format = cut_wire_format_of_registry_type(type);
    if (!format)
        status =
            CUT_FAIL(err, CUT_BAD_DATA, "the registry's %s is %s, not Avro or JSON", path, type);
    if (format && !at->reader) at->reader = format->new_reader(registry->newest);
    bool is_needed = format && format->add_schema && format == at->reader->format;
    const json_t *references = is_needed ? json_object_get(reply, "references") : NULL;
    for (size_t i = 0; status == CUT_OK && i < json_array_size(references); i++)
        status = add_schema(
            registry, reference_path(registry, json_array_get(references, i), &at->arena), at, err);
    if (status == CUT_OK && is_needed)
        status = format->add_schema(
            at->reader, cut_bytes_of_text(json_string_value(json_object_get(reply, "schema"))),
            err);
    json_decref(reply);
    return status;
}

/* *out is NULL after a failure. */
static cut_status load(cut_registry *registry, const char *path, cut_wire_reader **out,
                       cut_error *err) {
    loading at = {0};
    cut_status status = add_schema(registry, path, &at, err);
    if (status != CUT_OK) cut_wire_reader_free(at.reader);
    *out = status == CUT_OK ? at.reader : NULL;
    cut_arena_free(&at.arena);
    return status;
}

/* The subject's latest schema gives older records its defaults. A topic need not have one. */
static cut_status find_newest(cut_registry *registry, cut_error *err) {
    if (registry->has_asked_for_newest) return CUT_OK;
    registry->has_asked_for_newest = true;
    const char *given = cut_settings_find(&registry->connection.uri->options, "subject");
    const char *versions = versions_path(registry, subject_of(registry), &registry->arena);
    cut_status status = load(registry, cut_arena_printf(&registry->arena, "%s/latest", versions),
                             &registry->newest, err);
    return status == CUT_BAD_DATA && !given ? CUT_OK : status;
}

cut_status cut_registry_newest(cut_registry *registry, const cut_wire_reader **out,
                               cut_error *err) {
    cut_status status = find_newest(registry, err);
    *out = registry->newest;
    return status;
}

/* Leaves no reader, and the reason in last_fault, if the registry has none to give. */
static cut_status fetch(cut_registry *registry, known_schema *known, cut_error *err) {
    cut_status status = find_newest(registry, err);
    if (status != CUT_OK) return status;
    cut_arena arena = {0};
    cut_wire_reader *reader = NULL;
    status = load(registry, id_path(registry, known->id, &arena), &reader, err);
    cut_arena_free(&arena);
    known->asked_us = cut_steady_us();
    if (status == CUT_OK) {
        *known = (known_schema){.id = known->id, .reader = reader};
        return CUT_OK;
    }

    registry->last_fault = *err;
    return status == CUT_BAD_DATA ? CUT_OK : status;
}

static cut_status fetch_new(cut_registry *registry, known_schema *known, cut_error *err) {
    cut_status status = fetch(registry, known, err);
    int64_t first_us = known->asked_us;
    while (status == CUT_OK && registry->was_missing && first_us >= registry->next_wait_us) {
        usleep(LAG_US / 10);
        status = fetch(registry, known, err);
        if (registry->was_missing && known->asked_us - first_us > LAG_US)
            registry->next_wait_us = known->asked_us + BETWEEN_WAITS_US;
    }
    if (status != CUT_OK) return status;
    known->fault = known->reader ? NULL : registry->last_fault.message;
    if (known->fault && registry->known.count >= MOST_CACHED_FAULTS) return CUT_OK;
    if (known->fault) known->fault = cut_arena_printf(&registry->arena, "%s", known->fault);
    CUT_PUSH(registry->known, *known);
    return CUT_OK;
}

cut_status cut_registry_find(cut_registry *registry, uint32_t id, cut_wire_reader **out,
                             const char **fault, cut_error *err) {
    size_t at = registry->last_found;
    if (at >= registry->known.count || registry->known.items[at].id != id) {
        for (at = 0; at < registry->known.count && registry->known.items[at].id != id;) at++;
    }
    registry->last_found = at;
    known_schema *found = &(known_schema){.id = id};
    cut_status status = CUT_OK;
    if (at == registry->known.count) {
        status = fetch_new(registry, found, err);
    } else {
        found = &registry->known.items[at];
        if (found->fault && cut_steady_us() - found->asked_us > LAG_US)
            status = fetch(registry, found, err);
    }
    *out = found->reader;
    *fault = found->fault;
    return status;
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
                                      : advice_for(http));
    }
    json_decref(reply);
    return status;
}

cut_status cut_registry_register(cut_registry *registry, const char *schema, uint32_t *id,
                                 cut_error *err) {
    const char *subject = subject_of(registry);
    const char *path = versions_path(registry, subject, &registry->arena);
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
    CUT_EACH(known, registry->known) cut_wire_reader_free(known->reader);
    free(registry->known.items);
    cut_wire_reader_free(registry->newest);
    curl_easy_cleanup(registry->curl);
    cut_buffer_free(&registry->reply);
    cut_arena_free(&registry->arena);
    free(registry);
}
