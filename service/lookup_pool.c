#include "service/lookup_pool.h"

#include "base/memory.h"
#include "base/thread.h"
#include "base/timestamp.h"
#include "base/vocabulary.h"

#include <sys/queue.h>
#include <time.h>

enum { MOST_LIGHT_KEYS = 256, MOST_LIGHT_WORK_US = 20000 };
/* A heavy lookup waits for this part of the time that a request has. Each that waits has a
 * connection, and some of those must be left for light ones. */
enum { WAIT_DIVISOR = 4, MOST_WAITING_HEAVY = 200 };

typedef enum { WAITING, RUNNING, FINISHED } job_state;

typedef struct job {
    const cut_lookup_task *task;
    cut_vocabulary *vocabulary;
    job_state state;
    pthread_cond_t has_changed;
    TAILQ_ENTRY(job) link;
    cut_status status;
    cut_error *err;
} job;

typedef struct {
    TAILQ_HEAD(, job) jobs;
    size_t count;
} job_queue;

struct cut_lookup_pool {
    int64_t request_us, most_light_rows;
    CUT_LIST(cut_thread) threads;

    pthread_mutex_t lock; /* For the rest, and for the jobs' states. */
    size_t free_light_places;
    job_queue light, heavy;
    pthread_cond_t has_heavy_job;
    bool is_closing;
};

static void enqueue(job_queue *queue, job *added) {
    added->state = WAITING;
    TAILQ_INSERT_TAIL(&queue->jobs, added, link);
    queue->count++;
}

static void dequeue(job_queue *queue, job *removed) {
    TAILQ_REMOVE(&queue->jobs, removed, link);
    queue->count--;
}

static void set_state(job *changed, job_state state) {
    changed->state = state;
    pthread_cond_signal(&changed->has_changed);
}

/* The lock is held. Returns false, with the job out of the queue, if its turn does not come. */
static bool wait_for_turn(cut_lookup_pool *pool, job_queue *queue, job *waiting, int64_t wait_us) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t micros = until.tv_nsec / 1000 + wait_us;
    until = (struct timespec){until.tv_sec + micros / CUT_SECOND_US, micros % CUT_SECOND_US * 1000};
    enqueue(queue, waiting);
    while (waiting->state == WAITING && pthread_cond_clockwait(&waiting->has_changed, &pool->lock,
                                                               CLOCK_MONOTONIC, &until) == 0) {
    }
    if (waiting->state == WAITING) dequeue(queue, waiting);
    return waiting->state != WAITING;
}

static bool take_light_place(cut_lookup_pool *pool, job *taker) {
    pthread_mutex_lock(&pool->lock);
    bool is_free = pool->free_light_places > 0;
    pool->free_light_places -= is_free;
    bool has_place = is_free || wait_for_turn(pool, &pool->light, taker, pool->request_us);
    pthread_mutex_unlock(&pool->lock);
    return has_place;
}

static void leave_light_place(cut_lookup_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    job *next = TAILQ_FIRST(&pool->light.jobs);
    if (next) {
        dequeue(&pool->light, next);
        set_state(next, RUNNING);
    } else {
        pool->free_light_places++;
    }
    pthread_mutex_unlock(&pool->lock);
}

typedef struct {
    const cut_lookup_pool *pool;
    const cut_observer *caller;
    int64_t start_us;
    int64_t most_worked_us; /* 0 until it has taken long enough to be worth measuring. */
    bool is_heavy;
} light_attempt;

/* The thread's own time, so that a busy machine makes no lookup heavy. */
static bool has_worked_long(light_attempt *attempt) {
    if (cut_steady_us() - attempt->start_us < MOST_LIGHT_WORK_US) return false;
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    int64_t worked_us = now.tv_sec * CUT_SECOND_US + now.tv_nsec / 1000;
    if (attempt->most_worked_us == 0) attempt->most_worked_us = worked_us + MOST_LIGHT_WORK_US;
    return worked_us > attempt->most_worked_us;
}

static bool stays_light(void *context, const char *activity, int64_t rows, double fraction) {
    light_attempt *attempt = context;
    const cut_observer *caller = attempt->caller;
    attempt->is_heavy |= rows > attempt->pool->most_light_rows || has_worked_long(attempt);
    return !attempt->is_heavy && caller->progress(caller->context, activity, rows, fraction);
}

