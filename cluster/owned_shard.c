#include "cluster/owned_shard.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cluster/erasure.h"
#include "cluster/report.h"

#include "state/holds.h"
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#define LOOK_EVERY_US (CUT_SECOND_US / 50)

static cut_owned_shard *owned_shard_of(cut_retrying_task *task) {
    return ((cut_shard_task *)task)->owned_shard;
}

static cut_status start_task(cut_owned_shard *self, cut_shard_task *task, cut_health *health,
                             cut_status (*attempt)(cut_retrying_task *task, cut_error *err),
                             cut_error *err) {
    *task = (cut_shard_task){
        {.attempt = attempt, .service_status = self->service_status, .health = health}, self};
    return cut_retrying_task_start(&task->task, err);
}

static bool is_confirmed(const cut_owned_shard *self) {
    return !self->fence.is_lost &&
           cut_steady_us() - self->registry_writer.confirmed_us < self->worker->timeout_us;
}

static bool is_ready(cut_owned_shard *self) {
    cut_current_view current = cut_take_current_view(self->service_status);
    cut_view_release(current.view);
    return current.is_ready;
}

static cut_status report(cut_owned_shard *self, cut_error *err) {
    json_t *messages = json_pack(
        "{s:o}", CUT_REPORT, cut_report_of_service_status(self->service_status, self->worker->url));
    cut_snapshot_progress progress;
    if (self->shard == 0 && self->service_status->plan->snapshots.folder &&
        cut_snapshot_progress_read(self->runner.committer.writer, &progress, err) == CUT_OK)
        json_object_set_new(messages, CUT_SNAPSHOT_PROGRESS, cut_snapshot_progress_json(&progress));
    return cut_registry_writer_publish(&self->registry_writer, messages, err);
}

static cut_status keep_reporting(cut_retrying_task *task, cut_error *err) {
    cut_owned_shard *self = owned_shard_of(task);
    int64_t every_us = CUT_MIN(2000 * (int64_t)self->worker->limits.writing.follow_ms,
                               self->worker->timeout_us / 4);
    cut_status status = CUT_OK;
    while (status == CUT_OK && !task->thread.must_stop) {
        bool was_ready = is_ready(self);
        int64_t due_us = cut_steady_us() + every_us;
        status = report(self, err);
        if (status == CUT_OK) cut_retrying_task_succeeds(task);
        while (
            status == CUT_OK && was_ready == is_ready(self) && cut_steady_us() < due_us &&
            cut_thread_nap(&task->thread, was_ready ? due_us - cut_steady_us() : LOOK_EVERY_US)) {
        }
    }
    return status;
}

typedef struct {
    cut_registry_writer *registry_writer;
    const char *url, *key;
    int64_t sink_cut_us;
} publication;

static cut_status publish_manifest(void *context, json_t *manifest, cut_error *err) {
    const publication *at = context;
    json_object_update_new(manifest, json_pack("{s:s,s:I}", "worker", at->url, "sink_cut",
                                               (json_int_t)at->sink_cut_us));
    return cut_registry_writer_publish(at->registry_writer, json_pack("{s:O}", at->key, manifest),
                                       err);
}

static cut_status checkpoint(cut_owned_shard *self, uint32_t store, const cut_observer *observer,
                             cut_error *err) {
    publication publication = {&self->registry_writer, self->worker->url,
                               store == self->shard ? CUT_CHECKPOINT : CUT_COPIED_CHECKPOINT, 0};
    cut_arena arena = {0};
    pthread_mutex_lock(&self->checkpoint_lock);
    cut_checkpoint_places places =
        cut_worker_checkpoint_places(self->worker, store, observer, &arena);
    places.drops_earlier = store == self->shard && self->has_erased;
    cut_status status =
        cut_sink_oldest_cut(self->runner.committer.writer, &publication.sink_cut_us, err);
    if (status == CUT_OK)
        status = cut_checkpoint_save(&places, publish_manifest, &publication, err);
    if (status == CUT_OK && places.drops_earlier) self->has_erased = false;
    pthread_mutex_unlock(&self->checkpoint_lock);
    json_decref((json_t *)places.published);
    cut_arena_free(&arena);
    return status;
}

