/* A versioned node's rows lie under their primary keys, so a busy key of its edge would cost a read
 * for each. Once it has such a key, the latest version of each row is also kept under the edge's
 * key, like an event, with summaries. When a row changes, what it was is retracted and what it is
 * now is added. The table says nothing that the rows do not, so on any doubt it is made again. */
#include "base/row_bytes.h"
#include "graph/change.h"
#include "graph/cost.h"
#include "state/tables/retractions.h"
#include "state/writing/parts.h"

#include <xxhash.h>

/* A service holds a bucket's rows in memory while it adds them. */
enum { MOST_LIVE_BUCKET_ROWS = 200000 };

static cut_latest_rows *latest_of(const cut_writer *writer, const cut_node *node) {
    return &writer->nodes[node->index].record->state.latest;
}

void cut_writer_close_latest(cut_writer *writer, const cut_node *node) {
    cut_open_node *opened = &writer->nodes[node->index];
    if (opened->settled) cut_key_bag_clear(&opened->changed);
    cut_store_free(opened->settled);
    opened->settled = NULL;
}

void cut_writer_distrust_latest(cut_writer *writer, const cut_node *node) {
    cut_latest_rows *latest = latest_of(writer, node);
    *latest = (cut_latest_rows){.is_barred = latest->is_barred};
    cut_writer_close_latest(writer, node);
}

void cut_writer_open_latest(cut_writer *writer, const cut_node *node) {
    if (!cut_node_has_table(node, CUT_TABLE_LATEST)) return;
    cut_open_node *opened = &writer->nodes[node->index];
    CUT_EACH(generation, opened->record->generations[CUT_TABLE_INDEX])
        opened->has_busy_key |= cut_generation_has_histories(*generation);
    opened->was_opened_with_tail =
        cut_writer_table(writer, node, CUT_TABLE_ROWS)->unsorted.rows > 0;
    const cut_latest_rows *latest = latest_of(writer, node);
    const cut_layout *layout = &cut_writer_table(writer, node, CUT_TABLE_LATEST)->layout;
    if (latest->is_behind || !cut_node_uses_latest_rows(node) ||
        latest->signature != cut_summary_signature(layout))
        cut_writer_distrust_latest(writer, node);
}

static void bar(cut_writer *writer, const cut_node *node) {
    latest_of(writer, node)->is_barred = true;
    cut_writer_distrust_latest(writer, node);
}

static bool reads_old_keys(const cut_node *node, const cut_batch *rows) {
    const int64_t both = CUT_CHANGE_MOVES | CUT_CHANGE_HAS_PLACEHOLDER;
    const cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    for (size_t row = 0; node->source.debezium && row < rows->rows; row++) {
        if ((changes[row].integer & both) == both) return true;
    }
    return false;
}

cut_status cut_writer_note_versions(cut_writer *writer, const cut_node *node, const cut_batch *rows,
                                    cut_error *err) {
    if (rows->rows == 0 || !cut_node_has_table(node, CUT_TABLE_LATEST)) return CUT_OK;
    cut_open_node *opened = &writer->nodes[node->index];
    if (reads_old_keys(node, rows)) bar(writer, node);
    /* A view would lack that tail. */
    if (opened->was_opened_with_tail) cut_writer_distrust_latest(writer, node);
    cut_latest_rows *latest = latest_of(writer, node);
    if (latest->buckets == 0) return CUT_OK;
    const cut_column *keys = cut_batch_column(rows, node->primary_key.id);
    if (!opened->settled) {
        opened->settled = cut_writer_view(writer);
        opened->changed = cut_key_bag_empty(keys->type, writer->spill, &writer->limits);
        latest->is_behind = true;
    }
    return cut_key_bag_add(&opened->changed, keys, NULL, rows->rows, err);
}

cut_status cut_writer_drop_latest(cut_writer *writer, const cut_node *node, cut_error *err) {
    cut_writer_distrust_latest(writer, node);
    cut_status status = cut_writer_finish_flush(writer, err);
    if (status != CUT_OK) return status;
    cut_open_table *table = cut_writer_table(writer, node, CUT_TABLE_LATEST);
    if (writer->merge.parts.count > 0 &&
        cut_writer_table_of_part(writer, writer->merge.parts.items) == table)
        cut_writer_abandon_merge(writer);
    cut_generations *generations = cut_writer_generations(writer, table);
    CUT_EACH(generation, *generations) {
        cut_catalog_delete_generation(table->name, (*generation)->id, writer->pending);
        CUT_PUSH(writer->retired, *generation);
    }
    generations->count = 0;
    cut_writer_delete_tail(table, writer->pending);
    cut_generations_release(&table->memtables);
    if (writer->packer.target == &table->unsorted) cut_packer_free(&writer->packer);
    cut_feeder_free(&table->feeder);
    cut_unsorted_buffer_clear(&table->unsorted);
    cut_builder_clear(&table->fresh);
    cut_open_table_changed(table);
    return CUT_OK;
}

