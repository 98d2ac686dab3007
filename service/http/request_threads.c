#include "service/http/request_threads.h"

#include "base/memory.h"
#include "base/thread.h"

typedef struct {
    cut_request_threads *all;
    cut_thread thread;
    pthread_cond_t has_news;
    cut_request_job job; /* With no `run` while it is idle. */
} request_thread;

/* There are never more than connections, so an idle one is kept. */
struct cut_request_threads {
    pthread_mutex_t lock;
    CUT_LIST(request_thread *) started, idle;
    bool is_closed;
};

cut_request_threads *cut_request_threads_new(void) {
    cut_request_threads *threads = cut_alloc(1, sizeof *threads);
    pthread_mutex_init(&threads->lock, NULL);
    return threads;
}

static void *run_jobs(void *context) {
    request_thread *self = context;
    cut_request_threads *all = self->all;
    pthread_mutex_lock(&all->lock);
    while (self->job.run || !all->is_closed) {
        if (!self->job.run) {
            pthread_cond_wait(&self->has_news, &all->lock);
            continue;
        }
        pthread_mutex_unlock(&all->lock);
        self->job.run(self->job.context);
        pthread_mutex_lock(&all->lock);
        self->job.run = NULL;
        CUT_PUSH(all->idle, self);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

/* The lock is held. The one that ran last has the warmest caches. */
static request_thread *take_thread(cut_request_threads *all) {
    if (all->idle.count > 0) return all->idle.items[--all->idle.count];
    request_thread *added = cut_alloc(1, sizeof *added);
    *added = (request_thread){.all = all, .has_news = PTHREAD_COND_INITIALIZER};
    if (cut_thread_start(&added->thread, "request", run_jobs, added, &(cut_error){0}) != CUT_OK) {
        free(added);
        return NULL;
    }
    CUT_PUSH(all->started, added);
    return added;
}

bool cut_request_threads_start(cut_request_threads *threads, cut_request_job job) {
    pthread_mutex_lock(&threads->lock);
    request_thread *taker = threads->is_closed ? NULL : take_thread(threads);
    if (taker) {
        job.prepare(job.context);
        taker->job = job;
    }
    pthread_mutex_unlock(&threads->lock);
    if (taker) pthread_cond_signal(&taker->has_news);
    return taker != NULL;
}

void cut_request_threads_close(cut_request_threads *threads) {
    pthread_mutex_lock(&threads->lock);
    threads->is_closed = true;
    pthread_mutex_unlock(&threads->lock);
    CUT_EACH(each, threads->started) pthread_cond_signal(&(*each)->has_news);
    CUT_EACH(each, threads->started) cut_thread_stop(&(*each)->thread);
}

void cut_request_threads_free(cut_request_threads *threads) {
    CUT_EACH(each, threads->started) free(*each);
    free((void *)threads->started.items);
    free((void *)threads->idle.items);
    free(threads);
}
