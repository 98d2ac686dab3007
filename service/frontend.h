/* service/frontend.h: what any service shows to the outside, whether it runs by itself or as a
 * worker in a group: its status, an HTTP server, and the log's first and last lines. */
#ifndef CUT_SERVICE_FRONTEND_H
#define CUT_SERVICE_FRONTEND_H

#include "service/http/server.h"

/* It must not move once it is open. */
typedef struct {
    const cut_observer *caller;
    cut_observer observer; /* For the main thread's long work. It keeps the server tended. */
    cut_http_settings http;
    cut_service_status *service_status; /* That of the plan which is running. */
    cut_lookup_pool *lookup_pool;
    cut_progress_history *history;
    cut_log_counts log_counts;
    cut_reloads *reloads; /* NULL if it has no loader. */
    cut_http_server *server;
    bool was_ready;
    int64_t trimmed_us, sampled_us;
} cut_frontend;

/* Close it even after a failure. */
cut_status cut_frontend_open(cut_frontend *frontend, const cut_plan *plan,
                             const cut_http_settings *http, const cut_observer *caller,
                             cut_error *err);
/* Refuses a plan that would read the access log as a source. */
cut_status cut_frontend_guard_access_log(const cut_frontend *frontend, const cut_plan *plan,
                                         cut_error *err);
/* What each plan's service status needs, to answer requests. Stop them even after a failure. */
cut_status cut_frontend_start_tasks(cut_frontend *frontend, cut_service_status *service_status,
                                    cut_error *err);
void cut_frontend_stop_tasks(cut_service_status *service_status);
/* If a reload has been asked for, it takes on the tokens and the certificate, loads the graph, and
 * returns true. *out then has no plan if the graph was refused. Else the caller frees it with the
 * loader, and finishes the reload of that number. */
bool cut_frontend_take_reload(cut_frontend *frontend, uint64_t *number, cut_ingest_request *out);
/* refusal is NULL if the graph is running. */
void cut_frontend_finish_reload(cut_frontend *frontend, uint64_t number, const char *refusal);
void cut_frontend_log_start(const cut_frontend *frontend, const char *folder);
/* Call it about ten times a second. CUT_CANCELLED says that the service is asked to stop. */
cut_status cut_frontend_tend(cut_frontend *frontend, cut_error *err);
/* Logs how the service has ended, and stops the server. Being asked to stop is a success. The
 * service status is the caller's to free. */
cut_status cut_frontend_close(cut_frontend *frontend, cut_status status, const cut_error *err);

#endif
