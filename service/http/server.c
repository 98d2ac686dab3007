#include "service/http/server.h"

#include "base/cores.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/timestamp.h"
#include "service/http/access_log.h"
#include "service/http/listener.h"
#include "service/http/request.h"
#include "service/http/response.h"

#include <strings.h>
#include <unistd.h>

#define USUAL_ADDRESS "127.0.0.1:7070"
/* The other connections are left for health checks. */
enum { MOST_RUNNING_REQUESTS = CUT_MOST_CONNECTIONS - 24 };
enum { LARGEST_HEAD_BYTES = 64 << 10, LARGEST_QUICK_BODY_BYTES = 16 << 10 };
/* A loop of libmicrohttpd 0.9 that finds just 128 connections ready waits for more before it
 * answers any, so each must have far fewer. */
enum { EVENT_LOOPS_PER_CORE = 4, FEWEST_EVENT_LOOPS = 8 };
/* In units of the time that a request may be worked on. */
enum { WAIT_FACTOR = 6 };

struct cut_http_server {
    pthread_mutex_t lock; /* For the service status. */
    cut_service_status *service_status;
    cut_server_state shared;
    const cut_route *more_routes;
    void *context;
    void (*dispatch)(const cut_route *route, cut_exchange *exchange);
    cut_listener listener;
    int64_t request_us;
    cut_secrets secrets;
    struct MHD_Daemon *daemon;
    cut_thread acceptor;
    cut_request_threads *request_threads;
    atomic_bool is_closing;
    cut_http_connections connections;
    cut_message_memory memory;
    atomic_size_t running_requests;
};

/* The library gives no context to the call that asks for the certificate. */
static cut_secrets *secrets_of_process;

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

static bool has_tokens(const cut_http_server *server) {
    return cut_secrets_have_tokens(&server->secrets);
}

/* Any web page can have its visitor's browser post to loopback, and browsers then send an Origin.
 */
static const char *why_read_only(const cut_http_server *server, struct MHD_Connection *connection,
                                 const cut_token *token) {
    if (!has_tokens(server))
        return *header(connection, "Origin")
                   ? "a web page may not record rows without a token; give the service a token file"
                   : NULL;
    return token->may_write
               ? NULL
               : "this token may only read; send one that has +write on its line of the token file";
}

/* For a route that is not for anyone. NULL if the caller may use it. */
static const char *why_forbidden(const cut_http_server *server, struct MHD_Connection *connection,
                                 cut_access access, const cut_token *token) {
    const char *host = header(connection, "Host");
    if (token->is_for_metrics && access != CUT_FOR_METRICS)
        return "this token may read only /metrics; send another";
    if (access == CUT_FOR_RELOAD && has_tokens(server) && !token->may_reload)
        return "this token may not reload; send one that has +reload on its line of the token file";
    if (access >= CUT_FOR_FULL_TOKEN && token->role)
        return "this path tells of every node; send a token with no role";
    if (has_tokens(server)) return NULL;
    /* Else any web page could read the store, by pointing its own name at loopback. */
    if (*host && !cut_host_is_loopback(host))
        return "with no token, the service answers only to localhost and its "
               "addresses; to reach it by another name, its operator must give it a token file";
    return access == CUT_FOR_RELOAD && *header(connection, "Origin")
               ? "a web page may not reload without a token; give the service a token file"
               : NULL;
}

/* NULL, with the exchange refused, if the request is not to be answered. */
static const cut_route *admit(const cut_http_server *server, struct MHD_Connection *connection,
                              const char *path, const char *method, const cut_token *token,
                              cut_exchange *exchange) {
    const cut_route *route = find_route(server, path, method);
    const char *encoding = header(connection, "Transfer-Encoding");
    bool is_guarded = route && route->access != CUT_FOR_ANYONE;
    const char *forbidden =
        is_guarded ? why_forbidden(server, connection, route->access, token) : NULL;
    if (!route && !find_route(server, path, NULL)) {
        cut_exchange_refuse(exchange, 404, "there is no such path; see /openapi.json");
    } else if (!route) {
        exchange->allowed = methods_of(server, path);
        cut_exchange_refuse(exchange, 405, "this path has no such method; use %s",
                            exchange->allowed);
    } else if (is_guarded && has_tokens(server) && token->line == 0) {
        cut_exchange_refuse(exchange, 401,
                            "send the service's token, as `Authorization: Bearer TOKEN`");
    } else if (forbidden) {
        cut_exchange_refuse(exchange, 403, "%s", forbidden);
    } else if (strtoull(header(connection, "Content-Length"), NULL, 10) > cut_largest_body(route)) {
        cut_refuse_large_body(route, exchange);
    } else if (*encoding && strcasecmp(encoding, "chunked") != 0) {
        cut_exchange_refuse(exchange, 501, "the only Transfer-Encoding that is read is chunked");
    } else {
        return route;
    }
    return NULL;
}

