#include "base/timestamp.h"
#include "state/folder.h"
#include "state/tables/merge.h"
#include "state/writing/parts.h"

enum { BRIEF_ROWS = 4000000 };

cut_status cut_writer_feed(cut_writer *writer, cut_open_table *table, cut_batch rows,
                           cut_error *err) {
    cut_arena *arena = &writer->scratch;
    const cut_column *keys = cut_batch_column(&rows, table->layout.key);
    if (keys->nulls && memchr(keys->nulls, 1, rows.rows)) {
        uint32_t *keyed = CUT_ARRAY(arena, uint32_t, rows.rows);
        size_t count = 0;
        for (uint32_t row = 0; row < rows.rows; row++) {
            if (!keys->nulls[row]) keyed[count++] = row;
        }
        rows = cut_batch_gather(&rows, keyed, count, arena);
        keys = cut_batch_column(&rows, table->layout.key);
    }
    if (table->name.kind == CUT_TABLE_ROWS)
        cut_writer_node_state(writer, table->node)->rows += (int64_t)rows.rows;
    cut_batch_put(&rows, cut_key_places(keys, rows.rows, CUT_COLUMN_PLACE, arena), arena);
    if (writer->is_live) {
        cut_builder_append(&table->fresh, &rows);
        return CUT_OK;
    }
    if (cut_feeder_append(&table->feeder, &table->layout, &rows) < writer->limits.segment_bytes)
        return CUT_OK;
    return writer->limits.threads > 1
               ? cut_packer_start(&writer->packer, &table->feeder, &table->unsorted, err)
               : cut_feeder_flush(&table->feeder, &table->unsorted, err);
}

cut_status cut_writer_add_own(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                              cut_error *err) {
    cut_status status = cut_writer_note_versions(writer, node, rows, err);
    for (int kind = 0; status == CUT_OK && kind <= CUT_TABLE_INDEX; kind++) {
        if (rows->rows == 0 || !cut_node_has_table(node, kind)) continue;
        status = cut_writer_feed(writer, cut_writer_table(writer, node, kind), *rows, err);
    }
    return status;
}

cut_status cut_writer_add(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                          cut_error *err) {
    cut_status status = cut_writer_add_shared(writer, node, rows, false, err);
    if (node->holds_events && rows->rows > 0) cut_writer_note_events(writer, rows);
    return status;
}

cut_status cut_writer_add_history_keys(cut_writer *writer, const cut_node *node,
                                       const cut_batch *keys, cut_error *err) {
    if (keys->rows == 0) return CUT_OK;
    cut_arena_reset(&writer->scratch);
    return cut_writer_feed(writer, cut_writer_table(writer, node, CUT_TABLE_HISTORY_KEYS), *keys,
                           err);
}

static cut_status mark_format(cut_writer *writer, cut_error *err) {
    if (writer->is_marked) return CUT_OK;
    writer->is_marked = true;
    return cut_folder_mark(writer->folder, writer->lock, err);
}

/* A new store is marked once it is whole. An older one is marked first, so that the release which
 * made it never meets entries that it would misread. */
static cut_status write_changes(cut_writer *writer, cut_changes *changes, cut_error *err) {
    cut_status status = writer->stored_plan ? mark_format(writer, err) : CUT_OK;
    if (status == CUT_OK) status = cut_database_write(writer->database, changes, err);
    return status == CUT_OK ? mark_format(writer, err) : status;
}

cut_job_part *cut_writer_add_part(cut_writer *writer, cut_job *job, const cut_open_table *table) {
    cut_job_part part = {.table = table->name,
                         .input = {.database = writer->database,
                                   .limits = &writer->limits,
                                   .layout = table->layout,
                                   .spill = writer->spill,
                                   .must_stop = &job->must_stop,
                                   .brief_rows = writer->is_live ? BRIEF_ROWS : 0},
                         .generation = cut_generation_new(writer->next_generation++)};
    part.input.layout.stream_ranks =
        cut_stream_ranks(&cut_writer_base_state(writer, table->node)->streams, &job->arena);
    part.input.layout.dropped_repeats = CUT_ZEROED(&job->arena, atomic_size_t, 1);
    CUT_ARENA_PUSH(&job->arena, job->parts, part);
    return &job->parts.items[job->parts.count - 1];
}

