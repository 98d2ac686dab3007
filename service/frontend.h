/* service/frontend.h: what any service shows to the outside, whether it runs by itself or as a
 * worker in a group: its status, an HTTP server, and the log's first and last lines. */
#ifndef CUT_SERVICE_FRONTEND_H
#define CUT_SERVICE_FRONTEND_H

#include "service/http/server.h"

/* It must not move once it is open. */
typedef struct {
    const cut_observer *caller;
    cut_observer observer; /* For the main thread's long work. It keeps the server tended. */
    cut_service_status *service_status;
    cut_http_server *server;
    bool was_ready;
    int64_t trimmed_us, sampled_us;
} cut_frontend;

/* Close it even after a failure. */
cut_status cut_frontend_open(cut_frontend *frontend, const cut_plan *plan,
                             const cut_http_settings *http, const cut_observer *caller,
                             cut_error *err);
void cut_frontend_log_start(const cut_frontend *frontend, const char *folder);
/* Call it about ten times a second. CUT_CANCELLED says that the service is asked to stop. */
cut_status cut_frontend_tend(cut_frontend *frontend, cut_error *err);
/* Logs how the service has ended, and stops the server. Being asked to stop is a success. The
 * service status is the caller's to free. */
cut_status cut_frontend_close(cut_frontend *frontend, cut_status status, const cut_error *err);

#endif
