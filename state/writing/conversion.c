/* A node whose columns or annotations have changed is filled from the rows that it had, beside
 * those. Each row keeps its stream and its position, so the sources go on from where they were. */
#include "graph/conversion.h"
#include "state/store.h"
#include "state/tables/retractions.h"
#include "state/writing/parts.h"

typedef struct {
    cut_writer *writer;
    const cut_store *store;
    cut_node_change change;
    const cut_column_id *earlier_columns;
    const cut_observer *observer;
    int64_t rows;
    cut_arena arena, scratch;
} converting;

static cut_status commit_if_due(const converting *at, cut_error *err) {
    cut_status status = cut_progress(at->observer, "converting", at->rows, -1, err);
    return status == CUT_OK && cut_writer_wants_commit(at->writer)
               ? cut_writer_commit(at->writer, &(bool){false}, err)
               : status;
}

static cut_status add_rows(void *context, const cut_batch *stored, const uint8_t *is_first,
                           cut_error *err) {
    (void)is_first;
    converting *at = context;
    const cut_node *node = at->change.node;
    cut_arena_reset(&at->scratch);
    cut_arena_reset(&at->writer->scratch);
    cut_batch rows = node->holds_events ? cut_without_retractions(stored, &at->scratch) : *stored;
    cut_batch converted;
    const char *failure =
        cut_convert_rows(&at->change, at->earlier_columns, &rows, &at->scratch, &converted);
    if (failure)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "it fails on a stored row: %s; change the node, or add --rebuild %s to "
                        "treat such records as bad ones",
                        failure, cut_node_base(node)->name);
    at->rows += (int64_t)rows.rows;
    cut_status status = cut_writer_add_own(at->writer, node, &converted, err);
    return status == CUT_OK ? commit_if_due(at, err) : status;
}

static cut_status add_history_keys(void *context, const cut_batch *stored, const uint8_t *is_first,
                                   cut_error *err) {
    (void)is_first;
    converting *at = context;
    cut_column columns[] = {*cut_batch_column(stored, at->change.earlier->primary_key.id),
                            *cut_batch_column(stored, CUT_COLUMN_STREAM)};
    columns[0].id = at->change.node->primary_key.id;
    cut_batch keys = {stored->rows, CUT_COUNT_OF(columns), columns};
    cut_status status = cut_writer_add_history_keys(at->writer, at->change.node, &keys, err);
    return status == CUT_OK ? commit_if_due(at, err) : status;
}

static cut_status add_reject(void *context, const cut_reject *reject, cut_error *err) {
    converting *at = context;
    cut_writer_reject(at->writer, at->change.node, reject);
    return commit_if_due(at, err);
}

/* Repeats are copied too, to be counted when they are dropped. */
static cut_status copy_table(converting *at, cut_table_kind kind, cut_scan scan, cut_error *err) {
    const cut_node_change *change = &at->change;
    if (!cut_node_has_table(change->earlier, kind) || !cut_node_has_table(change->node, kind))
        return CUT_OK;
    cut_table table = cut_table_as_stored(
        cut_store_table(at->store, change->earlier_plan, change->earlier, kind, &at->arena));
    table.layout.is_distinct = table.layout.has_retractions;
    scan.limits = cut_store_limits(at->store);
    scan.context = at;
    return cut_table_scan(&table, NULL, &scan, err);
}

/* The rows and the rejects are counted as they are added. */
static void copy_state(cut_writer *writer, const cut_node *node) {
    cut_open_node *opened = &writer->nodes[node->index];
    const cut_node_state *before = &opened->replaced->state;
    cut_node_state *state = &opened->record->state;
    uint64_t summary_signature = state->upkeep.summary_signature;
    cut_lineage lineage = state->lineage;
    *state = *before;
    state->lineage = lineage;
    state->upkeep.summary_signature = summary_signature;
    if (node->holds_events) state->upkeep.repeats = 0;
    state->rows = state->upkeep.removed_rows = state->upkeep.repeats;
    state->rejects = state->retractions = 0;
    state->latest = (cut_latest_rows){0};
    state->streams = (cut_streams){0};
    state->truncates = (cut_log_places){0};
    cut_streams_update(&state->streams, &before->streams);
    CUT_EACH(stream, state->streams) stream->changed = true;
    CUT_EACH(truncate, before->truncates) cut_writer_add_truncate(writer, node, *truncate);
    cut_catalog_put_upkeep(opened->record, writer->pending);
    if (cut_node_is_event_parent(node)) writer->unsettled.are_all = state->is_unsettled;
}

cut_status cut_writer_convert(cut_writer *writer, const cut_store *store, const cut_node *node,
                              const cut_observer *observer, cut_error *err) {
    const cut_plan *stored = cut_store_plan(store);
    const cut_node *earlier = cut_plan_find(stored, node->name);
    converting at = {writer, store, {writer->plan, stored, node, earlier}, .observer = observer};
    at.earlier_columns = cut_find_earlier_columns(&at.change, &at.arena);
    copy_state(writer, node);
    cut_column_id listed[] = {earlier->primary_key.id, CUT_COLUMN_STREAM};
    cut_status status = copy_table(&at, CUT_TABLE_ROWS,
                                   (cut_scan){.columns = earlier->stored, .visit = add_rows}, err);
    if (status == CUT_OK)
        status = copy_table(&at, CUT_TABLE_HISTORY_KEYS,
                            (cut_scan){.columns = {listed, 2, 2}, .visit = add_history_keys}, err);
    if (status == CUT_OK) status = cut_store_rejects(store, earlier, add_reject, &at, err);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    return status;
}
