#include "engine/pipeline.h"

#include "ingest/source.h"
#include "state/writer.h"

typedef struct {
    const cut_plan *plan;
    cut_writer *writer;
    cut_source_options options;
    cut_arrow_stream **tables;
    cut_ingest_totals *totals;
    bool has_widened;
} pipeline;

static cut_status store_batch(pipeline *at, const cut_node *node, const cut_source_batch *batch,
                              cut_error *err) {
    cut_node_state *state = cut_writer_node_state(at->writer, node);
    if (!at->options.replays) state->records += batch->records;
    state->newest_us = CUT_MAX(state->newest_us, batch->newest_us);
    for (size_t i = 0; i < batch->reject_count; i++)
        cut_writer_reject(at->writer, node, &batch->rejects[i]);
    at->totals->records += batch->records;
    at->totals->rows += (int64_t)batch->rows.rows;
    at->totals->rejects += (int64_t)batch->reject_count;
    return cut_writer_add(at->writer, node, &batch->rows, err);
}

static cut_status commit_if_due(pipeline *at, cut_source *source, bool is_at_end, cut_error *err) {
    /* A group's lag is right only if its last offsets are told while the source is still open. */
    bool must_be_durable = is_at_end && cut_source_tells_of_commits(source);
    if (!must_be_durable && !cut_writer_wants_commit(at->writer)) return CUT_OK;
    bool is_durable = false;
    cut_status status = cut_writer_commit(at->writer, &is_durable, err);
    if (status == CUT_OK && must_be_durable && !is_durable)
        status = cut_writer_commit(at->writer, &is_durable, err);
    if (status == CUT_OK && is_durable) cut_source_committed(source);
    return status;
}

static cut_status read_node(pipeline *at, const cut_node *node, cut_error *err) {
    cut_source_options options = at->options;
    if (cut_node_why_whole(node)) options.keep = NULL;
    options.table = at->tables[node->index];
    /* A table can be read once, and the widening has done that. */
    if (options.table && at->has_widened && !cut_node_why_whole(node)) return CUT_OK;
    bool awaits_table = !options.table && cut_names_table(node->source.uri);
    if (awaits_table && !options.replays &&
        cut_writer_node_state(at->writer, node)->streams.count > 0)
        return CUT_OK;
    cut_source *source = NULL;
    cut_status status = cut_source_open(
        at->plan, node, &cut_writer_node_state(at->writer, node)->streams, &options, &source, err);
    cut_error activity;
    cut_error_set(&activity, "reading %s", node->name);
    int64_t first_record = at->totals->records;
    int64_t first_reject = at->totals->rejects;
    for (cut_source_batch batch = {0}; status == CUT_OK && !batch.at_end;) {
        status = cut_source_read(source, &batch, err);
        if (status == CUT_OK) status = store_batch(at, node, &batch, err);
        if (status == CUT_OK) status = commit_if_due(at, source, batch.at_end, err);
        if (status == CUT_OK)
            status = cut_progress(options.observer, activity.message,
                                  at->totals->records - first_record, batch.fraction, err);
    }
    cut_source_free(source);
    if (status == CUT_OK && at->totals->rejects > first_reject) {
        cut_warn(options.observer,
                 "%ld of the %ld records read for %s were bad, and are quarantined; `cutline "
                 "rejects` shows why",
                 (long)(at->totals->rejects - first_reject),
                 (long)(at->totals->records - first_record), node->name);
    }
    return status;
}

static cut_status read_nodes(pipeline *at, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, at->plan->nodes) {
        if (status == CUT_OK && (*node)->source.uri &&
            !(at->options.replays && cut_node_why_whole(*node)))
            status = read_node(at, *node, err);
    }
    return status;
}

static cut_status widen(pipeline at, const cut_slice *slice, cut_error *err) {
    at.options.replays = true;
    at.options.skip = cut_writer_slice(at.writer);
    at.options.keep = slice;
    cut_status status = cut_writer_begin_widening(at.writer, err);
    if (status == CUT_OK) status = read_nodes(&at, err);
    if (status == CUT_OK) return cut_writer_end_widening(at.writer, slice, err);
    cut_error reason = *err;
    return CUT_FAIL(err, status, "cannot widen the store's slice, so it stays as it was: %s",
                    reason.message);
}

static cut_status change_slice(pipeline *at, const cut_slice *slice, cut_error *err) {
    const cut_slice *held = cut_writer_slice(at->writer);
    if (cut_slice_within(held, slice)) {
        if (cut_slice_within(slice, held)) return CUT_OK;
        cut_status status = widen(*at, slice, err);
        at->has_widened = true;
        return status;
    }
    cut_buffer both = {0};
    cut_slice_describe(held, &both);
    cut_buffer_add_text(&both, ", and the slice of ");
    cut_slice_describe(slice, &both);
    cut_error_set(err,
                  "the store holds %s would leave some of them out; give a slice that contains the "
                  "store's, give none, or ingest into a new store",
                  cut_buffer_text(&both));
    cut_buffer_free(&both);
    return CUT_BAD_REQUEST;
}

cut_status cut_pipeline_ingest(const cut_plan *plan, const cut_ingest_request *request,
                               cut_ingest_totals *totals, cut_error *err) {
    const cut_limits *limits = &request->limits;
    const cut_slice *slice = request->slice;
    *totals = (cut_ingest_totals){0};
    pipeline at = {plan,
                   NULL,
                   {.memory_bytes = limits->source_bytes,
                    .batch_rows = limits->source_rows,
                    .observer = request->observer,
                    .table_name = request->table_name},
                   request->tables,
                   totals,
                   false};
    cut_status status = cut_writer_open(request->folder, plan, slice, limits, &at.writer, err);
    if (status == CUT_OK && slice) status = change_slice(&at, slice, err);
    if (status == CUT_OK) {
        at.options.keep = cut_writer_slice(at.writer);
        status = read_nodes(&at, err);
    }
    if (status == CUT_OK)
        status = cut_progress(request->observer, "writing the store", totals->rows, -1, err);
    if (status == CUT_OK) status = cut_writer_finish(at.writer, err);
    cut_writer_free(at.writer);
    return status;
}
