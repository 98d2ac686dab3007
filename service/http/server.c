#include "service/http/server.h"

#include "base/file.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "service/http/connections.h"
#include "service/http/listener.h"
#include "service/http/tokens.h"

#include <microhttpd.h>
#include <strings.h>

#define USUAL_ADDRESS "127.0.0.1:7070"
/* The other connections are left for health checks. */
enum { MOST_RUNNING_REQUESTS = CUT_MOST_CONNECTIONS - 24 };
enum { LARGEST_BODY_BYTES = 1 << 20, LARGEST_HEAD_BYTES = 64 << 10 };
enum { LARGEST_SECRET_BYTES = 1 << 20, LARGEST_WORKER_BODY_BYTES = 1 << 30 };
/* In units of the time that a request may be worked on. */
enum { WAIT_FACTOR = 6 };

struct cut_http_server {
    cut_service_status *service_status;
    const cut_route *more_routes;
    void *context;
    cut_listener listener;
    int64_t request_us;
    cut_tokens tokens;
    cut_buffer certificate, key;
    struct MHD_Daemon *daemon;
    atomic_bool is_closing;
    cut_http_connections connections;
    cut_message_memory memory;
    atomic_size_t running_requests;
};

static void set_busy(const cut_http_server *server, struct MHD_Connection *connection,
                     bool is_busy) {
    cut_connections_set_busy(
        &server->connections,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        is_busy);
}

static void note_connection(void *context, struct MHD_Connection *connection, void **own,
                            enum MHD_ConnectionNotificationCode code) {
    cut_http_server *server = context;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) cut_connections_remove(&server->connections, *own);
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *own = cut_connections_add(
            &server->connections,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
}

/* The library's own limit is on silence, which a caller that sends a byte now and then never meets.
 */
void cut_http_tend(cut_http_server *server) { cut_connections_close_overdue(&server->connections); }

static const char *header(struct MHD_Connection *connection, const char *name) {
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static bool has_path(const cut_route *route, const char *path) {
    size_t size = strcspn(route->path, "*");
    return strncmp(route->path, path, route->path[size] ? size : size + 1) == 0;
}

/* NULL if there is none. With a method of NULL, any will do. */
static const cut_route *find_route(const cut_http_server *server, const char *path,
                                   const char *method) {
    if (method && strcmp(method, "HEAD") == 0) method = "GET";
    const cut_route *tables[] = {server->more_routes, cut_routes};
    for (size_t i = 0; i < CUT_COUNT_OF(tables); i++) {
        for (const cut_route *route = tables[i]; route && route->path; route++) {
            if (has_path(route, path) && (!method || strcmp(route->method, method) == 0))
                return route;
        }
    }
    return NULL;
}

static const char *methods_of(const cut_http_server *server, const char *path) {
    if (!find_route(server, path, "GET")) return "POST";
    return find_route(server, path, "POST") ? "GET, HEAD, POST" : "GET, HEAD";
}

static size_t largest_body(const cut_route *route) {
    return route->access == CUT_FOR_WORKERS ? LARGEST_WORKER_BODY_BYTES : LARGEST_BODY_BYTES;
}

static void refuse_large_body(const cut_route *route, cut_exchange *exchange) {
    cut_exchange_refuse(exchange, 413, "the body is over %zu MiB, the limit; split the request",
                        largest_body(route) >> 20);
}

/* Any web page can have its visitor's browser post to loopback, and browsers then send an Origin.
 */
static const char *why_read_only(const cut_http_server *server, struct MHD_Connection *connection) {
    if (server->tokens.list.count == 0)
        return *header(connection, "Origin")
                   ? "a web page may not record rows without a token; give the service a token file"
                   : NULL;
    const cut_token *token = cut_tokens_find(&server->tokens, header(connection, "Authorization"));
    return token && token->may_write
               ? NULL
               : "this token may only read; send one that has +write on its line of the token file";
}

/* NULL, with the exchange refused, if the request is not to be answered. */
static const cut_route *admit(const cut_http_server *server, struct MHD_Connection *connection,
                              const char *path, const char *method, cut_exchange *exchange) {
    const cut_route *route = find_route(server, path, method);
    const char *encoding = header(connection, "Transfer-Encoding");
    const char *host = header(connection, "Host");
    const cut_token *token = cut_tokens_find(&server->tokens, header(connection, "Authorization"));
    exchange->role = token ? token->role : NULL;
    bool is_guarded = route && route->access != CUT_FOR_ANYONE;
    bool has_tokens = server->tokens.list.count > 0;
    if (!route && !find_route(server, path, NULL)) {
        cut_exchange_refuse(exchange, 404, "there is no such path; see /openapi.json");
    } else if (!route) {
        exchange->allowed = methods_of(server, path);
        cut_exchange_refuse(exchange, 405, "this path has no such method; use %s",
                            exchange->allowed);
    } else if (is_guarded && has_tokens && !token) {
        cut_exchange_refuse(exchange, 401,
                            "send the service's token, as `Authorization: Bearer TOKEN`");
    } else if (route->access >= CUT_FOR_FULL_TOKEN && exchange->role) {
        cut_exchange_refuse(exchange, 403,
                            "this path tells of every node; send a token with no role");
    } else if (is_guarded && !has_tokens && *host && !cut_host_is_loopback(host)) {
        /* Else any web page could read the store, by pointing its own name at loopback. */
        cut_exchange_refuse(
            exchange, 403,
            "with no token, the service answers only to localhost and its "
            "addresses; to reach it by another name, its operator must give it a token file");
    } else if (strtoull(header(connection, "Content-Length"), NULL, 10) > largest_body(route)) {
        refuse_large_body(route, exchange);
    } else if (*encoding && strcasecmp(encoding, "chunked") != 0) {
        cut_exchange_refuse(exchange, 501, "the only Transfer-Encoding that is read is chunked");
    } else {
        return route;
    }
    return NULL;
}

static enum MHD_Result add_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                    size_t name_size, const char *value, size_t value_size) {
    (void)kind;
    cut_exchange *exchange = context;
    if (name_size == 0) return MHD_YES;
    if (!json_object_getn(exchange->arguments, name, name_size))
        json_object_setn_new(exchange->arguments, name, name_size, json_array());
    if (json_array_append_new(json_object_getn(exchange->arguments, name, name_size),
                              json_stringn(value ? value : "", value_size)) == 0)
        return MHD_YES;
    cut_exchange_refuse(exchange, 400, "the query string is not UTF-8");
    return MHD_NO;
}

