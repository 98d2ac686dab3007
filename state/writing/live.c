#include "base/timestamp.h"
#include "state/memtable.h"
#include "state/store_parts.h"
#include "state/succession.h"
#include "state/writing/parts.h"

/* Even a short tail is flushed this often, so that retention reaches it. */
#define FLUSH_EVERY_US (3600 * CUT_SECOND_US)
/* Sorting more than this again would hold up a publication. */
enum { LARGEST_MEMTABLE_ROWS = 50000 };
/* However few rows it has, each segment slows another process that opens the store. */
enum { SEGMENT_COST_BYTES = 1024 };

cut_status cut_writer_go_live(cut_writer *writer, const cut_limits *limits, cut_error *err) {
    cut_status status = cut_writer_settle_events(writer, err);
    if (status == CUT_OK) status = cut_writer_settle_latest(writer, err);
    if (status == CUT_OK) status = cut_writer_flush_all(writer, err);
    for (size_t i = 0; i < writer->plan->nodes.count; i++)
        writer->nodes[i].was_opened_with_tail = false;
    writer->is_live = true;
    if (status == CUT_OK) status = cut_writer_filter_events(writer, err);
    writer->view_limits = *limits;
    writer->flush_due_us = cut_clock_steady(writer->clock) + FLUSH_EVERY_US;
    CUT_EACH(table, writer->tables) {
        if (cut_node_has_table(table->node, table->name.kind))
            cut_layout_add_loose_columns(&table->layout, &table->fresh);
    }
    cut_sharing_serve(writer->sharing);
    return status;
}

void cut_writer_resize(cut_writer *writer, size_t flush_bytes, size_t cache_bytes) {
    writer->live_flush_bytes = flush_bytes;
    cut_database_resize_cache(writer->database, cache_bytes);
}

static void *copy_items(cut_arena *arena, const void *items, size_t count, size_t size) {
    return count > 0 ? memcpy(cut_arena_alloc(arena, count * size), items, count * size) : NULL;
}

static cut_ranks stream_ranks(cut_writer *writer, const cut_node *node) {
    cut_ranks *ranks = &writer->nodes[node->index].stream_ranks;
    const cut_streams *streams = &cut_writer_base_state(writer, node)->streams;
    if (ranks->count == streams->count) return *ranks;
    uint32_t *of = cut_resize((void *)ranks->of, streams->count, sizeof *of);
    memcpy(of, cut_stream_ranks(streams, &writer->scratch).of, streams->count * sizeof *of);
    return *ranks = (cut_ranks){of, streams->count};
}

/* The new rows take in the memtables of like size, so that a lookup has few to search. */
static void sort_fresh_rows(cut_writer *writer, cut_open_table *table) {
    cut_generations *memtables = &table->memtables;
    cut_arena_reset(&writer->scratch);
    uint64_t repeats = 0;
    while (memtables->count > table->flushing_memtables) {
        cut_generation *newest = memtables->items[memtables->count - 1];
        size_t rows = table->fresh.batch.rows;
        if (newest->rows > 3 * rows / 2 || newest->rows + rows > LARGEST_MEMTABLE_ROWS) break;
        cut_memtable_loosen(newest, &table->fresh, &writer->scratch);
        repeats += newest->repeats;
        cut_generation_release(newest);
        memtables->count--;
    }
    table->layout.stream_ranks = stream_ranks(writer, table->node);
    cut_batch rows = cut_builder_view(&table->fresh, &writer->scratch);
    CUT_PUSH(*memtables, cut_memtable_new(&table->layout, &rows, &writer->scratch));
    memtables->items[memtables->count - 1]->sequence = writer->sequence;
    memtables->items[memtables->count - 1]->repeats += repeats;
    cut_builder_clear(&table->fresh);
    cut_open_table_changed(table);
}

static void save_fresh_rows(cut_writer *writer, cut_open_table *table) {
    cut_buffer segment = {0};
    cut_arena_reset(&writer->scratch);
    cut_batch rows = cut_builder_view(&table->fresh, &writer->scratch);
    cut_segment_of_unsplit(&rows, &segment, &writer->scratch);
    cut_catalog_put_segment(table->name, table->saved.end++, cut_bytes_of(&segment),
                            writer->pending);
    cut_buffer_free(&segment);
}

static bool is_flush_due(const cut_writer *writer) {
    size_t bytes = 0;
    CUT_EACH(table, writer->tables) {
        bytes += (table->saved.end - table->saved.first) * SEGMENT_COST_BYTES;
        for (size_t i = table->flushing_memtables; i < table->memtables.count; i++)
            bytes += cut_memtable_bytes(table->memtables.items[i]);
    }
    return bytes >= writer->live_flush_bytes ||
           (bytes > 0 && cut_clock_steady(writer->clock) >= writer->flush_due_us);
}

/* The tail is saved already, so this flush only swaps it for pages, and commits need not wait for
 * it. */
static void start_flush(cut_writer *writer) {
    cut_job *flush = &writer->flush;
    CUT_EACH(table, writer->tables) {
        size_t count = table->flushing_memtables = table->memtables.count;
        if (count == 0) continue;
        cut_job_part *part = cut_writer_add_part(writer, flush, table);
        part->generation->sequence = writer->sequence;
        part->input.merged = copy_items(&flush->arena, (void *)table->memtables.items, count,
                                        sizeof(cut_generation *));
        part->input.merged_count = count;
        cut_writer_check_against_stored(writer, part);
        cut_writer_delete_tail(table, writer->flushing);
    }
    writer->flush_due_us = cut_clock_steady(writer->clock) + FLUSH_EVERY_US;
    flush->is_background = true;
    if (flush->parts.count > 0) cut_job_start(flush, 1);
}

