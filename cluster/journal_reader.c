#include "cluster/journal_reader.h"

#include "base/json.h"
#include "base/timestamp.h"
#include "cluster/erasure_entry.h"
#include "cluster/recorded_entry.h"
#include "cluster/retries.h"

enum { MEMORY_BYTES = 16 << 20, WAIT_MS = 50, MOST_ENTRIES = 256, MOST_OUTCOMES = 4 };
#define LOOK_EVERY_US (CUT_SECOND_US / 50)
/* A restart applies recorded rows again from the note, which adds none twice. */
#define SAVE_EVERY_US (2 * CUT_SECOND_US)

static cut_committer *committer_of(const cut_journal_reader *self) {
    return &self->runner->committer;
}

static bool is_of_copied(const cut_journal_reader *self) {
    return self->store == self->worker->group.shards;
}

static cut_status load_note(cut_journal_reader *self, cut_error *err) {
    cut_arena arena = {0};
    cut_notes notes;
    self->own = (cut_journal_note){.last_erasure = -1, .last_epoch_rise = -1};
    cut_status status =
        cut_writer_read_notes(committer_of(self)->writer, CUT_NOTE_JOURNAL, &arena, &notes, err);
    if (status == CUT_OK && notes.count > 0) {
        cut_wire wire = {.rest = notes.items->bytes};
        cut_wire_copy(&wire, &self->own, sizeof self->own);
        if (wire.damaged) status = CUT_DAMAGED(err, "its note of the journal");
    }
    self->saved = self->own;
    self->position.next = self->own.next;
    cut_arena_free(&arena);
    return status;
}

static cut_status save_note(cut_journal_reader *self, cut_error *err) {
    cut_status status = cut_committer_commit(committer_of(self), err);
    if (status == CUT_OK)
        status = cut_writer_put_note(committer_of(self)->writer, CUT_NOTE_JOURNAL, 0,
                                     (cut_bytes){(const char *)&self->own, sizeof self->own}, err);
    if (status != CUT_OK) return status;
    pthread_mutex_lock(&self->lock);
    self->saved = self->own;
    pthread_mutex_unlock(&self->lock);
    cut_journal_move_position(self->worker->journal, &self->position, self->own.next);
    return CUT_OK;
}

static cut_status wait_for_sources(cut_journal_reader *self, int64_t offset, cut_error *err) {
    int64_t read_us = cut_steady_us();
    cut_status status = save_note(self, err);
    while (status == CUT_OK &&
           (cut_committer_sources_caught_up(committer_of(self)) < read_us ||
            (!is_of_copied(self) && self->worker->copied_reader->position.next <= offset))) {
        if (!cut_thread_nap(&self->task.thread, LOOK_EVERY_US))
            status = CUT_FAIL(err, CUT_CANCELLED, "cancelled");
    }
    return status == CUT_OK ? cut_committer_commit(committer_of(self), err) : status;
}

static void keep_outcome(cut_journal_reader *self, int64_t offset, const cut_erasure *done) {
    pthread_mutex_lock(&self->lock);
    if (json_array_size(self->outcomes) == MOST_OUTCOMES) json_array_remove(self->outcomes, 0);
    json_array_append_new(self->outcomes,
                          cut_erasure_outcome(self->worker->group.plan, done, offset));
    pthread_mutex_unlock(&self->lock);
}

/* They would keep the keys for a sink that a standby never runs. */
static cut_status drop_notes_for_sink(cut_writer *writer, cut_error *err) {
    cut_arena arena = {0};
    cut_notes notes;
    cut_status status = cut_writer_read_notes(writer, CUT_NOTE_FORGOTTEN, &arena, &notes, err);
    if (status == CUT_OK) status = cut_writer_erase_notes(writer, CUT_NOTE_FORGOTTEN, &notes, err);
    cut_arena_free(&arena);
    return status;
}

static cut_status erase(cut_journal_reader *self, cut_wire *wire, int64_t offset, cut_error *err) {
    const cut_plan *plan = self->worker->group.plan;
    cut_slice **reach = cut_reach_new(plan);
    cut_buffer report = {0};
    cut_erasure what;
    /* A graph that cannot read the order is no reason to end a worker that can still answer. */
    cut_status status = cut_wire_erasure(wire, plan, reach, &what, err) == CUT_OK ? CUT_OK : CUT_IO;
    if (status == CUT_OK && !wire->damaged)
        status = cut_committer_erase(committer_of(self), &what, &report, err);
    if (status == CUT_OK && self->is_standby)
        status = drop_notes_for_sink(committer_of(self)->writer, err);
    cut_served_log *log = self->worker->frontend->served_log;
    if (status == CUT_OK && !wire->damaged && log && is_of_copied(self) &&
        what.kind == CUT_ERASE_ENTITIES)
        cut_served_log_erase_in_group(log, &what, offset);
    if (status == CUT_OK && !wire->damaged) {
        keep_outcome(self, offset, &what);
        self->own.last_erasure = offset;
    }
    cut_erasure_free(&what);
    cut_buffer_free(&report);
    cut_reach_free(plan, reach);
    return status;
}

