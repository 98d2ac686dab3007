/* engine/eval/steps.c: passes rows to a step, and runs the simple ones. */
#include "engine/eval/eval_thread.h"
#include "engine/eval/reduced_table.h"
#include "engine/eval/rows.h"

enum { OUTPUT_BYTES = 256 << 10 };

static cut_status explode(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err) {
    const cut_program *program = eval_thread->program;
    cut_arena *arena = &eval_thread->states[step->index].arena;
    cut_extents extents = cut_extents_of(program, &rows);
    size_t room = 2 * program->limits.batch_rows;
    size_t row = 0;
    int64_t position = cut_extent_from(&extents, 0);
    cut_status status = CUT_OK;
    while (status == CUT_OK && row < rows.rows) {
        cut_arena_reset(arena);
        uint32_t *listed = CUT_ARRAY(arena, uint32_t, room);
        cut_cell *positions = CUT_ARRAY(arena, cut_cell, room);
        size_t count = 0;
        for (; count < room && row < rows.rows; count++) {
            listed[count] = (uint32_t)row;
            positions[count].integer = position++;
            if (position == cut_extent_to(&extents, row) && ++row < rows.rows)
                position = cut_extent_from(&extents, row);
        }
        cut_batch points = cut_take_live(&rows, step->live, listed, count, 1, arena);
        cut_column *to = cut_batch_find(&points, program->to);
        if (to) *to = points.columns[--points.width];
        cut_append_column(&points, cut_int_column(program->from, positions));
        status = cut_push(eval_thread, step->next, points, err);
    }
    return status;
}

cut_status cut_push_held(cut_eval_thread *eval_thread, const cut_step *step, cut_error *err) {
    cut_step_state *state = &eval_thread->states[step->index];
    if (state->held.batch.rows == 0) return CUT_OK;
    cut_arena_reset(&state->input_arena);
    cut_status status =
        cut_push(eval_thread, step->next, cut_builder_view(&state->held, &state->input_arena), err);
    cut_builder_clear(&state->held);
    return status;
}

/* A reduction reads a busy key's window anew for each batch, so those should be long. */
cut_status cut_run_gather(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err) {
    const cut_program *program = eval_thread->program;
    cut_builder *held = &eval_thread->states[step->index].held;
    const cut_cell *places = cut_batch_column(&rows, CUT_COLUMN_PLACE)->cells;
    size_t tail = CUT_MIN(program->limits.batch_rows / 8, rows.rows - 1);
    bool may_go_on = places[rows.rows - 1 - tail].integer == places[rows.rows - 1].integer;
    if (held->batch.rows == 0 && !may_go_on) return cut_push(eval_thread, step->next, rows, err);
    cut_builder_append(held, &rows);
    bool has_room = held->batch.rows + rows.rows <= cut_reduce_room(program, step->next, &rows) &&
                    cut_builder_bytes(held) < program->limits.sort_bytes / 2;
    return has_room && may_go_on ? CUT_OK : cut_push_held(eval_thread, step, err);
}

static cut_batch keep_same_key(const cut_step *step, const cut_batch *rows, cut_arena *arena) {
    const cut_column *own = cut_batch_column(rows, step->node->key.id);
    const cut_column *asked = cut_batch_column(rows, step->node->above_key.id);
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (!cut_is_null(own, row) &&
            cut_cell_compare(own->type, own->cells[row], asked->cells[row]) == 0)
            kept[count++] = row;
    }
    return cut_take_live(rows, step->live, kept, count, 0, arena);
}

/* A row on which one fails gets NULL. The post-join step computes them again, and reports it unless
 * the row is absent. */
static void compute_keys(const cut_program *program, const cut_step *step, cut_batch *rows,
                         cut_arena *arena) {
    cut_add_cut(program, rows, arena);
    CUT_EACH(annotation, step->node->key_annotations) {
        cut_column column;
        cut_expression_try(annotation->expression, rows, arena, &column);
        column.id = annotation->id;
        cut_batch_put(rows, column, arena);
    }
}

void cut_place_by_row(const cut_program *program, cut_batch *rows, cut_arena *arena) {
    const cut_cell *numbers = cut_batch_column(rows, program->row)->cells;
    cut_column places = cut_column_new(arena, CUT_COLUMN_PLACE, CUT_INT, rows->rows);
    double scale = UINT32_MAX / (double)program->spine_rows;
    for (size_t row = 0; row < rows->rows; row++)
        places.cells[row].integer = (int64_t)((double)numbers[row].integer * scale);
    cut_batch_put(rows, places, arena);
}

void cut_place_rows(const cut_scratch *scratch, bool is_placed, cut_batch *rows, cut_arena *arena) {
    cut_column keys = *cut_batch_column(rows, scratch->layout.key);
    if (!is_placed)
        cut_batch_put(rows, cut_key_places(&keys, rows->rows, CUT_COLUMN_PLACE, arena), arena);
    if (!keys.nulls || !memchr(keys.nulls, 1, rows->rows)) return;
    cut_batch_put(rows, cut_without_null_keys(&keys, rows->rows, arena), arena);
    cut_cell *places = cut_batch_column(rows, CUT_COLUMN_PLACE)->cells;
    int64_t null_place = cut_null_place(keys.type);
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (!keys.nulls[row]) kept[count++] = row;
        if (keys.nulls[row] && !is_placed) places[row].integer = null_place;
    }
    if (scratch->drops_null_keys) *rows = cut_batch_gather(rows, kept, count, arena);
}