typedef struct {
    cut_http_server *server;
    cut_caller caller;
    cut_http_request asked;
    cut_exchange exchange;
    cut_token token; /* As it was when the request came. */
    int64_t start_us;
} request;

static void answer_directly(const cut_route *route, cut_exchange *exchange) {
    route->answer(exchange);
}

static void release_plan(cut_exchange *exchange) {
    if (exchange->service_status) exchange->service_status->requests--;
    exchange->service_status = NULL;
}

static void hold_plan(cut_http_server *server, cut_exchange *exchange) {
    release_plan(exchange);
    pthread_mutex_lock(&server->lock);
    exchange->service_status = server->service_status;
    exchange->service_status->requests++;
    pthread_mutex_unlock(&server->lock);
}

static void answer(request *self) {
    cut_exchange *exchange = &self->exchange;
    self->server->dispatch(self->asked.route, exchange);
    while (exchange->has_met_new_plan) {
        hold_plan(self->server, exchange);
        exchange->has_met_new_plan = false;
        exchange->status = 200;
        exchange->body.size = 0;
        self->server->dispatch(self->asked.route, exchange);
    }
}

static void work_on(void *context) {
    request *self = context;
    cut_exchange *exchange = &self->exchange;
    bool is_counted = self->asked.route->access != CUT_FOR_ANYONE;
    if (is_counted && ++self->server->running_requests > MOST_RUNNING_REQUESTS) {
        cut_exchange_refuse(exchange, 429, "%d requests are running, which is the limit; try again",
                            MOST_RUNNING_REQUESTS);
    } else {
        cut_http_request_read(&self->asked, self->caller.connection, exchange);
    }
    cut_vocabulary_set_for_thread(cut_name_in_http);
    if (exchange->status == 200) answer(self);
    json_decref(exchange->arguments);
    exchange->arguments = NULL;
    if (is_counted) self->server->running_requests--;
}

/* Returns whether it is answered already, and else it has a thread of its own. */
static bool start_work(request *self) {
    cut_exchange *exchange = &self->exchange;
    exchange->deadline_us = cut_steady_us() + self->server->request_us;
    exchange->why_read_only = why_read_only(self->server, self->caller.connection, &self->token);
    /* A reload would else wait for itself, to free the plan that it replaces. */
    if (self->asked.route->access != CUT_FOR_RELOAD) hold_plan(self->server, exchange);
    cut_caller_set_busy(&self->caller, true);
    if (self->asked.route->is_mostly_quick && self->asked.body.size <= LARGEST_QUICK_BODY_BYTES) {
        exchange->is_on_event_loop = true;
        work_on(self);
        if (!exchange->is_put_off) return true;
        exchange->is_on_event_loop = exchange->is_put_off = false;
        exchange->body.size = 0;
    }
    if (cut_caller_work_aside(&self->caller, work_on, self)) return false;
    cut_exchange_refuse(exchange, 503, "the service is stopping, or cannot start a thread");
    return true;
}

static request *new_request(cut_http_server *server, struct MHD_Connection *connection) {
    request *self = cut_alloc(1, sizeof *self);
    *self = (request){
        .server = server,
        .caller = {.connection = connection,
                   .connections = &server->connections,
                   .threads = server->request_threads},
        .asked.reservation.memory = &server->memory,
        .exchange = {.shared = &server->shared,
                     .context = server->context,
                     .is_closing = &server->is_closing,
                     .reservation = &self->asked.reservation,
                     .status = 200,
                     .content_type = "application/json"},
        .token = cut_secrets_find_token(&server->secrets, header(connection, "Authorization")),
        .start_us = cut_steady_us()};
    self->exchange.role = self->token.role;
    return self;
}

