#include "service/source_reader.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "engine/load/pipeline.h"

#define TELL_EVERY_US (5 * CUT_SECOND_US)
#define LOG_EVERY_US (60 * CUT_SECOND_US)

/* The reason is left out, since it may quote a value. */
static void log_rejects(cut_source_reader *self, const cut_source_batch *batch) {
    if (batch->reject_count == 0 ||
        cut_clock_steady(self->task.service_status->clock) < self->log_due_us)
        return;
    self->log_due_us = cut_clock_steady(self->task.service_status->clock) + LOG_EVERY_US;
    cut_log(CUT_LOG_WARNING, "quarantined", self->node->name,
            "bad records are being quarantined, such as %s; `cutline rejects` shows why",
            batch->rejects[0].where);
}

static cut_status tell_lag_monitors(cut_source_reader *self, cut_source *source, cut_error *err) {
    if (!cut_source_tells_of_commits(source) ||
        cut_clock_steady(self->task.service_status->clock) < self->tell_due_us)
        return CUT_OK;
    self->tell_due_us = cut_clock_steady(self->task.service_status->clock) + TELL_EVERY_US;
    cut_status status = cut_committer_commit(self->task.committer, err);
    if (status == CUT_OK) cut_source_committed(source);
    return status;
}

/* A source that fails again at the same record has not recovered in between. */
static bool shows_progress(const cut_source_batch *batch) {
    return batch->records > 0 || cut_batch_is_caught_up(batch);
}

cut_status cut_source_reader_store(cut_source_reader *source_reader, const cut_source_batch *batch,
                                   cut_streams *streams, cut_error *err) {
    cut_status status = cut_committer_add(source_reader->task.committer, source_reader->node, batch,
                                          streams, source_reader->options.follow_ms > 0, err);
    if (status != CUT_OK) return status;
    cut_retrying_task *task = &source_reader->task;
    if (batch->stall) {
        cut_service_status_set_trouble(task->service_status, task->health, batch->stall);
    } else if (shows_progress(batch)) {
        cut_retrying_task_succeeds(task);
    }
    log_rejects(source_reader, batch);
    return CUT_OK;
}

cut_status cut_source_reader_read(cut_source_reader *source_reader, cut_streams *streams,
                                  cut_error *err) {
    cut_retrying_task *task = &source_reader->task;
    cut_source *source = NULL;
    cut_status status = cut_pipeline_open_source(task->service_status->plan, source_reader->node,
                                                 streams, &source_reader->options, &source, err);
    for (cut_source_batch batch = {.at_end = !source}; status == CUT_OK && !batch.at_end;) {
        status = cut_progress(&task->observer, "reading", 0, -1, err);
        if (status == CUT_OK) status = cut_source_read(source, &batch, err);
        if (status == CUT_OK) status = cut_source_reader_store(source_reader, &batch, streams, err);
        if (status == CUT_OK) status = tell_lag_monitors(source_reader, source, err);
    }
    cut_source_free(source);
    return status;
}

static cut_status attempt(cut_retrying_task *task, cut_error *err) {
    cut_source_reader *self = (cut_source_reader *)task;
    cut_source_options *options = &self->options;
    const cut_source_spec *spec = &self->node->source;
    cut_streams streams = {0};
    cut_committer_copy_streams(task->committer, self->node, &streams);
    cut_status status = CUT_OK;
    while (status == CUT_OK && options->address < spec->addresses.count) {
        bool is_last = options->address + 1 == spec->addresses.count;
        bool is_given = cut_node_is_pushed(self->node) ||
                        cut_names_table(spec->addresses.items[options->address].uri);
        options->follow_ms = is_last ? self->follow_ms : 0;
        if (!is_given) status = self->way.read(self, &streams, err);
        options->address += status == CUT_OK && (is_given || !is_last);
    }
    if (status == CUT_OK) cut_committer_skip_node(task->committer, self->node);
    cut_streams_free(&streams);
    return status;
}

cut_status cut_source_reader_start(cut_source_reader *source_reader, cut_committer *committer,
                                   const cut_node *node, cut_way_to_read way,
                                   const cut_limits *limits, cut_error *err) {
    *source_reader = (cut_source_reader){
        .task = {.attempt = attempt,
                 .service_status = committer->service_status,
                 .committer = committer,
                 .health = &committer->service_status->nodes[node->index].health},
        .node = node,
        .way = way,
        .history = cut_stored_history_of(committer->writer, cut_committer_views(committer),
                                         &source_reader->task.observer),
        .follow_ms = limits->follow_ms,
        .options = {.memory_bytes = limits->source_bytes,
                    .batch_rows = limits->source_rows,
                    .observer = &source_reader->task.observer,
                    .history = &source_reader->history.history,
                    .keeps_both = committer->keeps_both && committer->keeps_both[node->index],
                    .keep = cut_node_why_whole(node) ? NULL : cut_writer_slice(committer->writer)}};
    return cut_retrying_task_start(&source_reader->task, err);
}
