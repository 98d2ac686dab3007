#include "service/store_runner.h"

size_t cut_count_sources(const cut_plan *plan) {
    size_t sources = 0;
    CUT_EACH(node, plan->nodes) sources += cut_node_has_source(*node);
    return sources;
}

cut_status cut_store_runner_open(cut_store_runner *runner, cut_service_status *service_status,
                                 cut_ingest_request request, cut_error *err) {
    request.store.limits = runner->limits.writing;
    request.store.cache_bytes = runner->limits.cache_bytes;
    cut_writer *writer = NULL;
    cut_status status = cut_pipeline_prepare(&request, &writer, err);
    if (status == CUT_OK) status = cut_writer_go_live(writer, &runner->limits.reading, err);
    if (status != CUT_OK) {
        cut_writer_free(writer);
        return status;
    }
    status = cut_committer_open(&runner->committer, service_status, writer, err);
    runner->committer.keeps_both = request.keeps_both;
    return status;
}

/* In a group, the nodes that are kept whole have a store apart from the shards'. */
static bool keeps(const cut_slice *slice, const cut_node *node) {
    if (!cut_slice_is_partition(slice)) return true;
    return (cut_node_why_whole(node) != NULL) == (slice->partition.index == slice->partition.count);
}

cut_status cut_store_runner_follow(cut_store_runner *runner, cut_way_to_read way, cut_error *err) {
    cut_committer *committer = &runner->committer;
    const cut_plan *plan = committer->service_status->plan;
    runner->source_readers.count = plan->nodes.count;
    runner->source_readers.items = cut_alloc(plan->nodes.count, sizeof(cut_source_reader));
    cut_status status = CUT_OK;
    CUT_EACH(node, plan->nodes) {
        if (!keeps(cut_writer_slice(committer->writer), *node)) {
            cut_committer_skip_node(committer, *node);
        } else if (status == CUT_OK) {
            status = cut_source_reader_start(&runner->source_readers.items[(*node)->index],
                                             committer, *node, way, &runner->limits.writing, err);
        }
    }
    return status;
}

cut_status cut_store_runner_stop(cut_store_runner *runner, cut_status status, cut_error *err) {
    /* All are told first, so that their waits for a broker overlap. */
    void (*const steps[])(cut_thread *) = {cut_thread_tell_to_stop, cut_thread_stop};
    for (size_t step = 0; step < CUT_COUNT_OF(steps); step++) {
        CUT_EACH(source_reader, runner->source_readers) steps[step](&source_reader->task.thread);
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
    cut_committer_close(&runner->committer);
    free(runner->source_readers.items);
    *runner = (cut_store_runner){0};
}
