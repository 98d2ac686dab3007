#include "ingest/kafka/registry_http.h"

#include "base/authorities.h"
#include "base/file.h"
#include "ingest/decode/records.h"

#include <ctype.h>
#include <curl/curl.h>
#include <unistd.h>

#define PATIENCE_US (600 * CUT_SECOND_US)
enum { LARGEST_TOKEN_BYTES = 64 << 10, USUAL_TOKEN_SECONDS = 60, LONGEST_TOKEN_SECONDS = 86400 };

/* Each is NULL if it is not given, or is empty. */
typedef struct {
    const char *user, *password, *ca_file, *cert_file, *key_file;
    const char *token, *token_file, *token_url, *client_id, *client_secret, *scope;
    const char *cluster, *identity_pool;
} registry_settings;

/* The registry, or the OAuth server that gives tokens for it. */
typedef struct {
    CURL *curl;
    const char *what, *url;
    const char *shown_url; /* Without any password. */
    cut_buffer reply;
    long status;
    char problem[CURL_ERROR_SIZE];
} server;

struct cut_registry_http {
    const cut_connection *connection;
    registry_settings settings;
    server registry, issuer;
    cut_buffer token;
    int64_t token_until_us;
    bool may_pass; /* Of the last failure. */
    cut_arena arena;
};

static cut_status read_settings(cut_registry_http *http, cut_error *err) {
    registry_settings *into = &http->settings;
    const struct {
        const char *name, **value;
    } keys[] = {{"user", &into->user},
                {"password", &into->password},
                {"ca_file", &into->ca_file},
                {"cert_file", &into->cert_file},
                {"key_file", &into->key_file},
                {"token", &into->token},
                {"token_file", &into->token_file},
                {"token_url", &into->token_url},
                {"client_id", &into->client_id},
                {"client_secret", &into->client_secret},
                {"scope", &into->scope},
                {"cluster", &into->cluster},
                {"identity_pool", &into->identity_pool}};
    for (size_t i = 0; i < CUT_COUNT_OF(keys); i++) {
        const char *value = cut_settings_find(&http->connection->settings->registry, keys[i].name);
        cut_status status = value ? cut_expand_variables(value, &http->arena, &value, err) : CUT_OK;
        if (status != CUT_OK) return status;
        if (!value || !*value) continue;
        *keys[i].value = strstr(keys[i].name, "_file")
                             ? cut_path_within(http->connection->folder, value, &http->arena)
                             : value;
    }
    return CUT_OK;
}

/* Anything else could end a header's line, and begin another. */
static bool is_one_word(cut_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.bytes[i] <= ' ' || text.bytes[i] > '~') return false;
    }
    return text.size > 0;
}

static cut_status check_settings(const registry_settings *given, cut_error *err) {
    if (!!given->user + !!given->token + !!given->token_file + !!given->token_url > 1)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "`registry` takes only one of user, token, token_file and token_url");
    if (!given->token_url != !given->client_id || !given->token_url != !given->client_secret)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "under `registry`, give token_url, client_id and client_secret together");
    if ((given->cluster && !is_one_word(cut_bytes_of_text(given->cluster))) ||
        (given->identity_pool && !is_one_word(cut_bytes_of_text(given->identity_pool))))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "under `registry`, cluster and identity_pool must each be one word");
    return CUT_OK;
}

static size_t add_to_reply(const char *bytes, size_t size, size_t count, void *context) {
    cut_buffer *reply = context;
    if (reply->size > CUT_LARGEST_RECORD_BYTES) return 0;
    cut_buffer_add(reply, bytes, size * count);
    return size * count;
}

