#include "engine/load/pipeline.h"

#include "base/timestamp.h"
#include "engine/load/borrowed_dates.h"
#include "engine/load/catch_up_log.h"
#include "engine/load/changed_nodes.h"
#include "engine/load/quarantine.h"
#include "engine/load/reading_checks.h"
#include "engine/load/recorded_rows.h"
#include "engine/load/source_checks.h"
#include "engine/load/store_batch.h"
#include "engine/load/stored_history.h"
#include "engine/load/widening_check.h"
#include "state/holds.h"

typedef struct {
    const cut_plan *plan;
    cut_writer *writer;
    cut_source_options options;
    cut_stored_history history;
    cut_arrow_stream **tables;
    const bool *keeps_both;
    cut_ingest_totals *totals;
    int64_t most_records;
    cut_catch_up_log *catch_up_log;
    size_t follow_ms;     /* With that log, a last source is read as a service reads it; else 0. */
    int64_t *lateness_us; /* By node, as its last batch had it. */
    bool *has_used_table; /* For each node. A table can be read once. */
    size_t checked_nodes; /* So many of the plan's nodes have been opened, or checked. */
    bool has_met_bad_record, is_for_service;
} pipeline;

cut_status cut_pipeline_open_source(const cut_plan *plan, const cut_node *node,
                                    cut_streams *streams, const cut_source_options *options,
                                    cut_source **out, cut_error *err) {
    bool was_handed_over = false;
    CUT_EACH(stream, *streams) was_handed_over |= (size_t)stream->source > options->address;
    cut_status status = cut_source_open(plan, node, streams, options, out, err);
    if (status != CUT_IO || !was_handed_over || options->replays) return status;
    cut_warn(options->observer, "%s. What was read from it before the handover stays",
             err->message);
    return CUT_OK;
}

static cut_source_options options_for(const pipeline *at, const cut_node *node) {
    cut_source_options options = at->options;
    if (cut_node_why_whole(node)) options.keep = NULL;
    const cut_node_state *replaced = cut_writer_replaced_state(at->writer, node);
    options.replaced = replaced ? &replaced->streams : NULL;
    options.table = at->tables ? at->tables[node->index] : NULL;
    options.keeps_both = at->keeps_both && at->keeps_both[node->index];
    return options;
}

/* A refusal leaves the store as it was only if it comes before the first commit. */
static cut_status check_other_nodes(pipeline *at, cut_error *err) {
    cut_status status = CUT_OK;
    while (status == CUT_OK && at->checked_nodes < at->plan->nodes.count) {
        const cut_node *node = at->plan->nodes.items[at->checked_nodes++];
        cut_source_options options = options_for(at, node);
        status = cut_check_sources(at->writer, node, &options, err);
    }
    return status;
}

static cut_status store_batch(pipeline *at, const cut_node *node, const cut_source_batch *batch,
                              cut_error *err) {
    at->totals->records += batch->records;
    at->totals->rows += (int64_t)batch->rows.rows;
    at->totals->rejects += (int64_t)batch->reject_count;
    if (!at->options.replays) at->totals->keyless += batch->keyless;
    return (at->options.replays ? cut_store_replayed_batch : cut_store_new_batch)(at->writer, node,
                                                                                  batch, err);
}

static cut_status commit_if_due(pipeline *at, cut_source *source, bool is_at_end, cut_error *err) {
    if (at->most_records > 0) return CUT_OK;
    /* A group's lag is right only if its last offsets are told while the source is still open. */
    bool must_be_durable = is_at_end && cut_source_tells_of_commits(source);
    if (!must_be_durable && !cut_writer_wants_commit(at->writer)) return CUT_OK;
    bool is_durable = false;
    cut_status status = check_other_nodes(at, err);
    if (status == CUT_OK) status = cut_writer_commit(at->writer, &is_durable, err);
    if (status == CUT_OK && must_be_durable && !is_durable)
        status = cut_writer_commit(at->writer, &is_durable, err);
    if (status == CUT_OK && is_durable) cut_source_committed(source);
    return status;
}

