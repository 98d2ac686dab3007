#include "state/writer.h"

#include "base/timestamp.h"
#include "state/job.h"
#include "state/tables/merge.h"

#include <unistd.h>

/* A table's rows that are not yet in pages. */
typedef struct {
    cut_table_name name;
    cut_layout layout;
    cut_feeder feeder;
    cut_pile pile;
    size_t saved_segments; /* The first so many are in the store, as its tail. */
} open_table;

struct cut_writer {
    const cut_plan *plan;
    cut_limits limits;
    const char *folder;
    int lock;
    bool is_marked, is_widening;
    bool was_finished; /* The ingest before this one. */
    cut_database *database;
    cut_catalog catalog;
    cut_node_record **nodes; /* As in the plan. */
    open_table *tables;      /* By node and then kind. */
    size_t table_count;
    cut_spill *spill;
    uint64_t next_generation;
    int64_t commit_due_us;
    cut_changes *pending;
    cut_changes *folding; /* What is to be committed with the fold's generations. */
    cut_job fold, merge;
    cut_arena arena, scratch;
};

static cut_generations *generations_of(cut_writer *writer, cut_table_name table) {
    return &writer->catalog.nodes.items[table.node->number]->generations[table.kind];
}

static cut_status open_node(cut_writer *writer, const cut_node *node, cut_error *err) {
    cut_node_record *record = cut_catalog_find(&writer->catalog, node->name);
    if (!record) record = cut_catalog_add(&writer->catalog, node->name);
    if (record->signature != node->stored_signature) {
        if (record->state.records > 0) {
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "%s:%d: the node %s now stores other rows than those in %s: its "
                            "columns, keys, annotations or filters changed; undo that, rename the "
                            "node, or ingest into a new store",
                            writer->plan->path, node->line, node->name, writer->folder);
        }
        record->signature = node->stored_signature;
    }
    writer->nodes[node->index] = record;
    cut_status status = CUT_OK;
    for (int kind = 0; status == CUT_OK && kind < CUT_TABLE_KINDS; kind++) {
        open_table *table = &writer->tables[writer->table_count++];
        *table = (open_table){.name = {record, kind}, .pile = cut_pile_empty(writer->spill)};
        if (!cut_node_has_table(node, kind)) continue;
        table->layout = cut_table_layout(writer->plan, node, kind, &writer->arena);
        status = cut_catalog_load_tail(writer->database, table->name, &table->pile, err);
        table->saved_segments = table->pile.segments.count;
    }
    return status;
}

static int compare_ids(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* A killed writer may leave pages that no manifest names. */
static cut_status drop_orphans(cut_writer *writer, cut_error *err) {
    CUT_LIST(uint64_t) ids = {0};
    CUT_ARENA_PUSH(&writer->scratch, ids, UINT64_MAX >> (CUT_BUCKET_BITS + 1));
    CUT_EACH(node, writer->catalog.nodes) {
        for (int kind = 0; kind < CUT_TABLE_KINDS; kind++) {
            CUT_EACH(generation, (*node)->generations[kind])
                CUT_ARENA_PUSH(&writer->scratch, ids, (*generation)->id);
        }
    }
    qsort(ids.items, ids.count, sizeof(uint64_t), compare_ids);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ids.count; i++) {
        writer->next_generation = i > 0 ? ids.items[i - 1] + 1 : 0;
        status = cut_generations_drop(writer->database, writer->next_generation, ids.items[i], err);
    }
    return status;
}

static void schedule_commit(cut_writer *writer) {
    writer->commit_due_us = cut_steady_us() + (int64_t)writer->limits.commit_ms * 1000;
}

static cut_status load(cut_writer *writer, const cut_slice *slice, cut_error *err) {
    cut_status status = cut_folder_lock_to_write(writer->folder, &writer->lock, err);
    if (status == CUT_OK)
        status = cut_database_open(writer->folder, true, writer->limits.cache_bytes / 4,
                                   &writer->database, err);
    if (status == CUT_OK) status = cut_catalog_load(writer->database, &writer->catalog, err);
    CUT_EACH(node, writer->plan->nodes) {
        if (status == CUT_OK) status = open_node(writer, *node, err);
    }
    if (status != CUT_OK) return status;
    if (!writer->catalog.graph_text) {
        writer->catalog.slice = cut_slice_copy(slice);
        cut_catalog_put_slice(slice, writer->pending);
    }
    writer->was_finished = writer->catalog.is_finished;
    writer->catalog.is_finished = false;
    cut_catalog_put_graph(writer->plan, writer->pending);
    schedule_commit(writer);
    return drop_orphans(writer, err);
}