/* It is done only once a checkpoint has it, or the shard's next owner would bring the rows back. */
static cut_status erase(void *context, cut_erasure *what, cut_buffer *report, cut_error *err) {
    cut_owned_shard *self = context;
    const cut_group *group = &self->worker->group;
    cut_status status = cut_erasure_check_store(group, self->shard, what, err);
    if (status == CUT_OK) status = cut_committer_erase(&self->runner.committer, what, report, err);
    if (status != CUT_OK) return status;
    pthread_mutex_lock(&self->checkpoint_lock);
    self->has_erased = true;
    pthread_mutex_unlock(&self->checkpoint_lock);
    if (checkpoint(self, self->shard, &self->keeper.task.observer, err) == CUT_OK)
        return cut_erasure_check_whole(group, what, err);
    cut_error reason = *err;
    return CUT_FAIL(err, CUT_IO,
                    "the shard's checkpoint still has the rows: %s. Run the command again",
                    reason.message);
}

static cut_status keep_checkpointing(cut_retrying_task *task, cut_error *err) {
    cut_owned_shard *self = owned_shard_of(task);
    const cut_group *group = &self->worker->group;
    int64_t every_us = group->plan->group.checkpoint_every_us;
    cut_status status = CUT_OK;
    while (status == CUT_OK &&
           cut_thread_nap(&task->thread, task->health->trouble ? 0 : every_us)) {
        status = checkpoint(self, self->shard, &task->observer, err);
        if (status == CUT_OK && self->shard == 0 && cut_group_has_copied_nodes(group))
            status = checkpoint(self, group->shards, &task->observer, err);
        if (status == CUT_OK) cut_retrying_task_succeeds(task);
    }
    return status;
}

/* Once the shard registry shows this, it shows all that earlier owners will ever have published. */
static cut_status claim(cut_owned_shard *self, cut_error *err) {
    int64_t number = 0;
    CUT_ASSERT(getrandom(&number, sizeof number, 0) == sizeof number);
    json_t *claiming = cut_report_new(self->service_status->plan, self->worker->url, CUT_RESTORING);
    json_object_set_new(claiming, "claim", json_integer(number));
    cut_status status = cut_registry_writer_publish(&self->registry_writer,
                                                    json_pack("{s:o}", CUT_REPORT, claiming), err);
    for (int64_t deadline_us = cut_steady_us() + 30 * CUT_SECOND_US; status == CUT_OK;) {
        json_t *seen = cut_shard_registry_get(self->worker->registry, self->shard, CUT_REPORT);
        bool is_seen = cut_report_time(seen, "claim") == number;
        json_decref(seen);
        if (is_seen) break;
        if (!cut_thread_nap(&self->keeper.task.thread, LOOK_EVERY_US) ||
            cut_steady_us() > deadline_us)
            status = CUT_FAIL(err, CUT_IO, "its claim does not show in the topic %s",
                              self->worker->group.topic);
    }
    return status;
}

static cut_status start_tasks(cut_owned_shard *self, cut_error *err) {

    cut_status status = start_task(self, &self->reporter, &self->reporting, keep_reporting, err);
    if (status == CUT_OK)
        status = start_task(self, &self->checkpointer, &self->service_status->checkpoints,
                            keep_checkpointing, err);
    return status == CUT_OK ? cut_store_runner_start_outputs(&self->runner, &self->fence, err)
                            : status;
}

static cut_status tend(void *context, cut_error *err) {
    cut_owned_shard *self = context;
    if (self->keeper.task.thread.must_stop) return CUT_FAIL(err, CUT_CANCELLED, "cancelled");
    return cut_worker_tend_store(self->worker, &self->runner, err);
}

static bool is_still_owned(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return is_confirmed(context);
}

/* The next owner then has little to read again. If this fails, it only has more. */
static void hand_over(cut_owned_shard *self) {
    cut_error err;
    cut_status status =
        is_confirmed(self) ? cut_committer_commit(&self->runner.committer, &err) : CUT_CANCELLED;
    if (status == CUT_OK)
        status = checkpoint(self, self->shard, &(cut_observer){self, NULL, is_still_owned}, &err);
    if (status != CUT_OK && status != CUT_CANCELLED)
        cut_log(CUT_LOG_WARNING, "checkpoints", NULL, "%s%s", self->service_status->label,
                err.message);
}

