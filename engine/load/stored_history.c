#include "engine/load/stored_history.h"

#include "base/wire.h"
#include "graph/handover.h"

static void add_value(cut_buffer *identity, const cut_column *column, size_t row) {
    cut_cell cell = column->cells[row];
    cut_buffer_add_byte(identity, (char)cut_is_null(column, row));
    if (cut_is_null(column, row)) return;
    if (column->type == CUT_STRING) {
        cut_wire_add_bytes(identity, cell.string->bytes, cell.string->size);
    } else {
        bool is_zero = column->type == CUT_FLOAT && cell.real == 0; /* Whatever its sign. */
        cut_wire_add(identity, is_zero ? 0 : (uint64_t)cell.integer);
    }
}

/* The columns that tell a record from the node's others. Where records replace each other, one
 * primary key has many. */
typedef struct {
    cut_column_ids with_key, without_key;
} identity_columns;

static identity_columns choose_columns(const cut_node *node, cut_arena *arena) {
    identity_columns chosen = {0};
    CUT_EACH(part, node->primary_key.parts) cut_ids_add(&chosen.with_key, *part, arena);
    if (cut_node_replaces(node)) cut_ids_add(&chosen.with_key, cut_node_clock(node), arena);
    CUT_EACH(field, node->source.fields) cut_ids_add(&chosen.without_key, field->id, arena);
    return chosen;
}

static bool is_whole(const cut_batch *columns, size_t row) {
    for (size_t i = 0; i < columns->width; i++) {
        if (cut_is_null(&columns->columns[i], row)) return false;
    }
    return columns->width > 0;
}

/* A string for each record, which is equal only for the same record. */
static cut_column identify(const cut_node *node, const cut_batch *records, cut_arena *arena) {
    identity_columns ids = choose_columns(node, arena);
    cut_batch keys = cut_batch_project(records, ids.with_key.items, ids.with_key.count, arena);
    cut_batch fields = {0};
    cut_column identities = cut_column_new(arena, CUT_NO_COLUMN, CUT_STRING, records->rows);
    cut_buffer identity = {0};
    for (size_t row = 0; row < records->rows; row++) {
        bool has_key = is_whole(&keys, row);
        if (!has_key && !fields.columns)
            fields =
                cut_batch_project(records, ids.without_key.items, ids.without_key.count, arena);
        const cut_batch *parts = has_key ? &keys : &fields;
        identity.size = 0;
        cut_buffer_add_byte(&identity, (char)has_key);
        for (size_t i = 0; i < parts->width; i++) add_value(&identity, &parts->columns[i], row);
        identities.cells[row].string = cut_string_new(arena, identity.bytes, identity.size);
    }
    cut_buffer_free(&identity);
    return identities;
}

/* One set, as it is being filled. */
typedef struct {
    cut_stored_history *self;
    const cut_history_question *question;
    const cut_plan *plan;
    const cut_store *view; /* In a service; else NULL. */
    const cut_streams *streams;
    cut_key_set *set;
    int64_t scanned_rows;
    cut_arena arena;
} filling;

/* A later source's record matters only if it is early: one with a known time is in its own span,
 * whatever its date. */
static bool is_on_side(const filling *at, const cut_column *streams, const cut_column *known,
                       const cut_column *clock, size_t row) {
    const cut_history_question *question = at->question;
    if (streams->cells[row].integer == CUT_RECORDED_STREAM) return false;
    size_t source = (size_t)at->streams->items[streams->cells[row].integer].source;
    if (question->side == CUT_EARLIER_SOURCES) return source < question->address;
    if (source <= question->address || (known && !cut_is_null(known, row))) return false;
    int64_t until_us = question->node->source.addresses.items[question->address].until_us;
    return clock && clock->cells[row].integer < until_us;
}