static uint64_t epoch_of(const cut_journal_reader *self) {
    cut_view *view = cut_take_current_view(committer_of(self)->service_status).view;
    uint64_t epoch = cut_store_measure(view->store).epoch;
    cut_view_release(view);
    return epoch;
}

static cut_status raise_epoch(void *context, cut_writer *writer, cut_error *err) {
    (void)context, (void)err;
    cut_writer_raise_epoch(writer);
    return CUT_OK;
}

static cut_status carry_out(cut_journal_reader *self, uint64_t kind, cut_wire *wire, int64_t offset,
                            cut_error *err) {
    const cut_worker *worker = self->worker;
    cut_retry_setup retry = {&worker->group, self->runner,
                             self->is_standby ? NULL : worker->journal, &self->task.observer};
    wire->damaged |= kind > CUT_ENTRY_RETRIED_ROWS;
    if (kind == CUT_ENTRY_ERASURE) return erase(self, wire, offset, err);
    if (kind == CUT_ENTRY_RETRY) return cut_retry_rejects(&retry, offset, err);
    return wire->damaged
               ? CUT_OK
               : cut_retried_rows_apply(committer_of(self), wire, self->own.last_erasure, err);
}

/* A shard's sink goes by the shard's own epoch, so that follows the copied nodes'. */
static cut_status apply_order(cut_journal_reader *self, uint64_t kind, cut_wire *wire,
                              int64_t offset, cut_error *err) {
    uint64_t epoch = epoch_of(self);
    cut_status status = wait_for_sources(self, offset, err);
    if (status == CUT_OK) status = carry_out(self, kind, wire, offset, err);
    if (epoch_of(self) != epoch) self->own.last_epoch_rise = offset;
    if (status != CUT_OK || wire->damaged || is_of_copied(self)) return status;
    return cut_journal_reader_saved(self->worker->copied_reader).last_epoch_rise >= offset
               ? cut_committer_change(committer_of(self), raise_epoch, NULL, err)
               : CUT_OK;
}

static cut_status apply(cut_journal_reader *self, const rd_kafka_message_t *message, bool *has_rows,
                        cut_error *err) {
    const char *topic = self->worker->group.journal_topic;
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) return CUT_OK;
    if (message->err)
        return CUT_FAIL(err, CUT_IO, "cannot read %s: %s", topic, rd_kafka_message_errstr(message));
    cut_wire wire = {.rest = {message->payload ? message->payload : "", message->len}};
    uint64_t kind = cut_wire_number(&wire);
    bool is_order = kind != CUT_ENTRY_RECORDED_ROWS;
    cut_status status = is_order
                            ? apply_order(self, kind, &wire, message->offset, err)
                            : cut_recorded_entry_apply(committer_of(self), &wire, message->offset,
                                                       &self->own.next_date_us, has_rows, err);
    if (status == CUT_OK && wire.damaged)
        return CUT_FAIL(err, CUT_IO,
                        "%s@%ld is not from a worker of this release; upgrade this one or, if "
                        "another program wrote it, give the group a new name",
                        topic, (long)message->offset);
    if (status != CUT_OK) return status;
    self->own.next = message->offset + 1;
    return is_order ? save_note(self, err) : CUT_OK;
}

/* Entries that have come together share one commit. */
static cut_status apply_waiting(cut_journal_reader *self, cut_kafka_client *client,
                                cut_error *err) {
    cut_status status = CUT_OK;
    bool has_rows = false;
    for (size_t count = 0; status == CUT_OK && count < MOST_ENTRIES; count++) {
        rd_kafka_message_t *message =
            rd_kafka_consume_queue(client->queue, count == 0 ? WAIT_MS : 0);
        if (!message) break;
        status = apply(self, message, &has_rows, err);
        rd_kafka_message_destroy(message);
    }
    rd_kafka_poll(client->handle, 0);
    cut_error ignored; /* The service status keeps it. */
    if (has_rows &&
        cut_committer_commit(committer_of(self), status == CUT_OK ? err : &ignored) != CUT_OK)
        return CUT_IO;
    if (self->own.next != self->position.next)
        cut_journal_move_position(self->worker->journal, &self->position, self->own.next);
    return status;
}

static cut_status check_extent(cut_journal_reader *self, cut_journal_extent extent,
                               cut_error *err) {
    const cut_worker *worker = self->worker;
    if (self->own.next >= extent.first && self->own.next <= extent.end) return CUT_OK;
    self->is_outdated = self->own.next < extent.first &&
                        cut_worker_checkpointed_offset(worker, self->store) >= extent.first;
    if (self->is_outdated) return CUT_CANCELLED;
    return CUT_FAIL(err, CUT_IO,
                    "%s has lost its messages from offset %ld, and no checkpoint has them; give "
                    "the group a new name",
                    worker->group.journal_topic, (long)CUT_MIN(self->own.next, extent.end));
}

/* Entries are deleted only once all copied nodes have a checkpoint, so with none, those that are
 * gone were not for them. */
static void skip_deleted(cut_journal_reader *self, cut_journal_extent extent) {
    json_t *manifest = cut_worker_manifest(self->worker, self->store);
    if (!manifest && self->own.next < extent.first) {
        self->own.next = extent.first;
        cut_journal_move_position(self->worker->journal, &self->position, extent.first);
    }
    json_decref(manifest);
}