static cut_status to_scratch(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                             cut_error *err) {
    cut_step_state *state = &eval_thread->states[step->index];
    cut_scratch *scratch = step->scratch;
    if (scratch->is_by_row) {
        cut_place_by_row(eval_thread->program, &rows, &state->arena);
    } else {
        cut_place_rows(scratch, step->is_placed, &rows, &state->arena);
    }
    cut_status status = cut_output_report(eval_thread->output, err);
    if (status != CUT_OK) return status;
    if (scratch->local) return cut_sorter_add(state->sorter, &rows, err);
    return cut_feeder_add(&state->feeder, &scratch->layout, &rows,
                          eval_thread->program->limits.segment_bytes, &scratch->unsorted, err);
}

/* Not CUT_NO_ROOM, at which a reduction would try again with fewer rows. */
static cut_status give_up_reducing(cut_error *err) {
    return CUT_FAIL(err, CUT_CANCELLED, "the reductions do not fit in memory");
}

static cut_status to_reduced(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                             cut_error *err) {
    cut_builder *held = &eval_thread->states[step->index].held;
    cut_builder_append(held, &rows);
    return cut_builder_bytes(held) <= eval_thread->program->limits.sort_bytes
               ? CUT_OK
               : give_up_reducing(err);
}

cut_status cut_end_reduced_bucket(cut_eval_thread *eval_thread, const cut_step *step,
                                  cut_error *err) {
    cut_step_state *state = &eval_thread->states[step->index];
    cut_batch rows = cut_builder_view(&state->held, &state->arena);
    bool fits = cut_reduced_table_put(step->reduced, eval_thread->bucket, &rows, &state->arena);
    cut_builder_clear(&state->held);
    return fits ? CUT_OK : give_up_reducing(err);
}

/* Many rows may point to one long string, which each of them then has in its encoding. */
static size_t rows_to_encode(const cut_batch *texts, size_t first) {
    enum { MOST_TEXT_BYTES = 1 << 20 };
    size_t end = texts->width > 0 ? first : texts->rows;
    for (size_t bytes = 0; end < texts->rows && bytes < MOST_TEXT_BYTES; end++) {
        for (size_t i = 0; i < texts->width; i++) {
            const cut_column *column = &texts->columns[i];
            if (!cut_is_null(column, end)) bytes += column->cells[end].string->size;
        }
    }
    return end - first;
}

static cut_batch texts_of(const cut_batch *rows, cut_arena *arena) {
    cut_batch texts = {rows->rows, 0, CUT_ARRAY(arena, cut_column, rows->width)};
    for (size_t i = 0; i < rows->width; i++) {
        if (cut_type_has_bytes(rows->columns[i].type))
            texts.columns[texts.width++] = rows->columns[i];
    }
    return texts;
}

static cut_status to_output(cut_eval_thread *eval_thread, cut_batch rows, cut_arena *arena,
                            cut_error *err) {
    const cut_program *program = eval_thread->program;
    cut_add_cut(program, &rows, arena);
    rows = cut_batch_project(&rows, program->outputs.items, program->outputs.count, arena);
    cut_batch texts = texts_of(&rows, arena);
    cut_status status = CUT_OK;
    for (size_t first = 0, count = 0; status == CUT_OK && first < rows.rows; first += count) {
        count = rows_to_encode(&texts, first);
        cut_batch piece = count == rows.rows ? rows : cut_batch_slice(&rows, first, count, arena);
        status = cut_output_encode(eval_thread->output, &piece, &eval_thread->encoded, err);
        if (status == CUT_OK && eval_thread->encoded.size >= OUTPUT_BYTES)
            status = cut_output_give(eval_thread->output, eval_thread->task, &eval_thread->encoded,
                                     false, err);
    }
    return status;
}

cut_status cut_push(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                    cut_error *err) {
    if (rows.rows == 0) return CUT_OK;
    cut_arena *arena = &eval_thread->states[step->index].arena;
    cut_arena_reset(arena);
    switch (step->kind) {
    case CUT_STEP_ADD_KEY: cut_key_add_column(step->composite, &rows, arena); break;
    case CUT_STEP_ADD_PARTS:
        cut_key_add_parts(eval_thread->program->plan, step->composite, &rows, arena);
        break;
    case CUT_STEP_SAME_KEY: rows = keep_same_key(step, &rows, arena); break;
    case CUT_STEP_COMPUTE: compute_keys(eval_thread->program, step, &rows, arena); break;
    case CUT_STEP_FROM_REDUCED:
        cut_reduced_table_join(step->reduced, step->key, step->live, &rows, arena);
        break;
    case CUT_STEP_TO_REDUCED: return to_reduced(eval_thread, step, rows, err);
    case CUT_STEP_DATE: return cut_run_dating(eval_thread, step, rows, err);
    case CUT_STEP_HIDE: return cut_run_hiding(eval_thread, step, rows, err);
    case CUT_STEP_EXPLODE: return explode(eval_thread, step, rows, err);
    case CUT_STEP_EVENTS: return cut_run_events(eval_thread, step, rows, err);
    case CUT_STEP_REQUESTS: return cut_run_requests(eval_thread, step, rows, err);
    case CUT_STEP_GROUP_CUTS: return cut_run_grouping(eval_thread, step, rows, err);
    case CUT_STEP_GATHER: return cut_run_gather(eval_thread, step, rows, err);
    case CUT_STEP_JOIN: return cut_run_join(eval_thread, step, rows, err);
    case CUT_STEP_REDUCE: return cut_run_reduce(eval_thread, step, rows, err);
    case CUT_STEP_POST_JOIN: return cut_run_post_join(eval_thread, step, rows, err);
    case CUT_STEP_TO_SCRATCH: return to_scratch(eval_thread, step, rows, err);
    case CUT_STEP_TO_OUTPUT: return to_output(eval_thread, rows, arena, err);
    }
    return cut_push(eval_thread, step->next, rows, err);
}