static cut_status tend_flushes(cut_writer *writer, cut_error *err) {
    bool is_due = is_flush_due(writer);
    cut_status status =
        is_due || cut_job_is_done(&writer->flush) ? cut_writer_finish_flush(writer, err) : CUT_OK;
    if (status == CUT_OK && is_due) start_flush(writer);
    return status;
}

cut_status cut_writer_flush_memtables(cut_writer *writer, cut_error *err) {
    cut_status status = cut_writer_finish_flush(writer, err);
    if (status == CUT_OK) start_flush(writer);
    return status == CUT_OK ? cut_writer_finish_flush(writer, err) : status;
}

bool cut_writer_needs_tending(const cut_writer *writer) {
    CUT_EACH(old, writer->retired) {
        if ((*old)->holders == 1) return true;
    }
    return cut_job_is_done(&writer->flush) || cut_job_is_done(&writer->merge) ||
           is_flush_due(writer) || cut_writer_is_making_latest(writer);
}

static void view_node(cut_writer *writer, const cut_node *node, cut_store *store) {
    cut_store_node *viewed = &store->nodes[node->index];
    const cut_node_record *record = writer->nodes[node->index].record;
    cut_ranks ranks = stream_ranks(writer, node);
    const cut_node_state *base = cut_writer_base_state(writer, node);
    *viewed = (cut_store_node){
        .state = node->shares.base ? cut_state_of_sharer(&record->state, base) : record->state,
        .number = record->number,
        .stream_ranks = {copy_items(&store->arena, ranks.of, ranks.count, sizeof(uint32_t)),
                         ranks.count},
        .truncates = cut_truncates_sort(&base->truncates, &store->arena),
        .has_retired_streams = writer->nodes[node->index].retired_streams > 0,
        .generation_count = record->generations[CUT_TABLE_ROWS].count};
    viewed->state.truncates = viewed->truncates.by_time;
    /* A stream's name lasts as long as the writer, and its other texts do not. The start of its
     * resume text is enough to tell a topic from a file. A group's log needs all of it. */
    enum { KIND_BYTES = 48 };
    size_t most_bytes =
        writer->plan->log.folder && writer->plan->group.uri ? PTRDIFF_MAX : KIND_BYTES;
    cut_streams *streams = &viewed->state.streams;
    streams->items = copy_items(&store->arena, streams->items, streams->count, sizeof(cut_stream));
    CUT_EACH(stream, *streams) {
        stream->fields = NULL;
        if (stream->resume)
            stream->resume =
                cut_arena_copy(&store->arena, stream->resume, strnlen(stream->resume, most_bytes));
    }
    for (int kind = 0; kind < CUT_TABLE_KINDS; kind++) {
        cut_open_table *table = cut_writer_table(writer, node, kind);
        if (!table->version)
            table->version = cut_table_version_new(&record->generations[kind], &table->memtables);
        viewed->tables[kind] = cut_table_version_hold(table->version);
    }
}

cut_store *cut_writer_view(cut_writer *writer) {
    const cut_catalog *catalog = &writer->catalog;
    cut_store *store = cut_store_new(writer->folder, &writer->view_limits);
    store->database = writer->database;
    store->plan = writer->plan;
    store->slice = catalog->slice;
    store->sequence = writer->sequence;
    store->opened_us = writer->opened_us;
    store->shape = (cut_store_shape){.commit_us = catalog->commit_us,
                                     .is_finished = catalog->is_finished,
                                     .writer = CUT_SERVICE_WRITES,
                                     .epoch = catalog->epoch};
    store->nodes = CUT_ARRAY(&store->arena, cut_store_node, writer->plan->nodes.count);
    CUT_EACH(node, writer->plan->nodes) view_node(writer, *node, store);
    return store;
}

static void take_fresh_rows(cut_writer *writer) {
    CUT_EACH(table, writer->tables) {
        if (table->fresh.batch.rows == 0) continue;
        save_fresh_rows(writer, table);
        sort_fresh_rows(writer, table);
    }
}

cut_status cut_writer_settle_as_commit(cut_writer *writer, cut_error *err) {
    if (!cut_writer_node_state(writer, cut_plan_parent(writer->plan))->is_unsettled) return CUT_OK;
    writer->sequence++;
    take_fresh_rows(writer);
    return cut_writer_settle_events(writer, err);
}

cut_status cut_writer_publish(cut_writer *writer, bool is_caught_up, cut_store **out,
                              cut_error *err) {
    *out = NULL;
    writer->sequence++;
    writer->catalog.is_finished = is_caught_up;
    take_fresh_rows(writer);
    cut_status status = cut_writer_settle_events(writer, err);
    if (status == CUT_OK) status = cut_writer_settle_latest(writer, err);
    take_fresh_rows(writer);
    if (status == CUT_OK) status = cut_writer_save_tail(writer, err);
    if (status == CUT_OK) status = tend_flushes(writer, err);
    if (status == CUT_OK) status = cut_writer_tend_merges(writer, err);
    if (status == CUT_OK) status = cut_writer_drop_retired(writer, err);
    if (status == CUT_OK) *out = cut_writer_view(writer);
    return status;
}
