/* service/http/caller.h: one connection of libmicrohttpd's, and the work that is done for it away
 * from its event loop. */
#ifndef CUT_SERVICE_HTTP_CALLER_H
#define CUT_SERVICE_HTTP_CALLER_H

#include "service/http/connections.h"
#include "service/http/request_threads.h"

#include <microhttpd.h>
#include <stdatomic.h>

typedef struct {
    struct MHD_Connection *connection;
    const cut_http_connections *connections;
    cut_request_threads *threads;
    void (*work)(void *context);
    void *context;
    atomic_bool has_worked; /* Its event loop reads this before it reads what the work made. */
} cut_caller;

void cut_caller_set_busy(const cut_caller *caller, bool is_busy);
/* From one of the library's calls, which is made again once the work is done. Until then the
 * connection is left alone. False if there is no thread for the work. */
bool cut_caller_work_aside(cut_caller *caller, void (*work)(void *context), void *context);

#endif
