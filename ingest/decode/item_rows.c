#include "ingest/decode/item_rows.h"

#include <stdlib.h>

cut_item_rows *cut_item_rows_new(const cut_field *fields, size_t count) {
    cut_item_rows *items = cut_alloc(1, sizeof *items);
    *items = (cut_item_rows){0};
    for (size_t i = 0; i < count; i++) {
        if (fields[i].origin == CUT_FROM_ITEM)
            cut_builder_add_column(&items->rows, fields[i].id, fields[i].type);
    }
    cut_builder_add_column(&items->rows, fields[count - 1].id, CUT_INT);
    return items;
}

void cut_item_rows_free(cut_item_rows *items) {
    if (!items) return;
    cut_builder_free(&items->rows);
    free(items->record_rows.items);
    free(items);
}

void cut_item_rows_clear(cut_item_rows *items) {
    items->rows.batch.rows = items->record_rows.count = items->first_row = 0;
}

size_t cut_item_rows_add(cut_item_rows *items, size_t record) {
    cut_builder_reserve(&items->rows, items->rows.batch.rows + 1);
    size_t row = items->rows.batch.rows++;
    for (size_t i = 0; i < items->rows.batch.width; i++) {
        cut_column *column = &items->rows.batch.columns[i];
        bool is_number = i + 1 == items->rows.batch.width;
        column->cells[row].integer = is_number ? (int64_t)(row - items->first_row) : 0;
        column->nulls[row] = !is_number;
    }
    CUT_PUSH(items->record_rows, (uint32_t)record);
    return row;
}

void cut_item_rows_end_record(cut_item_rows *items, bool is_kept) {
    if (!is_kept) items->rows.batch.rows = items->record_rows.count = items->first_row;
    items->first_row = items->rows.batch.rows;
}

cut_batch cut_item_rows_expand(const cut_item_rows *items, const cut_batch *records,
                               cut_arena *arena) {
    cut_batch own = cut_builder_view(&items->rows, arena);
    cut_batch rows = cut_batch_gather(records, items->record_rows.items, own.rows, arena);
    for (size_t i = 0; i < own.width; i++) cut_batch_put(&rows, own.columns[i], arena);
    return rows;
}
