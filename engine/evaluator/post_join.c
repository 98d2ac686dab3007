/* engine/evaluator/post_join.c: a node's post-join annotations and filters. */
#include "engine/evaluator/rows.h"
#include "engine/evaluator/worker.h"

typedef struct {
    const cut_step *step;
    cut_batch rows;
    uint8_t *is_out; /* For each row: it is absent, or has failed a filter. */
    cut_arena *arena;
} judging;

/* An expression cannot fail on a row that is no longer there. */
static cut_status evaluate(const judging *at, const cut_expression *expression, const char *name,
                           cut_column *out, cut_error *err) {
    const char *const *reasons = cut_expression_try(expression, &at->rows, at->arena, out);
    bool stays = at->step->post_join.verdict == CUT_MARK_UNKNOWN;
    if (stays && !name) return CUT_OK; /* A spine's rows are not filtered. */
    for (size_t row = 0; reasons && row < at->rows.rows; row++) {
        if (!reasons[row] || (at->is_out[row] && !stays)) continue;
        return name ? CUT_FAIL(err, CUT_BAD_DATA, "cannot compute %s: %s", name, reasons[row])
                    : CUT_FAIL(err, CUT_BAD_DATA, "cannot compute a post-join filter of %s: %s",
                               at->step->node->name, reasons[row]);
    }
    return CUT_OK;
}

static uint8_t *find_absent(const cut_column_ids *markers, const cut_batch *rows,
                            cut_arena *arena) {
    uint8_t *is_absent = memset(cut_arena_alloc(arena, rows->rows), markers->count > 0, rows->rows);
    CUT_EACH(id, *markers) {
        const cut_cell *cells = cut_batch_column(rows, *id)->cells;
        for (size_t row = 0; row < rows->rows; row++) is_absent[row] &= cells[row].integer == 0;
    }
    return is_absent;
}

static cut_batch drop_rows(const judging *at) {
    uint32_t *kept = CUT_ARRAY(at->arena, uint32_t, at->rows.rows + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < at->rows.rows; row++) {
        kept[count] = row;
        count += !at->is_out[row];
    }
    return cut_take_live(&at->rows, at->step->live, kept, count, 0, at->arena);
}

static cut_batch blank_lookup(const judging *at, const cut_plan *plan) {
    size_t count = at->rows.rows;
    cut_batch rows = cut_batch_slice(&at->rows, 0, count, at->arena);
    uint32_t *kept = CUT_ARRAY(at->arena, uint32_t, count);
    for (uint32_t row = 0; row < count; row++) kept[row] = at->is_out[row] ? CUT_NO_ROW : row;
    for (cut_column *column = rows.columns; column < rows.columns + rows.width; column++) {
        if (column->id >= 0 && at->step->live[column->id] &&
            cut_column_is_under(plan, column->id, at->step->node))
            *column = cut_column_gather(column, kept, count, at->arena);
    }
    return rows;
}

static cut_batch mark_known(judging *at, cut_column_id id) {
    cut_column known = cut_column_new(at->arena, id, CUT_BOOL, at->rows.rows);
    for (size_t row = 0; row < at->rows.rows; row++) known.cells[row].integer = !at->is_out[row];
    cut_batch_put(&at->rows, known, at->arena);
    return at->rows;
}

cut_status cut_run_post_join(cut_worker *worker, const cut_step *step, cut_batch rows,
                             cut_error *err) {
    const cut_program *program = worker->program;
    const cut_post_join *post_join = &step->post_join;
    cut_arena *arena = &worker->states[step->index].arena;
    judging at = {step, rows, find_absent(&post_join->markers, &rows, arena), arena};
    if (post_join->annotations.count + post_join->filters.count > 0)
        cut_add_cut(program, &at.rows, arena);
    cut_column column;
    CUT_EACH(annotation, post_join->annotations) {
        cut_status status = evaluate(&at, annotation->expression,
                                     cut_plan_name(program->plan, annotation->id), &column, err);
        if (status != CUT_OK) return status;
        column.id = annotation->id;
        cut_batch_put(&at.rows, column, arena);
    }
    CUT_EACH(filter, post_join->filters) {
        cut_status status = evaluate(&at, *filter, NULL, &column, err);
        if (status != CUT_OK) return status;
        for (size_t row = 0; row < rows.rows; row++)
            at.is_out[row] |= column.cells[row].integer == 0;
    }
    if (post_join->verdict == CUT_MARK_UNKNOWN)
        return cut_push(worker, step->next, mark_known(&at, program->known), err);
    if (!memchr(at.is_out, 1, rows.rows)) return cut_push(worker, step->next, at.rows, err);
    return cut_push(worker, step->next,
                    post_join->verdict == CUT_DROP_ROW ? drop_rows(&at)
                                                       : blank_lookup(&at, program->plan),
                    err);
}
