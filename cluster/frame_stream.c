#include "cluster/frame_stream.h"

#include "base/thread.h"
#include "cluster/frames.h"

#include <time.h>

enum { MOST_WAITING_BYTES = 1 << 20 };

struct cut_frame_stream {
    cut_body_stream body;
    cut_frame_maker make;
    void *context;
    cut_buffer question;
    cut_thread thread;
    cut_buffer sending;
    size_t sent;

    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t has_changed;
    cut_buffer waiting;
    bool is_over;
};

static void wait_a_second(cut_frame_stream *self) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec++;
    pthread_cond_clockwait(&self->has_changed, &self->lock, CLOCK_MONOTONIC, &until);
}

static void end(cut_frame_stream *self, cut_status status, const cut_error *err) {
    pthread_mutex_lock(&self->lock);
    cut_frame_add_end(&self->waiting, status, err);
    self->is_over = true;
    pthread_cond_broadcast(&self->has_changed);
    pthread_mutex_unlock(&self->lock);
}

static void *make_frames(void *context) {
    cut_frame_stream *self = context;
    cut_error err;
    end(self,
        self->make(self->context,
                   (cut_bytes){cut_buffer_text(&self->question), self->question.size}, self, &err),
        &err);
    return NULL;
}

static void take_waiting(cut_frame_stream *self) {
    pthread_mutex_lock(&self->lock);
    if (self->waiting.size == 0 && !self->is_over) wait_a_second(self);
    if (self->waiting.size == 0 && !self->is_over)
        cut_frame_add(&self->waiting, CUT_FRAME_ALIVE, (cut_bytes){0});
    cut_buffer emptied = self->sending;
    self->sending = self->waiting;
    self->waiting = emptied;
    self->waiting.size = self->sent = 0;
    pthread_cond_broadcast(&self->has_changed);
    pthread_mutex_unlock(&self->lock);
}

static size_t read_body(cut_body_stream *body, char *into, size_t most) {
    cut_frame_stream *self = (cut_frame_stream *)body;
    if (self->sent == self->sending.size) take_waiting(self);
    size_t size = CUT_MIN(most, self->sending.size - self->sent);
    if (size > 0) memcpy(into, self->sending.bytes + self->sent, size);
    self->sent += size;
    return size;
}

static void free_body(cut_body_stream *body) {
    cut_frame_stream *self = (cut_frame_stream *)body;
    cut_thread_stop(&self->thread);
    cut_buffer_free(&self->question);
    cut_buffer_free(&self->sending);
    cut_buffer_free(&self->waiting);
    free(self);
}

cut_body_stream *cut_frame_stream_start(cut_frame_maker make, void *context, cut_bytes question) {
    cut_frame_stream *self = cut_alloc(1, sizeof *self);
    *self = (cut_frame_stream){{.read = read_body, .free = free_body},
                               make,
                               context,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .has_changed = PTHREAD_COND_INITIALIZER};
    cut_buffer_add(&self->question, question.bytes, question.size);
    cut_error err;
    cut_status status = cut_thread_start(&self->thread, "part", make_frames, self, &err);
    if (status != CUT_OK) end(self, status, &err);
    return &self->body;
}

void cut_frame_stream_add(cut_frame_stream *stream, cut_bytes frames) {
    pthread_mutex_lock(&stream->lock);
    cut_buffer_add(&stream->waiting, frames.bytes, frames.size);
    pthread_cond_broadcast(&stream->has_changed);
    pthread_mutex_unlock(&stream->lock);
}

bool cut_frame_stream_is_full(cut_frame_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    if (stream->waiting.size > MOST_WAITING_BYTES) wait_a_second(stream);
    bool is_full = stream->waiting.size > MOST_WAITING_BYTES;
    pthread_mutex_unlock(&stream->lock);
    return is_full;
}

bool cut_frame_stream_is_wanted(const cut_frame_stream *stream) {
    return !stream->thread.must_stop;
}
