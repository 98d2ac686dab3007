#include "cluster/owned_shard.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cluster/report.h"
#include "state/holds.h"

#include <sys/random.h>

#define LOOK_EVERY_US (CUT_SECOND_US / 50)
#define ERASURE_LOOK_EVERY_US (CUT_SECOND_US / 10)
#define LONGEST_TRIM_AFTER_US (3600 * CUT_SECOND_US)
enum { TRIM_AFTER_CHECKPOINTS = 60 };

static cut_owned_shard *owned_shard_of(cut_retrying_task *task) {
    return ((cut_shard_task *)task)->owned_shard;
}

static cut_status start_task(cut_owned_shard *self, cut_shard_task *task, cut_health *health,
                             cut_status (*attempt)(cut_retrying_task *task, cut_error *err),
                             cut_error *err) {
    *task = (cut_shard_task){
        {.attempt = attempt, .service_status = self->held.service_status, .health = health}, self};
    return cut_retrying_task_start(&task->task, err);
}

static bool is_confirmed(const cut_owned_shard *self) {
    return !self->fence.is_lost &&
           cut_steady_us() - self->registry_writer.confirmed_us < self->held.worker->timeout_us;
}

static bool is_ready(cut_owned_shard *self) {
    cut_current_view current = cut_take_current_view(self->held.service_status);
    cut_view_release(current.view);
    return current.is_ready;
}

static bool checkpoints_copied(const cut_owned_shard *self) {
    return self->held.number == 0 && cut_worker_checkpoints_copied(self->held.worker);
}

static cut_status report(cut_owned_shard *self, cut_error *err) {
    const cut_worker *worker = self->held.worker;
    json_t *own =
        cut_report_of_service_status(&worker->group, self->held.service_status, worker->url);
    int64_t copied_offset = checkpoints_copied(self) ? self->copied_offset : INT64_MAX;
    json_object_set_new(own, "checkpointed",
                        json_integer(CUT_MIN((int64_t)self->checkpointed_offset, copied_offset)));
    json_t *messages = json_pack("{s:o}", CUT_REPORT, own);
    cut_snapshot_progress progress;
    if (self->held.number == 0 && self->held.service_status->plan->snapshots.folder &&
        cut_snapshot_progress_read(self->held.runner.committer.writer, &progress, err) == CUT_OK)
        json_object_set_new(messages, CUT_SNAPSHOT_PROGRESS, cut_snapshot_progress_json(&progress));
    return cut_registry_writer_publish(&self->registry_writer, messages, err);
}

static cut_status keep_reporting(cut_retrying_task *task, cut_error *err) {
    cut_owned_shard *self = owned_shard_of(task);
    int64_t every_us = CUT_MIN(2000 * (int64_t)self->held.worker->limits.writing.follow_ms,
                               self->held.worker->timeout_us / 4);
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
    const char *key;
    json_t *additions; /* To the manifest. */
} publication;

static cut_status publish_manifest(void *context, json_t *manifest, cut_error *err) {
    const publication *at = context;
    json_object_update(manifest, at->additions);
    return cut_registry_writer_publish(at->registry_writer, json_pack("{s:O}", at->key, manifest),
                                       err);
}

/* The reader is that of the shard or of the copied nodes, and *offset that of its last checkpoint.
 */
static cut_status checkpoint(cut_owned_shard *self, cut_journal_reader *reader,
                             _Atomic int64_t *offset, const cut_observer *observer,
                             cut_error *err) {
    const cut_worker *worker = self->held.worker;
    cut_journal_note note = cut_journal_reader_saved(reader);
    /* This worker's copied nodes may be behind those of the shard's last owner. */
    if (note.next < *offset) return CUT_OK;
    int64_t sink_cut_us = 0;
    cut_status status = cut_sink_oldest_cut(self->held.runner.committer.writer, &sink_cut_us, err);
    publication publication = {&self->registry_writer,
                               reader->store == self->held.number ? CUT_CHECKPOINT
                                                                  : CUT_COPIED_CHECKPOINT,
                               json_pack("{s:s,s:I,s:I,s:o}", "worker", worker->url, "sink_cut",
                                         (json_int_t)sink_cut_us, "journal", (json_int_t)note.next,
                                         "erasures", cut_journal_reader_outcomes(reader))};
    cut_arena arena = {0};
    cut_checkpoint_places places =
        cut_worker_checkpoint_places(worker, reader->store, observer, &arena);
    places.drops_earlier = note.last_erasure >= *offset;
    if (status == CUT_OK)
        status = cut_checkpoint_save(&places, publish_manifest, &publication, err);
    if (status == CUT_OK) *offset = note.next;
    json_decref(publication.additions);
    json_decref((json_t *)places.published);
    cut_arena_free(&arena);
    return status;
}