/* A path that is not the service's own may hold anything, such as a key or a token. */
static void log_access(const request *self, const char *path, const char *method) {
    const cut_exchange *exchange = &self->exchange;
    struct MHD_Connection *connection = self->caller.connection;
    const cut_route *route = find_route(self->server, path, NULL);
    size_t bytes = exchange->constant_body ? strlen(exchange->constant_body) : exchange->body.size;
    cut_access_entry entry = {
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        method,
        !route                    ? NULL
        : exchange->status == 200 ? path
                                  : route->path,
        self->token.role,
        header(connection, "User-Agent"),
        self->token.line,
        exchange->status,
        exchange->stream ? -1 : (int64_t)bytes,
        cut_steady_us() - self->start_us};
    cut_access_log_add(exchange->shared->access_log, &entry);
}

/* A caller that is slow to read its answer must not keep a plan. */
static enum MHD_Result respond(request *self, const char *path, const char *method) {
    if (self->exchange.shared->access_log) log_access(self, path, method);
    if (!self->exchange.stream) release_plan(&self->exchange);
    return cut_respond(&self->caller, &self->exchange);
}

/* The library calls this once with the head, once with each piece of the body, and once after; and
 * again after work that was done aside. */
static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **own) {
    (void)version;
    request *self = *own;
    if (!self) {
        self = *own = new_request(server, connection);
        self->asked.route = admit(server, connection, path, method, &self->token, &self->exchange);
        return self->asked.route ? MHD_YES : respond(self, path, method);
    }
    if (*piece_size > 0) {
        cut_http_request_add(&self->asked, piece, *piece_size);
        *piece_size = 0;
        return MHD_YES;
    }
    self->exchange.path = path;
    if (!self->caller.has_worked && !start_work(self)) return MHD_YES;
    cut_caller_set_busy(&self->caller, self->exchange.stream != NULL);
    cut_buffer_free(&self->asked.body);
    cut_reservation_resize(&self->asked.reservation,
                           CUT_MIN(self->exchange.body.size, self->asked.reservation.bytes));
    return respond(self, path, method);
}

/* A caller that has gone may leave an answer unsent. */
static void free_request(void *context, struct MHD_Connection *connection, void **own,
                         enum MHD_RequestTerminationCode code) {
    (void)context, (void)connection, (void)code;
    request *self = *own;
    if (!self) return;
    if (self->caller.has_worked && self->exchange.stream)
        self->exchange.stream->free(self->exchange.stream);
    cut_buffer_free(&self->exchange.body);
    cut_buffer_free(&self->asked.body);
    cut_reservation_resize(&self->asked.reservation, 0);
    release_plan(&self->exchange);
    free((void *)self->token.role);
    free(self);
    *own = NULL;
}

/* Each handshake gets its own copy, so a connection keeps nothing that a reload frees. */
static int give_certificate(gnutls_session_t session, const struct gnutls_cert_retr_st *asked,
                            gnutls_pcert_st **chain, unsigned *count, gnutls_ocsp_data_st **ocsp,
                            unsigned *ocsp_count, gnutls_privkey_t *key, unsigned *flags) {
    (void)session, (void)asked;
    *ocsp = NULL;
    *ocsp_count = 0;
    *flags = GNUTLS_CERT_RETR_DEINIT_ALL;
    return cut_secrets_copy_certificate(secrets_of_process, chain, count, key) == 0 ? 0 : -1;
}

/* Light lookups run on the event loops. There are more of those than cores, since a lookup may wait
 * for the disk. */
static struct MHD_Daemon *start_daemon(cut_http_server *server, size_t light_lookups,
                                       bool has_tls) {
    size_t cores = cut_usable_cores();
    size_t loops =
        CUT_MAX(CUT_MIN(light_lookups, EVENT_LOOPS_PER_CORE * cores), FEWEST_EVENT_LOOPS);
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK2, 0, __extension__(void *) give_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL}};
    return MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET |
                                MHD_ALLOW_SUSPEND_RESUME | (has_tls ? MHD_USE_TLS : 0),
                            0, NULL, NULL, handle, server, MHD_OPTION_THREAD_POOL_SIZE,
                            (unsigned)loops, MHD_OPTION_CONNECTION_LIMIT,
                            (unsigned)(loops * CUT_CONNECTION_SLOTS),
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)LARGEST_HEAD_BYTES,
                            MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
                            MHD_OPTION_NOTIFY_COMPLETED, free_request, NULL, MHD_OPTION_ARRAY,
                            has_tls ? tls : &tls[CUT_COUNT_OF(tls) - 1], MHD_OPTION_END);
}

