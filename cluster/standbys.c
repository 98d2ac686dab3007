#include "cluster/standbys.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cluster/report.h"

#include <xxhash.h>

/* One that is no longer needed stays until every worker has heard who answers in its place. */
#define LINGER_US (2 * CUT_SECOND_US)

typedef struct {
    cut_retrying_task task;
    cut_held_store held;
    cut_health health;
    int64_t needed_us; /* When it last was, by cut_steady_us. */
    atomic_bool has_ended;
} standby;

struct cut_standbys {
    cut_worker *worker;
    cut_shard_table *shard_table;
    pthread_mutex_t lock; /* For the other threads to read `by_shard`. */
    standby **by_shard;   /* Each may be NULL. */
};

static void discard_store(const cut_group *group, uint32_t shard) {
    cut_arena arena = {0};
    cut_store_discard(cut_group_standby_folder(group, shard, &arena));
    cut_arena_free(&arena);
}

static cut_status tend(void *context, cut_error *err) {
    const standby *self = context;
    return self->task.thread.must_stop ? CUT_FAIL(err, CUT_CANCELLED, "cancelled") : CUT_OK;
}

static cut_status follow_once(standby *self, cut_error *err) {
    cut_status status = cut_held_store_open(&self->held, &self->task.observer, err);
    if (status == CUT_OK) {
        cut_retrying_task_succeeds(&self->task);
        status = cut_held_store_run(&self->held, tend, self, err);
        if (status != CUT_OK) cut_service_status_fail(self->held.service_status, status, err);
    }
    return cut_held_store_close(&self->held, status, err);
}

static cut_status follow(cut_retrying_task *task, cut_error *err) {
    standby *self = (standby *)task;
    cut_status status = CUT_OK;
    self->has_ended = false;
    while (status == CUT_OK && !task->thread.must_stop) status = follow_once(self, err);
    self->has_ended = true;
    return status;
}

static void start(cut_standbys *table, uint32_t shard) {
    standby *self = cut_alloc(1, sizeof *self);
    cut_held_store_init(&self->held, table->worker, shard, true);
    self->task = (cut_retrying_task){
        .attempt = follow, .service_status = self->held.service_status, .health = &self->health};
    self->health.event = "standby";
    self->needed_us = cut_steady_us();
    table->worker->standby_count++;
    cut_log(CUT_LOG_INFO, "standby_started", NULL, "%u", shard);
    pthread_mutex_lock(&table->lock);
    table->by_shard[shard] = self;
    pthread_mutex_unlock(&table->lock);
    cut_error err;
    cut_status status = cut_retrying_task_start(&self->task, &err);
    if (status != CUT_OK) cut_service_status_fail(self->held.service_status, status, &err);
}

static void end(cut_standbys *table, uint32_t shard) {
    standby *self = table->by_shard[shard];
    cut_thread_stop(&self->task.thread);
    pthread_mutex_lock(&table->lock);
    table->by_shard[shard] = NULL;
    pthread_mutex_unlock(&table->lock);
    discard_store(&table->worker->group, shard);
    cut_held_store_destroy(&self->held);
    free(self->health.trouble);
    free(self);
    table->worker->standby_count--;
    cut_log(CUT_LOG_INFO, "standby_ended", NULL, "%u", shard);
}

cut_standbys *cut_standbys_new(cut_worker *worker, cut_shard_table *shard_table) {
    cut_standbys *self = cut_alloc(1, sizeof *self);
    *self = (cut_standbys){worker, shard_table, PTHREAD_MUTEX_INITIALIZER,
                           (standby **)cut_alloc(worker->group.shards, sizeof(standby *))};
    return self;
}

void cut_standbys_free(cut_standbys *standbys) {
    if (standbys) free((void *)standbys->by_shard);
    free(standbys);
}

void cut_standbys_end_all(cut_standbys *standbys) {
    const cut_group *group = &standbys->worker->group;
    for (uint32_t shard = 0; shard < group->shards; shard++) {
        if (standbys->by_shard[shard])
            cut_thread_tell_to_stop(&standbys->by_shard[shard]->task.thread);
    }
    for (uint32_t shard = 0; shard < group->shards; shard++)
        standbys->by_shard[shard] ? end(standbys, shard) : discard_store(group, shard);
}

