#include "engine/serve/sink/updates.h"

#include "base/key_text.h"
#include "engine/serve/log.h"
#include "state/wire.h"

/* The evaluator's threads get other entities each, so they share these arrays with no lock. */
typedef struct {
    cut_updates *updates;
    const cut_slice *entities;
    cut_buffer *old_rows; /* Each entity's values in the last round; empty if it had no row. */
    bool *has_new_row;
    size_t key_parts;
} comparison;

/* The cut, which is the first column, is no change in itself. */
static void add_values(const cut_batch *rows, size_t row, cut_buffer *out) {
    for (const cut_column *column = rows->columns + 1; column < rows->columns + rows->width;
         column++) {
        cut_cell cell = column->cells[row];
        cut_buffer_add_byte(out, (char)cut_is_null(column, row));
        if (cut_is_null(column, row)) continue;
        if (cut_type_has_bytes(column->type)) {
            cut_wire_add_bytes(out, cell.string->bytes, cell.string->size);
        } else {
            cut_buffer_add(out, &cell, sizeof cell);
        }
    }
}

static size_t index_of(const cut_slice *entities, cut_cell key) {
    size_t index = cut_lower_bound(entities->places, 0, entities->key_count,
                                   cut_key_place(entities->key_type, key));
    while (cut_cell_compare(entities->key_type, entities->keys[index], key) != 0) index++;
    return index;
}

static cut_column keys_of(const comparison *at, const cut_batch *rows, cut_arena *arena) {
    cut_batch parts = {rows->rows, at->key_parts, rows->columns + 1};
    return parts.width == 1 ? parts.columns[0] : cut_key_text_join(&parts, CUT_NO_COLUMN, arena);
}

static cut_status keep_old_rows(void *context, const cut_batch *rows, cut_buffer *out,
                                cut_error *err) {
    (void)out, (void)err;
    const comparison *at = context;
    cut_arena arena = {0};
    cut_column keys = keys_of(at, rows, &arena);
    for (size_t row = 0; row < rows->rows; row++)
        add_values(rows, row, &at->old_rows[index_of(at->entities, keys.cells[row])]);
    cut_arena_free(&arena);
    return CUT_OK;
}

/* For each row that has changed: its entity's index, and its message as bytes. */
static cut_status encode_changes(void *context, const cut_batch *rows, cut_buffer *out,
                                 cut_error *err) {
    (void)err;
    const comparison *at = context;
    cut_arena arena = {0};
    cut_buffer values = {0};
    cut_buffer message = {0};
    cut_column keys = keys_of(at, rows, &arena);
    for (size_t row = 0; row < rows->rows; row++) {
        size_t index = index_of(at->entities, keys.cells[row]);
        at->has_new_row[index] = true;
        values.size = message.size = 0;
        add_values(rows, row, &values);
        if (cut_bytes_equal(cut_bytes_of(&values), cut_bytes_of(&at->old_rows[index]))) continue;
        cut_producer_encode(at->updates->producer, rows, row, &message);
        cut_wire_add(out, index);
        cut_wire_add_bytes(out, message.bytes, message.size);
    }
    cut_buffer_free(&values);
    cut_buffer_free(&message);
    cut_arena_free(&arena);
    return CUT_OK;
}

static cut_bytes key_text(const cut_slice *entities, size_t index, char *room) {
    cut_cell key = entities->keys[index];
    return entities->key_type == CUT_STRING
               ? cut_bytes_of_string(key.string)
               : (cut_bytes){room, cut_value_format(CUT_INT, key, room)};
}

static cut_status send_row(const comparison *at, size_t index, cut_bytes value, cut_error *err) {
    char room[CUT_VALUE_TEXT_BYTES];
    at->updates->sent++;
    return cut_producer_send(at->updates->producer, key_text(at->entities, index, room), value,
                             err);
}

static cut_status send_changes(void *context, const char *bytes, size_t size, cut_error *err) {
    cut_status status = CUT_OK;
    for (cut_wire wire = {.rest = {bytes, size}}; status == CUT_OK && wire.rest.size > 0;) {
        size_t index = cut_wire_number(&wire);
        status = send_row(context, index, cut_wire_bytes(&wire), err);
    }
    return status;
}

