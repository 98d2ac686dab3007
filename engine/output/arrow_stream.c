/* engine/output/arrow_stream.c: delivers a result as an Arrow stream. The evaluator pushes and a
 * stream is pulled, so the result runs on a thread of its own, a few batches ahead. That thread
 * never calls the observer: a consumer may hold a lock, such as Python's, that the observer needs.
 */
#include "engine/output/arrow_batch.h"
#include "engine/output/result.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

enum { QUEUED_BATCHES = 16, LOOK_EVERY_NS = 100000000 };

typedef struct {
    cut_result *result;
    cut_observer observer;
    cut_arrow_pool *pool;
    pthread_t thread;
    bool is_started;

    pthread_mutex_t lock; /* For all that follows. */
    pthread_cond_t changed;
    cut_arrow_array queue[QUEUED_BATCHES];
    size_t taken, given;
    CUT_LIST(char *) warnings;
    int64_t rows;
    double fraction;
    bool is_cancelled, is_finished;
    cut_status status;
    cut_error error;
} streaming;

static cut_status encode(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    (void)err;
    cut_arrow_encode(&((streaming *)context)->result->headings, rows, out);
    return CUT_OK;
}

/* Each side wakes the other only after several batches, since a switch of threads costs as much as
 * one. Returns false if the stream is cancelled. */
static bool add_to_queue(streaming *self, const cut_arrow_array *batch) {
    pthread_mutex_lock(&self->lock);
    while (self->given - self->taken == QUEUED_BATCHES && !self->is_cancelled)
        pthread_cond_wait(&self->changed, &self->lock);
    bool is_added = !self->is_cancelled;
    if (is_added) self->queue[self->given++ % QUEUED_BATCHES] = *batch;
    bool wakes = self->given == 1 || self->given - self->taken == QUEUED_BATCHES / 2;
    pthread_mutex_unlock(&self->lock);
    if (wakes) pthread_cond_broadcast(&self->changed);
    return is_added;
}

static cut_status enqueue(void *context, cut_buffer *bytes, cut_error *err) {
    streaming *self = context;
    cut_arrow_memory *memory = cut_arrow_pool_take(self->pool, bytes);
    bool goes_on = true;
    for (cut_wire pieces = {.rest = cut_bytes_of(&memory->pieces)};
         goes_on && pieces.rest.size > 0;) {
        cut_arrow_array batch;
        cut_arrow_make_batch(&self->result->headings, memory, &pieces, &batch);
        goes_on = add_to_queue(self, &batch);
        if (!goes_on) batch.release(&batch);
    }
    cut_arrow_memory_release(memory);
    return goes_on ? CUT_OK : CUT_FAIL(err, CUT_CANCELLED, "cancelled");
}

static void note_warning(void *context, const char *message) {
    streaming *self = context;
    pthread_mutex_lock(&self->lock);
    CUT_PUSH(self->warnings, cut_copy_text(message));
    pthread_mutex_unlock(&self->lock);
}

static bool note_progress(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity;
    streaming *self = context;
    pthread_mutex_lock(&self->lock);
    self->rows = rows;
    self->fraction = fraction;
    bool goes_on = !self->is_cancelled;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

static void *produce(void *context) {
    streaming *self = context;
    cut_observer noting = {self, self->observer.warn ? note_warning : NULL, note_progress};
    cut_error error;
    cut_status status = self->result->run(self->result, &(cut_row_consumer){self, encode, enqueue},
                                          &noting, &error);
    pthread_mutex_lock(&self->lock);
    self->status = status;
    if (status != CUT_OK) self->error = error;
    self->is_finished = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* Called with the lock, which it lets go of meanwhile. */
static void tell_observer(streaming *self) {
    __typeof__(self->warnings) warnings = self->warnings;
    self->warnings = (__typeof__(self->warnings)){0};
    int64_t rows = self->rows;
    double fraction = self->fraction;
    pthread_mutex_unlock(&self->lock);
    CUT_EACH(warning, warnings) {
        cut_warn(&self->observer, "%s", *warning);
        free(*warning);
    }
    free((void *)warnings.items);
    cut_error ignored;
    bool cancels =
        cut_progress(&self->observer, "computing", rows, fraction, &ignored) == CUT_CANCELLED;
    pthread_mutex_lock(&self->lock);
    self->is_cancelled |= cancels;
    if (cancels) pthread_cond_broadcast(&self->changed);
}

static void wait_a_moment(streaming *self) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + LOOK_EVERY_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + LOOK_EVERY_NS) % 1000000000;
    pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &until);
}

static void start(streaming *self) {
    self->is_started = pthread_create(&self->thread, NULL, produce, self) == 0;
    self->is_finished = !self->is_started;
    if (!self->is_started)
        self->status =
            CUT_FAIL(&self->error, CUT_IO, "cannot start a thread; raise the limit on processes");
}

static int get_next(cut_arrow_stream *stream, cut_arrow_array *out) {
    static const int codes[] = {[CUT_BAD_REQUEST] = EINVAL,
                                [CUT_BAD_DATA] = EDOM,
                                [CUT_IO] = EIO,
                                [CUT_CORRUPT] = EBADMSG,
                                [CUT_CANCELLED] = ECANCELED};
    streaming *self = stream->private_data;
    *out = (cut_arrow_array){0};
    pthread_mutex_lock(&self->lock);
    if (!self->is_started && !self->is_finished) start(self);
    for (bool is_ready = false; !is_ready;) {
        if (!self->is_finished && (self->taken == self->given || self->is_cancelled))
            wait_a_moment(self);
        is_ready = self->is_finished || (self->taken < self->given && !self->is_cancelled);
        tell_observer(self);
    }
    bool has_batch = self->taken < self->given && self->status == CUT_OK;
    if (has_batch) *out = self->queue[self->taken++ % QUEUED_BATCHES];
    if (self->is_finished && self->is_cancelled && !has_batch)
        self->status = CUT_FAIL(&self->error, CUT_CANCELLED, "cancelled");
    int code = codes[self->status];
    if (self->given - self->taken == QUEUED_BATCHES / 2) pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return code;
}

static int get_schema(cut_arrow_stream *stream, cut_arrow_schema *out) {
    cut_arrow_make_schema(&((streaming *)stream->private_data)->result->headings, out);
    return 0;
}

static const char *get_last_error(cut_arrow_stream *stream) {
    return ((streaming *)stream->private_data)->error.message;
}

static void release(cut_arrow_stream *stream) {
    streaming *self = stream->private_data;
    pthread_mutex_lock(&self->lock);
    self->is_cancelled = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (self->is_started) pthread_join(self->thread, NULL);
    for (; self->taken < self->given; self->taken++)
        self->queue[self->taken % QUEUED_BATCHES].release(
            &self->queue[self->taken % QUEUED_BATCHES]);
    CUT_EACH(warning, self->warnings) free(*warning);
    free((void *)self->warnings.items);
    self->result->free(self->result);
    cut_arrow_pool_close(self->pool);
    free(self);
    stream->release = NULL;
}

void cut_result_stream(cut_result *result, cut_observer observer, cut_arrow_stream *out) {
    streaming *self = cut_alloc(1, sizeof *self);
    *self = (streaming){.result = result,
                        .observer = observer,
                        .pool = cut_arrow_pool_new(),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    *out = (cut_arrow_stream){get_schema, get_next, get_last_error, release, self};
}