cut_open_table *cut_writer_table_of_part(const cut_writer *writer, const cut_job_part *part) {
    cut_open_table *table = writer->tables.items;
    while (table->name.node != part->table.node || table->name.kind != part->table.kind) table++;
    return table;
}

static bool has_busy_distinct_keys(const cut_writer *writer, const cut_open_table *table) {
    const cut_layout *layout = &table->layout;
    if (!layout->is_distinct || layout->has_retractions || layout->time == CUT_NO_COLUMN)
        return false;
    CUT_EACH(generation, *cut_writer_generations(writer, table)) {
        if (cut_generation_has_histories(*generation)) return true;
    }
    return false;
}

/* A flush that is large beside a generation is soon merged with it, which does the same. */
void cut_writer_check_against_stored(const cut_writer *writer, cut_job_part *flush) {
    const cut_open_table *table = cut_writer_table_of_part(writer, flush);
    if (!has_busy_distinct_keys(writer, table)) return;
    uint64_t rows = cut_generation_input_rows(&flush->input);
    CUT_EACH(generation, *cut_writer_generations(writer, table)) {
        if ((*generation)->rows > CUT_SETTLED_RATIO * rows)
            CUT_PUSH(flush->input.stored, cut_generation_hold(*generation));
    }
}

static void count_removed_rows(cut_writer *writer, const cut_open_table *table,
                               const cut_job_part *part, cut_changes *changes) {
    cut_upkeep *upkeep = &cut_writer_node_state(writer, table->node)->upkeep;
    upkeep->removed_rows += (int64_t)(part->given_rows - part->generation->rows);
    upkeep->repeats += (int64_t)*part->input.layout.dropped_repeats;
    for (size_t i = 0; i < part->input.merged_count; i++)
        upkeep->repeats += (int64_t)part->input.merged[i]->repeats;
    cut_catalog_put_upkeep(table->name.node, changes);
}

void cut_writer_adopt(cut_writer *writer, cut_job_part *part, cut_changes *changes) {
    cut_open_table *table = cut_writer_table_of_part(writer, part);
    cut_open_table_changed(table);
    if (table->name.kind == CUT_TABLE_ROWS) count_removed_rows(writer, table, part, changes);
    cut_writer_tend_journal(writer, changes);
    if (part->generation->rows == 0) return;
    if (table->name.kind == CUT_TABLE_INDEX && cut_generation_has_histories(part->generation))
        writer->nodes[table->node->index].has_busy_key = true;
    cut_catalog_put_generation(part->table, part->generation, changes);
    CUT_PUSH(*cut_writer_generations(writer, table), part->generation);
    part->generation = NULL;
}

static void release_flushed_memtables(cut_open_table *table) {
    cut_generations *memtables = &table->memtables;
    size_t flushed = table->flushing_memtables;
    for (size_t i = 0; i < flushed; i++) cut_generation_release(memtables->items[i]);
    for (size_t i = flushed; i < memtables->count; i++)
        memtables->items[i - flushed] = memtables->items[i];
    memtables->count -= flushed;
    table->flushing_memtables = 0;
}

cut_status cut_writer_finish_flush(cut_writer *writer, cut_error *err) {
    if (writer->flush.parts.count == 0) return CUT_OK;
    cut_status status = cut_job_wait(&writer->flush, err);
    if (status != CUT_OK) return status;
    CUT_EACH(part, writer->flush.parts) {
        cut_writer_adopt(writer, part, writer->is_widening ? writer->pending : writer->flushing);
        release_flushed_memtables(cut_writer_table_of_part(writer, part));
    }
    cut_job_clear(&writer->flush);
    return writer->is_widening ? CUT_OK : write_changes(writer, writer->flushing, err);
}

void cut_writer_delete_tail(cut_open_table *table, cut_changes *changes) {
    while (table->saved.first < table->saved.end)
        cut_catalog_delete_segment(table->name, table->saved.first++, changes);
    table->saved_segments = 0;
}