typedef struct {
    const cut_route *route;
    const char *role;
    cut_buffer body;
    size_t received_bytes; /* More than the body has, if that was dropped. */
    cut_reservation reservation;
} request;

/* No answer can be sent in the middle of a body, so the rest of one that is refused is skipped. */
static void take_piece(request *asked, const char *piece, size_t size) {
    bool is_whole = asked->received_bytes == asked->body.size;
    asked->received_bytes += size;
    if (is_whole && asked->received_bytes <= largest_body(asked->route) &&
        (asked->route->access == CUT_FOR_WORKERS ||
         cut_reservation_resize(&asked->reservation, asked->received_bytes))) {
        cut_buffer_add(&asked->body, piece, size);
    } else {
        cut_buffer_free(&asked->body);
        cut_reservation_resize(&asked->reservation, 0);
    }
}

static void parse_body(request *asked, cut_exchange *exchange) {
    cut_bytes text = cut_without_bom(cut_bytes_of(&asked->body));
    size_t bytes = asked->body.size + cut_parsed_json_bytes(text);
    if (bytes > asked->reservation.memory->most_bytes) {
        cut_exchange_refuse(exchange, 413,
                            "the body has too many values for the service's memory; split it");
        return;
    }
    if (!cut_reservation_resize(&asked->reservation, bytes)) {
        cut_exchange_refuse(exchange, 429, CUT_NO_ROOM_FOR_MESSAGE);
        return;
    }
    json_error_t problem;
    exchange->arguments =
        json_loadb(text.size > 0 ? text.bytes : "", text.size, JSON_REJECT_DUPLICATES, &problem);
    if (!json_is_object(exchange->arguments))
        cut_exchange_refuse(
            exchange, 400, "the body must be a JSON object: %s%s",
            exchange->arguments ? "it is an array" : problem.text,
            !exchange->arguments && strstr(problem.text, "'NaN'") ? "; write null for NaN" : "");
}

/* A POST may have these in its query string too, so that one address serves for both methods. */
static enum MHD_Result add_freshness_argument(void *context, enum MHD_ValueKind kind,
                                              const char *name, size_t name_size, const char *value,
                                              size_t value_size) {
    cut_exchange *exchange = context;
    if (strcmp(name, "record") == 0) {
        cut_exchange_refuse(
            exchange, 400, "record is not read from the address; put \"record\": true in the body");
        return MHD_NO;
    }
    if (strcmp(name, "stale") != 0 && strcmp(name, "max_age") != 0) return MHD_YES;
    if (!json_object_get(exchange->arguments, name))
        return add_argument(context, kind, name, name_size, value, value_size);
    cut_exchange_refuse(exchange, 400, "%s is given twice; give it once", name);
    return MHD_NO;
}

