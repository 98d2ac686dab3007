#include "service/http/access_log.h"

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/timestamp.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

enum { MOST_WAITING_BYTES = 2 << 20, LONGEST_TEXT_BYTES = 200, WRITE_EVERY_MS = 20 };

struct cut_access_log {
    const char *path;
    int file;
    bool is_within_line; /* A failed write has left half of one. */
    cut_thread thread;
    atomic_bool must_reopen;
    _Atomic int64_t dropped;
    pthread_mutex_t lock;
    cut_buffer waiting;
};

/* A pipe with no reader must hold up neither the start nor the end. */
static cut_status open_file(cut_access_log *log, cut_error *err) {
    int file = open(log->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0640);
    if (file < 0) return cut_fail_with_errno(err, "write the access log", log->path);
    if (log->file >= 0) close(log->file);
    log->file = file;
    return CUT_OK;
}

/* Returns what could not be written. */
static cut_bytes write_bytes(cut_access_log *log, cut_bytes bytes) {
    while (bytes.size > 0) {
        ssize_t size = write(log->file, bytes.bytes, bytes.size);
        if (size > 0) {
            log->is_within_line = bytes.bytes[size - 1] != '\n';
            bytes = (cut_bytes){bytes.bytes + size, bytes.size - (size_t)size};
        } else if (errno == EAGAIN && !log->thread.must_stop) {
            poll(&(struct pollfd){log->file, POLLOUT, 0}, 1, WRITE_EVERY_MS);
        } else {
            cut_error err;
            (void)cut_fail_with_errno(&err, "write the access log", log->path);
            cut_log(CUT_LOG_ERROR, "access_log_stalled", NULL, "%s", err.message);
            break;
        }
    }
    return bytes;
}

static void write_waiting(cut_access_log *log) {
    pthread_mutex_lock(&log->lock);
    cut_buffer lines = log->waiting;
    log->waiting = (cut_buffer){0};
    pthread_mutex_unlock(&log->lock);
    cut_error err;
    if (atomic_exchange(&log->must_reopen, false) && open_file(log, &err) != CUT_OK)
        cut_log(CUT_LOG_ERROR, "access_log_stalled", NULL, "%s", err.message);
    if (lines.size == 0) return;
    if (log->is_within_line) write_bytes(log, cut_bytes_of_text("\n"));
    cut_bytes lost = write_bytes(log, cut_bytes_of(&lines));
    for (size_t i = 0; i < lost.size; i++) log->dropped += lost.bytes[i] == '\n';
    cut_buffer_free(&lines);
}

static void *work(void *context) {
    cut_access_log *log = context;
    while (cut_thread_nap(&log->thread, (int64_t)WRITE_EVERY_MS * 1000)) write_waiting(log);
    write_waiting(log);
    return NULL;
}

cut_status cut_access_log_open(const char *path, cut_access_log **out, cut_error *err) {
    cut_access_log *log = *out = cut_alloc(1, sizeof *log);
    *log = (cut_access_log){.path = path, .file = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    cut_status status = open_file(log, err);
    return status == CUT_OK ? cut_thread_start(&log->thread, "access log", work, log, err) : status;
}

static json_t *short_text(const char *text) {
    if (!text || !*text) return json_null();
    char start[LONGEST_TEXT_BYTES + 1] = {0};
    memcpy(start, text, strnlen(text, LONGEST_TEXT_BYTES));
    return cut_json_text(start);
}

void cut_access_log_add(cut_access_log *log, const cut_access_entry *entry) {
    char host[NI_MAXHOST] = "";
    getnameinfo(entry->caller,
                entry->caller->sa_family == AF_INET ? sizeof(struct sockaddr_in)
                                                    : sizeof(struct sockaddr_in6),
                host, sizeof host, NULL, 0, NI_NUMERICHOST);
    json_t *fields =
        json_pack("{s:o,s:o,s:o,s:o,s:i,s:o,s:f,s:o,s:o,s:o}", "time", cut_json_time(cut_now_us()),
                  "caller", short_text(host), "method", short_text(entry->method), "path",
                  short_text(entry->path), "status", (int)entry->status, "bytes",
                  entry->bytes < 0 ? json_null() : json_integer(entry->bytes), "seconds",
                  (double)entry->duration_us / 1e6, "token_line",
                  entry->token_line > 0 ? json_integer(entry->token_line) : json_null(), "role",
                  short_text(entry->role), "user_agent", short_text(entry->user_agent));
    char *line = json_dumps(fields, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    json_decref(fields);
    pthread_mutex_lock(&log->lock);
    if (log->waiting.size < MOST_WAITING_BYTES) {
        cut_buffer_add_text(&log->waiting, line);
        cut_buffer_add_byte(&log->waiting, '\n');
    } else {
        log->dropped++;
    }
    pthread_mutex_unlock(&log->lock);
    free(line);
}

void cut_access_log_reopen(cut_access_log *log) { log->must_reopen = true; }
int64_t cut_access_log_dropped(const cut_access_log *log) { return log->dropped; }

void cut_access_log_free(cut_access_log *log) {
    if (!log) return;
    cut_thread_stop(&log->thread);
    if (log->file >= 0) close(log->file);
    cut_buffer_free(&log->waiting);
    free(log);
}