/* An erasure is not done while a checkpoint still has the rows. */
static bool has_erased_since(cut_journal_reader *reader, int64_t checkpointed_offset) {
    return cut_journal_reader_saved(reader).last_erasure >= checkpointed_offset;
}

/* Entries stay for a while beyond the checkpoints, so that a worker which was away can read on. */
static cut_status trim_journal(cut_owned_shard *self, cut_error *err) {
    const cut_worker *worker = self->held.worker;
    if (self->held.number > 0 || cut_steady_us() < self->trim_due_us) return CUT_OK;
    int64_t offset = self->trim_offset;
    self->trim_offset = cut_worker_first_needed_offset(worker);
    int64_t every_us = worker->group.plan->group.checkpoint_every_us;
    self->trim_due_us =
        cut_steady_us() +
        TRIM_AFTER_CHECKPOINTS * CUT_MIN(every_us, LONGEST_TRIM_AFTER_US / TRIM_AFTER_CHECKPOINTS);
    return offset > cut_journal_last_extent(worker->journal).first
               ? cut_journal_trim(worker->journal, worker->consumer, offset, err)
               : CUT_OK;
}

static cut_status keep_checkpointing(cut_retrying_task *task, cut_error *err) {
    cut_owned_shard *self = owned_shard_of(task);
    cut_journal_reader *own = &self->held.journal_reader;
    cut_journal_reader *copied = self->held.worker->copied_reader;
    int64_t every_us = self->held.worker->group.plan->group.checkpoint_every_us;
    int64_t due_us = cut_steady_us() + (task->health->trouble ? 0 : every_us);
    cut_status status = CUT_OK;
    while (status == CUT_OK && cut_thread_nap(&task->thread, ERASURE_LOOK_EVERY_US)) {
        bool is_due = cut_steady_us() >= due_us;
        if (is_due || has_erased_since(own, self->checkpointed_offset))
            status = checkpoint(self, own, &self->checkpointed_offset, &task->observer, err);
        if (status == CUT_OK && checkpoints_copied(self) &&
            (is_due || has_erased_since(copied, self->copied_offset)))
            status = checkpoint(self, copied, &self->copied_offset, &task->observer, err);
        if (status != CUT_OK || !is_due) continue;
        status = trim_journal(self, err);
        if (status == CUT_OK) cut_retrying_task_succeeds(task);
        due_us = cut_steady_us() + every_us;
    }
    return status;
}

/* Once the shard registry shows this, it shows all that earlier owners will ever have published. */
static cut_status claim(cut_owned_shard *self, cut_error *err) {
    int64_t number = 0;
    CUT_ASSERT(getrandom(&number, sizeof number, 0) == sizeof number);
    json_t *claiming =
        cut_report_new(&self->held.worker->group, self->held.worker->url, CUT_RESTORING);
    json_object_set_new(claiming, "claim", json_integer(number));
    cut_status status = cut_registry_writer_publish(&self->registry_writer,
                                                    json_pack("{s:o}", CUT_REPORT, claiming), err);
    for (int64_t deadline_us = cut_steady_us() + 30 * CUT_SECOND_US; status == CUT_OK;) {
        json_t *seen =
            cut_shard_registry_get(self->held.worker->registry, self->held.number, CUT_REPORT);
        bool is_seen = cut_report_time(seen, "claim") == number;
        json_decref(seen);
        if (is_seen) break;
        if (!cut_thread_nap(&self->keeper.task.thread, LOOK_EVERY_US) ||
            cut_steady_us() > deadline_us)
            status = CUT_FAIL(err, CUT_IO, "its claim does not show in the topic %s",
                              self->held.worker->group.topic);
    }
    return status;
}

static cut_status start_tasks(cut_owned_shard *self, cut_error *err) {

    cut_status status = start_task(self, &self->reporter, &self->reporting, keep_reporting, err);
    if (status == CUT_OK)
        status = start_task(self, &self->checkpointer, &self->held.service_status->checkpoints,
                            keep_checkpointing, err);
    return status == CUT_OK ? cut_store_runner_start_outputs(&self->held.runner, &self->fence, err)
                            : status;
}

static cut_status tend(void *context, cut_error *err) {
    const cut_owned_shard *self = context;
    return self->keeper.task.thread.must_stop ? CUT_FAIL(err, CUT_CANCELLED, "cancelled") : CUT_OK;
}

