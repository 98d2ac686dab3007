/* engine/eval/event_steps.c: the first step of an event graph's flow, for stored events or for a
 * spine of requests. */
#include "engine/eval/eval_thread.h"
#include "engine/eval/rows.h"
#include "engine/eval/ties.h"
#include "graph/change.h"

/* A row of a spine that names no stored event has NULLs here. An index has no row that is gone. */
static uint8_t *find_present(const cut_batch *rows, cut_arena *arena) {
    const cut_column *gone = cut_batch_find(rows, CUT_COLUMN_GONE);
    const cut_cell *changes = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells;
    uint8_t *is_present = cut_arena_alloc(arena, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        is_present[row] = (!gone || (!cut_is_null(gone, row) && !gone->cells[row].integer)) &&
                          !(changes[row].integer & CUT_CHANGE_RETRACTS);
    return is_present;
}

static void leave_out_other_entities(const cut_program *program, cut_batch rows, uint8_t *is_kept,
                                     cut_arena *arena) {
    const cut_key *entity = cut_plan_entity(program->plan);
    cut_key_add_column(entity, &rows, arena);
    const cut_column *keys = cut_batch_column(&rows, entity->id);
    for (size_t row = 0; row < rows.rows; row++)
        is_kept[row] &= cut_is_null(keys, row)
                            ? cut_slice_holds_null(program->slice)
                            : cut_slice_holds(program->slice, keys->type, keys->cells[row]);
}

static void blank_absent(const cut_program *program, cut_batch *rows, const uint8_t *is_present,
                         cut_arena *arena) {
    const cut_node *parent = cut_plan_parent(program->plan);
    uint32_t *listed = CUT_ARRAY(arena, uint32_t, rows->rows);
    for (uint32_t row = 0; row < rows->rows; row++)
        listed[row] = is_present[row] ? row : CUT_NO_ROW;
    CUT_EACH(id, parent->stored) {
        const cut_column *column = cut_batch_find(rows, *id);
        if (column && *id != parent->key.id && !cut_ids_hold(&parent->key.parts, *id))
            cut_batch_put(rows, cut_column_gather(column, listed, rows->rows, arena), arena);
    }
}

/* Every row of a spine stays. One that names no stored event keeps the cut that it came with. */
static void date_spine_rows(const cut_program *program, cut_batch *rows, const uint8_t *is_present,
                            cut_arena *arena) {
    const cut_cell *dates = cut_batch_column(rows, cut_plan_parent(program->plan)->date_key)->cells;
    const cut_cell *given = cut_batch_column(rows, program->from)->cells;
    cut_column cuts = cut_column_new(arena, program->from, CUT_INT, rows->rows);
    cut_column marks = cut_column_new(arena, program->is_present, CUT_BOOL, rows->rows);
    for (size_t row = 0; row < rows->rows; row++) {
        cuts.cells[row] = is_present[row] ? dates[row] : given[row];
        marks.cells[row].integer = is_present[row];
    }
    cut_batch_put(rows, cuts, arena);
    cut_batch_put(rows, marks, arena);
    if (memchr(is_present, 0, rows->rows)) blank_absent(program, rows, is_present, arena);
}

static cut_status check_named_events(const cut_program *program, const cut_batch *rows,
                                     const uint8_t *is_kept, cut_arena *arena, cut_error *err) {
    const cut_spine_hooks *hooks = &program->spine_hooks;
    const cut_cell *is_present = cut_batch_column(rows, program->is_present)->cells;
    cut_status status = CUT_OK;
    for (size_t row = 0; status == CUT_OK && row < rows->rows; row++) {
        if (is_kept[row] && is_present[row].integer)
            status = hooks->check(hooks->context, rows, row, arena, err);
    }
    return status;
}

cut_status cut_run_events(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err) {
    const cut_program *program = eval_thread->program;
    cut_arena *arena = &eval_thread->states[step->index].arena;
    cut_cell *dates = cut_batch_column(&rows, step->node->date_key)->cells;
    uint8_t *is_kept = find_present(&rows, arena);
    if (program->spine) {
        date_spine_rows(program, &rows, is_kept, arena);
        memset(is_kept, 1, rows.rows);
    } else {
        cut_batch_put(&rows, cut_int_column(program->from, dates), arena);
        for (size_t row = 0; row < rows.rows; row++)
            is_kept[row] &= dates[row].integer >= program->events.first_us &&
                            dates[row].integer <= program->events.last_us;
    }
    if (program->slice) leave_out_other_entities(program, rows, is_kept, arena);
    cut_status status =
        program->spine ? check_named_events(program, &rows, is_kept, arena, err) : CUT_OK;
    if (status != CUT_OK) return status;
    if (program->orders_ties) {
        cut_cell *turns = cut_turns_of(&step->side->table.layout.stream_ranks, &rows, arena);
        cut_batch_put(&rows, cut_int_column(program->turn, turns), arena);
    }
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows.rows + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < rows.rows; row++) {
        kept[count] = row;
        count += is_kept[row];
    }
    return cut_push(eval_thread, step->next,
                    cut_take_live(&rows, step->live, kept, count, 0, arena), err);
}

