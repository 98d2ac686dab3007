#include "engine/diff/row_records.h"

#include "engine/output/format.h"
#include "slices/place.h"

static void add_value(const cut_column *column, size_t row, cut_buffer *out) {
    uint32_t size = 0;
    size_t start = out->size;
    cut_buffer_add(out, &size, sizeof size);
    cut_is_null(column, row) ? cut_buffer_add_text(out, "null")
                             : cut_json_add_value(out, column->type, column->cells[row]);
    size = (uint32_t)(out->size - start - sizeof size);
    memcpy(out->bytes + start, &size, sizeof size);
}

void cut_records_encode(const cut_plan *plan, const cut_column_ids *values, const cut_batch *rows,
                        cut_buffer *out) {
    cut_arena arena = {0};
    const cut_key *key = &cut_plan_parent(plan)->key;
    cut_batch keyed = *rows;
    cut_key_add_column(key, &keyed, &arena);
    const cut_column *keys = cut_batch_column(&keyed, key->id);
    const cut_cell *cuts = cut_batch_column(rows, CUT_COLUMN_CUT)->cells;
    cut_batch chosen = cut_batch_project(rows, values->items, values->count, &arena);
    for (size_t row = 0; row < rows->rows; row++) {
        size_t start = out->size;
        cut_record_head head = {0, cut_key_place(keys->type, keys->cells[row]), cuts[row].integer};
        cut_buffer_add(out, &head, sizeof head);
        add_value(keys, row, out);
        for (size_t i = 0; i < chosen.width; i++) add_value(&chosen.columns[i], row, out);
        head.rest_bytes = (uint32_t)(out->size - start - sizeof head);
        memcpy(out->bytes + start, &head, sizeof head);
    }
    cut_arena_free(&arena);
}

cut_bytes cut_record_take_value(cut_record *record) {
    uint32_t size = 0;
    memcpy(&size, record->values, sizeof size);
    cut_bytes value = {record->values + sizeof size, size};
    record->values = value.bytes + size;
    return value;
}

cut_record cut_record_take(const char **bytes) {
    cut_record record = {.values = *bytes + sizeof record.head};
    memcpy(&record.head, *bytes, sizeof record.head);
    *bytes = record.values + record.head.rest_bytes;
    record.key = cut_record_take_value(&record);
    return record;
}
