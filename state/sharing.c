/* A caller sends one byte, VIEW or ORDER; after ORDER come its bytes, up to the end. An answer is a
 * status byte, a text, and a NUL. For VIEW, the text is the writer's kind and a checkpoint's
 * number. */
#include "state/sharing.h"

#include "base/file.h"
#include "base/thread.h"
#include "base/timestamp.h"
#include "state/folder.h"
#include "state/location.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { VIEW = 'v', ORDER = 'o' };
enum { MOST_CALLERS = 64, READ_BYTES = 4096, LARGEST_MESSAGE_BYTES = 16 << 20 };
enum { VIEW_WAIT_S = 60, ORDER_ARRIVAL_S = 5 };
/* A writer holds the lock a little before it listens, and a little after. */
#define LISTENER_WAIT_US (5 * CUT_SECOND_US)

struct cut_sharing {
    char *folder;
    pthread_mutex_t lock; /* For the database. */
    cut_database *database;
    atomic_bool is_service;
    cut_thread thread;
    size_t count;
    struct pollfd sockets[1 + MOST_CALLERS]; /* The listener, and then the callers. */
    long views[1 + MOST_CALLERS];            /* The checkpoint that each holds, or 0. */
    long view_count;
    int orders[2]; /* A pipe of the connections that wait for the service. */
};

/* A socket's path may have only 107 bytes, so it is reached through the folder's descriptor. */
static int open_socket(const char *folder, int (*attach)(int, __CONST_SOCKADDR_ARG, socklen_t)) {
    int directory = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    (void)snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", directory);
    int opened = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (opened >= 0 && attach(opened, (const struct sockaddr *)&address, sizeof address) != 0) {
        close(opened);
        opened = -1;
    }
    close(directory);
    return opened;
}

static void send_all(int connection, cut_bytes bytes) {
    for (ssize_t sent = 0; sent >= 0 && bytes.size > 0;) {
        sent = send(connection, bytes.bytes, bytes.size, MSG_NOSIGNAL);
        if (sent > 0) bytes = (cut_bytes){bytes.bytes + sent, bytes.size - (size_t)sent};
    }
}

/* Reads to the end, or with until_nul to an answer's end. seconds is 0 to wait for ever. */
static bool receive(int connection, int seconds, bool until_nul, cut_buffer *out) {
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = seconds},
               sizeof(struct timeval));
    while (out->size <= LARGEST_MESSAGE_BYTES) {
        ssize_t size = recv(connection, cut_buffer_room(out, READ_BYTES), READ_BYTES, 0);
        if (size <= 0) return size == 0 && !until_nul;
        out->size += (size_t)size;
        if (until_nul && out->size > 1 && out->bytes[out->size - 1] == '\0') return true;
    }
    return false;
}

static void answer(int connection, cut_status status, const char *text) {
    send_all(connection, (cut_bytes){&(char){(char)('0' + status)}, 1});
    send_all(connection, (cut_bytes){text, strlen(text) + 1});
}

void cut_sharing_answer(int connection, cut_status status, const char *text) {
    answer(connection, status, text);
    close(connection);
}

/* From malloc. With view 0, the folder that they all lie in. */
static char *view_folder(const char *store, long view) {
    cut_buffer path = {0};
    cut_buffer_printf(&path, view ? "%s/views/%ld" : "%s/views", store, view);
    return cut_buffer_text(&path);
}

static void remove_view(const cut_sharing *sharing, long view) {
    char *folder = view_folder(sharing->folder, view);
    cut_remove_tree(folder);
    free(folder);
}

static void lend_view(cut_sharing *sharing, size_t caller) {
    long view = sharing->views[caller] = ++sharing->view_count;
    char *folder = view_folder(sharing->folder, view);
    cut_error text;
    cut_status status = cut_make_folders(folder, &text);
    pthread_mutex_lock(&sharing->lock);
    if (status == CUT_OK) status = cut_database_checkpoint(sharing->database, folder, &text);
    pthread_mutex_unlock(&sharing->lock);
    if (status == CUT_OK)
        cut_error_set(&text, "%d %ld", sharing->is_service ? CUT_SERVICE_WRITES : CUT_INGEST_WRITES,
                      view);
    answer(sharing->sockets[caller].fd, status, text.message);
    free(folder);
}