static void read_arguments(request *asked, struct MHD_Connection *connection,
                           cut_exchange *exchange) {
    exchange->raw_body = cut_bytes_of(&asked->body);
    if (asked->route->access == CUT_FOR_WORKERS) return;
    bool is_get = strcmp(asked->route->method, "GET") == 0;
    if (is_get) exchange->arguments = json_object();
    if (!is_get) parse_body(asked, exchange);
    if (exchange->status == 200)
        MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND,
                                    is_get ? add_argument : add_freshness_argument, exchange);
}

static void work_on(cut_http_server *server, request *asked, struct MHD_Connection *connection,
                    cut_exchange *exchange) {
    bool is_counted = asked->route->access != CUT_FOR_ANYONE;
    if (is_counted && ++server->running_requests > MOST_RUNNING_REQUESTS) {
        cut_exchange_refuse(exchange, 429, "%d requests are running, which is the limit; try again",
                            MOST_RUNNING_REQUESTS);
    } else if (asked->received_bytes > largest_body(asked->route)) {
        refuse_large_body(asked->route, exchange);
    } else if (asked->received_bytes > asked->body.size) {
        cut_exchange_refuse(exchange, 429, CUT_NO_ROOM_FOR_MESSAGE);
    } else {
        read_arguments(asked, connection, exchange);
    }
    cut_vocabulary_set_for_thread(cut_name_in_http);
    if (exchange->status == 200) asked->route->answer(exchange);
    json_decref(exchange->arguments);
    if (is_counted) server->running_requests--;
}

typedef struct {
    const cut_http_server *server;
    struct MHD_Connection *connection;
    cut_body_stream *stream;
} streaming;

static ssize_t read_stream(void *context, uint64_t position, char *into, size_t most) {
    (void)position;
    const streaming *at = context;
    size_t size = at->stream->read(at->stream, into, most);
    set_busy(at->server, at->connection, size > 0);
    return size > 0 ? (ssize_t)size : MHD_CONTENT_READER_END_OF_STREAM;
}

static void free_stream(void *context) {
    streaming *at = context;
    at->stream->free(at->stream);
    free(at);
}

static struct MHD_Response *make_response(const cut_http_server *server,
                                          struct MHD_Connection *connection,
                                          cut_exchange *exchange) {
    if (!exchange->stream) {
        /* A refusal may be left in the buffer of a large answer. */
        char *bytes = cut_resize(exchange->body.bytes, exchange->body.size, 1);
        return MHD_create_response_from_buffer(exchange->body.size, bytes, MHD_RESPMEM_MUST_FREE);
    }
    streaming *at = cut_alloc(1, sizeof *at);
    *at = (streaming){server, connection, exchange->stream};
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, LARGEST_HEAD_BYTES, read_stream, at,
                                             free_stream);
}

