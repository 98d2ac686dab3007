#include "ingest/kafka/registry.h"

#include "ingest/decode/protobuf_format.h"
#include "ingest/decode/wire_formats.h"
#include "ingest/kafka/registry_http.h"

#include <curl/curl.h>
#include <unistd.h>

/* The members of a registry's cluster learn of a schema moments apart, so a message may come before
 * its schema does. Where waiting did not help, ids are being made up, and it is not tried again
 * soon. */
#define LAG_US CUT_SECOND_US
#define BETWEEN_WAITS_US (60 * CUT_SECOND_US)
#define GUIDS "/schemas/guids/"
enum { MOST_REFERENCES = 1000, MOST_CACHED_FAULTS = 10000 };

typedef struct {
    cut_schema_id id;
    cut_wire_reader *reader;
    const char *fault;
    int64_t asked_us;
} known_schema;

struct cut_registry {
    cut_connection connection;
    cut_registry_http *http;
    const char *subject;
    const char *context; /* As ":.name:", or empty. Each has subjects and ids of its own. */
    bool was_missing;    /* What was last asked for. */
    int64_t next_wait_us;
    CUT_LIST(known_schema) known;
    size_t last_found;
    /* Each schema that has been the subject's latest, since readers borrow them. */
    CUT_LIST(cut_wire_reader *) latest;
    json_int_t latest_id;
    cut_error last_fault;
    cut_arena arena;
};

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
    registry->connection = *connection;
    cut_status status = url ? CUT_OK : cut_expand_variables(written, &registry->arena, &url, err);
    if (status != CUT_OK) return status;
    const char *subject = registry->subject = subject_of(registry);
    registry->context = cut_arena_copy(&registry->arena, subject, context_size(subject));
    return cut_registry_http_open(&registry->connection, url, &registry->http, err);
}

/* CUT_BAD_DATA says that the registry has no such thing. */
static cut_status get(cut_registry *registry, const char *path, json_t **out, cut_error *err) {
    cut_registry_reply reply;
    cut_status status = cut_registry_http_ask(registry->http, path, NULL, &reply, err);
    if (status != CUT_OK) return status;
    /* A 404 from anything but a registry, as for a wrong URL, lacks this code. So does that of a
     * registry that has no GUIDs, whose URL has by then proved right. */
    json_int_t code = json_integer_value(json_object_get(reply.body, "error_code"));
    registry->was_missing =
        reply.status == 404 && (code / 100 == 404 || strncmp(path, GUIDS, strlen(GUIDS)) == 0);
    if (reply.status == 200 && json_is_string(json_object_get(reply.body, "schema"))) {
        *out = reply.body;
        return CUT_OK;
    }
    json_decref(reply.body);
    if (registry->was_missing)
        return CUT_FAIL(err, CUT_BAD_DATA, "the registry does not have %s", path);
    return CUT_FAIL(err, CUT_IO,
                    "the schema registry at %s answers HTTP %ld, with no schema, for %s; %s",
                    cut_registry_http_address(registry->http), reply.status, path,
                    cut_registry_http_advice(registry->http, reply.status));
}

static const char *escape(const char *text, cut_arena *arena) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = cut_arena_printf(arena, "%s", escaped);
    curl_free(escaped);
    return copy;
}

/* A reference that names no context means that of the schema that has it. */
static const char *versions_path(cut_registry *registry, const char *subject, cut_arena *arena) {
    const char *context = context_size(subject) > 0 ? "" : registry->context;
    return cut_arena_printf(arena, "/subjects/%s%s/versions", escape(context, arena),
                            escape(subject, arena));
}

static const char *reference_path(cut_registry *registry, const json_t *reference,
                                  cut_arena *arena) {
    const char *subject = json_string_value(json_object_get(reference, "subject"));
    return cut_arena_printf(arena, "%s/%lld?deleted=true",
                            versions_path(registry, subject ? subject : "", arena),
                            json_integer_value(json_object_get(reference, "version")));
}

/* A GUID is the same in every context. */
static const char *id_path(cut_registry *registry, const cut_schema_id *id, cut_arena *arena) {
    cut_schema_id_text text = cut_schema_id_text_of(id);
    if (cut_schema_id_is_guid(id)) return cut_arena_printf(arena, GUIDS "%s", text.text);
    return cut_arena_printf(arena, "/schemas/ids/%s%s%s", text.text,
                            *registry->context ? "?subject=" : "",
                            escape(registry->context, arena));
}

typedef CUT_LIST(const char *) path_list;

typedef struct {
    const cut_wire_reader *newest;
    path_list loaded;
    cut_wire_reader *reader; /* NULL until the first answer gives its format. */
    json_int_t id;           /* In that answer; or 0. */
    cut_arena arena;
} loading;

/* A registry leaves the type unsaid for Avro, whose schemas are JSON. Apicurio's does so for every
 * version of a subject. */
static cut_status make_reader(const json_t *reply, const char *path, loading *at, cut_error *err) {
    const char *type = json_string_value(json_object_get(reply, "schemaType"));
    const char *text = json_string_value(json_object_get(reply, "schema"));
    bool is_json = strchr("{[\"", text[strspn(text, " \t\r\n")]);
    const cut_wire_format *format =
        type || is_json ? cut_wire_format_of_registry_type(type) : &cut_protobuf_wire_format;
    if (!format)
        return CUT_FAIL(err, CUT_BAD_DATA, "the registry's %s is %s, not Avro, Protobuf or JSON",
                        path, type);
    at->reader = format->new_reader(at->newest);
    at->id = json_integer_value(json_object_get(reply, "id"));
    return CUT_OK;
}

/* Adds the schema at a path after those that it refers to, each of which it adds once. name is what
 * another refers to it by, or NULL. */
