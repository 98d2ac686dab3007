/* engine/eval/post_join.c: a node's post-join annotations and filters. */
#include "engine/eval/eval_thread.h"
#include "engine/eval/failure.h"
#include "engine/eval/rows.h"
#include "graph/finality.h"

typedef struct {
    const cut_program *program;
    const cut_step *step;
    const int64_t *last_final_us; /* NULL where there are no labels. */
    cut_batch rows;
    uint8_t *is_out; /* For each row: it is absent, or has failed a filter. */
    cut_arena *arena;
} judging;

static int64_t cut_of(const judging *at, size_t row) {
    return cut_batch_column(&at->rows, CUT_COLUMN_CUT)->cells[row].integer;
}

static int64_t last_final_cut(const judging *at, const cut_expression *expression) {
    return at->last_final_us ? cut_expression_last_final_cut(expression, at->last_final_us)
                             : INT64_MAX;
}

static cut_status fail(const judging *at, size_t row, const char *name, const char *reason,
                       cut_error *err) {
    const cut_node *node = at->step->node;
    if (name) cut_error_set(err, "cannot compute %s: %s", name, reason);
    if (!name)
        cut_error_set(err, "cannot compute a post-join filter of %s: %s", node->name, reason);
    cut_error_name_row(at->program->plan, &at->rows, row, cut_post_join_key(at->step),
                       cut_of(at, row), err);
    return CUT_BAD_DATA;
}

/* An expression cannot fail on a row that is no longer there, nor where it is not final. name is
 * NULL for a filter. */
static cut_status evaluate(const judging *at, const cut_expression *expression, const char *name,
                           cut_column *out, cut_error *err) {
    const char *const *reasons = cut_expression_try(expression, &at->rows, at->arena, out);
    bool stays = at->step->post_join.verdict == CUT_MARK_UNKNOWN;
    if (!reasons || (stays && !name)) return CUT_OK; /* A spine's rows are not filtered. */
    int64_t last_us = last_final_cut(at, expression);
    for (size_t row = 0; row < at->rows.rows; row++) {
        if (reasons[row] && (stays || !at->is_out[row]) && cut_of(at, row) <= last_us)
            return fail(at, row, name, reasons[row], err);
    }
    return CUT_OK;
}

static cut_status apply_filter(judging *at, const cut_expression *filter, cut_error *err) {
    cut_column passes;
    cut_status status = evaluate(at, filter, NULL, &passes, err);
    const cut_cell *cuts = cut_batch_column(&at->rows, CUT_COLUMN_CUT)->cells;
    int64_t last_us = last_final_cut(at, filter);
    for (size_t row = 0, count = at->rows.rows; row < count; row++)
        at->is_out[row] |= (passes.cells[row].integer == 0) & (cuts[row].integer <= last_us);
    return status;
}

static void blank_unfinished_labels(judging *at) {
    at->rows = cut_batch_slice(&at->rows, 0, at->rows.rows, at->arena);
    for (size_t i = 0; i < at->rows.width; i++) {
        cut_column *column = &at->rows.columns[i];
        if (column->id >= 0 && (size_t)column->id < at->program->plan->columns.count)
            *column = cut_column_while_final(*column, &at->rows, at->last_final_us[column->id],
                                             at->arena);
    }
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

cut_status cut_run_post_join(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                             cut_error *err) {
    const cut_program *program = eval_thread->program;
    const cut_post_join *post_join = &step->post_join;
    cut_arena *arena = &eval_thread->states[step->index].arena;
    judging at = {.program = program,
                  .step = step,
                  .last_final_us = step->node->above ? NULL : program->last_final_us,
                  .rows = rows,
                  .is_out = find_absent(&post_join->markers, &rows, arena),
                  .arena = arena};
    if (at.last_final_us || post_join->annotations.count + post_join->filters.count > 0)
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
        cut_status status = apply_filter(&at, *filter, err);
        if (status != CUT_OK) return status;
    }
    if (at.last_final_us) blank_unfinished_labels(&at);
    if (post_join->verdict == CUT_MARK_UNKNOWN)
        return cut_push(eval_thread, step->next, mark_known(&at, program->known), err);
    if (!memchr(at.is_out, 1, rows.rows)) return cut_push(eval_thread, step->next, at.rows, err);
    return cut_push(eval_thread, step->next,
                    post_join->verdict == CUT_DROP_ROW ? drop_rows(&at)
                                                       : blank_lookup(&at, program->plan),
                    err);
}