/* The library's loops would race to accept, and one could get them all. This way they take turns.
 */
static void *accept_connections(void *context) {
    enum { PAUSE_US = 10000 };
    cut_http_server *server = context;
    while (!server->is_closing) {
        struct sockaddr_storage address;
        socklen_t size = sizeof address;
        int caller = accept4(server->listener.socket, (struct sockaddr *)&address, &size,
                             SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (caller >= 0)
            MHD_add_connection(server->daemon, caller, (struct sockaddr *)&address, size);
        if (caller < 0) cut_thread_nap(&server->acceptor, PAUSE_US); /* Files may have run out. */
    }
    return NULL;
}

cut_status cut_http_start(const cut_http_settings *settings, cut_service_status *service_status,
                          cut_reloads *reloads, cut_http_server **out, cut_error *err) {
    cut_http_server *server = *out = cut_alloc(1, sizeof *server);
    *server =
        (cut_http_server){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .service_status = service_status,
                          .shared.reloads = reloads,
                          .more_routes = settings->more_routes,
                          .context = settings->context,
                          .dispatch = settings->dispatch ? settings->dispatch : answer_directly,
                          .request_us = (int64_t)settings->limits->reading.request_ms * 1000,
                          .listener.socket = -1,
                          .request_threads = cut_request_threads_new(),
                          .connections.lock = PTHREAD_MUTEX_INITIALIZER,
                          .memory.most_bytes = settings->limits->message_bytes};
    server->connections.patience_us = WAIT_FACTOR * server->request_us;
    const char *address = server->listener.address;
    cut_secret_files files = {settings->token_file, settings->certificate_file, settings->key_file,
                              settings->token_taker, settings->only_token};
    cut_status status = cut_secrets_open(&server->secrets, files, err);
    if (status == CUT_OK && settings->access_log_file)
        status = cut_access_log_open(settings->access_log_file, &server->shared.access_log, err);
    if (status == CUT_OK)
        status = cut_listener_open(settings->address ? settings->address : USUAL_ADDRESS,
                                   has_tokens(server), &server->listener, err);
    if (status != CUT_OK) return status;
    bool has_tls = settings->key_file != NULL;
    if (has_tls) secrets_of_process = &server->secrets;
    server->daemon = start_daemon(server, settings->limits->light_lookups, has_tls);
    if (!server->daemon)
        return CUT_FAIL(
            err, CUT_IO,
            "cannot start the HTTP server; raise the limits on processes and open files");
    status = cut_thread_start(&server->acceptor, "acceptor", accept_connections, server, err);
    if (status != CUT_OK || settings->only_token) return status;
    cut_log(CUT_LOG_INFO, "listening", NULL, "%s://%s", has_tls ? "https" : "http", address);
    if (!has_tls && !cut_host_is_loopback(address))
        cut_log(CUT_LOG_WARNING, "no_tls", NULL,
                "the token and the features cross the network unencrypted; add --tls-cert and "
                "--tls-key");
    return CUT_OK;
}

const char *cut_http_address(const cut_http_server *server) { return server->listener.address; }

void cut_http_switch(cut_http_server *server, cut_service_status *service_status) {
    pthread_mutex_lock(&server->lock);
    server->service_status = service_status;
    pthread_mutex_unlock(&server->lock);
}

cut_secrets *cut_http_secrets(cut_http_server *server) { return &server->secrets; }

void cut_http_reopen_log(cut_http_server *server) {
    if (server->shared.access_log) cut_access_log_reopen(server->shared.access_log);
}

void cut_http_free(cut_http_server *server) {
    if (!server) return;
    server->is_closing = true;
    if (server->listener.socket >= 0) shutdown(server->listener.socket, SHUT_RDWR);
    cut_thread_stop(&server->acceptor);
    if (server->listener.socket >= 0) close(server->listener.socket);
    cut_request_threads_close(server->request_threads);
    if (server->daemon) MHD_stop_daemon(server->daemon);
    cut_request_threads_free(server->request_threads);
    cut_access_log_free(server->shared.access_log);
    cut_secrets_close(&server->secrets);
    free(server);
}