static cut_status add_schema(cut_registry *registry, const char *path, const char *name,
                             loading *at, cut_error *err) {
    CUT_EACH(earlier, at->loaded) {
        if (strcmp(*earlier, path) == 0) return CUT_OK;
    }
    if (at->loaded.count > MOST_REFERENCES)
        return CUT_FAIL(err, CUT_BAD_DATA, "the schema refers to more than %d others",
                        MOST_REFERENCES);
    CUT_ARENA_PUSH(&at->arena, at->loaded, path);
    json_t *reply = NULL;
    cut_status status = get(registry, path, &reply, err);
    if (status == CUT_OK && !at->reader) status = make_reader(reply, path, at, err);
    bool is_needed = status == CUT_OK && at->reader->format->add_schema;
    const json_t *references = is_needed ? json_object_get(reply, "references") : NULL;
    for (size_t i = 0; status == CUT_OK && i < json_array_size(references); i++) {
        const json_t *reference = json_array_get(references, i);
        const char *called = json_string_value(json_object_get(reference, "name"));
        status = add_schema(registry, reference_path(registry, reference, &at->arena),
                            called ? called : "", at, err);
    }
    if (status == CUT_OK && is_needed)
        status = at->reader->format->add_schema(
            at->reader, name,
            cut_bytes_of_text(json_string_value(json_object_get(reply, "schema"))), err);
    json_decref(reply);
    return status;
}

/* Frees the arena, where path may live. There is no reader after a failure. */
static cut_status load(cut_registry *registry, const char *path, loading *at, cut_error *err) {
    cut_status status = add_schema(registry, path, NULL, at, err);
    if (status != CUT_OK) {
        cut_wire_reader_free(at->reader);
        at->reader = NULL;
    }
    cut_arena_free(&at->arena);
    return status;
}

/* The subject's latest schema gives older records its defaults. A topic need not have one. It is
 * asked for at each new id, so that it is never older than the schema that it serves. */
cut_status cut_registry_newest(cut_registry *registry, const cut_wire_reader **out,
                               cut_error *err) {
    loading at = {0};
    const char *versions = versions_path(registry, registry->subject, &at.arena);
    cut_status status =
        load(registry, cut_arena_printf(&at.arena, "%s/latest", versions), &at, err);
    if (at.reader && (registry->latest.count == 0 || at.id != registry->latest_id)) {
        CUT_PUSH(registry->latest, at.reader);
        registry->latest_id = at.id;
    } else {
        cut_wire_reader_free(at.reader);
    }
    *out = status == CUT_OK ? registry->latest.items[registry->latest.count - 1] : NULL;
    bool is_needed = cut_settings_find(&registry->connection.uri->options, "subject") != NULL;
    return status == CUT_BAD_DATA && !is_needed ? CUT_OK : status;
}

/* Leaves no reader, and the reason in last_fault, if the registry has none to give. */
static cut_status fetch(cut_registry *registry, known_schema *known, cut_error *err) {
    loading at = {0};
    cut_status status = cut_registry_newest(registry, &at.newest, err);
    if (status != CUT_OK) return status;
    status = load(registry, id_path(registry, &known->id, &at.arena), &at, err);
    known->asked_us = cut_steady_us();
    if (status == CUT_OK) {
        *known = (known_schema){.id = known->id, .reader = at.reader};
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

static bool is_known_at(const cut_registry *registry, size_t at, const cut_schema_id *id) {
    return memcmp(&registry->known.items[at].id, id, sizeof *id) == 0;
}

cut_status cut_registry_find(cut_registry *registry, const cut_schema_id *id, cut_wire_reader **out,
                             const char **fault, cut_error *err) {
    size_t at = registry->last_found;
    if (at >= registry->known.count || !is_known_at(registry, at, id)) {
        for (at = 0; at < registry->known.count && !is_known_at(registry, at, id);) at++;
    }
    registry->last_found = at;
    known_schema *found = &(known_schema){.id = *id};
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

static cut_status read_id(const cut_registry *registry, cut_registry_reply reply, uint32_t *id,
                          cut_error *err) {
    *id = (uint32_t)json_integer_value(json_object_get(reply.body, "id"));
    if (reply.status == 200 && json_is_integer(json_object_get(reply.body, "id"))) return CUT_OK;
    const char *reason = json_string_value(json_object_get(reply.body, "message"));
    return CUT_FAIL(
        err, CUT_IO,
        "the schema registry at %s refuses the schema for %s, with HTTP %ld: %.500s; %s",
        cut_registry_http_address(registry->http), registry->subject, reply.status,
        reason ? reason : "no reason given",
        reply.status == 409 ? "relax the subject's compatibility, or use a new topic"
                            : cut_registry_http_advice(registry->http, reply.status));
}

cut_status cut_registry_register(cut_registry *registry, const char *schema, uint32_t *id,
                                 cut_error *err) {
    const char *path = versions_path(registry, registry->subject, &registry->arena);
    json_t *request = json_pack("{s:s}", "schema", schema);
    char *body = json_dumps(request, JSON_COMPACT);
    cut_registry_reply reply;
    cut_status status = cut_registry_http_ask(registry->http, path, body, &reply, err);
    if (status == CUT_OK) status = read_id(registry, reply, id, err);
    json_decref(reply.body);
    free(body);
    json_decref(request);
    return status;
}

void cut_registry_free(cut_registry *registry) {
    if (!registry) return;
    CUT_EACH(known, registry->known) cut_wire_reader_free(known->reader);
    free(registry->known.items);
    CUT_EACH(reader, registry->latest) cut_wire_reader_free(*reader);
    free((void *)registry->latest.items);
    cut_registry_http_free(registry->http);
    cut_arena_free(&registry->arena);
    free(registry);
}