typedef struct {
    cut_eval_thread *eval_thread;
    const cut_step *step;
    cut_batch request;
} answering;

/* Puts a request's rows among the others, as if they had come through the steps after this one. */
static cut_status keep_answer(void *context, const cut_batch *answer, cut_buffer *out,
                              cut_error *err) {
    (void)out;
    const answering *at = context;
    const cut_program *program = at->eval_thread->program;
    cut_step_state *state = &at->eval_thread->states[at->step->index];
    cut_arena *arena = &state->block_arena;
    cut_scratch *results = at->step->scratch;
    cut_batch rows = cut_batch_gather(&at->request, CUT_ZEROED(arena, uint32_t, answer->rows),
                                      answer->rows, arena);
    for (size_t i = 0; i < answer->width; i++) cut_batch_put(&rows, answer->columns[i], arena);
    const cut_column_id orders[] = {program->tie, program->turn};
    for (size_t i = 0; i < CUT_COUNT_OF(orders); i++)
        cut_batch_put(&rows, cut_column_repeat(arena, orders[i], CUT_INT, (cut_cell){0}, rows.rows),
                      arena);
    cut_place_by_row(program, &rows, arena);
    return cut_feeder_add(&state->feeder, &results->layout, &rows, program->limits.segment_bytes,
                          &results->unsorted, err);
}

static cut_status answer_alone(cut_eval_thread *eval_thread, const cut_step *step,
                               const cut_batch *rows, size_t row, cut_error *err) {
    cut_arena *arena = &eval_thread->states[step->index].block_arena;
    cut_arena_reset(arena);
    answering at = {eval_thread, step, cut_batch_slice(rows, row, 1, arena)};
    const cut_spine_hooks *hooks = &eval_thread->program->spine_hooks;
    cut_status status = hooks->evaluate(hooks->context, eval_thread->number, &at.request,
                                        &(cut_row_consumer){&at, keep_answer, NULL}, err);
    return status == CUT_OK ? cut_output_report(eval_thread->output, err) : status;
}

/* The join before this step has put the date of the stored row with the request's key in the place
 * of the request's own. With no such join, every request is evaluated by itself. */
cut_status cut_run_requests(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                            cut_error *err) {
    const cut_program *program = eval_thread->program;
    cut_step_state *state = &eval_thread->states[step->index];
    cut_column stored = *cut_batch_column(&rows, cut_plan_parent(program->plan)->date_key);
    const cut_column *is_stored = cut_batch_find(&rows, step->join.marker);
    cut_cell *cuts = cut_batch_column(&rows, program->from)->cells;
    cut_batch_put(&rows, (cut_column){stored.id, CUT_TIMESTAMP, cuts, NULL}, &state->arena);
    uint32_t *plain = CUT_ARRAY(&state->arena, uint32_t, rows.rows);
    size_t count = 0;
    cut_status status = CUT_OK;
    for (uint32_t row = 0; status == CUT_OK && row < rows.rows; row++) {
        if (is_stored &&
            (!is_stored->cells[row].integer || stored.cells[row].integer >= cuts[row].integer)) {
            plain[count++] = row;
        } else {
            status = answer_alone(eval_thread, step, &rows, row, err);
        }
    }
    if (status == CUT_OK) status = cut_feeder_flush(&state->feeder, &step->scratch->unsorted, err);
    if (status != CUT_OK) return status;
    return cut_push(eval_thread, step->next,
                    cut_take_live(&rows, step->live, plain, count, 0, &state->arena), err);
}
