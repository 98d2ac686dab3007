#include "base/thread.h"

#include "base/timestamp.h"

#include <signal.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

cut_status cut_thread_start(cut_thread *thread, const char *name, void *(*run)(void *context),
                            void *context, cut_error *err) {
    *thread =
        (cut_thread){.lock = PTHREAD_MUTEX_INITIALIZER, .told_to_stop = PTHREAD_COND_INITIALIZER};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    thread->is_running = pthread_create(&thread->handle, NULL, run, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!thread->is_running)
        return CUT_FAIL(err, CUT_IO, "cannot start a thread; raise the limit on processes");
    pthread_setname_np(thread->handle, name);
    return CUT_OK;
}

bool cut_thread_nap(cut_thread *thread, int64_t duration_us) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t micros = until.tv_nsec / 1000 + (duration_us > 0 ? duration_us : 0);
    until = (struct timespec){until.tv_sec + micros / CUT_SECOND_US, micros % CUT_SECOND_US * 1000};
    pthread_mutex_lock(&thread->lock);
    while (!thread->must_stop && pthread_cond_clockwait(&thread->told_to_stop, &thread->lock,
                                                        CLOCK_MONOTONIC, &until) == 0) {
    }
    pthread_mutex_unlock(&thread->lock);
    return !thread->must_stop;
}

void cut_thread_yield_priority(void) {
    enum { STEP = 10 };
    id_t self = (id_t)gettid();
    (void)setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + STEP);
}

void cut_thread_tell_to_stop(cut_thread *thread) {
    if (!thread->is_running) return;
    pthread_mutex_lock(&thread->lock);
    thread->must_stop = true;
    pthread_cond_signal(&thread->told_to_stop);
    pthread_mutex_unlock(&thread->lock);
}

void cut_thread_stop(cut_thread *thread) {
    cut_thread_tell_to_stop(thread);
    if (thread->is_running) pthread_join(thread->handle, NULL);
    thread->is_running = false;
}
