#include "engine/load/recorded_rows.h"

#include "base/timestamp.h"
#include "engine/load/store_batch.h"
#include "engine/load/stored_copies.h"
#include "graph/change.h"
#include "ingest/event_time.h"

cut_status cut_check_can_record(const cut_node *node, cut_error *err) {
    const char *name = node->name;
    if (node->shares.name)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s has the rows of %s; send them to that node", name,
                        node->shares.name);
    if (!cut_node_has_source(node))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s has no source, so it stores no rows; give it `source: push://`", name);
    if (node->source.debezium)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s follows a database's log, in which a recorded row has no place; write "
                        "the row to that database",
                        name);
    if (cut_node_is_pushed(node) || !cut_node_replaces(node) ||
        cut_node_clock(node) != CUT_NO_COLUMN)
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "nothing says whether a recorded row of %s is newer than its source's; give "
                    "the node a version_key, or send the row to its source",
                    name);
}

cut_status cut_admit_to_record(const cut_request_rows *rows, int64_t now_us, cut_arena *arena,
                               cut_admitted *out, cut_error *err) {
    const cut_node *node = rows->node;
    cut_status status =
        cut_requests_admit(rows, (cut_given_rows){now_us, 1, true, NULL}, arena, out, err);
    for (size_t row = 0; status == CUT_OK && row < out->records.rows; row++) {
        if (!cut_is_null(cut_batch_column(&out->records, node->key.id), row) ||
            cut_node_replaces(node))
            continue;
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "row %zu: column %s: it is NULL, so the row would join nothing; give it a value",
            row + 1, cut_plan_name(rows->plan, node->key.id));
    }
    return status;
}

cut_status cut_keep_stored_dates(const cut_store *store, const cut_request_rows *rows,
                                 int64_t now_us, cut_arena *arena, cut_admitted *admitted,
                                 cut_error *err) {
    const cut_node *node = rows->node;
    cut_batch copies;
    cut_status status =
        cut_find_stored_copies(store, node, &admitted->records, arena, &copies, err);
    if (status != CUT_OK) return status;
    cut_given_rows given = {now_us, 1, true, cut_batch_column(&copies, node->date_key)};
    return cut_requests_admit(rows, given, arena, admitted, err);
}

cut_source_batch cut_batch_of_recorded(const cut_node *node, cut_admitted *admitted,
                                       cut_arena *arena) {
    cut_batch *rows = &admitted->records;
    cut_batch_put(rows,
                  cut_column_repeat(arena, CUT_COLUMN_STREAM, CUT_INT,
                                    (cut_cell){.integer = CUT_RECORDED_STREAM}, rows->rows),
                  arena);
    cut_source_batch batch = {.records = (int64_t)rows->rows};
    uint32_t *stored = CUT_ARRAY(arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (cut_record_is_stored(node, admitted->fates[row])) stored[count++] = row;
        batch.keyless += admitted->fates[row] == CUT_RECORD_KEYLESS;
        batch.records -= (admitted->fates[row] & CUT_RECORD_OUTSIDE) != 0;
    }
    batch.rows = cut_batch_gather(rows, stored, count, arena);
    return batch;
}

int64_t cut_lateness_of_recorded(const cut_node *node) {
    return node->source.lateness.us > 0 ? node->source.lateness.us : CUT_STREAM_LATENESS_US;
}

/* Where there is a source, that alone says how far the node is complete. */
static cut_status add_rows(cut_writer *writer, const cut_node *node, cut_admitted *admitted,
                           cut_arena *arena, cut_error *err) {
    cut_source_batch batch = cut_batch_of_recorded(node, admitted, arena);
    bool sets_time = cut_node_is_pushed(node) && admitted->times_us;
    int64_t now_us = cut_clock_now(cut_writer_clock(writer));
    for (size_t row = 0; sets_time && row < admitted->records.rows; row++) {
        if (admitted->times_us[row] != INT64_MIN)
            cut_latest_dates_add(&batch.dates, cut_time_by_clock(admitted->times_us[row], now_us));
    }
    cut_status status = cut_store_new_batch(writer, node, &batch, err);
    cut_node_state *state = cut_writer_node_state(writer, node);
    if (sets_time && state->dates.count > 1)
        state->watermark_us = CUT_MAX(
            state->watermark_us, cut_time_before(state->newest_us, cut_lateness_of_recorded(node)));
    return status;
}

