/* service/http/request_threads.h: threads for the requests that may wait or take long. One is
 * started whenever none is idle, so no job waits for another. For any thread. */
#ifndef CUT_SERVICE_HTTP_REQUEST_THREADS_H
#define CUT_SERVICE_HTTP_REQUEST_THREADS_H

#include <stdbool.h>

typedef struct cut_request_threads cut_request_threads;

typedef struct {
    void *context;
    void (*prepare)(void *context); /* On the caller's thread, once the job is sure to be run. */
    void (*run)(void *context);
} cut_request_job;

cut_request_threads *cut_request_threads_new(void);
/* False, with nothing done, if they are closed or no thread can be started. */
bool cut_request_threads_start(cut_request_threads *threads, cut_request_job job);
/* Takes no more jobs, and waits for those that are running. */
void cut_request_threads_close(cut_request_threads *threads);
void cut_request_threads_free(cut_request_threads *threads); /* Once they are closed. */

#endif