static cut_status read_source(pipeline *at, const cut_node *node, const cut_source_options *options,
                              cut_error *err) {
    cut_node_state *state = cut_writer_node_state(at->writer, node);
    cut_source *source = NULL;
    cut_status status =
        cut_pipeline_open_source(at->plan, node, &state->streams, options, &source, err);
    cut_error activity;
    cut_error_set(&activity, "reading %s", node->name);
    int64_t first_record = at->totals->records;
    bool is_last = options->table || options->address + 1 == node->source.addresses.count;
    for (cut_source_batch batch = {.at_end = !source}; status == CUT_OK && !batch.at_end;) {
        status = cut_source_read(source, &batch, err);
        if (status == CUT_OK && batch.stall) status = CUT_FAIL(err, CUT_IO, "%s", batch.stall);
        if (status == CUT_OK) status = store_batch(at, node, &batch, err);
        if (at->most_records > 0 && at->totals->records - first_record > at->most_records) break;
        if (status == CUT_OK && batch.at_end && is_last && options->follow_ms == 0)
            state->watermark_us =
                CUT_MAX(state->watermark_us, cut_time_before(state->newest_us, batch.lateness_us));
        at->lateness_us[node->index] = batch.lateness_us;
        if (status == CUT_OK) status = commit_if_due(at, source, batch.at_end, err);
        if (status == CUT_OK)
            status = cut_progress(options->observer, activity.message,
                                  at->totals->records - first_record, batch.fraction, err);
        if (options->follow_ms > 0 && cut_batch_is_caught_up(&batch)) break;
    }
    at->has_met_bad_record |= status != CUT_OK && cut_source_stopped_at_record(source);
    cut_source_free(source);
    return status;
}

static cut_status read_node(pipeline *at, const cut_node *node, cut_error *err) {
    cut_source_options options = options_for(at, node);
    if (at->has_used_table[node->index] || cut_node_is_pushed(node)) return CUT_OK;
    at->has_used_table[node->index] = options.table != NULL;

    cut_ingest_totals before = *at->totals;
    bool was_read = cut_writer_node_state(at->writer, node)->streams.count > 0;
    size_t count = options.table ? 1 : node->source.addresses.count;
    cut_status status = CUT_OK;
    for (; status == CUT_OK && options.address < count; options.address++) {
        bool awaits_table =
            !options.table && cut_names_table(node->source.addresses.items[options.address].uri);
        options.follow_ms = options.address + 1 == count ? at->follow_ms : 0;
        if (!awaits_table || options.replays || !was_read)
            status = read_source(at, node, &options, err);
    }
    if (status == CUT_OK && at->totals->rejects > before.rejects) {
        cut_warn(options.observer,
                 "%ld of the %ld records read for %s were bad, and are quarantined; `cutline "
                 "rejects` shows why",
                 (long)(at->totals->rejects - before.rejects),
                 (long)(at->totals->records - before.records), node->name);
    }
    return status;
}

static cut_status read_nodes(pipeline *at, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, at->plan->nodes) {
        at->checked_nodes = CUT_MAX(at->checked_nodes, (size_t)(node - at->plan->nodes.items) + 1);
        if (status == CUT_OK && cut_node_has_source(*node) &&
            !(at->options.replays && cut_node_why_whole(*node)))
            status = read_node(at, *node, err);
    }
    return status;
}

