#include "base/timestamp.h"
#include "state/folder.h"
#include "state/writing/parts.h"

#include <unistd.h>

static cut_status open_table(cut_writer *writer, const cut_node *node, cut_table_kind kind,
                             cut_error *err) {
    CUT_PUSH(writer->tables,
             (cut_open_table){.node = node,
                              .name = {writer->nodes[node->index].record, kind},
                              .unsorted = cut_unsorted_buffer_empty(writer->spill)});
    if (!cut_node_has_table(node, kind)) return CUT_OK;
    cut_open_table *table = cut_writer_table(writer, node, kind);
    table->layout = cut_table_layout(writer->plan, node, kind, &writer->arena);
    cut_writer_check_summaries(writer, table);
    /* A record that was just cleared still has its old tail, until the first commit. */
    if (table->name.node->state.rows == 0 && table->name.node->state.records == 0) return CUT_OK;
    cut_status status =
        cut_catalog_load_tail(writer->database, table->name, &table->layout, &writer->limits,
                              &table->unsorted, &table->saved, err);
    table->saved_segments = table->unsorted.segments.count;
    return status;
}

static cut_status open_catalog(cut_writer *writer, size_t cache_bytes, cut_error *err) {
    const cut_catalog *catalog = &writer->catalog;
    cut_status status = cut_folder_lock_to_write(writer->folder, &writer->lock, err);
    if (status == CUT_OK)
        status = cut_database_open(writer->folder, true, cache_bytes, &writer->database, err);
    if (status == CUT_OK) status = cut_catalog_load(writer->database, &writer->catalog, err);
    if (status == CUT_OK && catalog->plan.text)
        status = cut_plan_recall(&catalog->plan, &writer->stored_plan, err);
    if (!writer->plan) writer->plan = writer->stored_plan;
    if (status == CUT_OK && !writer->plan) status = CUT_DAMAGED(err, "its graph");
    return status == CUT_OK ? cut_writer_drop_orphans(writer, err) : status;
}

static cut_status load(cut_writer *writer, const cut_writer_request *request, cut_error *err) {
    cut_status status = open_catalog(writer, request->cache_bytes, err);
    if (status != CUT_OK) return status;
    writer->was_finished = writer->catalog.is_finished;
    if (!writer->stored_plan) {
        writer->catalog.slice = cut_slice_copy(request->slice);
        cut_catalog_put_slice(request->slice, writer->pending);
    }
    status = cut_writer_match_nodes(writer, request, err);
    if (status != CUT_OK) return status;
    writer->unsettled.are_all = writer->nodes[0].record->state.is_unsettled;
    CUT_EACH(node, writer->plan->nodes) {
        for (int kind = 0; status == CUT_OK && kind < CUT_TABLE_KINDS; kind++)
            status = open_table(writer, *node, kind, err);
        if (status == CUT_OK) cut_writer_open_latest(writer, *node);
    }
    if (status == CUT_OK) cut_writer_open_journal(writer, !request->is_copy);
    writer->commit_due_us =
        cut_clock_steady(writer->clock) + (int64_t)writer->limits.commit_ms * 1000;
    return status == CUT_OK
               ? cut_sharing_start(writer->folder, writer->database, &writer->sharing, err)
               : status;
}

cut_status cut_writer_open(const cut_writer_request *request, cut_writer **out, cut_error *err) {
    cut_writer *writer = cut_alloc(1, sizeof *writer);
    *writer = (cut_writer){
        .plan = request->plan,
        .limits = request->limits,
        .view_limits = request->limits,
        .live_flush_bytes = request->limits.flush_bytes,
        .clock = request->clock ? request->clock : &cut_system_clock,
        .lock = -1,
        .kept_cuts_us = {[CUT_NOTE_SINK] = CUT_LATEST_US, [CUT_NOTE_SNAPSHOTS] = CUT_LATEST_US},
        .pending = cut_changes_new(),
        .flushing = cut_changes_new()};
    writer->folder = cut_arena_copy(&writer->arena, request->folder, strlen(request->folder));
    /* Its sources' buffers take a part of the budget that a reader does not need. */
    writer->spill = cut_spill_new_in_store(writer->folder, request->limits.spill_bytes / 4 * 3);
    cut_status status = load(writer, request, err);
    if (status != CUT_OK) cut_writer_free(writer);
    *out = status == CUT_OK ? writer : NULL;
    return status;
}

static void close_table(cut_open_table *table) {
    cut_writer_close_journal(table);
    cut_feeder_free(&table->feeder);
    cut_unsorted_buffer_clear(&table->unsorted);
    cut_builder_free(&table->fresh);
    cut_generations_release(&table->memtables);
    cut_table_version_release(table->version);
}

