/* service/http/routes.h: what each path answers. openapi.json describes them to callers. */
#ifndef CUT_SERVICE_HTTP_ROUTES_H
#define CUT_SERVICE_HTTP_ROUTES_H

#include "base/vocabulary.h"
#include "ingest/requests/rows.h"
#include "service/http/reservation.h"
#include "service/service_status.h"

#include <jansson.h>

#define CUT_TOOK_TOO_LONG "the request took too long; ask for fewer entities, columns or cuts"

/* A body that is made as it is sent. */
typedef struct cut_body_stream cut_body_stream;
struct cut_body_stream {
    /* Waits a second or so at most, and gives at least one byte; or none, at the end. */
    size_t (*read)(cut_body_stream *stream, char *into, size_t most);
    void (*free)(cut_body_stream *stream);
    size_t size_bytes; /* If it is known; else 0. */
    char *warnings;    /* For the header Cutline-Warnings; or NULL. */
};

/* What all of a server's requests share, whatever their plan. */
typedef struct {
    cut_latencies lookups, queries;
    _Atomic int64_t responses[6];      /* By the first digit of their status. */
    struct cut_reloads *reloads;       /* Or NULL. */
    struct cut_access_log *access_log; /* Or NULL. */
} cut_server_state;

typedef struct {
    cut_service_status *service_status; /* It lasts for the request, even through a reload. */
    cut_server_state *shared;
    void *context;       /* That of the server's further routes. */
    cut_bytes raw_body;  /* For a route between workers. */
    json_t *arguments;   /* A GET's query, as an object of arrays of strings; or a POST's body. */
    int64_t deadline_us; /* By cut_steady_us. */
    const atomic_bool *is_closing;
    const char *role;          /* Of the caller's token; or NULL. */
    const char *why_read_only; /* NULL if the caller may record rows. */
    bool may_read_sources;     /* Only the user of `cutline ui` may have them read. */
    const char *path;
    /* Other connections wait meanwhile. An answer that would wait, or take long, sets is_put_off
     * instead, and is asked for again on a thread of its own. */
    bool is_on_event_loop, is_put_off;
    bool has_met_new_plan; /* It has stored nothing, and is asked again on the plan that took over.
                            */
    bool has_proved_heavy; /* As a lookup, there. */
    cut_reservation *reservation; /* It covers the request, and must grow for a large answer. */

    unsigned status;
    const char *allowed; /* The path's methods, if another was used; else NULL. */
    const char *content_type;
    cut_buffer body;
    cut_body_stream *stream;   /* In the place of the body; or NULL. */
    const char *constant_body; /* Likewise. It is sent with no copy. */
} cut_exchange;

typedef enum {
    CUT_FOR_ANYONE,     /* It shows nothing of the store, so it needs no token. */
    CUT_FOR_ANY_TOKEN,  /* It shows a role only what that may read. */
    CUT_FOR_FULL_TOKEN, /* It tells of every node, so it needs a token with no role. */
    CUT_FOR_METRICS,    /* The same, or a token with +metrics. */
    CUT_FOR_RELOAD,     /* It needs a token with +reload. Its exchange has no service status. */
    CUT_FOR_WORKERS, /* It needs a token with no role, and its body is bytes, of which there may be
                        many. */
} cut_access;

typedef struct {
    const char *path, *method; /* A path that ends in "*" stands for all that start so. */
    cut_access access;
    bool is_mostly_quick; /* It is tried on the event loop first. */
    void (*answer)(cut_exchange *exchange);
} cut_route;

extern const cut_route cut_routes[];

/* Makes the answer {"error": ...}. */
void cut_exchange_refuse(cut_exchange *exchange, unsigned status, const char *format, ...)
    CUT_PRINTF(3, 4);

/* Releases the value. */
void cut_exchange_answer(cut_exchange *exchange, json_t *value);

bool cut_exchange_has_time(const cut_exchange *exchange);
/* Refuses the exchange with the HTTP status that fits a failure of the engine. */
void cut_exchange_fail(cut_exchange *exchange, cut_status failure,
                       const cut_answer_outcome *outcome, const cut_error *err);

/* inspection.c: for /v1/NAME, where NAME is one of engine/inspect/'s commands. */
void cut_answer_inspection(cut_exchange *exchange);
/* features.c */
enum { CUT_MOST_QUERIES = 2 };
void cut_answer_lookup(cut_exchange *exchange);
void cut_answer_batch(cut_exchange *exchange);
void cut_answer_query(cut_exchange *exchange);
/* The steps of any route that looks up rows. A group waits for other workers, and recording for a
 * commit, so those are put off. So is a lookup that proves heavy, which then fails. */
bool cut_exchange_puts_off(cut_exchange *exchange, bool records);
/* service/served_lookup.h describes the arguments. */
cut_status cut_exchange_look_up(cut_exchange *exchange, const cut_lookup *lookup,
                                cut_lookup_consumer consumer, cut_buffer *answer, bool is_logged,
                                cut_error *err);
/* Ends the array that the body is in, and then its object. warnings may be NULL. */
void cut_exchange_end_answer(cut_exchange *exchange, cut_freshness freshness, json_t *warnings);
/* feast.c */
void cut_answer_feast(cut_exchange *exchange);
/* catalog.c */
void cut_answer_catalog(cut_exchange *exchange);
void cut_answer_lineage(cut_exchange *exchange);
/* health.c */
void cut_answer_history(cut_exchange *exchange);
void cut_answer_rejects(cut_exchange *exchange);
/* query_results.c */
void cut_answer_query_preview(cut_exchange *exchange);
void cut_answer_query_download(cut_exchange *exchange);
/* recording.c */
#define CUT_EVENTS_PATH "/v1/events/"
void cut_answer_events(cut_exchange *exchange);
/* Whether the caller may record rows of the node now. If not, the exchange is refused. */
bool cut_exchange_may_record(cut_exchange *exchange, const cut_node *node);
/* graph_outline.c */
void cut_answer_graph(cut_exchange *exchange);
/* Tells the page that a service has served it. `cutline ui` has its own answer. */
void cut_answer_workbench_mode(cut_exchange *exchange);
/* pages.c */
void cut_answer_page(cut_exchange *exchange);
/* Stores the rows that were read from its `rows`, as cut_committer_record does. */
cut_status cut_exchange_record(cut_exchange *exchange, const cut_request_rows *rows,
                               cut_arena *arena, cut_batch *out, cut_error *err);
/* reload.c */
void cut_answer_reload(cut_exchange *exchange);
/* vocabulary.c */
cut_vocabulary cut_name_in_http;
/* metrics.c */
void cut_answer_metrics(cut_exchange *exchange);

#endif
