#include "state/changes/placeholders.h"

#include "graph/admit.h"
#include "graph/placeholder.h"
#include "state/changes/log_order.h"
#include "state/changes/old_keys.h"

bool cut_may_have_placeholders(const cut_node *node, const cut_batch *rows) {
    if (!cut_node_may_have_placeholders(node)) return false;
    const cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    for (size_t row = 0; row < rows->rows; row++) {
        if (cut_change_may_have_placeholder(changes[row].integer)) return true;
    }
    return false;
}

static cut_column copy_strings(const cut_column *column, size_t rows, cut_arena *arena) {
    cut_column copy = cut_column_of_nulls(arena, column->id, CUT_STRING, rows);
    for (size_t row = 0; row < rows; row++) {
        copy.cells[row] = column->cells[row];
        copy.nulls[row] = !column->cells[row].string;
    }
    return copy;
}

/* `forget` leaves a deletion with no time in the place of a version, whose values are then NULL. */
static bool passes_values_on(int64_t change) {
    return !(change & CUT_CHANGE_DELETES) || !(change & CUT_CHANGE_HAS_TIME);
}

static cut_status fill_column(const cut_block_reading *reading, cut_column_id id, cut_block *block,
                              bool *has_any, cut_error *err) {
    cut_log_columns log = cut_log_columns_of(reading->bucket->layout->changes.node, &block->rows);
    const cut_column *given = cut_batch_column(&block->rows, id);
    cut_column filled = {0};
    cut_status status = CUT_OK;
    for (size_t row = 0, key = 0; status == CUT_OK && row < block->rows.rows; row++) {
        int64_t change = log.changes[row].integer;
        if (!cut_change_may_have_placeholder(change)) continue;
        bool has_moved = change & CUT_CHANGE_MOVES &&
                         cut_placeholder_find_old_key(given->cells[row], &(cut_bytes){0});
        if (!has_moved && !cut_is_placeholder(given->cells[row])) continue;
        if (!filled.cells) filled = copy_strings(given, block->rows.rows, reading->arena);
        while (block->starts[key + 1] <= row) key++;
        if (has_moved) {
            status = cut_find_under_old_key(reading, id, cut_log_place_of(&log, row),
                                            &filled.cells[row], err);
        } else if (row > block->starts[key] && passes_values_on(log.changes[row - 1].integer)) {
            filled.cells[row] = filled.cells[row - 1];
        }
        filled.nulls[row] = !filled.cells[row].string;
    }
    if (filled.cells) cut_batch_put(&block->rows, filled, reading->arena);
    *has_any |= filled.cells != NULL;
    return status;
}

cut_status cut_fill_placeholders(const cut_block_reading *reading, cut_block *block, bool *has_any,
                                 cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(field, reading->bucket->layout->changes.node->source.fields) {
        if (status == CUT_OK && field->type == CUT_STRING)
            status = fill_column(reading, field->id, block, has_any, err);
    }
    return status;
}

/* A flag for each of the plan's columns. */
static bool *find_needed(const cut_block_reading *reading) {
    const cut_change_log *log = &reading->bucket->layout->changes;
    bool *is_needed = CUT_ZEROED(reading->arena, bool, log->plan->columns.count);
    CUT_EACH(id, *reading->asked) is_needed[*id] = true;
    if (is_needed[CUT_COLUMN_GONE]) {
        CUT_EACH(filter, log->node->filters) cut_expression_mark_inputs(*filter, is_needed);
        if (log->node->deleted) cut_expression_mark_inputs(log->node->deleted, is_needed);
    }
    cut_plan_mark_inputs(log->plan, is_needed);
    return is_needed;
}

/* lacks is NULL if nobody will miss the values. */
static void blank_placeholders(const cut_block_reading *reading, size_t field, cut_batch *rows,
                               cut_cell *lacks) {
    const cut_node *node = reading->bucket->layout->changes.node;
    const cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    const cut_column *given = cut_batch_column(rows, node->source.fields.items[field].id);
    cut_column blanked = {0};
    for (size_t row = 0; row < rows->rows; row++) {
        if (!cut_change_may_have_placeholder(changes[row].integer) ||
            !cut_is_placeholder(given->cells[row]))
            continue;
        if (!blanked.cells) blanked = copy_strings(given, rows->rows, reading->arena);
        blanked.cells[row] = (cut_cell){0};
        blanked.nulls[row] = 1;
        if (lacks) lacks[row].integer = cut_change_lacking(field);
    }
    if (blanked.cells) cut_batch_put(rows, blanked, reading->arena);
}

void cut_finish_filled_rows(const cut_block_reading *reading, cut_batch *rows, cut_cell *lacks) {
    const cut_change_log *log = &reading->bucket->layout->changes;
    const bool *is_needed = find_needed(reading);
    CUT_EACH(field, log->node->source.fields) {
        if (field->type == CUT_STRING)
            blank_placeholders(reading, (size_t)(field - log->node->source.fields.items), rows,
                               is_needed[field->id] && !field->is_optional ? lacks : NULL);
    }
    const char *const *failures = cut_admit_again(log->plan, log->node, rows, reading->arena);
    cut_cell *gone = cut_batch_column(rows, CUT_COLUMN_GONE)->cells;
    for (size_t row = 0; row < rows->rows; row++) {
        if (failures && failures[row] && !lacks[row].integer)
            lacks[row].integer = CUT_CHANGE_IS_BAD;
        gone[row].integer &= !lacks[row].integer;
    }
}
