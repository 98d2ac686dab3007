#include "ingest/decode/records.h"

#include "graph/change.h"
#include "ingest/decode/float_key.h"

#include <stdarg.h>
#include <stdio.h>

static const char *const slot_paths[CUT_SLOTS] = {
    [CUT_SLOT_DELETED] = "__deleted",      [CUT_SLOT_OPERATION] = "op",
    [CUT_SLOT_SENT_MS] = "ts_ms",          [CUT_SLOT_SENT_US] = "ts_us",
    [CUT_SLOT_SOURCE_MS] = "source.ts_ms", [CUT_SLOT_LSN] = "source.lsn",
    [CUT_SLOT_FLAT_SENT_MS] = "__ts_ms",   [CUT_SLOT_FLAT_SOURCE_MS] = "__source_ts_ms",
};

static cut_field describe_slot(const cut_node *node, size_t slot) {
    return (cut_field){.id = CUT_NO_COLUMN - 2 - (cut_column_id)slot,
                       .name = slot_paths[slot],
                       .type = slot <= CUT_SLOT_OPERATION ? CUT_STRING : CUT_INT,
                       .origin = node->source.debezium ? CUT_FROM_ENVELOPE : CUT_FROM_VALUE,
                       .path = slot_paths[slot]};
}

int cut_records_field_of(const cut_records *records, cut_column_id id) {
    for (size_t i = 0; i < records->field_count; i++) {
        if (records->fields[i].id == id) return (int)i;
    }
    return -1;
}

static void blank_rows(cut_records *records, size_t count) {
    for (size_t i = 0; i < records->rows.batch.width; i++) {
        cut_column *column = &records->rows.batch.columns[i];
        memset(column->cells, 0, count * sizeof(cut_cell));
        memset(column->nulls, i < records->fields_and_slots, count);
    }
}