static enum MHD_Result respond(const cut_http_server *server, struct MHD_Connection *connection,
                               cut_exchange *exchange) {
    struct MHD_Response *response = make_response(server, connection, exchange);
    MHD_add_response_header(response, "Content-Type", exchange->content_type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    if (strncmp(exchange->content_type, "text/html", strlen("text/html")) == 0)
        MHD_add_response_header(response, "Content-Security-Policy",
                                "default-src 'self'; img-src data:; frame-ancestors 'none'");
    if (exchange->status == 401) MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    if (exchange->allowed) MHD_add_response_header(response, "Allow", exchange->allowed);
    if (exchange->status == 429 || exchange->status == 503)
        MHD_add_response_header(response, "Retry-After", "1");
    server->service_status->responses[exchange->status / 100]++;
    enum MHD_Result result = MHD_queue_response(connection, exchange->status, response);
    MHD_destroy_response(response);
    return result;
}

/* The library calls this once with the head, once with each piece of the body, and once after. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **own) {
    (void)version;
    cut_http_server *server = context;
    request *asked = *own;
    cut_exchange exchange = {.service_status = server->service_status,
                             .context = server->context,
                             .deadline_us = cut_steady_us() + server->request_us,
                             .is_closing = &server->is_closing,
                             .status = 200,
                             .content_type = "application/json"};
    if (!asked) {
        asked = *own = cut_alloc(1, sizeof *asked);
        asked->reservation.memory = &server->memory;
        asked->route = admit(server, connection, path, method, &exchange);
        asked->role = exchange.role;
        return asked->route ? MHD_YES : respond(server, connection, &exchange);
    }
    if (*piece_size > 0) {
        take_piece(asked, piece, *piece_size);
        *piece_size = 0;
        return MHD_YES;
    }
    exchange.role = asked->role;
    exchange.why_read_only = why_read_only(server, connection);
    exchange.path = path;
    exchange.reservation = &asked->reservation;
    set_busy(server, connection, true);
    work_on(server, asked, connection, &exchange);
    set_busy(server, connection, exchange.stream != NULL);
    cut_buffer_free(&asked->body);
    cut_reservation_resize(&asked->reservation,
                           CUT_MIN(exchange.body.size, asked->reservation.bytes));
    return respond(server, connection, &exchange);
}

static void free_request(void *context, struct MHD_Connection *connection, void **own,
                         enum MHD_RequestTerminationCode code) {
    (void)context, (void)connection, (void)code;
    request *asked = *own;
    if (!asked) return;
    cut_buffer_free(&asked->body);
    cut_reservation_resize(&asked->reservation, 0);
    free(asked);
    *own = NULL;
}

static cut_status read_secrets(const cut_http_settings *settings, cut_http_server *server,
                               cut_error *err) {
    if (!settings->certificate_file != !settings->key_file)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "TLS needs both --tls-cert and --tls-key");
    cut_status status =
        settings->token_file ? cut_tokens_read(settings->token_file, &server->tokens, err) : CUT_OK;
    if (status != CUT_OK || !settings->key_file) return status;
    status =
        cut_file_read(settings->certificate_file, LARGEST_SECRET_BYTES, &server->certificate, err);
    return status == CUT_OK
               ? cut_file_read(settings->key_file, LARGEST_SECRET_BYTES, &server->key, err)
               : status;
}

/* With a thread for each connection, a slow query holds up nobody else's lookups. */
static struct MHD_Daemon *start_daemon(cut_http_server *server, int listener, bool has_tls) {
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, cut_buffer_text(&server->certificate)},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, cut_buffer_text(&server->key)},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL}};
    return MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                                MHD_USE_ITC | (has_tls ? MHD_USE_TLS : 0),
                            0, NULL, NULL, handle, server, MHD_OPTION_LISTEN_SOCKET, listener,
                            MHD_OPTION_CONNECTION_LIMIT, (unsigned)CUT_CONNECTION_SLOTS,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)LARGEST_HEAD_BYTES,
                            MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
                            MHD_OPTION_NOTIFY_COMPLETED, free_request, NULL, MHD_OPTION_ARRAY,
                            has_tls ? tls : &tls[CUT_COUNT_OF(tls) - 1], MHD_OPTION_END);
}

cut_status cut_http_start(const cut_http_settings *settings, cut_service_status *service_status,
                          cut_http_server **out, cut_error *err) {
    cut_http_server *server = *out = cut_alloc(1, sizeof *server);
    *server = (cut_http_server){.service_status = service_status,
                                .more_routes = settings->more_routes,
                                .context = settings->context,
                                .request_us = (int64_t)settings->limits->reading.request_ms * 1000,
                                .connections.lock = PTHREAD_MUTEX_INITIALIZER,
                                .memory.most_bytes = settings->limits->message_bytes};
    server->connections.patience_us = WAIT_FACTOR * server->request_us;
    const char *address = server->listener.address;
    cut_status status = read_secrets(settings, server, err);
    if (status == CUT_OK)
        status = cut_listener_open(settings->address ? settings->address : USUAL_ADDRESS,
                                   server->tokens.list.count > 0, &server->listener, err);
    if (status != CUT_OK) return status;
    bool has_tls = settings->key_file != NULL;
    server->daemon = start_daemon(server, server->listener.socket, has_tls);
    if (!server->daemon)
        return has_tls ? CUT_FAIL(err, CUT_BAD_REQUEST,
                                  "cannot use %s and %s for TLS; give a certificate and its own "
                                  "key, in PEM and with no password",
                                  settings->certificate_file, settings->key_file)
                       : CUT_FAIL(err, CUT_IO,
                                  "cannot start the HTTP server; raise the limits on processes and "
                                  "open files");
    cut_log(CUT_LOG_INFO, "listening", NULL, "%s://%s", has_tls ? "https" : "http", address);
    if (!has_tls && !cut_host_is_loopback(address))
        cut_log(CUT_LOG_WARNING, "no_tls", NULL,
                "the token and the features cross the network unencrypted; add --tls-cert and "
                "--tls-key");
    return CUT_OK;
}

const char *cut_http_address(const cut_http_server *server) { return server->listener.address; }

void cut_http_free(cut_http_server *server) {
    if (!server) return;
    server->is_closing = true;
    if (server->daemon) MHD_stop_daemon(server->daemon);
    cut_tokens_free(&server->tokens);
    cut_buffer_free(&server->certificate);
    cut_buffer_free(&server->key);
    free(server);
}