cut_status cut_writer_open(const char *folder, const cut_plan *plan, const cut_slice *slice,
                           const cut_limits *limits, cut_writer **out, cut_error *err) {
    cut_writer *writer = cut_alloc(1, sizeof *writer);
    *writer = (cut_writer){.plan = plan,
                           .limits = *limits,
                           .lock = -1,
                           .pending = cut_changes_new(),
                           .folding = cut_changes_new(),
                           .spill = cut_spill_new(limits->spill_bytes)};
    writer->folder = cut_arena_copy(&writer->arena, folder, strlen(folder));
    writer->nodes = CUT_ARRAY(&writer->arena, cut_node_record *, plan->nodes.count);
    writer->tables = CUT_ARRAY(&writer->arena, open_table, plan->nodes.count * CUT_TABLE_KINDS);
    cut_status status = load(writer, slice, err);
    if (status != CUT_OK) cut_writer_free(writer);
    *out = status == CUT_OK ? writer : NULL;
    return status;
}

void cut_writer_free(cut_writer *writer) {
    if (!writer) return;
    cut_job_clear(&writer->fold);
    cut_job_clear(&writer->merge);
    for (size_t i = 0; i < writer->table_count; i++) {
        cut_feeder_free(&writer->tables[i].feeder);
        cut_pile_clear(&writer->tables[i].pile);
    }
    cut_spill_free(writer->spill);
    cut_changes_free(writer->pending);
    cut_changes_free(writer->folding);
    cut_catalog_free(&writer->catalog);
    cut_database_free(writer->database);
    if (writer->lock >= 0) close(writer->lock);
    cut_arena_free(&writer->arena);
    cut_arena_free(&writer->scratch);
    free(writer);
}

const cut_slice *cut_writer_slice(const cut_writer *writer) { return writer->catalog.slice; }

cut_node_state *cut_writer_node_state(cut_writer *writer, const cut_node *node) {
    return &writer->nodes[node->index]->state;
}

static cut_status feed(cut_writer *writer, open_table *table, cut_batch rows, cut_error *err) {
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
    cut_batch_put(&rows, cut_key_places(keys, rows.rows, CUT_COLUMN_PLACE, arena), arena);
    return cut_feeder_add(&table->feeder, &table->layout, &rows, writer->limits.segment_bytes,
                          &table->pile, err);
}

cut_status cut_writer_add(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                          cut_error *err) {
    cut_arena_reset(&writer->scratch);
    cut_writer_node_state(writer, node)->rows += (int64_t)rows->rows;
    cut_status status = CUT_OK;
    for (int kind = 0; status == CUT_OK && kind < CUT_TABLE_KINDS; kind++) {
        if (rows->rows == 0 || !cut_node_has_table(node, kind)) continue;
        status = feed(writer, &writer->tables[node->index * CUT_TABLE_KINDS + kind], *rows, err);
    }
    return status;
}

void cut_writer_reject(cut_writer *writer, const cut_node *node, const cut_reject *reject) {
    cut_writer_node_state(writer, node)->rejects++;
    cut_catalog_put_reject(writer->nodes[node->index], reject, writer->pending);
}

static cut_status write_changes(cut_writer *writer, cut_changes *changes, cut_error *err) {
    cut_status status = cut_database_write(writer->database, changes, err);
    if (status != CUT_OK || writer->is_marked) return status;
    writer->is_marked = true;
    return cut_folder_mark(writer->folder, writer->lock, err);
}

static cut_job_part *add_part(cut_writer *writer, cut_job *job, const open_table *table) {
    cut_job_part part = {table->name,
                         {writer->database, &writer->limits, table->layout, NULL, NULL, 0},
                         NULL,
                         cut_generation_new(writer->next_generation++)};
    part.input.layout.stream_ranks =
        cut_stream_ranks(&table->name.node->state.streams, &job->arena);
    CUT_ARENA_PUSH(&job->arena, job->parts, part);
    return &job->parts.items[job->parts.count - 1];
}

static void adopt(cut_writer *writer, cut_job_part *part, cut_changes *changes) {
    cut_catalog_put_generation(part->table, part->generation, changes);
    CUT_PUSH(*generations_of(writer, part->table), part->generation);
    part->generation = NULL;
}