static void queue_order(cut_sharing *sharing, int connection) {
    struct ucred caller = {.uid = (uid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){sizeof caller});
    cut_error refusal;
    if (caller.uid != 0 && caller.uid != geteuid()) {
        cut_error_set(&refusal,
                      "only the user that the service runs as, or root, may change the store");
    } else if (sharing->is_service &&
               write(sharing->orders[1], &connection, sizeof connection) == sizeof connection) {
        return;
    } else {
        (void)cut_folder_in_use(sharing->folder, &refusal);
    }
    cut_sharing_answer(connection, CUT_IO, refusal.message);
}

static void forget_caller(cut_sharing *sharing, size_t caller) {
    if (sharing->views[caller]) remove_view(sharing, sharing->views[caller]);
    sharing->count--;
    sharing->sockets[caller] = sharing->sockets[sharing->count];
    sharing->views[caller] = sharing->views[sharing->count];
}

static void hear_caller(cut_sharing *sharing, size_t caller) {
    int connection = sharing->sockets[caller].fd;
    char request = 0;
    if (sharing->views[caller] || recv(connection, &request, 1, 0) != 1) request = 0;
    if (request == VIEW) {
        lend_view(sharing, caller);
        return;
    }
    request == ORDER ? queue_order(sharing, connection) : (void)close(connection);
    forget_caller(sharing, caller);
}

static void *listen_to_callers(void *context) {
    cut_sharing *sharing = context;
    while (!sharing->thread.must_stop) {
        sharing->sockets[0].events = sharing->count <= MOST_CALLERS ? POLLIN : 0;
        if (poll(sharing->sockets, sharing->count, -1) < 0) continue;
        for (size_t caller = sharing->count - 1; caller > 0; caller--) {
            if (sharing->sockets[caller].revents) hear_caller(sharing, caller);
        }
        if (!(sharing->sockets[0].revents & POLLIN) || sharing->count > MOST_CALLERS) continue;
        int connection = accept4(sharing->sockets[0].fd, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0) {
            cut_thread_nap(&sharing->thread, CUT_SECOND_US / 10); /* Out of descriptors. */
            continue;
        }
        sharing->views[sharing->count] = 0;
        sharing->sockets[sharing->count++] = (struct pollfd){connection, POLLIN, 0};
    }
    return NULL;
}

static void remove_leftovers(const cut_sharing *sharing) {
    cut_buffer path = {0};
    cut_buffer_printf(&path, "%s/socket", sharing->folder);
    unlink(cut_buffer_text(&path));
    cut_buffer_free(&path);
    remove_view(sharing, 0);
}

cut_status cut_sharing_start(const char *folder, cut_database *database, cut_sharing **out,
                             cut_error *err) {
    cut_sharing *sharing = *out = cut_alloc(1, sizeof *sharing);
    *sharing = (cut_sharing){.folder = cut_copy_text(folder),
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .database = database,
                             .orders = {-1, -1}};
    remove_leftovers(sharing);
    int listener = open_socket(folder, bind);
    /* Not every file system has sockets. Readers then have to wait for the writer to end. */
    if (listener < 0) return CUT_OK;
    sharing->sockets[sharing->count++].fd = listener;
    /* Whoever may read the store's files may ask for a view of them. */
    cut_buffer path = {0};
    cut_buffer_printf(&path, "%s/socket", folder);
    chmod(cut_buffer_text(&path), 0666);
    cut_buffer_free(&path);
    if (listen(listener, MOST_CALLERS) != 0 || pipe2(sharing->orders, O_CLOEXEC | O_NONBLOCK) != 0)
        return cut_fail_with_errno(err, "listen for readers of", folder);
    return cut_thread_start(&sharing->thread, "sharing", listen_to_callers, sharing, err);
}

void cut_sharing_serve(cut_sharing *sharing) { sharing->is_service = true; }

void cut_sharing_switch(cut_sharing *sharing, cut_database *database) {
    pthread_mutex_lock(&sharing->lock);
    sharing->database = database;
    pthread_mutex_unlock(&sharing->lock);
}

bool cut_sharing_has_order(const cut_sharing *sharing) {
    return poll(&(struct pollfd){sharing->orders[0], POLLIN, 0}, 1, 0) > 0;
}

int cut_sharing_take_order(cut_sharing *sharing, cut_buffer *order) {
    int connection = -1;
    if (read(sharing->orders[0], &connection, sizeof connection) != sizeof connection) return -1;
    if (receive(connection, ORDER_ARRIVAL_S, false, order)) return connection;
    close(connection);
    return -1;
}