static void open_server(server *self, const registry_settings *settings, const char *what,
                        const char *url) {
    *self = (server){.curl = curl_easy_init(), .what = what, .url = url};
    self->shown_url = strrchr(url, '@') ? strrchr(url, '@') + 1 : url;
    const char *authorities = settings->ca_file ? settings->ca_file : cut_authorities_file();
    if (authorities) curl_easy_setopt(self->curl, CURLOPT_CAINFO, authorities);
    curl_easy_setopt(self->curl, CURLOPT_SSLCERT, settings->cert_file);
    curl_easy_setopt(self->curl, CURLOPT_SSLKEY, settings->key_file);
    curl_easy_setopt(self->curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(self->curl, CURLOPT_TIMEOUT, 15L);
    curl_easy_setopt(self->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(self->curl, CURLOPT_WRITEFUNCTION, add_to_reply);
    curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, &self->reply);
    curl_easy_setopt(self->curl, CURLOPT_ERRORBUFFER, self->problem);
}

static void open_issuer(cut_registry_http *http) {
    const registry_settings *settings = &http->settings;
    open_server(&http->issuer, settings, "the registry's token server", settings->token_url);
    CURL *curl = http->issuer.curl;
    char *scope = settings->scope ? curl_easy_escape(curl, settings->scope, 0) : NULL;
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS,
                     cut_arena_printf(&http->arena, "grant_type=client_credentials%s%s",
                                      scope ? "&scope=" : "", scope ? scope : ""));
    curl_free(scope);
    curl_easy_setopt(curl, CURLOPT_URL, settings->token_url);
    curl_easy_setopt(curl, CURLOPT_USERNAME, settings->client_id);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, settings->client_secret);
}

cut_status cut_registry_http_open(const cut_connection *connection, const char *url,
                                  cut_registry_http **out, cut_error *err) {
    cut_registry_http *http = *out = cut_alloc(1, sizeof *http);
    http->connection = connection;
    const registry_settings *settings = &http->settings;
    cut_status status = read_settings(http, err);
    if (status == CUT_OK) status = check_settings(settings, err);
    if (status != CUT_OK) return status;
    size_t size = strlen(url);
    open_server(&http->registry, settings, "the schema registry",
                cut_arena_copy(&http->arena, url, size - (size > 0 && url[size - 1] == '/')));
    curl_easy_setopt(http->registry.curl, CURLOPT_USERNAME, settings->user);
    curl_easy_setopt(http->registry.curl, CURLOPT_PASSWORD, settings->password);
    if (settings->token_url) open_issuer(http);
    return CUT_OK;
}

static bool may_pass(CURLcode code, long status) {
    if (code == CURLE_OK) return status >= 500 || status == 408 || status == 429;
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

static cut_status perform(cut_registry_http *http, server *asked, cut_error *err) {
    asked->reply.size = 0;
    CURLcode code = curl_easy_perform(asked->curl);
    curl_easy_getinfo(asked->curl, CURLINFO_RESPONSE_CODE, &asked->status);
    http->may_pass = may_pass(code, asked->status);
    if (code != CURLE_OK)
        return CUT_FAIL(err, CUT_IO, "%s at %s cannot be reached: %s", asked->what,
                        asked->shown_url, asked->problem);
    return http->may_pass ? CUT_FAIL(err, CUT_IO, "%s at %s answers HTTP %ld", asked->what,
                                     asked->shown_url, asked->status)
                          : CUT_OK;
}

static json_t *parse_reply(server *asked) {
    return json_loadb(cut_buffer_text(&asked->reply), asked->reply.size, 0, NULL);
}

/* OAuth's grant for client credentials. A token is used for half of its life. */
static cut_status fetch_token(cut_registry_http *http, cut_error *err) {
    server *issuer = &http->issuer;
    int64_t start_us = cut_steady_us();
    cut_status status = perform(http, issuer, err);
    if (status != CUT_OK) return status;
    json_t *reply = parse_reply(issuer);
    const char *token = json_string_value(json_object_get(reply, "access_token"));
    const json_t *life = json_object_get(reply, "expires_in");
    double seconds = json_is_number(life) ? json_number_value(life) : USUAL_TOKEN_SECONDS;
    if (issuer->status == 200 && token) {
        cut_buffer_add_text(&http->token, token);
        http->token_until_us =
            start_us +
            (int64_t)CUT_MAX(0, CUT_MIN(seconds, LONGEST_TOKEN_SECONDS)) * CUT_SECOND_US / 2;
    } else {
        status = CUT_FAIL(err, CUT_IO,
                          "%s at %s answers HTTP %ld, with no token; check token_url, client_id, "
                          "client_secret and scope under `registry`",
                          issuer->what, issuer->shown_url, issuer->status);
    }
    json_decref(reply);
    return status;
}

static bool uses_token(const registry_settings *settings) {
    return settings->token || settings->token_file || settings->token_url;
}

/* A file is read for each request, since whoever renews the token rewrites it. */
static cut_status renew_token(cut_registry_http *http, cut_error *err) {
    const registry_settings *settings = &http->settings;
    cut_buffer *token = &http->token;
    if (!uses_token(settings) || cut_steady_us() < http->token_until_us) return CUT_OK;
    token->size = 0;
    if (settings->token) cut_buffer_add_text(token, settings->token);
    cut_status status = settings->token_url ? fetch_token(http, err) : CUT_OK;
    if (settings->token_file)
        status = cut_file_read(settings->token_file, LARGEST_TOKEN_BYTES, token, err);
    while (token->size > 0 && isspace((unsigned char)token->bytes[token->size - 1])) token->size--;
    if (status != CUT_OK || is_one_word(cut_bytes_of(token))) return status;
    http->token_until_us = 0;
    return CUT_FAIL(
        err, CUT_IO,
        "the registry's token is empty, or is not one word; give it without \"Bearer\"");
}

static void add_header(struct curl_slist **headers, const char *start, const char *value) {
    if (!value) return;
    cut_buffer line = {0};
    cut_buffer_printf(&line, "%s%s", start, value);
    *headers = curl_slist_append(*headers, cut_buffer_text(&line));
    cut_buffer_free(&line);
}

static cut_status ask_once(cut_registry_http *http, const char *body, cut_error *err) {
    const registry_settings *settings = &http->settings;
    CURL *curl = http->registry.curl;
    http->may_pass = false;
    cut_status status = renew_token(http, err);
    if (status != CUT_OK) return status;
    struct curl_slist *headers = NULL;
    if (uses_token(settings))
        add_header(&headers, "Authorization: Bearer ", cut_buffer_text(&http->token));
    add_header(&headers, "target-sr-cluster: ", settings->cluster);
    add_header(&headers, "Confluent-Identity-Pool-Id: ", settings->identity_pool);
    if (body) add_header(&headers, "Content-Type: ", "application/vnd.schemaregistry.v1+json");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    body ? curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body)
         : curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    status = perform(http, &http->registry, err);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    return status;
}