/* One reading of versions, whose last for each key are added or retracted. */
typedef struct {
    cut_writer *writer;
    const cut_node *node;
    bool retracts, lacks_a_value;
    cut_builder last; /* The last version so far, which a later batch may follow with another. */
    cut_arena arena;
} reading;

/* A version that is filled in may come back with other values, and must not be taken for its own
 * retraction. No other's values ever change. */
static cut_column revisions_of(const cut_node *node, const cut_batch *rows, cut_arena *arena) {
    cut_column revisions =
        cut_column_repeat(arena, CUT_COLUMN_CHANGE, CUT_INT, (cut_cell){0}, rows->rows);
    cut_buffer bytes = {0};
    for (size_t row = 0; cut_node_may_have_placeholders(node) && row < rows->rows; row++) {
        bytes.size = 0;
        cut_add_row_bytes(rows, row, &bytes);
        revisions.cells[row].integer =
            (int64_t)(XXH3_64bits(bytes.bytes, bytes.size) >> 2) * CUT_CHANGE_NEXT_REVISION;
    }
    cut_buffer_free(&bytes);
    return revisions;
}

static cut_status add_listed(reading *at, const cut_batch *versions, uint32_t *listed, size_t count,
                             cut_error *err) {
    const cut_node *node = at->node;
    const cut_cell *gone = cut_batch_column(versions, CUT_COLUMN_GONE)->cells;
    const cut_cell *lacks = cut_batch_column(versions, CUT_COLUMN_CHANGE)->cells;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        at->lacks_a_value |= cut_node_may_have_placeholders(node) && lacks[listed[i]].integer;
        if (!gone[listed[i]].integer) listed[kept++] = listed[i];
    }
    if (kept == 0) return CUT_OK;
    cut_batch rows =
        cut_batch_project(versions, node->stored.items, node->stored.count, &at->arena);
    rows = cut_batch_gather(&rows, listed, kept, &at->arena);
    cut_batch_put(&rows, revisions_of(node, &rows, &at->arena), &at->arena);
    if (at->retracts) rows = cut_retractions_of(&rows, &at->arena);
    cut_arena_reset(&at->writer->scratch);
    return cut_writer_feed(at->writer, cut_writer_table(at->writer, node, CUT_TABLE_LATEST), rows,
                           err);
}

static cut_status add_held(reading *at, cut_error *err) {
    if (at->last.batch.rows == 0) return CUT_OK;
    cut_batch held = cut_builder_view(&at->last, &at->arena);
    return add_listed(at, &held, &(uint32_t){0}, 1, err);
}

static cut_status take_versions(void *context, const cut_batch *rows, const uint8_t *is_first,
                                cut_error *err) {
    reading *at = context;
    cut_arena_reset(&at->arena);
    int64_t *change_us = &latest_of(at->writer, at->node)->change_us;
    const cut_cell *times = cut_batch_column(rows, cut_node_effective_clock(at->node))->cells;
    uint32_t *listed = CUT_ARRAY(&at->arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        *change_us = CUT_MAX(*change_us, times[row].integer);
        if (row + 1 < rows->rows && is_first[row + 1]) listed[count++] = row;
    }
    cut_status status = is_first[0] ? add_held(at, err) : CUT_OK;
    if (status == CUT_OK) status = add_listed(at, rows, listed, count, err);
    cut_batch last = cut_batch_slice(rows, rows->rows - 1, 1, &at->arena);
    cut_builder_clear(&at->last);
    cut_builder_append(&at->last, &last);
    return status;
}

/* keys is NULL for all of the next bucket that the table lacks. */
static cut_status read_versions(reading *at, const cut_store *view, const cut_slice *keys,
                                cut_error *err) {
    cut_writer *writer = at->writer;
    cut_arena arena = {0};
    cut_table table = cut_store_table(view, writer->plan, at->node, CUT_TABLE_ROWS, &arena);
    cut_scan scan = {&writer->limits, {0}, at, take_versions};
    CUT_EACH(id, at->node->stored) CUT_ARENA_PUSH(&arena, scan.columns, *id);
    cut_ids_add(&scan.columns, cut_node_effective_clock(at->node), &arena);
    size_t next = (size_t)latest_of(writer, at->node)->buckets;
    cut_status status = keys ? cut_table_scan(&table, keys, &scan, err)
                             : cut_scan_bucket(&scan, cut_table_bucket(&table, next), NULL, err);
    if (status == CUT_OK) status = add_held(at, err);
    cut_builder_free(&at->last);
    cut_arena_free(&at->arena);
    cut_arena_free(&arena);
    return status;
}