static bool is_still_owned(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return is_confirmed(context);
}

/* The next owner then has little to read again. If this fails, it only has more. */
static void hand_over(cut_owned_shard *self) {
    cut_error err;
    cut_status status = is_confirmed(self)
                            ? cut_committer_commit(&self->held.runner.committer, &err)
                            : CUT_CANCELLED;
    if (status == CUT_OK)
        status = checkpoint(self, &self->held.journal_reader, &self->checkpointed_offset,
                            &(cut_observer){self, NULL, is_still_owned}, &err);
    if (status != CUT_OK && status != CUT_CANCELLED)
        cut_log(CUT_LOG_WARNING, "checkpoints", NULL, "%s%s", self->held.service_status->label,
                err.message);
}

static cut_status end_work(cut_owned_shard *self, cut_status status, cut_error *err) {
    cut_thread_stop(&self->checkpointer.task.thread);
    if (status == CUT_OK && !cut_held_store_is_outdated(&self->held)) hand_over(self);
    self->held.is_open = false;
    cut_thread_stop(&self->reporter.task.thread);
    return cut_held_store_close(&self->held, status, err);
}

/* Two workers with different slices may have started a new group at the same moment. */
static cut_status check_slice(const cut_owned_shard *self, cut_error *err) {
    const cut_worker *worker = self->held.worker;
    json_t *last = cut_shard_registry_get(worker->registry, self->held.number, CUT_REPORT);
    bool is_same = !last || cut_report_has_slice(last, worker->group.slice_digest);
    json_decref(last);
    return is_same ? CUT_OK : CUT_FAIL(err, CUT_BAD_REQUEST, CUT_OTHER_SLICE);
}

static cut_status keep_once(cut_owned_shard *self, cut_error *err) {
    const cut_worker *worker = self->held.worker;
    cut_retrying_task *task = &self->keeper.task;
    cut_status status = check_slice(self, err);
    if (status == CUT_OK) status = claim(self, err);
    self->checkpointed_offset = cut_worker_checkpointed_offset(worker, self->held.number);
    self->copied_offset = cut_worker_checkpointed_offset(worker, worker->group.shards);
    if (status == CUT_OK) status = cut_held_store_open(&self->held, &task->observer, err);
    if (status == CUT_OK) {
        cut_retrying_task_succeeds(task);
        status = start_tasks(self, err);
        if (status == CUT_OK) status = cut_held_store_run(&self->held, tend, self, err);
        if (status != CUT_OK) cut_service_status_fail(self->held.service_status, status, err);
    }
    return end_work(self, status, err);
}

static cut_status keep(cut_retrying_task *task, cut_error *err) {
    cut_status status = CUT_OK;
    while (status == CUT_OK && !task->thread.must_stop)
        status = keep_once(owned_shard_of(task), err);
    return status;
}

cut_owned_shard *cut_owned_shard_start(const cut_worker *worker, uint32_t shard) {
    cut_owned_shard *self = cut_alloc(1, sizeof *self);
    *self = (cut_owned_shard){
        .fence = {worker->consumer, worker->group.topic, (int32_t)shard, false},
        .registry_writer = {&worker->group, &self->fence, .lock = PTHREAD_MUTEX_INITIALIZER},
        .keeping.event = "shard",
        .reporting.event = "reports"};
    cut_held_store_init(&self->held, worker, shard, false);
    cut_error err;
    cut_status status = start_task(self, &self->keeper, &self->keeping, keep, &err);
    if (status != CUT_OK) cut_service_status_fail(self->held.service_status, status, &err);
    return self;
}

/* A worker that was frozen has yet to learn that it has lost the shard. But its last report is then
 * long past, too. */
cut_status cut_owned_shard_enter(cut_owned_shard *owned_shard, cut_error *err) {
    cut_held_store *held = &owned_shard->held;
    if (!held->is_open || is_confirmed(owned_shard)) return cut_held_store_enter(held, err);
    return CUT_FAIL(err, CUT_IO,
                    "shard %u is on a worker that is out of touch with Kafka; try again shortly",
                    held->number);
}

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
                      cut_report_new(&owned_shard->held.worker->group, NULL, CUT_UNOWNED)),
            &ignored);
    cut_registry_writer_close(&owned_shard->registry_writer);
    cut_held_store_destroy(&owned_shard->held);
    free(owned_shard->keeping.trouble);
    free(owned_shard->reporting.trouble);
    free(owned_shard);
}