static cut_status evaluate(const comparison *at, const cut_store *view, int64_t cut_us,
                           cut_sink rows, cut_error *err) {
    const cut_observer *observer = at->updates->observer;
    cut_evaluator *evaluator =
        cut_evaluator_new(view, cut_store_plan(view), NULL, (cut_audience){0});
    cut_status status =
        cut_evaluate_cuts(evaluator, &cut_us, 1, at->entities, &rows,
                          &(cut_observer){observer->context, NULL, observer->progress}, err);
    cut_evaluator_free(evaluator);
    return status;
}

static void drop_old_rows(comparison *at) {
    for (size_t i = 0; i < at->entities->key_count; i++) cut_buffer_free(&at->old_rows[i]);
}

static cut_status compare_and_send(cut_updates *updates, const cut_slice *entities,
                                   cut_error *err) {
    size_t count = entities->key_count;
    comparison at = {updates, entities, cut_alloc(count, sizeof(cut_buffer)),
                     cut_alloc(count, sizeof(bool)),
                     cut_plan_parent(cut_store_plan(updates->view))->key.parts.count};
    cut_status status = updates->earlier
                            ? evaluate(&at, updates->earlier, updates->earlier_cut_us,
                                       (cut_sink){&at, keep_old_rows, send_changes}, err)
                            : CUT_OK;
    bool knows_topic = updates->earlier ? status == CUT_OK : updates->is_topic_empty;
    if (status == CUT_BAD_DATA) {
        drop_old_rows(&at);
        status = CUT_OK;
    }
    if (status == CUT_OK)
        status = evaluate(&at, updates->view, updates->cut_us,
                          (cut_sink){&at, encode_changes, send_changes}, err);
    for (size_t i = 0; status == CUT_OK && i < count; i++) {
        if (!at.has_new_row[i] && (at.old_rows[i].size > 0 || !knows_topic))
            status = send_row(&at, i, (cut_bytes){0}, err);
    }
    drop_old_rows(&at);
    free(at.old_rows);
    free(at.has_new_row);
    return status;
}

static cut_slice part_of(const cut_slice *entities, size_t first, size_t end) {
    return (cut_slice){.key_type = entities->key_type,
                       .key_count = end - first,
                       .keys = entities->keys + first,
                       .places = entities->places + first};
}

/* One entity whose sum overflows must not hold up all the others, so it is found by halving. */
static cut_status send_what_computes(cut_updates *updates, const cut_slice *entities,
                                     cut_error *err) {
    size_t count = entities->key_count;
    cut_status status = count > 0 ? compare_and_send(updates, entities, err) : CUT_OK;
    if (status != CUT_BAD_DATA) return status;
    if (count == 1) {
        char room[CUT_VALUE_TEXT_BYTES];
        cut_log(CUT_LOG_ERROR, "sink_skipped", NULL, "the row of %s is not sent: %s",
                cut_quote(key_text(entities, 0, room)).text, err->message);
        return CUT_OK;
    }
    cut_slice halves[] = {part_of(entities, 0, count / 2), part_of(entities, count / 2, count)};
    status = send_what_computes(updates, &halves[0], err);
    return status == CUT_OK ? send_what_computes(updates, &halves[1], err) : status;
}

/* Their old rows are held in memory. */
static size_t entities_at_once(const cut_store *view) {
    size_t row_bytes =
        2 * sizeof(cut_cell) * cut_store_plan(view)->outputs.count + sizeof(cut_buffer);
    return 1 + cut_store_limits(view)->sort_bytes / row_bytes;
}

cut_status cut_updates_send(void *context, const cut_slice *entities, cut_error *err) {
    cut_updates *updates = context;
    cut_cell *cells = cut_resize(NULL, 2 * entities->key_count, sizeof *cells);
    cut_slice held = {
        .key_type = entities->key_type, .keys = cells, .places = cells + entities->key_count};
    for (size_t i = 0; i < entities->key_count; i++) {
        if (!cut_slice_holds(cut_store_slice(updates->view), held.key_type, entities->keys[i]))
            continue;
        held.keys[held.key_count] = entities->keys[i];
        held.places[held.key_count++] = entities->places[i];
    }
    size_t step = entities_at_once(updates->view);
    cut_status status = CUT_OK;
    for (size_t first = 0; status == CUT_OK && first < held.key_count; first += step) {
        cut_slice part = part_of(&held, first, CUT_MIN(first + step, held.key_count));
        status = send_what_computes(updates, &part, err);
    }
    free(cells);
    return status == CUT_OK ? cut_producer_pause(updates->producer, err) : status;
}