void cut_writer_free(cut_writer *writer) {
    if (!writer) return;
    if (!writer->has_successor) cut_sharing_free(writer->sharing);
    writer->flush.must_stop = writer->merge.must_stop = true;
    cut_packer_free(&writer->packer);
    cut_job_clear(&writer->flush);
    cut_job_clear(&writer->merge);
    for (size_t i = 0; writer->nodes && i < writer->plan->nodes.count; i++)
        cut_writer_close_latest(writer, writer->plan->nodes.items[i]);
    CUT_EACH(table, writer->tables) close_table(table);
    free(writer->tables.items);
    for (size_t i = 0; writer->nodes && i < writer->plan->nodes.count; i++)
        free((void *)writer->nodes[i].stream_ranks.of);
    cut_generations_release(&writer->retired);
    cut_builder_free(&writer->unsettled.keys);
    free(writer->unsettled.stored.words);
    cut_spill_free(writer->spill);
    cut_changes_free(writer->pending);
    cut_changes_free(writer->flushing);
    cut_catalog_free(&writer->catalog);
    cut_plan_free(writer->stored_plan);
    cut_database_free(writer->database);
    if (writer->lock >= 0) close(writer->lock);
    cut_arena_free(&writer->arena);
    cut_arena_free(&writer->scratch);
    free(writer);
}

const cut_plan *cut_writer_plan(const cut_writer *writer) { return writer->plan; }
const cut_slice *cut_writer_slice(const cut_writer *writer) { return writer->catalog.slice; }
const cut_clock *cut_writer_clock(const cut_writer *writer) { return writer->clock; }
const cut_limits *cut_writer_limits(const cut_writer *writer) { return &writer->limits; }
cut_sharing *cut_writer_sharing(cut_writer *writer) { return writer->sharing; }
void cut_writer_raise_epoch(cut_writer *writer) { writer->catalog.epoch++; }
void cut_writer_keep_cuts_from(cut_writer *writer, cut_note_kind keeper, int64_t cut_us) {
    writer->kept_cuts_us[keeper] = cut_us;
}

cut_node_state *cut_writer_node_state(cut_writer *writer, const cut_node *node) {
    return &writer->nodes[node->index].record->state;
}

void cut_writer_withdraw_watermark(cut_writer *writer, const cut_node *node) {
    cut_node_record *record = writer->nodes[node->index].record;
    record->state.watermark_us = record->state.upkeep.swept_us = INT64_MIN;
    cut_catalog_put_upkeep(record, writer->pending);
    CUT_EACH(sharer, node->sharers) cut_writer_withdraw_watermark(writer, *sharer);
}

void cut_writer_add_truncate(cut_writer *writer, const cut_node *node, cut_log_place truncate) {
    cut_catalog_add_truncate(writer->nodes[node->index].record, truncate, writer->pending);
    cut_writer_distrust_latest(writer, node);
    CUT_EACH(sharer, node->sharers) cut_writer_distrust_latest(writer, *sharer);
}

void cut_writer_reject(cut_writer *writer, const cut_node *node, const cut_reject *reject) {
    cut_writer_node_state(writer, node)->rejects++;
    cut_catalog_put_reject(writer->nodes[node->index].record, reject, writer->pending);
}

cut_status cut_writer_rejects(const cut_writer *writer, const cut_node *node,
                              cut_reject_visitor visit, void *context, cut_error *err) {
    const cut_node_record *record = writer->nodes[node->index].record;
    return record->state.rejects > 0
               ? cut_catalog_visit_rejects(writer->database, record->number, visit, context, err)
               : CUT_OK;
}

void cut_writer_release_reject(cut_writer *writer, const cut_node *node, const cut_reject *reject) {
    cut_writer_node_state(writer, node)->rejects--;
    cut_catalog_delete_reject(writer->nodes[node->index].record, reject, writer->pending);
}

cut_status cut_writer_put_note(cut_writer *writer, cut_note_kind kind, uint64_t number,
                               cut_bytes bytes, cut_error *err) {
    cut_changes *changes = cut_changes_new();
    cut_catalog_put_note(kind, number, bytes, changes);
    cut_status status = cut_database_write(writer->database, changes, err);
    cut_changes_free(changes);
    return status;
}

cut_status cut_writer_read_notes(const cut_writer *writer, cut_note_kind kind, cut_arena *arena,
                                 cut_notes *out, cut_error *err) {
    return cut_catalog_read_notes(writer->database, kind, arena, out, err);
}

cut_status cut_writer_erase_notes(cut_writer *writer, cut_note_kind kind, const cut_notes *notes,
                                  cut_error *err) {
    if (notes->count == 0) return CUT_OK;
    cut_changes *changes = cut_changes_new();
    CUT_EACH(note, *notes) cut_catalog_put_note(kind, note->number, (cut_bytes){0}, changes);
    cut_status status = cut_database_write(writer->database, changes, err);
    cut_changes_free(changes);
    return status == CUT_OK ? cut_database_purge(writer->database, err) : status;
}