static cut_status finish_fold(cut_writer *writer, cut_error *err) {
    if (writer->fold.parts.count == 0) return CUT_OK;
    cut_status status = cut_job_wait(&writer->fold, err);
    if (status != CUT_OK) return status;
    CUT_EACH(part, writer->fold.parts)
        adopt(writer, part, writer->is_widening ? writer->pending : writer->folding);
    cut_job_clear(&writer->fold);
    return writer->is_widening ? CUT_OK : write_changes(writer, writer->folding, err);
}

static void start_fold(cut_writer *writer, size_t threads) {
    for (open_table *table = writer->tables; table < writer->tables + writer->table_count;
         table++) {
        if (table->pile.rows == 0) continue;
        cut_job_part *part = add_part(writer, &writer->fold, table);
        part->input.pile = part->pile = CUT_ARRAY(&writer->fold.arena, cut_pile, 1);
        *part->pile = table->pile;
        table->pile = cut_pile_empty(writer->spill);
        while (table->saved_segments > 0)
            cut_catalog_delete_segment(table->name, --table->saved_segments, writer->pending);
    }
    if (!writer->is_widening) {
        cut_catalog_put_progress(&writer->catalog, writer->pending);
        cut_changes *empty = writer->folding;
        writer->folding = writer->pending;
        writer->pending = empty;
    }
    cut_job_start(&writer->fold, threads);
}

static cut_status save_tail(cut_writer *writer, cut_error *err) {
    for (open_table *table = writer->tables; table < writer->tables + writer->table_count;
         table++) {
        for (; table->saved_segments < table->pile.segments.count; table->saved_segments++) {
            const cut_spilled *spilled = &table->pile.segments.items[table->saved_segments].bytes;
            cut_blob segment;
            cut_status status =
                cut_spill_get(writer->spill, spilled, 0, spilled->size, &segment, err);
            if (status != CUT_OK) return status;
            cut_catalog_put_segment(table->name, table->saved_segments, segment.bytes,
                                    writer->pending);
            cut_blob_release(&segment);
        }
    }
    cut_catalog_put_progress(&writer->catalog, writer->pending);
    return write_changes(writer, writer->pending, err);
}

static cut_status finish_merge(cut_writer *writer, cut_error *err) {
    if (writer->merge.parts.count == 0) return CUT_OK;
    cut_status status = cut_job_wait(&writer->merge, err);
    if (status != CUT_OK) return status;
    cut_job_part *part = writer->merge.parts.items;
    cut_changes *changes = cut_changes_new();
    adopt(writer, part, changes);
    for (size_t i = 0; i < part->input.merged_count; i++)
        cut_catalog_delete_generation(part->table, part->input.merged[i]->id, changes);
    status = cut_database_write(writer->database, changes, err);
    cut_changes_free(changes);

    cut_generations *generations = generations_of(writer, part->table);
    for (size_t i = 0; i < part->input.merged_count; i++) {
        cut_generation *old = part->input.merged[i];
        if (status == CUT_OK)
            status = cut_generations_drop(writer->database, old->id, old->id + 1, err);
        size_t at = 0;
        while (generations->items[at] != old) at++;
        generations->items[at] = generations->items[--generations->count];
        cut_generation_free(old);
    }
    cut_job_clear(&writer->merge);
    return status;
}

static int largest_first(const void *left, const void *right) {
    return compare_ids(&(*(cut_generation *const *)right)->rows,
                       &(*(cut_generation *const *)left)->rows);
}

/* Returns whether any table was worth it. */
static bool start_merge(cut_writer *writer, bool settled) {
    for (open_table *table = writer->tables; table < writer->tables + writer->table_count;
         table++) {
        cut_generations *generations = generations_of(writer, table->name);
        if (generations->count < 2) continue;
        qsort((void *)generations->items, generations->count, sizeof(cut_generation *),
              largest_first);
        cut_runs sizes = {0};
        CUT_EACH(generation, *generations) CUT_PUSH(sizes, (cut_run){.rows = (*generation)->rows});
        size_t count = cut_runs_to_merge(&sizes, writer->limits.merge_runs, settled);
        count = CUT_MIN(count, 2 * writer->limits.merge_runs);
        free(sizes.items);
        if (count == 0) continue;
        cut_generation **merged = CUT_ARRAY(&writer->merge.arena, cut_generation *, count);
        for (size_t i = 0; i < count; i++)
            merged[i] = generations->items[generations->count - count + i];
        cut_job_part *part = add_part(writer, &writer->merge, table);
        part->input.merged = merged;
        part->input.merged_count = count;
        cut_job_start(&writer->merge, settled ? writer->limits.threads : 1);
        return true;
    }
    return false;
}

