#include "service/store_runner.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "engine/load/forget.h"
#include "service/schedule.h"

#define TEND_EVERY_US (CUT_SECOND_US / 10)

size_t cut_count_sources(const cut_plan *plan) {
    size_t sources = 0;
    CUT_EACH(node, plan->nodes) sources += cut_node_has_source(*node);
    return sources;
}

cut_status cut_store_runner_open(cut_store_runner *runner, cut_service_status *service_status,
                                 cut_ingest_request request, cut_error *err) {
    request.store.limits = runner->limits.writing;
    request.store.cache_bytes = runner->limits.cache_bytes;
    request.store.clock = service_status->clock;
    cut_writer *writer = NULL;
    cut_status status = cut_pipeline_prepare(&request, &writer, err);
    if (status == CUT_OK) status = cut_writer_go_live(writer, &runner->limits.reading, err);
    if (status != CUT_OK) {
        cut_writer_free(writer);
        return status;
    }
    /* In a group the log is the worker's, since only that knows which answer its client got. */
    if (!cut_slice_is_partition(cut_writer_slice(writer)))
        service_status->served_log = runner->served_log = cut_served_log_new(
            service_status->plan, runner->limits.reading.budget_bytes, service_status->log_counts);
    status = cut_committer_open(&runner->committer, service_status, writer, err);
    runner->committer.keeps_both = request.keeps_both;
    runner->source_readers.count = service_status->plan->nodes.count;
    runner->source_readers.items =
        cut_alloc(runner->source_readers.count, sizeof(cut_source_reader));
    return status;
}

cut_status cut_store_runner_follow_node(cut_store_runner *runner, const cut_node *node,
                                        cut_way_to_read way, cut_error *err) {
    cut_source_reader *reader = &runner->source_readers.items[node->index];
    if (reader->task.thread.is_running) return CUT_OK;
    return cut_source_reader_start(reader, &runner->committer, node, way, &runner->limits.writing,
                                   err);
}

cut_status cut_store_runner_follow(cut_store_runner *runner, cut_way_to_read way, cut_error *err) {
    cut_committer *committer = &runner->committer;
    const cut_plan *plan = committer->service_status->plan;
    cut_status status = CUT_OK;
    CUT_EACH(node, plan->nodes) {
        if (!cut_slice_stores_node(cut_writer_slice(committer->writer), *node)) {
            cut_committer_skip_node(committer, *node);
        } else if (status == CUT_OK) {
            status = cut_store_runner_follow_node(runner, *node, way, err);
        }
    }
    if (runner->date_finder.task.thread.is_running) return status;
    if (status == CUT_OK && cut_slice_stores_whole_nodes(cut_writer_slice(committer->writer)))
        status = cut_date_finder_start(&runner->date_finder, committer, err);
    return status;
}

cut_status cut_store_runner_start_outputs(cut_store_runner *runner, const cut_fence *fence,
                                          cut_error *err) {
    cut_committer *committer = &runner->committer;
    const cut_plan *plan = committer->service_status->plan;
    cut_status status =
        plan->sink.uri ? cut_sink_start(&runner->sink, committer, fence, err) : CUT_OK;
    if (status == CUT_OK && plan->snapshots.folder && (!fence || fence->shard == 0))
        status = cut_schedule_start(&runner->schedule, committer, err);
    if (status == CUT_OK && runner->served_log)
        status = cut_served_log_start(runner->served_log, err);
    return status;
}

static cut_status erase_from_log(cut_service_status *service_status, cut_erasure *what,
                                 cut_buffer *report, cut_error *err) {
    if (!service_status->served_log || what->kind != CUT_ERASE_ENTITIES) return CUT_OK;
    cut_view *view = cut_take_current_view(service_status).view;
    cut_status status =
        cut_served_log_erase(service_status->served_log, view->store, what, report, err);
    cut_view_release(view);
    return status;
}

static cut_status carry_out(cut_committer *committer, cut_bytes order, cut_buffer *report,
                            cut_error *err) {
    cut_erasure what;
    cut_status status = cut_forget_read_order(committer->service_status->plan, order, &what, err);
    if (status == CUT_OK) status = cut_committer_erase(committer, &what, report, err);
    if (status == CUT_OK) status = erase_from_log(committer->service_status, &what, report, err);
    if (status == CUT_OK) status = cut_forget_check_outcome(&what, err);
    if (status == CUT_OK && what.kind == CUT_ERASE_ENTITIES)
        cut_log(CUT_LOG_INFO, "forgotten", NULL, "%zu erased", what.entities->key_count);
    if (status == CUT_OK && what.kind == CUT_ERASE_REJECTS)
        cut_log(CUT_LOG_INFO, "rejects_cleared", NULL, "the quarantine is empty");
    cut_erasure_free(&what);
    return status;
}

static void take_order(cut_committer *committer, const cut_runner_hooks *hooks) {
    cut_buffer order = {0};
    cut_buffer report = {0};
    int connection = cut_sharing_take_order(cut_writer_sharing(committer->writer), &order);
    if (connection >= 0 && hooks->take_order) {
        hooks->take_order(hooks->context, cut_bytes_of(&order), connection);
    } else if (connection >= 0) {
        cut_error err;
        cut_status status = carry_out(committer, cut_bytes_of(&order), &report, &err);
        cut_sharing_answer(connection, status,
                           status == CUT_OK ? cut_buffer_text(&report) : err.message);
    }
    cut_buffer_free(&order);
    cut_buffer_free(&report);
}

cut_status cut_store_runner_run(cut_store_runner *runner, cut_runner_hooks hooks, cut_error *err) {
    cut_committer *committer = &runner->committer;
    const cut_clock *clock = cut_writer_clock(committer->writer);
    cut_status status = CUT_OK;
    for (int64_t tend_due_us = 0; status == CUT_OK;) {
        status = cut_committer_commit_when_due(committer, err);
        if (status != CUT_OK || cut_clock_steady(clock) < tend_due_us) continue;
        tend_due_us = cut_clock_steady(clock) + TEND_EVERY_US;
        if (!runner->defers_orders) take_order(committer, &hooks);
        status = hooks.tend(hooks.context, err);
    }
    return status == CUT_CANCELLED ? CUT_OK : status;
}

cut_status cut_store_runner_stop(cut_store_runner *runner, cut_status status, cut_error *err) {
    /* All are told first, so that their waits for a broker overlap. */
    void (*const steps[])(cut_thread *) = {cut_thread_tell_to_stop, cut_thread_stop};
    for (size_t step = 0; step < CUT_COUNT_OF(steps); step++) {
        CUT_EACH(source_reader, runner->source_readers) steps[step](&source_reader->task.thread);
        steps[step](&runner->date_finder.task.thread);
        steps[step](&runner->sink.task.thread);
        steps[step](&runner->schedule.thread);
    }
    if (!runner->committer.writer) return status;
    /* What was read before a fault in the graph is as good as ever. */
    cut_error last_err;
    cut_status last_status =
        cut_committer_commit(&runner->committer, status == CUT_OK ? err : &last_err);
    return status == CUT_OK ? last_status : status;
}

void cut_store_runner_close(cut_store_runner *runner) {
    cut_served_log_free(runner->served_log);
    cut_committer_close(&runner->committer);
    free(runner->source_readers.items);
    free(runner->date_finder.health.trouble);
    *runner = (cut_store_runner){0};
}
