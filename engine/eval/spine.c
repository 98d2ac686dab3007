/* engine/eval/spine.c: reads a spine into a scratch table, and evaluates it. */
#include "engine/eval/evaluator_parts.h"
#include "engine/eval/rows.h"

typedef struct {
    cut_evaluator *evaluator;
    cut_program *program;
    const cut_spine *spine;
    const cut_slice *slice;
    cut_evaluator **helpers; /* For each thread, to evaluate requests one by one; or NULL. */
} spine_run;

static void add_to_shape(cut_program *program, cut_column_id id) {
    cut_batch_put(&program->spine->layout.shape,
                  (cut_column){.id = id, .type = cut_program_type(program, id)}, &program->arena);
}

/* Its shape is the cut, the row's number, the passed columns, and then those of a request. */
static void add_spine_table(cut_program *program, const cut_spine *spine) {
    const cut_node *parent = cut_plan_parent(program->plan);
    program->spine = cut_program_add_scratch(program, parent->key.id, CUT_POINTS);
    cut_layout_order_by(&program->spine->layout, program->from);
    add_to_shape(program, program->from);
    add_to_shape(program, program->row);
    CUT_ARENA_PUSH(&program->arena, program->outputs, program->known);
    for (size_t i = 0; i < spine->passed_count; i++) {
        cut_column_id id = cut_program_add_column(program, spine->passed_types[i]);
        add_to_shape(program, id);
        CUT_ARENA_PUSH(&program->arena, program->outputs, id);
    }
    if (!spine->has_requests) return;
    add_to_shape(program, program->is_present);
    CUT_EACH(id, parent->stored) {
        if (*id != parent->key.id) add_to_shape(program, *id);
    }
}

/* NULL if only the stored events can tell. */
static const cut_column *find_entities(const spine_run *at, cut_batch rows, cut_arena *arena) {
    const cut_node *parent = cut_plan_parent(at->evaluator->plan);
    if (!at->spine->has_requests && !cut_node_is_keyed_by_entity(parent)) return NULL;
    cut_key_add_column(&parent->entity, &rows, arena);
    return cut_batch_column(&rows, parent->entity.id);
}

static cut_status keep_those_in_slice(const spine_run *at, cut_batch *rows, cut_error *err) {
    const cut_evaluator *evaluator = at->evaluator;
    cut_arena *arena = &at->evaluator->scratch;
    const cut_column *keys = find_entities(at, *rows, arena);
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        bool has_key = keys && !cut_is_null(keys, row);
        if (!at->slice && has_key &&
            cut_evaluator_check_entity(evaluator, keys->type, keys->cells[row], err) != CUT_OK)
            return CUT_BAD_REQUEST;
        if (has_key ? !cut_slice_holds(at->slice, keys->type, keys->cells[row])
                    : keys && !cut_slice_holds_null(at->slice))
            continue;
        if (cut_evaluator_check_cut(evaluator, rows->columns[1].cells[row].integer, err) != CUT_OK)
            return CUT_BAD_REQUEST;
        kept[count++] = row;
    }
    *rows = cut_batch_gather(rows, kept, count, arena);
    return CUT_OK;
}

static void mark_present(const cut_program *program, cut_batch *rows, cut_arena *arena) {
    const cut_cell *gone = cut_batch_column(rows, CUT_COLUMN_GONE)->cells;
    cut_column present = cut_column_new(arena, program->is_present, CUT_BOOL, rows->rows);
    for (size_t row = 0; row < rows->rows; row++) present.cells[row].integer = !gone[row].integer;
    cut_batch_put(rows, present, arena);
}

/* Gives the caller's rows the program's ids, numbers them, and leaves out those outside the slice.
 */
