/* service/http/access_log.h: a line of JSON for each response. A thread of its own writes the file,
 * so no request waits for a disk or a pipe; lines that would have to are dropped, and counted. */
#ifndef CUT_SERVICE_HTTP_ACCESS_LOG_H
#define CUT_SERVICE_HTTP_ACCESS_LOG_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

/* None of these holds a token, a key or a value. Any text may be NULL. */
typedef struct {
    const struct sockaddr *caller;
    const char *method, *path, *role, *user_agent;
    int token_line; /* In the token file; or 0. */
    unsigned status;
    int64_t bytes; /* Of the answer's body; negative if that is streamed. */
    int64_t duration_us;
} cut_access_entry;

typedef struct cut_access_log cut_access_log;

/* Borrows path. The caller frees *out even after a failure. */
cut_status cut_access_log_open(const char *path, cut_access_log **out, cut_error *err);
/* These three are for any thread. */
void cut_access_log_add(cut_access_log *log, const cut_access_entry *entry);
/* Has it open its path again, for a file that was rotated. */
void cut_access_log_reopen(cut_access_log *log);
int64_t cut_access_log_dropped(const cut_access_log *log);
/* Writes what is waiting, as far as the file takes it at once. */
void cut_access_log_free(cut_access_log *log);

#endif