typedef struct {
    reading reading;
    const cut_store *view;
} settling;

static cut_status commit_if_due(cut_writer *writer, cut_error *err) {
    return !writer->is_live && cut_writer_wants_commit(writer)
               ? cut_writer_commit(writer, &(bool){false}, err)
               : CUT_OK;
}

static cut_status replace_rows(void *context, const cut_slice *all, cut_error *err) {
    settling *at = context;
    cut_writer *writer = at->reading.writer;
    const cut_node *node = at->reading.node;
    int64_t end = latest_of(writer, node)->buckets << (32 - CUT_BUCKET_BITS);
    cut_slice keys = *all;
    keys.key_count = cut_lower_bound(all->places, 0, all->key_count, end);
    at->reading.retracts = true;
    cut_status status = read_versions(&at->reading, writer->nodes[node->index].settled, &keys, err);
    at->reading.retracts = false;
    if (status == CUT_OK) status = read_versions(&at->reading, at->view, &keys, err);
    return status == CUT_OK ? commit_if_due(writer, err) : status;
}

static bool needs_making(const cut_writer *writer, const cut_node *node) {
    const cut_node_state *state = &writer->nodes[node->index].record->state;
    bool is_wanted = cut_node_uses_latest_rows(node) && !state->latest.is_barred &&
                     (writer->nodes[node->index].has_busy_key || state->latest.buckets > 0);
    return is_wanted && state->latest.buckets < CUT_BUCKETS &&
           (!writer->is_live || state->rows / CUT_BUCKETS <= MOST_LIVE_BUCKET_ROWS);
}

bool cut_writer_is_making_latest(const cut_writer *writer) {
    CUT_EACH(node, writer->plan->nodes) {
        if (needs_making(writer, *node)) return true;
    }
    return false;
}

static cut_status add_buckets(settling *at, cut_error *err) {
    enum { LIVE_ROWS_AT_ONCE = 20000 };
    cut_writer *writer = at->reading.writer;
    const cut_node *node = at->reading.node;
    cut_latest_rows *latest = latest_of(writer, node);
    const cut_open_table *table = cut_writer_table(writer, node, CUT_TABLE_LATEST);
    if (latest->buckets == 0)
        *latest =
            (cut_latest_rows){0, INT64_MIN, .signature = cut_summary_signature(&table->layout)};
    cut_status status = CUT_OK;
    while (status == CUT_OK && latest->buckets < CUT_BUCKETS && !at->reading.lacks_a_value &&
           table->fresh.batch.rows < LIVE_ROWS_AT_ONCE) {
        status = read_versions(&at->reading, at->view, NULL, err);
        latest->buckets++;
        if (status == CUT_OK && !at->reading.lacks_a_value) status = commit_if_due(writer, err);
    }
    return status;
}

static bool has_stale_rows(const cut_writer *writer, const cut_node *node) {
    const cut_open_table *table = cut_writer_table(writer, node, CUT_TABLE_LATEST);
    size_t parts = cut_writer_generations(writer, table)->count + table->memtables.count +
                   table->unsorted.rows + table->feeder.rows.batch.rows +
                   (writer->packer.target == &table->unsorted);
    return latest_of(writer, node)->buckets == 0 && parts > 0;
}

static cut_status settle_node(cut_writer *writer, const cut_node *node, cut_error *err) {
    cut_open_node *opened = &writer->nodes[node->index];
    if (!opened->settled && !needs_making(writer, node) && !has_stale_rows(writer, node))
        return CUT_OK;
    bool starts_anew = latest_of(writer, node)->buckets == 0;
    cut_status status = starts_anew ? cut_writer_drop_latest(writer, node, err) : CUT_OK;
    if (status == CUT_OK && !writer->is_live) status = cut_writer_flush_all(writer, err);
    if (status != CUT_OK) return status;
    cut_store *view = cut_writer_view(writer);
    settling at = {{writer, node, .retracts = false}, view};
    if (opened->settled)
        status = cut_key_bag_drain(&opened->changed, writer->limits.sort_bytes / 16, replace_rows,
                                   &at, err);
    cut_writer_close_latest(writer, node);
    latest_of(writer, node)->is_behind = false;
    if (status == CUT_OK && needs_making(writer, node)) status = add_buckets(&at, err);
    if (at.reading.lacks_a_value) bar(writer, node);
    cut_store_free(view);
    return status;
}

cut_status cut_writer_settle_latest(cut_writer *writer, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, writer->plan->nodes) {
        if (status == CUT_OK && cut_node_has_table(*node, CUT_TABLE_LATEST))
            status = settle_node(writer, *node, err);
    }
    return status;
}