/* The `state` and the `age`, as in a shard's report. */
static json_t *describe(standby *self) {
    if (!self->held.is_open) return json_pack("{s:s}", "state", CUT_RESTORING);
    int64_t age_us = cut_service_status_age(self->held.service_status);
    return json_pack("{s:s,s:I}", "state",
                     age_us == CUT_NOT_CAUGHT_UP ? CUT_CATCHING_UP : CUT_READY, "age",
                     (json_int_t)age_us);
}

json_t *cut_standbys_describe(cut_standbys *standbys) {
    json_t *all = json_object();
    for (uint32_t shard = 0; shard < standbys->worker->group.shards; shard++) {
        standby *self = standbys->by_shard[shard];
        if (!self || self->task.thread.must_stop) continue;
        cut_error number;
        cut_error_set(&number, "%u", shard);
        json_object_set_new(all, number.message, describe(self));
    }
    return all;
}

static uint64_t rank_of(const char *url, uint32_t shard) {
    return XXH3_64bits_withSeed(url, strlen(url), shard);
}

static bool stands_by_ready(const json_t *report, const char *url) {
    const json_t *listed = json_object_get(report, "standbys");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *other = json_array_get(listed, i);
        if (strcmp(cut_report_text(other, "worker"), url) == 0) return cut_report_is_ready(other);
    }
    return false;
}

/* The other workers that come before this one as the shard's standbys. */
typedef struct {
    uint32_t count, ready;
} ahead;

static ahead count_ahead(const cut_worker *worker, json_t *heard, uint32_t shard,
                         const json_t *report) {
    ahead others = {0};
    const char *url = NULL;
    json_t *heartbeat = NULL;
    json_object_foreach(heard, url, heartbeat) {
        if (!json_is_true(json_object_get(heartbeat, "can_stand_by")) ||
            strcmp(url, cut_report_text(report, "worker")) == 0 ||
            rank_of(url, shard) >= rank_of(worker->url, shard))
            continue;
        others.count++;
        others.ready += stands_by_ready(report, url);
    }
    return others;
}

/* Returns whether the shard needs nothing more of this worker. */
static bool tend_shard(cut_standbys *table, json_t *heard, uint32_t shard, const json_t *report) {
    const cut_worker *worker = table->worker;
    uint32_t wanted = cut_group_count_standbys(&worker->group);
    standby *self = table->by_shard[shard];
    ahead others = count_ahead(worker, heard, shard, report);
    bool is_owner = cut_shard_table_owns(table->shard_table, shard);
    bool is_chosen = !is_owner && cut_report_is_ready(report) && others.count < wanted &&
                     strcmp(cut_report_text(report, "worker"), worker->url) != 0;
    if (!self && is_chosen) start(table, shard);
    if (!self) return !is_chosen;
    if (!cut_report_is_ready(report) || (!is_owner && others.ready < wanted))
        self->needed_us = cut_steady_us();
    if (cut_steady_us() - self->needed_us > LINGER_US) cut_thread_tell_to_stop(&self->task.thread);
    if (self->task.thread.must_stop && self->has_ended) {
        end(table, shard);
        return !is_chosen;
    }
    return !is_chosen || stands_by_ready(report, worker->url);
}

bool cut_standbys_tend(cut_standbys *standbys, const json_t *reports) {
    json_t *heard = cut_heartbeats_heard(standbys->worker->heartbeats);
    bool are_ready = true;
    for (uint32_t shard = 0; shard < standbys->worker->group.shards; shard++)
        are_ready &= tend_shard(standbys, heard, shard, json_array_get(reports, shard));
    json_decref(heard);
    return are_ready;
}

cut_held_store *cut_standbys_enter(cut_standbys *standbys, uint32_t shard) {
    pthread_mutex_lock(&standbys->lock);
    standby *self = shard < standbys->worker->group.shards ? standbys->by_shard[shard] : NULL;
    bool has_entered = self && cut_held_store_enter(&self->held, &(cut_error){0}) == CUT_OK;
    pthread_mutex_unlock(&standbys->lock);
    return has_entered ? &self->held : NULL;
}
