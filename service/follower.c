#include "service/follower.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "engine/load/pipeline.h"

#define TELL_EVERY_US (5 * CUT_SECOND_US)
#define LOG_EVERY_US (60 * CUT_SECOND_US)

/* The reason is left out, since it may quote a value. */
static void log_rejects(cut_follower *self, const cut_source_batch *batch) {
    if (batch->reject_count == 0 || cut_steady_us() < self->log_due_us) return;
    self->log_due_us = cut_steady_us() + LOG_EVERY_US;
    cut_log(CUT_LOG_WARNING, "quarantined", self->node->name,
            "bad records are being quarantined, such as %s; `cutline rejects` shows why",
            batch->rejects[0].where);
}

static cut_status tell_lag_monitors(cut_follower *self, cut_source *source, cut_error *err) {
    if (!cut_source_tells_of_commits(source) || cut_steady_us() < self->tell_due_us) return CUT_OK;
    self->tell_due_us = cut_steady_us() + TELL_EVERY_US;
    cut_status status = cut_desk_commit(self->duty.desk, err);
    if (status == CUT_OK) cut_source_committed(source);
    return status;
}

/* A source that fails again at the same record has not recovered in between. */
static bool shows_progress(const cut_source_batch *batch) {
    bool is_caught_up = batch->lanes.count > 0;
    CUT_EACH(lane, batch->lanes) is_caught_up &= lane->caught_up_us > 0;
    return batch->records > 0 || is_caught_up;
}

cut_status cut_follower_store(cut_follower *follower, const cut_source_batch *batch,
                              cut_streams *streams, cut_error *err) {
    cut_status status = cut_desk_add(follower->duty.desk, follower->node, batch, streams,
                                     follower->options.follow_ms > 0, err);
    if (status != CUT_OK) return status;
    cut_duty *duty = &follower->duty;
    if (batch->stall) {
        cut_board_set_trouble(duty->board, duty->health, batch->stall);
    } else if (shows_progress(batch)) {
        cut_duty_succeeds(duty);
    }
    log_rejects(follower, batch);
    return CUT_OK;
}

cut_status cut_follower_read(cut_follower *follower, cut_streams *streams, cut_error *err) {
    cut_duty *duty = &follower->duty;
    cut_source *source = NULL;
    cut_status status = cut_pipeline_open_source(duty->board->plan, follower->node, streams,
                                                 &follower->options, &source, err);
    for (cut_source_batch batch = {.at_end = !source}; status == CUT_OK && !batch.at_end;) {
        status = cut_progress(&duty->observer, "reading", 0, -1, err);
        if (status == CUT_OK) status = cut_source_read(source, &batch, err);
        if (status == CUT_OK) status = cut_follower_store(follower, &batch, streams, err);
        if (status == CUT_OK) status = tell_lag_monitors(follower, source, err);
    }
    cut_source_free(source);
    return status;
}

static cut_status attempt(cut_duty *duty, cut_error *err) {
    cut_follower *self = (cut_follower *)duty;
    cut_source_options *options = &self->options;
    const cut_source_spec *spec = &self->node->source;
    cut_streams streams = {0};
    cut_desk_copy_streams(duty->desk, self->node, &streams);
    cut_status status = CUT_OK;
    while (status == CUT_OK && options->address < spec->addresses.count) {
        bool is_last = options->address + 1 == spec->addresses.count;
        bool is_table = cut_names_table(spec->addresses.items[options->address].uri);
        options->follow_ms = is_last ? self->follow_ms : 0;
        if (!is_table) status = self->way.read(self, &streams, err);
        options->address += status == CUT_OK && (is_table || !is_last);
    }
    if (status == CUT_OK) cut_desk_excuse(duty->desk, self->node);
    cut_streams_free(&streams);
    return status;
}

cut_status cut_follower_start(cut_follower *follower, cut_desk *desk, const cut_node *node,
                              cut_way_to_read way, const cut_limits *limits, cut_error *err) {
    *follower = (cut_follower){
        .duty = {.attempt = attempt,
                 .board = desk->board,
                 .desk = desk,
                 .health = &desk->board->nodes[node->index].health},
        .node = node,
        .way = way,
        .history = cut_history_of_desk(desk, &follower->duty.observer),
        .follow_ms = limits->follow_ms,
        .options = {.memory_bytes = limits->source_bytes,
                    .batch_rows = limits->source_rows,
                    .observer = &follower->duty.observer,
                    .history = &follower->history.history,
                    .keeps_both = desk->keeps_both && desk->keeps_both[node->index],
                    .keep = cut_node_why_whole(node) ? NULL : cut_writer_slice(desk->writer)}};
    return cut_duty_start(&follower->duty, err);
}