static cut_status adopt_rows(const spine_run *at, cut_batch *rows, cut_error *err) {
    cut_program *program = at->program;
    cut_arena *arena = &at->evaluator->scratch;
    *rows = cut_batch_slice(rows, 0, rows->rows, arena);
    if (!at->spine->has_requests) rows->width = 2 + at->spine->passed_count;
    rows->columns[0].id = program->spine->layout.key;
    rows->columns[1].id = program->from;
    for (size_t i = 2; i < 2 + at->spine->passed_count; i++)
        rows->columns[i].id = program->spine->layout.shape.columns[i].id;
    cut_status status = keep_those_in_slice(at, rows, err);
    if (status != CUT_OK) return status;
    cut_column numbers = cut_column_new(arena, program->row, CUT_INT, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        numbers.cells[row].integer = (int64_t)program->spine_rows++;
    cut_batch_put(rows, numbers, arena);
    if (at->spine->has_requests) mark_present(program, rows, arena);
    cut_place_rows(program->spine, false, rows, arena);
    return CUT_OK;
}

static cut_status read_spine(const spine_run *at, const cut_observer *observer, cut_error *err) {
    cut_program *program = at->program;
    const cut_spine *spine = at->spine;
    cut_feeder feeder = {0};
    cut_batch rows;
    cut_status status = CUT_OK;
    while (status == CUT_OK && (status = spine->read(spine->context, &rows, err)) == CUT_OK &&
           rows.rows > 0) {
        cut_arena_reset(&at->evaluator->scratch);
        status = adopt_rows(at, &rows, err);
        if (status == CUT_OK)
            status = cut_feeder_add(&feeder, &program->spine->layout, &rows,
                                    program->limits.segment_bytes, &program->spine->unsorted, err);
        if (status == CUT_OK)
            status =
                cut_progress(observer, "reading the spine", (int64_t)program->spine_rows, -1, err);
    }
    if (status == CUT_OK) status = cut_feeder_flush(&feeder, &program->spine->unsorted, err);
    cut_feeder_free(&feeder);
    return status;
}

static cut_status evaluate_alone(void *context, size_t thread, const cut_batch *row,
                                 const cut_row_consumer *consumer, cut_error *err) {
    const spine_run *at = context;
    const cut_evaluator *evaluator = at->evaluator;
    cut_evaluator **helper = &at->helpers[thread];
    if (!*helper) {
        *helper = cut_evaluator_new(evaluator->store, evaluator->plan, &evaluator->columns,
                                    evaluator->wanted.audience);
        cut_evaluator_set_final_cuts(*helper, evaluator->last_final_us);
    }
    return cut_evaluate_request(*helper, row, consumer, &(cut_observer){0}, err);
}

static cut_status check_event(void *context, const cut_batch *rows, size_t row, cut_arena *arena,
                              cut_error *err) {
    return cut_evaluator_check_request(((const spine_run *)context)->evaluator, rows, row, arena,
                                       err);
}

cut_status cut_evaluate_spine(cut_evaluator *evaluator, const cut_spine *spine,
                              const cut_slice *slice, const cut_row_consumer *consumer,
                              const cut_observer *observer, cut_error *err) {
    cut_program *program = cut_evaluator_new_program(evaluator, observer);
    size_t threads = program->limits.threads;
    spine_run at = {evaluator, program, spine, slice,
                    (cut_evaluator **)cut_alloc(threads, sizeof(cut_evaluator *))};
    add_spine_table(program, spine);
    program->spine_hooks =
        (cut_spine_hooks){&at, spine->has_requests ? evaluate_alone : NULL, check_event};
    if (!spine->has_requests && !cut_node_is_keyed_by_entity(cut_plan_parent(evaluator->plan)))
        program->slice = slice;
    cut_status status = cut_check_slice(evaluator->store, slice, err);
    if (status == CUT_OK) status = read_spine(&at, observer, err);
    if (status == CUT_OK) {
        status = cut_evaluator_run_program(evaluator, program, consumer, observer, err);
    } else {
        cut_program_free(program);
    }
    for (size_t i = 0; i < threads; i++) cut_evaluator_free(at.helpers[i]);
    free((void *)at.helpers);
    return status;
}
