#include "service/http/caller.h"

void cut_caller_set_busy(const cut_caller *caller, bool is_busy) {
    const union MHD_ConnectionInfo *about =
        MHD_get_connection_info(caller->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
    cut_connections_set_busy(caller->connections, about->socket_context, is_busy);
}

static void suspend(void *context) { MHD_suspend_connection(((cut_caller *)context)->connection); }

static void work_and_resume(void *context) {
    cut_caller *caller = context;
    struct MHD_Connection *connection = caller->connection;
    caller->work(caller->context);
    caller->has_worked = true;
    MHD_resume_connection(connection);
}

bool cut_caller_work_aside(cut_caller *caller, void (*work)(void *context), void *context) {
    caller->work = work;
    caller->context = context;
    caller->has_worked = false;
    return cut_request_threads_start(caller->threads,
                                     (cut_request_job){caller, suspend, work_and_resume});
}
