/* service/http/listener.h: the socket that a service listens on. */
#ifndef CUT_SERVICE_HTTP_LISTENER_H
#define CUT_SERVICE_HTTP_LISTENER_H

#include "base/error.h"

#include <stdbool.h>

typedef struct {
    int socket;
    char address[128]; /* As it was bound: with port 0, the port that it got. */
} cut_listener;

/* address is HOST:PORT or [HOST]:PORT. Unless may_be_public, one beyond loopback is refused. */
cut_status cut_listener_open(const char *address, bool may_be_public, cut_listener *out,
                             cut_error *err);
/* Whether a Host header names this machine in a way that no stranger's DNS can. */
bool cut_host_is_loopback(const char *host);

#endif
