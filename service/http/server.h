/* service/http/server.h: the HTTP server. It refuses callers with no valid token, and requests that
 * are too large, too slow or too many. */
#ifndef CUT_SERVICE_HTTP_SERVER_H
#define CUT_SERVICE_HTTP_SERVER_H

#include "service/drift_monitor.h"
#include "service/graph_loader.h"
#include "service/http/routes.h"
#include "service/http/secrets.h"

typedef struct {
    const cut_service_limits *limits;
    /* Any of these may be NULL. */
    const char *address; /* HOST:PORT */
    const char *token_file, *certificate_file, *key_file;
    const char *access_log_file;
    cut_graph_loader loader; /* Zeroed, nothing is reloaded. */
    cut_token_taker token_taker;
    const cut_route *more_routes; /* They come before the usual ones. */
    void *context;                /* For those. */
    cut_drift_settings drift;
    /* For `cutline ui`: a token in the place of a file, and what runs each route in its stead. */
    const char *only_token;
    void (*dispatch)(const cut_route *route, cut_exchange *exchange);
} cut_http_settings;

typedef struct cut_http_server cut_http_server;

/* Borrows service status, and reloads, which may be NULL. The caller frees *out even after a
 * failure. */
cut_status cut_http_start(const cut_http_settings *settings, cut_service_status *service_status,
                          cut_reloads *reloads, cut_http_server **out, cut_error *err);
/* HOST:PORT, as it was bound. */
const char *cut_http_address(const cut_http_server *server);
/* New requests get this service status. The earlier one is in use until it has no `requests`. */
void cut_http_switch(cut_http_server *server, cut_service_status *service_status);
cut_secrets *cut_http_secrets(cut_http_server *server);
void cut_http_reopen_log(cut_http_server *server);
/* Call it now and then: it hangs up on the callers that are taking too long. */
void cut_http_tend(cut_http_server *server);
void cut_http_free(cut_http_server *server);

#endif