static cut_status add_records(void *context, const cut_batch *rows, const uint8_t *is_first,
                              cut_error *err) {
    (void)is_first;
    filling *at = context;
    const cut_node *node = at->question->node;
    cut_arena_reset(&at->arena);
    const cut_column *streams = cut_batch_column(rows, CUT_COLUMN_STREAM);
    const cut_column *known = cut_batch_find(rows, node->known_key);
    const cut_column *clock = cut_batch_find(rows, cut_node_clock(node));
    uint32_t *chosen = CUT_ARRAY(&at->arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (is_on_side(at, streams, known, clock, row)) chosen[count++] = row;
    }
    cut_batch records = cut_batch_gather(rows, chosen, count, &at->arena);
    if (cut_batch_find(&records, node->primary_key.id))
        cut_key_add_parts(at->plan, &node->primary_key, &records, &at->arena);
    cut_column identities = identify(node, &records, &at->arena);
    cut_status status = cut_key_set_add(at->set, &identities, count, err);
    at->scanned_rows += (int64_t)rows->rows;
    if (status != CUT_OK) return status;
    return cut_progress(at->self->observer, "reading the history's keys", at->scanned_rows, -1,
                        err);
}

static cut_status add_table(filling *at, cut_table_kind kind, cut_column_ids columns,
                            cut_error *err) {
    const cut_node *node = at->question->node;
    cut_scan scan = {cut_writer_limits(at->self->writer), columns, at, add_records};
    if (!at->view) return cut_writer_scan(at->self->writer, node, kind, &scan, err);
    cut_arena arena = {0};
    cut_table table = cut_store_table(at->view, at->plan, node, kind, &arena);
    table.layout.changes = (cut_change_log){0}; /* It seeks records, and not versions. */
    scan.limits = cut_store_limits(at->view);
    cut_status status = cut_table_scan(&table, NULL, &scan, err);
    cut_arena_free(&arena);
    return status;
}

static cut_status add_tables(filling *at, cut_error *err) {
    const cut_node *node = at->question->node;
    cut_column_id listed[] = {node->primary_key.id, CUT_COLUMN_STREAM};
    cut_status status = add_table(at, CUT_TABLE_ROWS, node->stored, err);
    if (status == CUT_OK && cut_node_lists_history_keys(node) &&
        at->question->side == CUT_EARLIER_SOURCES)
        status = add_table(at, CUT_TABLE_HISTORY_KEYS, (cut_column_ids){listed, 2, 2}, err);
    cut_arena_free(&at->arena);
    return status;
}

static cut_status fill_from_writer(filling *at, cut_key_set **out, cut_error *err) {
    cut_writer *writer = at->self->writer;
    at->streams = &cut_writer_node_state(writer, at->question->node)->streams;
    at->set = *out = cut_key_set_new(cut_writer_limits(writer));
    return add_tables(at, err);
}

/* It reads a view, so that the other nodes go on meanwhile. */
static cut_status fill_from_view(filling *at, cut_key_set **out, cut_error *err) {
    cut_view *view = NULL;
    cut_status status = at->self->views.take(at->self->views.context, &view, err);
    if (status != CUT_OK) return status;
    at->view = view->store;
    at->streams = &cut_store_node_state(at->view, at->question->node)->streams;
    at->set = *out = cut_key_set_new(cut_store_limits(at->view));
    status = add_tables(at, err);
    cut_view_release(view);
    return status;
}

static cut_status fill(cut_stored_history *self, const cut_history_question *question,
                       cut_key_set **out, cut_error *err) {
    filling at = {.self = self, .question = question, .plan = cut_writer_plan(self->writer)};
    cut_status status = (self->views.take ? fill_from_view : fill_from_writer)(&at, out, err);
    return status == CUT_OK ? cut_key_set_sort(*out, err) : status;
}

static cut_status find(cut_history *history, const cut_history_question *question,
                       uint8_t *is_given, cut_error *err) {
    cut_stored_history *self = (cut_stored_history *)history;
    cut_key_set **set = &self->sets[question->side];
    cut_status status = *set ? CUT_OK : fill(self, question, set, err);
    if (status != CUT_OK) return status;
    cut_arena arena = {0};
    cut_column identities = identify(question->node, &question->records, &arena);
    status = cut_key_set_find(*set, &identities, question->records.rows, is_given, err);
    cut_arena_free(&arena);
    return status;
}

static void end_source(cut_history *history) {
    cut_stored_history *self = (cut_stored_history *)history;
    for (int side = 0; side < CUT_HISTORY_SIDES; side++) {
        cut_key_set_free(self->sets[side]);
        self->sets[side] = NULL;
    }
}

cut_stored_history cut_stored_history_of(cut_writer *writer, cut_view_source views,
                                         const cut_observer *observer) {
    return (cut_stored_history){{find, end_source}, writer, views, .observer = observer};
}