static void close_to_requests(cut_owned_shard *self) {
    self->is_open = false;
    while (self->request_count > 0) usleep(LOOK_EVERY_US);
}

static cut_status end_work(cut_owned_shard *self, cut_status status, cut_error *err) {
    cut_thread_stop(&self->checkpointer.task.thread);
    if (status == CUT_OK) hand_over(self);
    close_to_requests(self);
    cut_thread_stop(&self->reporter.task.thread);
    status = cut_store_runner_stop(&self->runner, status, err);
    cut_store_runner_close(&self->runner);
    return status;
}

static cut_status keep(cut_retrying_task *task, cut_error *err) {
    cut_owned_shard *self = owned_shard_of(task);
    cut_status status = claim(self, err);
    if (status == CUT_OK)
        status = cut_worker_open_store(self->worker, self->shard, &self->runner,
                                       self->service_status, &task->observer, err);
    if (status == CUT_OK) {
        cut_retrying_task_succeeds(task);
        self->is_open = true;
        status = start_tasks(self, err);
        if (status == CUT_OK)
            status =
                cut_store_runner_run(&self->runner, (cut_runner_hooks){self, tend, erase}, err);
        if (status != CUT_OK) cut_service_status_fail(self->service_status, status, err);
    }
    return end_work(self, status, err);
}

cut_owned_shard *cut_owned_shard_start(const cut_worker *worker, uint32_t shard) {
    cut_owned_shard *self = cut_alloc(1, sizeof *self);
    *self = (cut_owned_shard){
        .worker = worker,
        .shard = shard,
        .fence = {worker->consumer, worker->group.topic, (int32_t)shard, false},
        .registry_writer = {&worker->group, &self->fence, .lock = PTHREAD_MUTEX_INITIALIZER},
        .service_status = cut_service_status_new(worker->group.plan, worker->frontend->clock),
        .checkpoint_lock = PTHREAD_MUTEX_INITIALIZER,
        .keeping.event = "shard",
        .reporting.event = "reports"};
    self->service_status->frontend = worker->frontend;
    self->service_status->copied = worker->copied;
    (void)snprintf(self->service_status->label, sizeof self->service_status->label,
                   "shard %u: ", shard);
    cut_error err;
    cut_status status = start_task(self, &self->keeper, &self->keeping, keep, &err);
    if (status != CUT_OK) cut_service_status_fail(self->service_status, status, &err);
    return self;
}

/* A worker that was frozen has yet to learn that it has lost the shard. But its last report is then
 * long past, too. */
cut_status cut_owned_shard_enter(cut_owned_shard *owned_shard, cut_error *err) {
    owned_shard->request_count++;
    const char *why = !owned_shard->is_open ? "is moving"
                      : !is_confirmed(owned_shard)
                          ? "is on a worker that is out of touch with Kafka"
                          : NULL;
    if (!why) return CUT_OK;
    owned_shard->request_count--;
    return CUT_FAIL(err, CUT_IO, "shard %u %s; try again shortly", owned_shard->shard, why);
}

void cut_owned_shard_leave(cut_owned_shard *owned_shard) { owned_shard->request_count--; }

void cut_owned_shard_tell_to_end(cut_owned_shard *owned_shard, bool is_lost) {
    owned_shard->fence.is_lost = is_lost;
    cut_thread_tell_to_stop(&owned_shard->keeper.task.thread);
}

void cut_owned_shard_wait(cut_owned_shard *owned_shard) {
    cut_thread_stop(&owned_shard->keeper.task.thread);
}

void cut_owned_shard_free(cut_owned_shard *owned_shard) {
    cut_error ignored; /* The others would notice its silence anyway. */
    if (is_confirmed(owned_shard))
        cut_registry_writer_publish(
            &owned_shard->registry_writer,
            json_pack("{s:o}", CUT_REPORT,
                      cut_report_new(owned_shard->service_status->plan, NULL, CUT_UNOWNED)),
            &ignored);
    cut_registry_writer_close(&owned_shard->registry_writer);
    cut_service_status_free(owned_shard->service_status);
    free(owned_shard->keeping.trouble);
    free(owned_shard->reporting.trouble);
    free(owned_shard);
}