cut_status cut_records_init(cut_records *records, const cut_node *node,
                            const cut_source_options *options, bool quarantines, cut_error *err) {
    size_t count = node->source.fields.count;
    *records = (cut_records){
        .node = node, .options = options, .quarantines = quarantines, .field_count = count};
    size_t all = records->fields_and_slots = count + (node->source.debezium ? CUT_SLOTS : 1);
    records->fields = memcpy(cut_alloc(all, sizeof(cut_field)), node->source.fields.items,
                             count * sizeof(cut_field));
    if (node->source.unnest) records->fields[count - 1].type = CUT_STRING;
    for (size_t i = count; i < all; i++) records->fields[i] = describe_slot(node, i - count);
    for (size_t i = 0; i < all; i++)
        cut_builder_add_column(&records->rows, records->fields[i].id, records->fields[i].type);
    cut_builder_add_column(&records->rows, CUT_COLUMN_STREAM, CUT_INT);
    cut_builder_add_column(&records->rows, CUT_COLUMN_POSITION, CUT_INT);
    cut_builder_add_column(&records->rows, CUT_COLUMN_CHANGE, CUT_INT);
    cut_builder_reserve(&records->rows, options->batch_rows);
    blank_rows(records, options->batch_rows);
    records->string_pool.arena = &records->rows.strings;
    records->raw = cut_alloc(options->batch_rows, sizeof(cut_raw_record));
    cut_source_fields_init(&records->source_fields, records->fields, count, all);
    records->source_fields.has_whole_rows = node->source.debezium;
    records->is_given = cut_alloc(all, sizeof(bool));
    records->is_key = cut_alloc(all, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        records->is_key[i] = cut_is_part_of_a_key(node, records->fields[i].id);
    if (node->source.unnest) records->items = cut_item_rows_new(records->fields, count);
    records->slice_field = (options->keep || options->skip) && !records->items
                               ? cut_records_field_of(records, node->key.id)
                               : -1;
    records->date_field = cut_records_field_of(records, node->date_key);
    return node->source.timezone ? cut_zone_open(node->source.timezone, &records->zone, err)
                                 : CUT_OK;
}

void cut_records_clear(cut_records *records) {
    blank_rows(records, CUT_MIN(records->rows.batch.rows + 1, records->options->batch_rows));
    cut_builder_clear(&records->rows);
    records->string_pool = (cut_string_pool){.arena = &records->rows.strings};
    if (records->items) cut_item_rows_clear(records->items);
    records->rejects.count = records->truncates.count = records->dropped_times.count = 0;
    records->read_count = 0;
    records->refusal = NULL;
}

void cut_records_free(cut_records *records) {
    cut_builder_free(&records->rows);
    cut_item_rows_free(records->items);
    if (records->item_decoder) records->free_item_decoder(records->item_decoder);
    cut_zone_free(records->zone);
    cut_source_fields_free(&records->source_fields);
    free(records->fields);
    free(records->raw);
    free(records->rejects.items);
    free(records->truncates.items);
    free(records->dropped_times.items);
    free(records->is_given);
    free(records->is_key);
}

bool cut_records_are_full(const cut_records *records) {
    return (size_t)records->read_count >= records->options->batch_rows ||
           (records->items && records->items->rows.batch.rows >= records->options->batch_rows) ||
           records->rows.strings.used_bytes > records->options->memory_bytes / 16;
}

bool cut_records_wants_key(const cut_records *records, cut_type type, cut_cell key) {
    const cut_source_options *options = records->options;
    return cut_slice_holds(options->keep, type, key) &&
           !(options->skip && cut_slice_holds(options->skip, type, key));
}

/* Other entities' dates still move the watermark, so that a slice does not change which labels are
 * final. */
void cut_records_check_slice(cut_records *records) {
    cut_cell value;
    if (!records->is_outside) {
        size_t field = (size_t)records->slice_field;
        cut_records_get(records, field, &value);
        records->is_outside = !cut_records_wants_key(records, records->fields[field].type, value);
        if (!records->is_outside) return;
    }
    if (records->date_field >= 0 && !cut_records_get(records, (size_t)records->date_field, &value))
        return;
    /* It may be the only record to have a field, or the old name of one. */
    if (records->has_typed_columns || cut_source_fields_are_settled(&records->source_fields))
        records->is_dropped = true;
}

static cut_cell *cell_of(cut_records *records, cut_record_column column, size_t row) {
    return &cut_records_column(records, column)->cells[row];
}

void cut_records_add_change(cut_records *records, int64_t bits) {
    cell_of(records, CUT_RECORD_CHANGE, records->rows.batch.rows)->integer |= bits;
}

int64_t cut_records_change(cut_records *records) {
    return cell_of(records, CUT_RECORD_CHANGE, records->rows.batch.rows)->integer;
}

static void blank_fields(cut_records *records, size_t count) {
    size_t row = records->rows.batch.rows;
    for (size_t i = 0; i < count; i++) {
        records->rows.batch.columns[i].cells[row] = (cut_cell){0};
        records->rows.batch.columns[i].nulls[row] = 1;
    }
}

cut_record_copy cut_records_set_aside(cut_records *records) {
    const cut_batch *batch = &records->rows.batch;
    cut_record_copy copy = {
        cut_batch_gather(batch, &(uint32_t){(uint32_t)batch->rows}, 1, &records->rows.strings),
        records->fault, records->slice_field, records->is_outside};
    blank_fields(records, records->field_count);
    records->fault = NULL;
    records->slice_field = -1;
    records->is_outside = false;
    return copy;
}

void cut_records_take_back(cut_records *records, cut_record_copy copy) {
    const cut_batch *batch = &records->rows.batch;
    for (size_t i = 0; i < records->field_count; i++) {
        batch->columns[i].cells[batch->rows] = copy.values.columns[i].cells[0];
        batch->columns[i].nulls[batch->rows] = cut_is_null(&copy.values.columns[i], 0);
    }
    records->fault = copy.fault;
    records->slice_field = copy.slice_field;
    records->is_outside = copy.is_outside;
}

void cut_records_fault(cut_records *records, const char *format, ...) {
    if (records->fault) return;
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    records->fault = cut_arena_copy(&records->rows.strings, reason, strlen(reason));
}

/* A record with no key, and none of whose values could be read, is no change to any row. An event's
 * record is nearly always its first. */
static bool may_replace_row(const cut_records *records, size_t row) {
    if (!cut_node_replaces(records->node) || records->node->holds_events) return false;
    for (size_t i = 0; i < records->field_count; i++) {
        if (records->fields[i].origin == CUT_FROM_VALUE &&
            !records->rows.batch.columns[i].nulls[row])
            return true;
    }
    return records->raw[row].key.bytes != NULL;
}

static void reject_record(cut_records *records, size_t row, const char *reason) {
    bool has_key =
        records->slice_field >= 0 && !records->rows.batch.columns[records->slice_field].nulls[row];
    if (records->options->replays && !has_key) return;
    cut_raw_record raw = records->raw[row];
    CUT_PUSH(records->rejects,
             (cut_reject){.stream = cell_of(records, CUT_RECORD_STREAM, row)->integer,
                          .position = cell_of(records, CUT_RECORD_POSITION, row)->integer,
                          .reason = reason,
                          .record = raw.value.bytes,
                          .record_size = raw.value.size,
                          .key = raw.key.bytes,
                          .key_size = raw.key.size,
                          .timestamp_ms = raw.timestamp_ms,
                          .may_replace_row = may_replace_row(records, row)});
}

cut_batch cut_records_view(const cut_records *records, cut_arena *arena) {
    cut_batch kept = cut_builder_view(&records->rows, arena);
    return records->items ? cut_item_rows_expand(records->items, &kept, arena) : kept;
}

static size_t record_of(const cut_records *records, size_t row) {
    return records->items ? records->items->record_rows.items[row] : row;
}

cut_raw_record cut_records_raw(const cut_records *records, size_t row) {
    return records->raw[record_of(records, row)];
}

void cut_records_reject_row(cut_records *records, size_t row, const char *reason) {
    size_t record = record_of(records, row);
    const cut_reject *last =
        records->rejects.count > 0 ? &records->rejects.items[records->rejects.count - 1] : NULL;
    if (!records->items || !last ||
        last->stream != cell_of(records, CUT_RECORD_STREAM, record)->integer ||
        last->position != cell_of(records, CUT_RECORD_POSITION, record)->integer)
        reject_record(records, record, reason);
}

static void end_items(cut_records *records) {
    if (cut_records_change(records) & CUT_CHANGE_DELETES)
        cut_records_fault(records, "it deletes a row, which a node with `unnest` cannot follow; "
                                   "read the items from a table of their own");
    cut_item_rows_end_record(records->items, !records->fault && !records->is_dropped);
}

void cut_records_end(cut_records *records, size_t stream, int64_t position, cut_raw_record raw) {
    size_t row = records->rows.batch.rows;
    records->read_count++;
    cell_of(records, CUT_RECORD_STREAM, row)->integer = (int64_t)stream;
    cell_of(records, CUT_RECORD_POSITION, row)->integer = position;
    records->raw[row] = raw;
    if (records->items) end_items(records);
    bool is_unwanted = records->is_outside || records->is_dropped;
    if (!records->fault && !is_unwanted) {
        records->rows.batch.rows++;
        return;
    }
    if (!is_unwanted) reject_record(records, row, records->fault);
    cut_cell date;
    if (records->is_outside && records->date_field >= 0 &&
        cut_records_get(records, (size_t)records->date_field, &date))
        CUT_PUSH(records->dropped_times, (cut_dropped_time){stream, date.integer});
    cut_cell *change = cell_of(records, CUT_RECORD_CHANGE, row);
    if (records->truncates_table)
        CUT_PUSH(records->truncates,
                 (cut_log_place){(int64_t)stream, position, cut_change_time(change->integer, 0)});
    blank_fields(records, records->fields_and_slots);
    change->integer = 0;
    records->fault = NULL;
    records->is_outside = records->is_dropped = records->truncates_table = false;
}