void cut_sharing_free(cut_sharing *sharing) {
    if (!sharing) return;
    cut_thread_tell_to_stop(&sharing->thread);
    if (sharing->thread.is_running) shutdown(sharing->sockets[0].fd, SHUT_RDWR);
    cut_thread_stop(&sharing->thread);
    for (size_t i = 0; i < sharing->count; i++) close(sharing->sockets[i].fd);
    for (int waiting = -1; read(sharing->orders[0], &waiting, sizeof waiting) == sizeof waiting;)
        close(waiting);
    for (size_t i = 0; i < CUT_COUNT_OF(sharing->orders); i++) close(sharing->orders[i]);
    /* A checkpoint that is still on lease is left for the next writer to remove. */
    if (sharing->count <= 1) remove_leftovers(sharing);
    free(sharing->folder);
    free(sharing);
}

/* Sets *holder to the store's read lock or, with *has_writer, to a connection to its writer. */
static cut_status lock_or_call(const char *store, int64_t deadline_us, int *holder,
                               bool *has_writer, cut_error *err) {
    for (; cut_steady_us() < deadline_us; usleep(20000)) {
        cut_status status = cut_folder_lock_to_read(store, holder, err);
        *has_writer = *holder < 0;
        if (status == CUT_OK && *has_writer) *holder = open_socket(store, connect);
        if (status != CUT_OK || *holder >= 0) return status;
    }
    return cut_folder_in_use(store, err);
}

static cut_status status_of(cut_buffer *reply, cut_error *err) {
    cut_status status = (cut_status)(reply->bytes[0] - '0');
    return status == CUT_OK ? CUT_OK : CUT_FAIL(err, status, "%s", reply->bytes + 1);
}

/* Leaves no folder if the writer ended before it answered. */
static cut_status ask_for_view(const char *store, cut_read_lease *lease, cut_error *err) {
    cut_buffer reply = {0};
    send_all(lease->holder, (cut_bytes){&(char){VIEW}, 1});
    bool has_answered = receive(lease->holder, VIEW_WAIT_S, true, &reply);
    cut_status status = has_answered ? status_of(&reply, err) : CUT_OK;
    if (has_answered && status == CUT_OK) {
        char *rest = reply.bytes + 1;
        lease->writer = (cut_writer_kind)strtol(rest, &rest, 10);
        lease->folder = view_folder(store, strtol(rest, NULL, 10));
    }
    cut_buffer_free(&reply);
    return status;
}

cut_status cut_read_lease_take(const char *store, cut_read_lease *out, cut_error *err) {
    *out = (cut_read_lease){.holder = -1};
    int64_t deadline_us = cut_steady_us() + LISTENER_WAIT_US;
    cut_status status = CUT_OK;
    while (status == CUT_OK && !out->folder) {
        bool has_writer = false;
        status = lock_or_call(store, deadline_us, &out->holder, &has_writer, err);
        if (status == CUT_OK && has_writer) status = ask_for_view(store, out, err);
        if (status == CUT_OK && !has_writer) status = cut_location_find(store, &out->folder, err);
        if (!out->folder) cut_read_lease_return(out);
    }
    return status;
}

void cut_read_lease_return(cut_read_lease *lease) {
    if (lease->holder >= 0) close(lease->holder);
    free(lease->folder);
    *lease = (cut_read_lease){.holder = -1};
}

cut_status cut_sharing_order(const char *store, cut_bytes order, bool *is_served,
                             cut_buffer *answer, cut_error *err) {
    int holder = -1;
    cut_status status =
        lock_or_call(store, cut_steady_us() + LISTENER_WAIT_US, &holder, is_served, err);
    if (status != CUT_OK) return status;
    cut_buffer reply = {0};
    if (*is_served) {
        send_all(holder, (cut_bytes){&(char){ORDER}, 1});
        send_all(holder, order);
        shutdown(holder, SHUT_WR);
        status = receive(holder, 0, true, &reply)
                     ? status_of(&reply, err)
                     : CUT_FAIL(err, CUT_IO,
                                "the service of %s has not answered; run the command again", store);
        if (status == CUT_OK) cut_buffer_add_text(answer, reply.bytes + 1);
    }
    cut_buffer_free(&reply);
    close(holder);
    return status;
}
