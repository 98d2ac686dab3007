#include "engine/load/stored_copies.h"

#include "base/row_bytes.h"
#include "state/tables/retractions.h"

typedef struct {
    const cut_node *node;
    cut_column_ids compared;
    cut_slice *wanted; /* The compared columns of each row, as bytes. */
    uint32_t *copies;  /* For each of those, a row of `found`; or CUT_NO_ROW. */
    cut_builder found;
    cut_arena scratch;
} search;

static cut_column_ids list_compared(const cut_node *node, cut_arena *arena) {
    if (node->holds_events) return node->primary_key.parts;
    cut_column_ids ids = {0};
    CUT_EACH(field, node->source.fields) {
        if (field->id != node->date_key) CUT_ARENA_PUSH(arena, ids, field->id);
    }
    return ids;
}

static cut_cell *compared_bytes(const search *at, const cut_batch *rows, cut_arena *arena) {
    cut_batch compared = cut_batch_project(rows, at->compared.items, at->compared.count, arena);
    cut_cell *cells = CUT_ARRAY(arena, cut_cell, rows->rows);
    cut_buffer bytes = {0};
    for (size_t row = 0; row < rows->rows; row++) {
        bytes.size = 0;
        cut_add_row_bytes(&compared, row, &bytes);
        cells[row].string = cut_string_new(arena, bytes.bytes, bytes.size);
    }
    cut_buffer_free(&bytes);
    return cells;
}

static cut_status note_copies(void *context, const cut_batch *stored, const uint8_t *is_first,
                              cut_error *err) {
    (void)is_first, (void)err;
    search *at = context;
    cut_arena_reset(&at->scratch);
    cut_batch rows =
        at->node->holds_events ? cut_without_retractions(stored, &at->scratch) : *stored;
    const cut_cell *bytes = compared_bytes(at, &rows, &at->scratch);
    for (size_t row = 0; row < rows.rows; row++) {
        size_t index = cut_slice_find(at->wanted, CUT_STRING, bytes[row]);
        if (index == at->wanted->key_count) continue;
        at->copies[index] = (uint32_t)at->found.batch.rows;
        cut_batch one = cut_batch_slice(&rows, row, 1, &at->scratch);
        cut_builder_append(&at->found, &one);
    }
    return CUT_OK;
}

static cut_status scan_keys(const cut_store *store, const cut_batch *rows, search *at,
                            cut_arena *arena, cut_error *err) {
    const cut_column *column = cut_batch_column(rows, at->node->key.id);
    cut_slice *keys = NULL;
    cut_status status = cut_slice_of_keys(column->type, column->cells, rows->rows, &keys, err);
    cut_table table =
        cut_store_table(store, cut_store_plan(store), at->node, CUT_TABLE_ROWS, arena);
    cut_scan scan = {cut_store_limits(store), at->node->stored, at, note_copies};
    if (status == CUT_OK) status = cut_table_scan(&table, keys, &scan, err);
    cut_slice_free(keys);
    return status;
}

static cut_batch gather_copies(search *at, const cut_cell *bytes, size_t count, cut_arena *arena) {
    uint32_t *listed = CUT_ARRAY(arena, uint32_t, count);
    for (size_t row = 0; row < count; row++)
        listed[row] = at->copies[cut_slice_find(at->wanted, CUT_STRING, bytes[row])];
    cut_batch copies = cut_batch_gather(&at->found.batch, listed, count, arena);
    for (cut_column *column = copies.columns; column < copies.columns + copies.width; column++) {
        for (size_t row = 0; row < count; row++)
            column->cells[row] = cut_cell_copy(column->type, column->cells[row], arena);
    }
    return copies;
}

cut_status cut_find_stored_copies(const cut_store *store, const cut_node *node,
                                  const cut_batch *rows, cut_arena *arena, cut_batch *out,
                                  cut_error *err) {
    search at = {.node = node, .compared = list_compared(node, arena)};
    cut_batch first = cut_batch_slice(rows, 0, 1, arena);
    cut_builder_append(&at.found, &first); /* So that it has its columns. */
    const cut_cell *bytes = compared_bytes(&at, rows, arena);
    at.copies = memset(CUT_ARRAY(arena, uint32_t, rows->rows), 0xff, rows->rows * sizeof(uint32_t));
    cut_status status = cut_slice_of_keys(CUT_STRING, bytes, rows->rows, &at.wanted, err);
    if (status == CUT_OK) status = scan_keys(store, rows, &at, arena, err);
    if (status == CUT_OK) *out = gather_copies(&at, bytes, rows->rows, arena);
    cut_slice_free(at.wanted);
    cut_builder_free(&at.found);
    cut_arena_free(&at.scratch);
    return status;
}

cut_status cut_replace_by_stored(const cut_store *store, const cut_node *node, cut_batch *events,
                                 cut_arena *arena, cut_error *err) {
    cut_batch stored;
    cut_status status = cut_find_stored_copies(store, node, events, arena, &stored, err);
    if (status != CUT_OK) return status;
    /* Retention or an erasure may have taken one already. */
    const uint8_t *is_gone = cut_batch_column(&stored, node->key.id)->nulls;
    if (!is_gone || !memchr(is_gone, 1, stored.rows)) *events = stored;
    return CUT_OK;
}