/* Each of a group's shards is given every row. */
static void mark_other_shards(const cut_slice *held, const cut_node *node, cut_admitted *admitted) {
    const cut_column *keys = cut_batch_column(&admitted->records, node->key.id);
    for (size_t row = 0; !cut_slice_stores_whole_nodes(held) && row < admitted->records.rows;
         row++) {
        if (cut_is_null(keys, row) || !cut_slice_holds(held, keys->type, keys->cells[row]))
            admitted->fates[row] |= CUT_RECORD_OUTSIDE;
    }
}

cut_status cut_store_recorded(cut_writer *writer, const cut_node *node, cut_admitted *admitted,
                              cut_arena *arena, cut_error *err) {
    cut_node_state *state = cut_writer_node_state(writer, node);
    cut_batch *rows = &admitted->records;
    cut_column positions = cut_column_new(arena, CUT_COLUMN_POSITION, CUT_INT, rows->rows);
    for (size_t row = 0; row < rows->rows; row++) positions.cells[row].integer = state->recorded++;
    cut_batch_put(rows, positions, arena);
    mark_other_shards(cut_writer_slice(writer), node, admitted);
    return add_rows(writer, node, admitted, arena, err);
}

typedef struct {
    cut_writer *writer;
    const cut_node *earlier;
    cut_request_rows rows;
    bool commits;
    cut_arena arena;
} carrying;

static void put_cell(cut_records *records, size_t field, cut_type type, cut_cell cell) {
    if (type == records->fields[field].type && !cut_type_has_bytes(type)) {
        cut_records_set(records, field, cell);
    } else if (type == CUT_TIMESTAMP) {
        cut_put_time(records, field, cell.integer, (cut_time_scale){.unit_us = 1});
    } else if (type == CUT_BOOL) {
        cut_put_bool(records, field, cell.integer);
    } else if (type == CUT_INT) {
        cut_put_int(records, field, cell.integer);
    } else if (type == CUT_FLOAT) {
        cut_put_float(records, field, cell.real);
    } else if (cut_type_is_decimal(type)) {
        char room[CUT_VALUE_TEXT_BYTES];
        cut_put_decimal(records, field, cut_value_text(type, cell, room));
    } else {
        cut_put_text(records, field, (cut_bytes){cell.string->bytes, cell.string->size});
    }
}

/* A column that was renamed still has its path. NULL if it is new. */
static const cut_field *find_earlier_field(const cut_node *earlier, const cut_field *field) {
    const cut_field *found = NULL;
    CUT_EACH(old, earlier->source.fields) {
        if (strcmp(old->name, field->name) == 0) return old;
        if (old->origin == field->origin && strcmp(old->path, field->path) == 0) found = old;
    }
    return found;
}

static cut_status copy_row(carrying *at, const cut_batch *rows, size_t row, cut_error *err) {
    cut_records *records = &at->rows.records;
    for (size_t i = 0; i < records->field_count; i++) {
        const cut_field *old = find_earlier_field(at->earlier, &records->fields[i]);
        const cut_column *column = old ? cut_batch_column(rows, old->id) : NULL;
        if (column && !cut_is_null(column, row))
            put_cell(records, i, column->type, column->cells[row]);
    }
    /* A version that an erasure has left blank stays a deletion. */
    if (cut_node_replaces(at->earlier) && !at->earlier->holds_events)
        cut_records_add_change(records,
                               cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells[row].integer);
    return cut_request_rows_end(
        &at->rows, cut_batch_column(rows, CUT_COLUMN_POSITION)->cells[row].integer, err);
}

