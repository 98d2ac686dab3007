/* service/http/connections.h: the open connections. One that keeps the server waiting is
 * closed at its deadline, or sooner if a new one needs its place. For any thread. */
#ifndef CUT_SERVICE_HTTP_CONNECTIONS_H
#define CUT_SERVICE_HTTP_CONNECTIONS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The further slots are for connections that have been shut down, and are not yet closed. */
enum { CUT_MOST_CONNECTIONS = 344, CUT_CONNECTION_SLOTS = 2 * CUT_MOST_CONNECTIONS };

typedef struct {
    bool is_used, is_closed;
    int socket;
    _Atomic bool is_busy; /* The server is working on its request. */
    /* For the next request to arrive, or the last one's answer to be read. By cut_steady_us. */
    _Atomic int64_t deadline_us;
} cut_http_connection;

typedef struct {
    pthread_mutex_t lock;
    int64_t patience_us;
    cut_http_connection slots[CUT_CONNECTION_SLOTS];
} cut_http_connections;

/* NULL, with the socket shut down, if there is no slot. */
cut_http_connection *cut_connections_add(cut_http_connections *all, int socket);
/* Here and below, connection may be NULL. Call this before its socket is closed. */
void cut_connections_remove(cut_http_connections *all, cut_http_connection *connection);
/* It also renews the deadline. */
void cut_connections_set_busy(const cut_http_connections *all, cut_http_connection *connection,
                              bool is_busy);
void cut_connections_close_overdue(cut_http_connections *all);

#endif