static cut_status widen(pipeline at, const cut_slice *slice, cut_error *err) {
    at.options.replays = true;
    at.options.skip = cut_writer_slice(at.writer);
    at.options.keep = slice;
    cut_status status = cut_check_rows_are_within_slice(at.writer, err);
    if (status == CUT_OK) status = cut_writer_begin_widening(at.writer, err);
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
        return widen(*at, slice, err);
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

static cut_status rebuild_node(pipeline *at, const char *folder, const cut_node *node,
                               cut_error *err) {
    cut_status status = cut_node_has_source(node) ? read_node(at, node, err) : CUT_OK;
    if (status == CUT_OK) status = cut_check_rebuilt_count(at->writer, node, &at->options, err);
    if (status == CUT_OK && !node->shares.name)
        status = cut_carry_recorded_over(at->writer, folder, node, err);
    if (status != CUT_OK)
        cut_error_prefix(err, "cannot rebuild %s, so the store stays as it was", node->name);
    return status;
}

/* A mistake in the changed node, such as a misspelled column, may show only in its source. A
 * service waits for that only where values would be lost, since its source may be down. */
static cut_status try_changed_node(pipeline *at, const cut_node *node, cut_error *err) {
    if (!cut_node_has_source(node) || at->catch_up_log ||
        (at->is_for_service && !cut_conversion_drops_columns(at->writer, node)))
        return CUT_OK;
    cut_status status = read_node(at, node, err);
    if (status != CUT_OK) cut_explain_failed_change(node, err);
    return status;
}

/* A running service has more to lose than one that starts, so it takes on no source untried. */
static cut_status read_or_try_source(pipeline *at, const cut_node *node, cut_error *err) {
    const cut_node *origin = cut_catch_up_log_origin(at->catch_up_log, node);
    if (!origin) return cut_node_has_source(node) ? read_node(at, node, err) : CUT_OK;
    cut_source_options options = options_for(at, node);
    options.follow_ms = at->follow_ms;
    return cut_try_changed_sources(at->writer, node, origin, options, err);
}

/* Whether anything is committed before the sources are read on. */
static bool commits_first(const pipeline *at, const cut_ingest_request *request) {
    bool commits = request->retries_rejects ||
                   !cut_slice_within(request->store.slice ? request->store.slice : at->options.keep,
                                     at->options.keep);
    CUT_EACH(node, at->plan->nodes) commits |= cut_writer_is_rebuilding(at->writer, *node);
    return commits;
}

static cut_status prepare(pipeline *at, const cut_ingest_request *request, cut_error *err) {
    cut_status status = cut_writer_open(&request->store, &at->writer, err);
    if (status == CUT_OK && !cut_slice_is_partition(request->store.slice))
        status = cut_check_is_alone(cut_writer_slice(at->writer), err);
    if (status == CUT_OK && at->catch_up_log)
        cut_catch_up_log_match(at->catch_up_log, at->writer, request->store.drops_recorded);
    if (status == CUT_OK)
        status =
            cut_convert_changed_nodes(at->writer, request->store.folder, request->observer, err);
    if (status == CUT_OK) status = cut_check_readings(at->writer, request->keeps_both, err);
    if (status == CUT_OK) status = cut_writer_place_holds(at->writer, err);
    if (status != CUT_OK) return status;
    at->history = cut_stored_history_of(at->writer, (cut_view_source){0}, request->observer);
    at->options.history = &at->history.history;
    at->options.keep = cut_writer_slice(at->writer);
    if (commits_first(at, request)) status = check_other_nodes(at, err);
    CUT_EACH(node, at->plan->nodes) {
        if (status == CUT_OK && cut_writer_reads_again(at->writer, *node))
            status = rebuild_node(at, request->store.folder, *node, err);
        if (status == CUT_OK)
            status = cut_writer_build_sharers(at->writer, *node, request->observer, err);
        if (status == CUT_OK && cut_writer_is_converting(at->writer, *node))
            status = try_changed_node(at, *node, err);
    }
    if (status == CUT_OK) status = cut_writer_end_rebuild(at->writer, err);
    CUT_EACH(node, at->plan->nodes) {
        if (status == CUT_OK && at->catch_up_log) status = read_or_try_source(at, *node, err);
    }
    if (status == CUT_OK && request->store.slice)
        status = change_slice(at, request->store.slice, err);
    at->options.keep = cut_writer_slice(at->writer);
    CUT_EACH(node, at->plan->nodes) {
        if (status == CUT_OK && request->retries_rejects)
            status = cut_quarantine_retry(at->writer, *node, &at->options, &at->totals->rows, err);
    }
    return status;
}

static pipeline pipeline_for(const cut_ingest_request *request, cut_ingest_totals *totals) {
    const cut_plan *plan = request->store.plan;
    *totals = (cut_ingest_totals){0};
    return (pipeline){.plan = plan,
                      .options = {.memory_bytes = request->store.limits.source_bytes,
                                  .batch_rows = request->store.limits.source_rows,
                                  .threads = request->store.limits.threads,
                                  .observer = request->observer,
                                  .table_name = request->table_name},
                      .tables = request->tables,
                      .keeps_both = request->keeps_both,
                      .totals = totals,
                      .most_records = request->most_records,
                      .lateness_us = cut_alloc(plan->nodes.count, sizeof(int64_t)),
                      .has_used_table = cut_alloc(plan->nodes.count, sizeof(bool))};
}

cut_status cut_pipeline_prepare(const cut_ingest_request *request, cut_writer **out,
                                cut_error *err) {
    cut_ingest_totals totals;
    pipeline at = pipeline_for(request, &totals);
    at.checked_nodes = at.plan->nodes.count; /* In a service a refusal only stalls its node. */
    at.is_for_service = true;
    at.catch_up_log = request->catch_up_log;
    if (at.catch_up_log) at.follow_ms = request->store.limits.follow_ms;
    cut_status status = prepare(&at, request, err);
    if (status != CUT_OK) cut_writer_free(at.writer);
    *out = status == CUT_OK ? at.writer : NULL;
    free(at.lateness_us);
    free(at.has_used_table);
    return status;
}

static cut_status borrow_watermark(pipeline *at, const cut_store *store, const cut_node *node,
                                   cut_error *err) {
    cut_latest_dates dates;
    cut_status status =
        cut_find_borrowed_dates(store, node, cut_clock_now(cut_writer_clock(at->writer)),
                                at->options.observer, &dates, err);
    if (status != CUT_OK) return status;
    cut_store_borrowed_dates(at->writer, node, &dates);
    cut_node_state *state = cut_writer_node_state(at->writer, node);
    int64_t lateness_us = CUT_MAX(at->lateness_us[node->index], node->source.lateness.us);
    if (cut_node_is_pushed(node)) lateness_us = cut_lateness_of_recorded(node);
    state->watermark_us = cut_time_before(state->newest_us, lateness_us);
    return CUT_OK;
}

/* They rest on the rows of several nodes, so they are read from the finished store. */
static cut_status borrow_watermarks(pipeline *at, const char *folder, cut_error *err) {
    cut_store *store = NULL;
    cut_status status = CUT_OK;
    CUT_EACH(node, at->plan->nodes) {
        if (status != CUT_OK || !cut_node_borrows_watermark(*node)) continue;
        if (!store) status = cut_store_open(folder, cut_writer_limits(at->writer), &store, err);
        if (status == CUT_OK)
            status = borrow_watermark(at, store,
                                      cut_plan_find(cut_store_plan(store), (*node)->name), err);
    }
    bool has_any = store != NULL;
    cut_store_free(store);
    return status == CUT_OK && has_any ? cut_writer_finish(at->writer, err) : status;
}

cut_status cut_pipeline_ingest(const cut_ingest_request *request, cut_ingest_totals *totals,
                               cut_error *err) {
    pipeline at = pipeline_for(request, totals);
    cut_status status = prepare(&at, request, err);
    if (status == CUT_OK) {
        status = read_nodes(&at, err);
        if (at.has_met_bad_record) cut_writer_mark_unfinished(at.writer, &(cut_error){0});
    }
    if (status == CUT_OK)
        status = cut_progress(request->observer, "writing the store", totals->rows, -1, err);
    if (status == CUT_OK) status = cut_writer_finish(at.writer, err);
    if (status == CUT_OK) status = borrow_watermarks(&at, request->store.folder, err);
    cut_writer_free(at.writer);
    free(at.lateness_us);
    free(at.has_used_table);
    return status;
}
