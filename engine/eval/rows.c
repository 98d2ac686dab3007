#include "engine/eval/rows.h"

#include "base/processor.h"

cut_extents cut_extents_of(const cut_program *program, const cut_batch *rows) {
    const cut_column *from = cut_batch_find(rows, program->from);
    const cut_column *to = cut_batch_find(rows, program->to);
    const cut_column *turns = program->orders_ties ? cut_batch_find(rows, program->turn) : NULL;
    const cut_column *lists = program->asked_cuts ? cut_batch_find(rows, program->cut_list) : NULL;
    return (cut_extents){from ? from->cells : NULL,      to ? to->cells : NULL,
                         cut_axis_begin(&program->axis), cut_axis_end(&program->axis),
                         turns ? turns->cells : NULL,    program->given_turn,
                         lists ? lists->cells : NULL,    program->asked_cuts};
}

CUT_FOR_EACH_PROCESSOR static bool are_consecutive(const uint32_t *listed, size_t count) {
    if (count > 0 && listed[count - 1] - listed[0] != count - 1) return false;
    unsigned differences = 0;
    for (size_t i = 0; i < count; i++) differences |= listed[i] ^ (listed[0] + (uint32_t)i);
    return count > 0 && differences == 0;
}

cut_batch cut_take_live(const cut_batch *rows, const bool *live, const uint32_t *listed,
                        size_t count, size_t extra, cut_arena *arena) {
    cut_batch kept = {rows->rows, 0, CUT_ARRAY(arena, cut_column, rows->width + extra)};
    for (size_t i = 0; i < rows->width; i++) {
        if (rows->columns[i].id == CUT_COLUMN_PLACE || live[rows->columns[i].id])
            kept.columns[kept.width++] = rows->columns[i];
    }
    cut_batch taken = are_consecutive(listed, count)
                          ? cut_batch_slice(&kept, listed[0], count, arena)
                          : cut_batch_gather(&kept, listed, count, arena);
    memcpy(kept.columns, taken.columns, kept.width * sizeof(cut_column));
    kept.rows = count;
    return kept;
}

void cut_append_column(cut_batch *rows, cut_column column) {
    cut_column *same = cut_batch_find(rows, column.id);
    *(same ? same : &rows->columns[rows->width++]) = column;
}

void cut_add_cut(const cut_program *program, cut_batch *rows, cut_arena *arena) {
    cut_extents extents = cut_extents_of(program, rows);
    cut_column cuts = cut_column_new(arena, CUT_COLUMN_CUT, CUT_TIMESTAMP, rows->rows);
    cut_axis axis = program->axis;
    cut_cell *restrict cells = cuts.cells;
    for (size_t row = 0, count = rows->rows; row < count; row++)
        cells[row].integer = cut_axis_time(&axis, cut_extent_from(&extents, row));
    cut_batch_put(rows, cuts, arena);
}

cut_cell cut_null_key(cut_type type) {
    static const cut_string empty = {0};
    return type == CUT_STRING ? (cut_cell){.string = &empty} : (cut_cell){0};
}

int64_t cut_null_place(cut_type type) { return cut_key_place(type, cut_null_key(type)) ^ 1; }

cut_column cut_without_null_keys(const cut_column *keys, size_t rows, cut_arena *arena) {
    if (!keys->nulls) return *keys;
    cut_column filled = cut_column_new(arena, keys->id, keys->type, rows);
    for (size_t row = 0; row < rows; row++)
        filled.cells[row] = keys->nulls[row] ? cut_null_key(keys->type) : keys->cells[row];
    return filled;
}
