#include "base/parallel.h"

#include "base/memory.h"
#include "base/vocabulary.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    cut_task run;
    void *context;
    size_t tasks;
    atomic_size_t next;
    cut_vocabulary *vocabulary;
} job;

typedef struct {
    job *job;
    size_t number;
    pthread_t thread;
    bool started;
    size_t task; /* The last one that it ran. */
    cut_status status;
    cut_error error;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    job *job = self->job;
    cut_vocabulary_set_for_thread(job->vocabulary);
    while ((self->task = atomic_fetch_add(&job->next, 1)) < job->tasks) {
        self->status = job->run(job->context, self->number, self->task, &self->error);
        if (self->status != CUT_OK) {
            atomic_store(&job->next, job->tasks);
            break;
        }
    }
    return NULL;
}

static cut_status run_alone(size_t tasks, cut_task run, void *context, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t task = 0; status == CUT_OK && task < tasks; task++) {
        status = run(context, 0, task, err);
    }
    return status;
}

cut_status cut_parallel_run(size_t threads, size_t tasks, cut_task run, void *context,
                            cut_error *err) {
    threads = CUT_MIN(threads, tasks);
    if (threads <= 1) return run_alone(tasks, run, context, err);

    job job = {
        .run = run, .context = context, .tasks = tasks, .vocabulary = cut_vocabulary_of_thread()};
    worker *workers = cut_alloc(threads, sizeof *workers);
    for (size_t i = 0; i < threads; i++) {
        workers[i] = (worker){.job = &job, .number = i};
        /* A thread that cannot start leaves its share to the others. */
        workers[i].started = i > 0 && !pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    work(&workers[0]);

    const worker *failed = NULL;
    for (size_t i = 0; i < threads; i++) {
        if (workers[i].started) pthread_join(workers[i].thread, NULL);
        bool is_earliest = !failed || workers[i].task < failed->task;
        if (workers[i].status != CUT_OK && is_earliest) failed = &workers[i];
    }
    cut_status status = failed ? failed->status : CUT_OK;
    if (failed) *err = failed->error;
    free(workers);
    return status;
}