/* The extent must be from after the store was opened, since its note may be newer than any before.
 */
static cut_status wait_for_probe(cut_journal_reader *self, cut_error *err) {
    cut_journal *journal = self->worker->journal;
    int64_t start_us = cut_steady_us();
    cut_journal_extent extent = cut_journal_last_extent(journal);
    while (extent.asked_us == 0 || (extent.end < self->own.next && extent.asked_us < start_us)) {
        if (self->task.thread.must_stop) return CUT_FAIL(err, CUT_CANCELLED, "cancelled");
        cut_journal_wait(journal, extent);
        extent = cut_journal_last_extent(journal);
    }
    bool may_have_missed_rows =
        self->position.has_caught_up && cut_group_has_copied_nodes(&self->worker->group);
    if (is_of_copied(self) && !may_have_missed_rows) skip_deleted(self, extent);
    return CUT_OK;
}

typedef struct {
    cut_group_reader consumer;
    bool is_fetching;
    cut_source_split split;
    cut_partition_end goal;
    int64_t save_due_us;
} following;

static cut_status start_fetching(cut_journal_reader *self, following *at, cut_error *err) {
    const cut_group *group = &self->worker->group;
    cut_kafka_client *client = &at->consumer.client;
    cut_status status = cut_group_read(group, group->journal_topic, MEMORY_BYTES,
                                       &self->task.observer, &at->consumer, err);
    if (status != CUT_OK) return status;
    CUT_ASSERT(rd_kafka_consume_start_queue(client->topic, 0, self->own.next, client->queue) == 0);
    at->is_fetching = true;
    return CUT_OK;
}

static void show_progress(cut_journal_reader *self, following *at, cut_journal_extent extent) {
    cut_source_split_measure(&at->split, self->own.next,
                             (cut_partition_end){extent.end, extent.asked_us}, &at->goal);
    if (at->split.caught_up_us == 0) return;
    self->position.has_caught_up = true;
    committer_of(self)->journal_caught_up_us = at->split.caught_up_us;
    if (at->split.lag == 0) cut_retrying_task_succeeds(&self->task);
}

static cut_status step(cut_journal_reader *self, following *at, cut_error *err) {
    cut_journal_extent extent = cut_journal_last_extent(self->worker->journal);
    cut_status status = check_extent(self, extent, err);
    if (status != CUT_OK) return status;
    show_progress(self, at, extent);
    if (!at->is_fetching && self->own.next < extent.end) return start_fetching(self, at, err);
    if (at->is_fetching) status = apply_waiting(self, &at->consumer.client, err);
    if (!at->is_fetching) cut_journal_wait(self->worker->journal, extent);
    if (status != CUT_OK || self->own.next == self->saved.next || cut_steady_us() < at->save_due_us)
        return status;
    at->save_due_us = cut_steady_us() + SAVE_EVERY_US;
    return save_note(self, err);
}

static cut_status attempt(cut_retrying_task *task, cut_error *err) {
    cut_journal_reader *self = (cut_journal_reader *)task;
    following at = {0};
    cut_status status = wait_for_probe(self, err);
    while (status == CUT_OK && !task->thread.must_stop) status = step(self, &at, err);
    if (at.is_fetching) rd_kafka_consume_stop(at.consumer.client.topic, 0);
    cut_kafka_client_close(&at.consumer.client);
    return self->is_outdated ? CUT_OK : status;
}

cut_status cut_journal_reader_start(cut_journal_reader *reader, const cut_worker *worker,
                                    cut_store_runner *runner, uint32_t store, bool is_standby,
                                    cut_error *err) {
    *reader = (cut_journal_reader){.task = {.attempt = attempt,
                                            .service_status = runner->committer.service_status,
                                            .health = &reader->health},
                                   .worker = worker,
                                   .runner = runner,
                                   .store = store,
                                   .is_standby = is_standby,
                                   .health.event = "journal",
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .outcomes = json_array()};
    cut_status status = load_note(reader, err);
    cut_journal_add_position(worker->journal, &reader->position);
    return status == CUT_OK ? cut_retrying_task_start(&reader->task, err) : status;
}

void cut_journal_reader_stop(cut_journal_reader *reader) {
    if (!reader->outcomes) return;
    cut_thread_stop(&reader->task.thread);
    cut_journal_remove_position(reader->worker->journal, &reader->position);
    json_decref(reader->outcomes);
    reader->outcomes = NULL;
    free(reader->health.trouble);
}

cut_journal_note cut_journal_reader_saved(cut_journal_reader *reader) {
    pthread_mutex_lock(&reader->lock);
    cut_journal_note note = reader->saved;
    pthread_mutex_unlock(&reader->lock);
    return note;
}

json_t *cut_journal_reader_outcomes(cut_journal_reader *reader) {
    pthread_mutex_lock(&reader->lock);
    json_t *outcomes = json_deep_copy(reader->outcomes);
    pthread_mutex_unlock(&reader->lock);
    return outcomes;
}