static cut_status add_copied(carrying *at, cut_error *err) {
    const cut_node *node = at->rows.node;
    cut_arena_reset(&at->arena);
    cut_batch records = cut_builder_view(&at->rows.records.rows, &at->arena);
    if (records.rows == 0) return CUT_OK;
    cut_admitted admitted;
    cut_admit(at->rows.plan, node, NULL, &records, &at->arena, &admitted);
    if (admitted.bad_count > 0) return CUT_FAIL(err, CUT_BAD_DATA, "%s", admitted.bad->reason);
    cut_status status = add_rows(at->writer, node, &admitted, &at->arena, err);
    cut_records_clear(&at->rows.records);
    return status == CUT_OK && at->commits && cut_writer_wants_commit(at->writer)
               ? cut_writer_commit(at->writer, &(bool){false}, err)
               : status;
}

static bool is_retraction(const cut_node *node, const cut_batch *rows, size_t row) {
    return node->holds_events &&
           cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells[row].integer & CUT_CHANGE_RETRACTS;
}

static cut_status copy_recorded(void *context, const cut_batch *rows, const uint8_t *is_first,
                                cut_error *err) {
    (void)is_first;
    carrying *at = context;
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    cut_status status = CUT_OK;
    for (size_t row = 0; status == CUT_OK && row < rows->rows; row++) {
        if (streams[row].integer != CUT_RECORDED_STREAM || is_retraction(at->earlier, rows, row))
            continue;
        status = copy_row(at, rows, row, err);
        if (status == CUT_OK && cut_records_are_full(&at->rows.records))
            status = add_copied(at, err);
    }
    return status;
}

static cut_status copy_from(const cut_store *store, carrying *at, cut_error *err) {
    cut_arena arena = {0};
    cut_table table =
        cut_store_table(store, cut_store_plan(store), at->earlier, CUT_TABLE_ROWS, &arena);
    cut_scan scan = {cut_store_limits(store), at->earlier->stored, at, copy_recorded};
    cut_status status = cut_table_scan(&table, NULL, &scan, err);
    cut_arena_free(&arena);
    return status == CUT_OK ? add_copied(at, err) : status;
}

cut_status cut_carry_recorded_over(cut_writer *writer, const char *folder, const cut_node *node,
                                   cut_error *err) {
    int64_t recorded = cut_writer_replaced_recorded(writer, node);
    if (recorded == 0) return CUT_OK;
    const cut_plan *plan = cut_writer_plan(writer);
    const cut_limits *limits = cut_writer_limits(writer);
    cut_node_state *state = cut_writer_node_state(writer, node);
    int64_t records = state->records + recorded;
    carrying at = {.writer = writer, .commits = true};
    cut_store *store = NULL;
    cut_status status = cut_check_can_record(node, err);
    if (status == CUT_OK)
        status = cut_request_rows_open(&at.rows, plan, node, limits->source_rows, err);
    if (status == CUT_OK) status = cut_store_open(folder, limits, &store, err);
    at.earlier = store ? cut_plan_find(cut_store_plan(store), node->name) : NULL;
    if (store && !at.earlier)
        status = CUT_FAIL(err, CUT_BAD_REQUEST,
                          "put the node back in the graph as it was, before you change it");
    if (at.earlier) status = copy_from(store, &at, err);
    state->records = records;
    state->recorded = recorded;
    if (at.earlier) cut_writer_keep_dropped(writer, node);
    if (status != CUT_OK)
        cut_error_prefix(err, "the rows that were recorded over HTTP would be lost");
    cut_store_free(store);
    cut_request_rows_close(&at.rows);
    cut_arena_free(&at.arena);
    return status;
}

cut_status cut_carry_recorded_rows(cut_writer *writer, const cut_node *earlier,
                                   const cut_node *node, const cut_batch *rows, cut_error *err) {
    const cut_plan *plan = cut_writer_plan(writer);
    carrying at = {.writer = writer, .earlier = earlier};
    cut_status status = cut_check_can_record(node, err);
    if (status == CUT_OK) status = cut_request_rows_open(&at.rows, plan, node, rows->rows, err);
    if (status == CUT_OK) status = copy_recorded(&at, rows, NULL, err);
    if (status == CUT_OK) status = add_copied(&at, err);
    if (status != CUT_OK)
        cut_error_prefix(err, "the rows that were recorded over HTTP would be lost");
    cut_request_rows_close(&at.rows);
    cut_arena_free(&at.arena);
    return status;
}
