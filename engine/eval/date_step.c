/* engine/eval/date_step.c: gives rows the date that their lookup has brought, and keeps them for
 * the cuts at which that date is within a window. */
#include "engine/eval/eval_thread.h"
#include "engine/eval/rows.h"

static bool is_on_a_cut(const cut_axis *axis, const cut_extents *extents, size_t row,
                        int64_t date_us) {
    int64_t position = cut_axis_position(axis, date_us);
    return position >= cut_extent_from(extents, row) && position < cut_extent_to(extents, row) &&
           cut_extent_next_asked(extents, row, position) == position &&
           cut_axis_time(axis, position) == date_us;
}

cut_status cut_run_dating(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err) {
    const cut_program *program = eval_thread->program;
    const cut_axis *axis = &program->axis;
    cut_arena *arena = &eval_thread->states[step->index].arena;
    cut_column dates = *cut_batch_column(&rows, step->node->date_in_lookup);
    cut_extents extents = cut_extents_of(program, &rows);
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows.rows);
    cut_cell *from = CUT_ARRAY(arena, cut_cell, rows.rows);
    cut_cell *to = CUT_ARRAY(arena, cut_cell, rows.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows.rows; row++) {
        if (cut_is_null(&dates, row)) continue;
        int64_t date_us = dates.cells[row].integer;
        if (program->watches_cuts && is_on_a_cut(axis, &extents, row, date_us))
            eval_thread->on_cut = step->node;
        int64_t enters = cut_axis_position(axis, date_us - step->window.high);
        int64_t leaves = cut_axis_position(axis, date_us + 1 - step->window.low);
        from[count].integer =
            cut_extent_next_asked(&extents, row, CUT_MAX(enters, cut_extent_from(&extents, row)));
        to[count].integer = CUT_MIN(leaves, cut_extent_to(&extents, row));
        kept[count] = row;
        count += from[count].integer < to[count].integer;
    }
    dates.id = step->node->date_key;
    cut_batch_put(&rows, dates, arena);
    cut_batch dated = cut_take_live(&rows, step->live, kept, count, 2, arena);
    if (step->splits) {
        cut_append_column(&dated, cut_int_column(program->from, from));
        cut_append_column(&dated, cut_int_column(program->to, to));
    }
    return cut_push(eval_thread, step->next, dated, err);
}
