/* base/thread.h: a thread that runs until it is told to stop, and naps meanwhile. */
#ifndef CUT_BASE_THREAD_H
#define CUT_BASE_THREAD_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it has not started. It must not move once it has. */
typedef struct {
    pthread_t handle;
    bool is_running;
    atomic_bool must_stop;
    pthread_mutex_t lock;
    pthread_cond_t told_to_stop;
} cut_thread;

/* name, of at most 15 bytes, shows in `top`. Signals are left to the other threads. */
cut_status cut_thread_start(cut_thread *thread, const char *name, void *(*run)(void *context),
                            void *context, cut_error *err);
/* For the thread itself. Returns false, at once, when it is to stop. */
bool cut_thread_nap(cut_thread *thread, int64_t duration_us);
/* For the thread itself: lets other work, such as lookups, have the processor first. */
void cut_thread_yield_priority(void);
void cut_thread_tell_to_stop(cut_thread *thread);
/* Tells it, and waits. It may then be started again. */
void cut_thread_stop(cut_thread *thread);

#endif
