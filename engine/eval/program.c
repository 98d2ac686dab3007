#include "engine/eval/program.h"

cut_column_id cut_program_add_column(cut_program *program, cut_type type) {
    CUT_ARENA_PUSH(&program->arena, program->types, type);
    return (cut_column_id)program->types.count - 1;
}

cut_program *cut_program_new(const cut_store *store, const cut_plan *plan) {
    cut_program *program = cut_alloc(1, sizeof *program);
    *program = (cut_program){.store = store, .plan = plan, .limits = *cut_store_limits(store)};
    program->spill = cut_spill_new(program->limits.spill_bytes);
    CUT_EACH(column, plan->columns) cut_program_add_column(program, column->type);
    program->from = cut_program_add_column(program, CUT_INT);
    program->to = cut_program_add_column(program, CUT_INT);
    program->tie = cut_program_add_column(program, CUT_INT);
    program->row = cut_program_add_column(program, CUT_INT);
    program->known = cut_program_add_column(program, CUT_BOOL);
    program->is_present = cut_program_add_column(program, CUT_BOOL);
    program->turn = cut_program_add_column(program, CUT_INT);
    program->cut_list = cut_program_add_column(program, CUT_INT);
    program->events = CUT_ALL_EVENTS;
    program->first_cut_us = INT64_MIN;
    return program;
}

cut_program *cut_program_new_within(const cut_program *outer) {
    cut_program *program = cut_program_new(outer->store, outer->plan);
    cut_spill_free(program->spill);
    program->spill = outer->spill;
    program->borrows_spill = true;
    return program;
}

void cut_program_free(cut_program *program) {
    if (!program) return;
    CUT_EACH(scratch, program->scratches) cut_unsorted_buffer_clear(&(*scratch)->unsorted);
    CUT_EACH(owned, program->owned) owned->free(owned->item);
    if (!program->borrows_spill) cut_spill_free(program->spill);
    free(program->asked_cuts);
    cut_arena_free(&program->arena);
    free(program);
}

cut_scratch *cut_program_add_scratch(cut_program *program, cut_column_id key, cut_form form) {
    cut_scratch *scratch = CUT_ARRAY(&program->arena, cut_scratch, 1);
    *scratch = (cut_scratch){
        .layout = {.key = key, .key_type = cut_program_type(program, key), .time = CUT_NO_COLUMN},
        .form = form,
        .unsorted = cut_unsorted_buffer_empty(program->spill)};
    CUT_ARENA_PUSH(&program->arena, program->scratches, scratch);
    return scratch;
}

void cut_program_set_shape(cut_program *program, cut_scratch *scratch) {
    cut_layout *layout = &scratch->layout;
    for (size_t i = 0; i < layout->order_count; i++) scratch->live[layout->order[i]] = true;
    scratch->live[program->from] = scratch->form != CUT_TIMELESS;
    scratch->live[program->to] = scratch->form == CUT_INTERVALS;
    scratch->live[program->cut_list] &= scratch->form == CUT_INTERVALS;
    if (layout->shape.columns) return;
    layout->shape.columns = CUT_ARRAY(&program->arena, cut_column, program->types.count);
    for (cut_column_id id = 0; (size_t)id < program->types.count; id++) {
        if (scratch->live[id] && id != layout->key)
            layout->shape.columns[layout->shape.width++] =
                (cut_column){.id = id, .type = cut_program_type(program, id)};
    }
}

bool cut_column_is_under(const cut_plan *plan, cut_column_id id, const cut_node *node) {
    if ((size_t)id >= plan->columns.count || plan->columns.items[id].is_label) return false;
    const cut_node *maker = plan->columns.items[id].node;
    while (maker && maker != node) maker = maker->above;
    return maker != NULL;
}
