#include "service/http/connections.h"

#include "base/timestamp.h"

#include <sys/socket.h>

static bool is_open(const cut_http_connection *connection) {
    return connection->is_used && !connection->is_closed;
}

/* Its event loop then finds the socket at its end. */
static void shut_down(cut_http_connection *connection) {
    shutdown(connection->socket, SHUT_RDWR);
    connection->is_closed = true;
}

/* Closes the one that has kept the server waiting longest, if all places are taken. */
static void make_room(cut_http_connections *all) {
    cut_http_connection *oldest = NULL;
    size_t count = 0;
    for (cut_http_connection *slot = all->slots; slot < all->slots + CUT_CONNECTION_SLOTS; slot++) {
        if (!is_open(slot)) continue;
        count++;
        if (!slot->is_busy && (!oldest || slot->deadline_us < oldest->deadline_us)) oldest = slot;
    }
    if (count >= CUT_MOST_CONNECTIONS && oldest) shut_down(oldest);
}

cut_http_connection *cut_connections_add(cut_http_connections *all, int socket) {
    pthread_mutex_lock(&all->lock);
    make_room(all);
    cut_http_connection *added = NULL;
    for (size_t i = 0; !added && i < CUT_CONNECTION_SLOTS; i++) {
        if (!all->slots[i].is_used) added = &all->slots[i];
    }
    if (added) *added = (cut_http_connection){.is_used = true, .socket = socket};
    cut_connections_set_busy(all, added, false);
    pthread_mutex_unlock(&all->lock);
    if (!added) shutdown(socket, SHUT_RDWR);
    return added;
}

void cut_connections_remove(cut_http_connections *all, cut_http_connection *connection) {
    pthread_mutex_lock(&all->lock);
    if (connection) connection->is_used = false;
    pthread_mutex_unlock(&all->lock);
}

void cut_connections_set_busy(const cut_http_connections *all, cut_http_connection *connection,
                              bool is_busy) {
    if (!connection) return;
    connection->deadline_us = cut_steady_us() + all->patience_us;
    connection->is_busy = is_busy;
}

void cut_connections_close_overdue(cut_http_connections *all) {
    int64_t now_us = cut_steady_us();
    pthread_mutex_lock(&all->lock);
    for (cut_http_connection *slot = all->slots; slot < all->slots + CUT_CONNECTION_SLOTS; slot++) {
        if (is_open(slot) && now_us > slot->deadline_us) shut_down(slot);
    }
    pthread_mutex_unlock(&all->lock);
}