cut_status cut_registry_http_ask(cut_registry_http *http, const char *path, const char *body,
                                 cut_registry_reply *out, cut_error *err) {
    *out = (cut_registry_reply){0};
    cut_buffer url = {0};
    cut_buffer_printf(&url, "%s%s", http->registry.url, path);
    curl_easy_setopt(http->registry.curl, CURLOPT_URL, cut_buffer_text(&url));
    cut_buffer_free(&url);
    const cut_observer *observer = http->connection->observer;
    int64_t start_us = cut_steady_us();
    for (useconds_t pause_us = 50000;; pause_us = CUT_MIN(2 * pause_us, 999999)) {
        cut_status status = ask_once(http, body, err);
        if (status == CUT_OK) break;
        if (!http->may_pass || cut_steady_us() - start_us > PATIENCE_US) return status;
        if (pause_us == 50000)
            cut_warn(observer, "%s; trying again for up to 10 minutes", err->message);
        usleep(pause_us);
        status = cut_progress(observer, "waiting for the schema registry", 0, -1, err);
        if (status != CUT_OK) return status;
    }
    *out = (cut_registry_reply){http->registry.status, parse_reply(&http->registry)};
    return CUT_OK;
}

const char *cut_registry_http_address(const cut_registry_http *http) {
    return http->registry.shown_url;
}

const char *cut_registry_http_advice(const cut_registry_http *http, long status) {
    if (status == 401)
        return uses_token(&http->settings) ? "check its token under `registry`"
                                           : "check its user and password under `registry`";
    return status == 403 ? "give the user under `registry` the right to that subject"
                         : "check its url under `registry`";
}

void cut_registry_http_free(cut_registry_http *http) {
    if (!http) return;
    curl_easy_cleanup(http->registry.curl);
    curl_easy_cleanup(http->issuer.curl);
    cut_buffer_free(&http->registry.reply);
    cut_buffer_free(&http->issuer.reply);
    cut_buffer_free(&http->token);
    cut_arena_free(&http->arena);
    free(http);
}