/* The flush is itself the commit. */
static void start_flush(cut_writer *writer, size_t threads) {
    CUT_EACH(table, writer->tables) {
        if (table->unsorted.rows == 0) continue;
        cut_job_part *part = cut_writer_add_part(writer, &writer->flush, table);
        part->input.unsorted = part->unsorted =
            CUT_ARRAY(&writer->flush.arena, cut_unsorted_buffer, 1);
        *part->unsorted = table->unsorted;
        table->unsorted = cut_unsorted_buffer_empty(writer->spill);
        cut_writer_check_against_stored(writer, part);
        cut_writer_delete_tail(table, writer->pending);
    }
    if (!writer->is_widening) {
        cut_catalog_put_progress(&writer->catalog, cut_clock_now(writer->clock), writer->pending);
        cut_changes *empty = writer->flushing;
        writer->flushing = writer->pending;
        writer->pending = empty;
    }
    cut_job_start(&writer->flush, threads);
}

static cut_status flush_feeders(cut_writer *writer, cut_error *err) {
    cut_status status = cut_packer_finish(&writer->packer, err);
    cut_packer_free(&writer->packer);
    CUT_EACH(table, writer->tables) {
        if (status == CUT_OK) status = cut_feeder_flush(&table->feeder, &table->unsorted, err);
        cut_feeder_free(&table->feeder);
    }
    return status;
}

static cut_status put_segments(cut_writer *writer, cut_open_table *table, cut_error *err) {
    for (; table->saved_segments < table->unsorted.segments.count; table->saved_segments++) {
        const cut_spilled *spilled = &table->unsorted.segments.items[table->saved_segments].bytes;
        cut_blob segment;
        cut_status status = cut_spill_get(writer->spill, spilled, 0, spilled->size, &segment, err);
        if (status != CUT_OK) return status;
        cut_catalog_put_segment(table->name, table->saved.end++, segment.bytes, writer->pending);
        cut_blob_release(&segment);
    }
    return CUT_OK;
}

cut_status cut_writer_save_tail(cut_writer *writer, cut_error *err) {
    cut_status status = cut_writer_note_retired(writer, err);
    if (status == CUT_OK) status = flush_feeders(writer, err);
    CUT_EACH(table, writer->tables) {
        if (status == CUT_OK) status = put_segments(writer, table, err);
    }
    if (status != CUT_OK) return status;
    cut_writer_tend_journal(writer, writer->pending);
    cut_catalog_put_progress(&writer->catalog, cut_clock_now(writer->clock), writer->pending);
    return write_changes(writer, writer->pending, err);
}

typedef struct {
    size_t rows, bytes, unsaved_bytes;
} tail_size;

static tail_size measure_tail(const cut_writer *writer) {
    tail_size size = {0};
    CUT_EACH(table, writer->tables) {
        size.rows += table->unsorted.rows;
        size.bytes += table->unsorted.bytes;
        for (size_t i = table->saved_segments; i < table->unsorted.segments.count; i++)
            size.unsaved_bytes += table->unsorted.segments.items[i].bytes.size;
    }
    return size;
}

/* RocksDB holds a few copies of what one commit writes through its log. */
static size_t most_logged_bytes(const cut_writer *writer) {
    return CUT_MIN(writer->limits.flush_bytes / 8, writer->limits.budget_bytes / 64);
}

bool cut_writer_wants_commit(cut_writer *writer) {
    if (measure_tail(writer).bytes >= writer->limits.flush_bytes) return true;
    return !writer->is_widening &&
           (cut_clock_steady(writer->clock) >= writer->commit_due_us ||
            cut_changes_bytes(writer->pending) >= most_logged_bytes(writer));
}