/* Returns false if it turns out to be heavy. */
static bool run_light(const cut_lookup_pool *pool, job *light) {
    const cut_lookup_task *task = light->task;
    light_attempt attempt = {pool, task->caller, .start_us = cut_steady_us()};
    light->status =
        task->run(task->context, false, &(cut_observer){&attempt, NULL, stays_light}, light->err);
    return !attempt.is_heavy;
}

static void *run_heavy_jobs(void *context) {
    cut_lookup_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        job *next = TAILQ_FIRST(&pool->heavy.jobs);
        if (!next) {
            pthread_cond_wait(&pool->has_heavy_job, &pool->lock);
            continue;
        }
        dequeue(&pool->heavy, next);
        next->state = RUNNING;
        pthread_mutex_unlock(&pool->lock);
        cut_vocabulary_set_for_thread(next->vocabulary);
        next->status = next->task->run(next->task->context, true, next->task->caller, next->err);
        pthread_mutex_lock(&pool->lock);
        set_state(next, FINISHED);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Returns false if no thread took it in time. */
static bool run_heavy(cut_lookup_pool *pool, job *heavy) {
    pthread_mutex_lock(&pool->lock);
    pthread_cond_signal(&pool->has_heavy_job);
    bool is_taken = pool->heavy.count < MOST_WAITING_HEAVY &&
                    wait_for_turn(pool, &pool->heavy, heavy, pool->request_us / WAIT_DIVISOR);
    while (is_taken && heavy->state != FINISHED)
        pthread_cond_wait(&heavy->has_changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return is_taken;
}

/* Returns false if it found no place. */
static bool run_job(cut_lookup_pool *pool, job *own) {
    const cut_lookup_task *task = own->task;
    if (task->key_count <= MOST_LIGHT_KEYS && task->weight != CUT_KNOWN_HEAVY) {
        if (!take_light_place(pool, own)) return false;
        bool was_light = run_light(pool, own);
        leave_light_place(pool);
        if (was_light) return true;
    }
    if (task->weight != CUT_ONLY_LIGHT) return run_heavy(pool, own);
    own->status = CUT_NO_ROOM;
    return true;
}

cut_status cut_lookup_pool_run(cut_lookup_pool *pool, const cut_lookup_task *task, bool *is_busy,
                               cut_error *err) {
    job own = {.task = task,
               .vocabulary = cut_vocabulary_of_thread(),
               .has_changed = PTHREAD_COND_INITIALIZER,
               .err = err};
    *is_busy = !run_job(pool, &own);
    pthread_cond_destroy(&own.has_changed);
    if (!*is_busy) return own.status;
    return CUT_FAIL(err, CUT_IO,
                    "lookups of many rows or keys have used up their share of the memory; try "
                    "again, or give the service more");
}

cut_status cut_lookup_pool_start(const cut_service_limits *limits, cut_lookup_pool **out,
                                 cut_error *err) {
    cut_lookup_pool *pool = *out = cut_alloc(1, sizeof *pool);
    size_t count = limits->reading.heavy_lookups;
    *pool = (cut_lookup_pool){.request_us = (int64_t)limits->reading.request_ms * 1000,
                              .most_light_rows = (int64_t)limits->reading.light_rows,
                              .threads = {cut_alloc(count, sizeof(cut_thread)), count, count},
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .free_light_places = limits->light_lookups,
                              .has_heavy_job = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&pool->light.jobs);
    TAILQ_INIT(&pool->heavy.jobs);
    cut_status status = CUT_OK;
    CUT_EACH(thread, pool->threads) {
        if (status == CUT_OK)
            status = cut_thread_start(thread, "heavy lookups", run_heavy_jobs, pool, err);
    }
    return status;
}

void cut_lookup_pool_free(cut_lookup_pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->has_heavy_job);
    pthread_mutex_unlock(&pool->lock);
    CUT_EACH(thread, pool->threads) cut_thread_stop(thread);
    free(pool->threads.items);
    free(pool);
}
