#include "engine/output/connector.h"

#include "base/partial.h"
#include "ingest/connectors/job.h"

#include <libgen.h>
#include <pthread.h>
#include <unistd.h>

/* A result that a connector's thread reads while the caller's waits. It stays the caller's, and so
 * does its failure, which the connector would only garble. */
typedef struct {
    cut_result result;
    cut_result *inner;
    cut_status status;
    cut_error error;

    pthread_mutex_t lock; /* Both threads tell the observer, which takes one call at a time. */
    const cut_observer *observer;
    int64_t rows;
    double fraction;
    bool is_cancelled;
} lease;

static cut_status run(cut_result *result, const cut_row_consumer *consumer,
                      const cut_observer *observer, cut_error *err) {
    lease *self = (lease *)result;
    self->status = self->inner->run(self->inner, consumer, observer, err);
    if (self->status != CUT_OK) self->error = *err;
    return self->status;
}

static void keep(cut_result *result) { (void)result; }

static void warn(void *context, const char *message) {
    lease *self = context;
    pthread_mutex_lock(&self->lock);
    cut_warn(self->observer, "%s", message);
    pthread_mutex_unlock(&self->lock);
}

static bool progress(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity;
    lease *self = context;
    cut_error ignored;
    pthread_mutex_lock(&self->lock);
    self->rows = CUT_MAX(self->rows, rows);
    self->fraction = CUT_MAX(self->fraction, fraction);
    self->is_cancelled |= cut_progress(self->observer, "writing", self->rows, self->fraction,
                                       &ignored) == CUT_CANCELLED;
    bool goes_on = !self->is_cancelled;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

static void give_back(cut_arrow_stream *stream) { stream->release = NULL; }

static cut_status send_rows(cut_result *result, const cut_address *address, const char *format,
                            const cut_observer *observer, cut_error *err) {
    lease self = {.result = {.headings = result->headings, .run = run, .free = keep},
                  .inner = result,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .observer = observer,
                  .fraction = -1};
    cut_observer shared = {&self, warn, progress};
    cut_arrow_stream stream;
    cut_result_stream(&self.result, shared, &stream);
    cut_arrow_stream lent = stream;
    lent.release = give_back;
    json_t *request = json_pack("{s:s,s:s,s:s}", "action", "write", "format", format, "manifest",
                                result->manifest ? result->manifest : "{}");
    cut_status status = cut_connector_ask(address, request, &lent, &shared, NULL, err);
    stream.release(&stream);
    if (self.is_cancelled) return CUT_FAIL(err, CUT_CANCELLED, "cancelled");
    if (self.status == CUT_OK || self.status == CUT_CANCELLED) return status;
    *err = self.error;
    return self.status;
}

/* Closes the file. */
static cut_status upload(cut_status status, int file, const cut_address *address,
                         const cut_observer *observer, cut_error *err) {
    if (status == CUT_OK)
        status = cut_connector_ask(address,
                                   json_pack("{s:s,s:o}", "action", "upload", "file",
                                             json_sprintf("/proc/self/fd/%d", file)),
                                   NULL, observer, NULL, err);
    if (file >= 0) close(file);
    return status;
}

/* A connector stages its output beside the target, or in the temporary folder for an upload. */
static void clear_staging_folder(const cut_address *address) {
    if (!cut_uri_is_path(&address->uri)) {
        cut_clear_leftovers(cut_temporary_folder());
        return;
    }
    char *path = realpath(address->uri.path, NULL);
    if (!path) path = cut_copy_text(address->uri.path);
    cut_clear_leftovers(dirname(path));
    free(path);
}

cut_status cut_result_send(cut_result *result, const cut_address *address, const char *format,
                           const cut_observer *observer, cut_error *err) {
    if (cut_format_is_columnar(format)) {
        clear_staging_folder(address);
        return send_rows(result, address, format, observer, err);
    }
    int file = -1;
    cut_status status = cut_connector_find(address, &(cut_connector){0}, err);
    if (status == CUT_OK) status = cut_file_open_temporary(&file, err);
    if (status == CUT_OK)
        status = cut_result_write_open(result, file, "a temporary file", format, observer, err);
    return upload(status, file, address, observer, err);
}

cut_status cut_bytes_send(cut_bytes bytes, const cut_address *address, const cut_observer *observer,
                          cut_error *err) {
    int file = -1;
    cut_status status = cut_file_open_temporary(&file, err);
    if (status == CUT_OK) status = cut_file_write(file, bytes, "a temporary file", err);
    return upload(status, file, address, observer, err);
}