/* Flushes the tail if it is large or has more than most_tail_rows, and else saves it as it is. */
static cut_status commit(cut_writer *writer, size_t most_tail_rows, size_t threads,
                         cut_error *err) {
    cut_status status = cut_writer_finish_flush(writer, err);
    if (status == CUT_OK) status = cut_writer_note_retired(writer, err);
    if (status == CUT_OK) status = flush_feeders(writer, err);
    if (status != CUT_OK) return status;
    writer->commit_due_us =
        cut_clock_steady(writer->clock) + (int64_t)writer->limits.commit_ms * 1000;
    tail_size tail = measure_tail(writer);
    /* Many rows are cheaper to flush now than to write twice. */
    if (tail.bytes >= writer->limits.flush_bytes ||
        tail.unsaved_bytes > most_logged_bytes(writer) || tail.rows > most_tail_rows) {
        start_flush(writer, threads);
        return CUT_OK;
    }
    return writer->is_widening ? CUT_OK : cut_writer_save_tail(writer, err);
}

cut_status cut_writer_commit(cut_writer *writer, bool *is_durable, cut_error *err) {
    cut_status status = commit(writer, SIZE_MAX, CUT_MAX(writer->limits.threads / 2, 1), err);
    *is_durable = !writer->is_widening && writer->flush.parts.count == 0;
    return status == CUT_OK && !writer->is_widening ? cut_writer_tend_merges(writer, err) : status;
}

static cut_status commit_and_wait(cut_writer *writer, size_t most_tail_rows, cut_error *err) {
    cut_status status = commit(writer, most_tail_rows, writer->limits.threads, err);
    return status == CUT_OK ? cut_writer_finish_flush(writer, err) : status;
}

cut_status cut_writer_flush_all(cut_writer *writer, cut_error *err) {
    return commit_and_wait(writer, 0, err);
}

cut_status cut_writer_finish(cut_writer *writer, cut_error *err) {
    cut_status status = cut_writer_settle_events(writer, err);
    if (status == CUT_OK) status = cut_writer_settle_latest(writer, err);
    if (status != CUT_OK) return status;
    writer->catalog.is_finished = true;
    size_t most_tail_rows = writer->limits.tail_rows;
    CUT_EACH(node, writer->plan->nodes) {
        if ((*node)->source.retention.us > 0) most_tail_rows = 0; /* Only pages are swept. */
    }
    CUT_EACH(table, writer->tables) {
        if (has_busy_distinct_keys(writer, table))
            most_tail_rows = 0; /* Only flushes drop repeats. */
    }
    status = commit_and_wait(writer, most_tail_rows, err);
    if (status == CUT_OK) status = cut_writer_settle_merges(writer, err);
    /* Those may have shown that a key is busy. */
    if (status == CUT_OK && cut_writer_is_making_latest(writer))
        return cut_writer_finish(writer, err);
    return status == CUT_OK ? cut_database_settle(writer->database, err) : status;
}

cut_status cut_writer_mark_unfinished(cut_writer *writer, cut_error *err) {
    return cut_catalog_mark_unfinished(writer->database, err);
}

cut_status cut_writer_begin_widening(cut_writer *writer, cut_error *err) {
    writer->catalog.is_finished = writer->was_finished; /* A widening that fails changes nothing. */
    cut_status status = cut_writer_flush_all(writer, err);
    writer->is_widening = true;
    return status;
}

cut_status cut_writer_end_widening(cut_writer *writer, const cut_slice *slice, cut_error *err) {
    cut_status status = cut_writer_flush_all(writer, err);
    if (status != CUT_OK) return status;
    writer->is_widening = writer->catalog.is_finished = false;
    cut_slice_free(writer->catalog.slice);
    writer->catalog.slice = cut_slice_copy(slice);
    cut_catalog_put_slice(slice, writer->pending);
    cut_writer_raise_epoch(writer);
    /* The rows that were read again include those that retention had dropped. */
    CUT_EACH(record, writer->catalog.nodes) {
        cut_upkeep *upkeep = &(*record)->state.upkeep;
        upkeep->swept_us = INT64_MIN;
        if (!*(*record)->name || upkeep->holds == CUT_HOLDS_ALL) continue;
        upkeep->holds = CUT_HOLDS_LESS; /* Unless it is in the graph. */
        cut_catalog_put_upkeep(*record, writer->pending);
    }
    cut_writer_note_holdings(writer, writer->plan);
    return cut_writer_save_tail(writer, err);
}
