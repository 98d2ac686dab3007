/* engine/serve/http/routes.h: what each path answers. openapi.json describes them to callers. */
#ifndef CUT_ENGINE_SERVE_HTTP_ROUTES_H
#define CUT_ENGINE_SERVE_HTTP_ROUTES_H

#include "engine/serve/board.h"

#include <jansson.h>

#define CUT_NOT_OPEN_YET "the store is still being opened or rebuilt; try again later"

typedef struct {
    cut_board *board;
    json_t *arguments;   /* A GET's query, as an object of arrays of strings; or a POST's body. */
    int64_t deadline_us; /* By cut_steady_us. */
    const atomic_bool *is_closing;
    const char *role; /* Of the caller's token; or NULL. */

    unsigned status;
    const char *content_type;
    cut_buffer body;
} cut_exchange;

typedef enum {
    CUT_FOR_ANYONE,     /* It shows nothing of the store, so it needs no token. */
    CUT_FOR_ANY_TOKEN,  /* It shows a role only what that may read. */
    CUT_FOR_FULL_TOKEN, /* It tells of every node, so it needs a token with no role. */
} cut_access;

typedef struct {
    const char *path, *method;
    cut_access access;
    void (*answer)(cut_exchange *exchange);
} cut_route;

extern const cut_route cut_routes[];

/* Makes the answer {"error": ...}. */
void cut_exchange_refuse(cut_exchange *exchange, unsigned status, const char *format, ...)
    CUT_PRINTF(3, 4);

/* features.c */
void cut_answer_lookup(cut_exchange *exchange);
void cut_answer_batch(cut_exchange *exchange);
void cut_answer_query(cut_exchange *exchange);
/* metrics.c */
void cut_answer_metrics(cut_exchange *exchange);

#endif
