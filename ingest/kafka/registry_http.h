/* ingest/kafka/registry_http.h: requests to a schema registry, with its TLS settings and its
 * password or bearer token. It belongs to one thread. */
#ifndef CUT_INGEST_KAFKA_REGISTRY_HTTP_H
#define CUT_INGEST_KAFKA_REGISTRY_HTTP_H

#include "ingest/kafka/connection.h"

#include <jansson.h>

typedef struct cut_registry_http cut_registry_http;

typedef struct {
    long status;
    json_t *body; /* The caller's to release; NULL if it is not JSON. */
} cut_registry_reply;

/* Borrows connection. The caller frees *out even after a failure. */
cut_status cut_registry_http_open(const cut_connection *connection, const char *url,
                                  cut_registry_http **out, cut_error *err);
/* Posts the body, or gets the path if that is NULL. It asks until there is an answer that waiting
 * would not change, and fails after ten minutes. */
cut_status cut_registry_http_ask(cut_registry_http *http, const char *path, const char *body,
                                 cut_registry_reply *out, cut_error *err);
/* The registry's URL, without any password. */
const char *cut_registry_http_address(const cut_registry_http *http);
/* What to do about a refusal with that status. */
const char *cut_registry_http_advice(const cut_registry_http *http, long status);
void cut_registry_http_free(cut_registry_http *http);

#endif