/* Waits for a merge only when generations pile up faster than they are merged. */
static cut_status tend_merges(cut_writer *writer, cut_error *err) {
    bool is_behind = false;
    for (size_t i = 0; i < writer->table_count; i++)
        is_behind |=
            generations_of(writer, writer->tables[i].name)->count >= 2 * writer->limits.merge_runs;
    cut_status status =
        is_behind || cut_job_is_done(&writer->merge) ? finish_merge(writer, err) : CUT_OK;
    if (status == CUT_OK && writer->merge.parts.count == 0) start_merge(writer, false);
    return status;
}

typedef struct {
    size_t rows, bytes, unsaved_bytes;
} tail_size;

static tail_size measure_tail(const cut_writer *writer) {
    tail_size size = {0};
    for (const open_table *table = writer->tables; table < writer->tables + writer->table_count;
         table++) {
        size.rows += table->pile.rows;
        size.bytes += table->pile.bytes;
        for (size_t i = table->saved_segments; i < table->pile.segments.count; i++)
            size.unsaved_bytes += table->pile.segments.items[i].bytes.size;
    }
    return size;
}

bool cut_writer_wants_commit(cut_writer *writer) {
    if (measure_tail(writer).bytes >= writer->limits.fold_bytes) return true;
    return !writer->is_widening &&
           (cut_steady_us() >= writer->commit_due_us ||
            cut_changes_bytes(writer->pending) >= writer->limits.fold_bytes / 8);
}

/* Folds the tail if it is large or has more than most_tail_rows, and else saves it as it is. */
static cut_status commit(cut_writer *writer, size_t most_tail_rows, size_t threads,
                         cut_error *err) {
    cut_status status = finish_fold(writer, err);
    for (size_t i = 0; status == CUT_OK && i < writer->table_count; i++) {
        status = cut_feeder_flush(&writer->tables[i].feeder, &writer->tables[i].pile, err);
        cut_feeder_free(&writer->tables[i].feeder);
    }
    if (status != CUT_OK) return status;
    schedule_commit(writer);
    tail_size tail = measure_tail(writer);
    /* Many rows are cheaper to fold now than to write twice. */
    if (tail.bytes >= writer->limits.fold_bytes ||
        tail.unsaved_bytes > writer->limits.fold_bytes / 8 || tail.rows > most_tail_rows) {
        start_fold(writer, threads);
        return CUT_OK;
    }
    return writer->is_widening ? CUT_OK : save_tail(writer, err);
}

cut_status cut_writer_commit(cut_writer *writer, bool *is_durable, cut_error *err) {
    cut_status status = commit(writer, SIZE_MAX, CUT_MAX(writer->limits.threads / 2, 1), err);
    *is_durable = !writer->is_widening && writer->fold.parts.count == 0;
    return status == CUT_OK && !writer->is_widening ? tend_merges(writer, err) : status;
}

static cut_status commit_and_wait(cut_writer *writer, size_t most_tail_rows, cut_error *err) {
    cut_status status = commit(writer, most_tail_rows, writer->limits.threads, err);
    return status == CUT_OK ? finish_fold(writer, err) : status;
}

cut_status cut_writer_finish(cut_writer *writer, cut_error *err) {
    writer->catalog.is_finished = true;
    cut_status status = commit_and_wait(writer, writer->limits.tail_rows, err);
    do {
        if (status == CUT_OK) status = finish_merge(writer, err);
    } while (status == CUT_OK && start_merge(writer, true));
    return status == CUT_OK ? cut_database_settle(writer->database, err) : status;
}

cut_status cut_writer_begin_widening(cut_writer *writer, cut_error *err) {
    writer->catalog.is_finished = writer->was_finished; /* A widening that fails changes nothing. */
    cut_status status = commit_and_wait(writer, 0, err);
    writer->is_widening = true;
    return status;
}

cut_status cut_writer_end_widening(cut_writer *writer, const cut_slice *slice, cut_error *err) {
    cut_status status = commit_and_wait(writer, 0, err);
    if (status != CUT_OK) return status;
    writer->is_widening = writer->catalog.is_finished = false;
    cut_slice_free(writer->catalog.slice);
    writer->catalog.slice = cut_slice_copy(slice);
    cut_catalog_put_slice(slice, writer->pending);
    return save_tail(writer, err);
}
