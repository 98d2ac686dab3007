/* Evaluates a bound expression over a batch, and tells which columns it reads. */
#include "base/interruption.h"
#include "base/processor.h"
#include "graph/sql/function.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_REASON = 600 };

cut_type cut_expression_type(const cut_expression *expression) { return expression->type; }

void cut_expression_visit_inputs(const cut_expression *expression,
                                 void (*visit)(void *context, cut_column_id id), void *context) {
    if (expression->id != CUT_NO_COLUMN) visit(context, expression->id);
    for (size_t i = 0; i < expression->count; i++)
        cut_expression_visit_inputs(expression->arguments[i], visit, context);
}

static void mark(void *read, cut_column_id id) { ((bool *)read)[id] = true; }

void cut_expression_mark_inputs(const cut_expression *expression, bool *read) {
    cut_expression_visit_inputs(expression, mark, read);
}

bool cut_expression_reads(const cut_expression *expression, cut_column_id id) {
    for (size_t i = 0; i < expression->count; i++) {
        if (cut_expression_reads(expression->arguments[i], id)) return true;
    }
    return expression->id == id;
}

bool cut_call_fail(cut_call *call, const char *format, ...) {
    size_t row = call->row;
    bool counts = !call->out.nulls[row] && !(call->idle && call->idle[row]);
    call->out.nulls[row] = 1;
    cut_evaluation *evaluation = call->evaluation;
    if (counts && !evaluation->reasons)
        evaluation->reasons = CUT_ZEROED(call->arena, const char *, call->rows);
    if (!counts || evaluation->reasons[row]) return false;
    char reason[LONGEST_REASON];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    evaluation->reasons[row] = cut_arena_copy(call->arena, reason, strlen(reason));
    return false;
}

enum { CHECK_EVERY_BYTES = 1 << 20 };

/* Returns false, with the row failed, once the work is to stop. */
static bool may_make_text(cut_call *call, size_t *check_at_bytes) {
    size_t used_bytes = call->arena->used_bytes;
    if (used_bytes < *check_at_bytes) return true;
    if (cut_is_interrupted_by_text(used_bytes)) return cut_call_fail(call, "cancelled");
    *check_at_bytes = used_bytes + CHECK_EVERY_BYTES;
    return true;
}

static void run_each_row(cut_call *call) {
    const cut_expression *expression = call->expression;
    uint8_t *nulls = call->out.nulls;
    size_t check_at_bytes = CHECK_EVERY_BYTES;
    for (size_t row = 0; row < call->rows; row++) {
        if (call->idle) nulls[row] |= call->idle[row];
        if (nulls[row]) continue;
        cut_cell in[CUT_MOST_ROW_ARGUMENTS];
        for (size_t i = 0; i < expression->count; i++) in[i] = call->arguments[i].cells[row];
        call->row = row;
        nulls[row] = !may_make_text(call, &check_at_bytes) ||
                     !expression->function->each_row(call, in, &call->out.cells[row]);
    }
}

static void run_arguments(cut_call *call) {
    const cut_expression *expression = call->expression;
    call->arguments = CUT_ARRAY(call->arena, cut_column, expression->count);
    uint8_t *nulls = call->out.nulls;
    size_t rows = call->rows;
    for (size_t i = 0; i < expression->count; i++) {
        call->arguments[i] =
            cut_evaluation_run(call->evaluation, expression->arguments[i], call->idle);
        const uint8_t *given = call->arguments[i].nulls;
        for (size_t row = 0; given && row < rows; row++) nulls[row] |= given[row];
    }
}

/* NaN becomes NULL, and a NULL's cell zero. */
CUT_FOR_EACH_PROCESSOR static void tidy(cut_column *column, size_t rows) {
    int64_t *restrict cells = &column->cells->integer;
    uint8_t *restrict nulls = column->nulls;
    int64_t has_nan = 0;
    for (size_t row = 0; column->type == CUT_FLOAT && row < rows; row++)
        has_nan |= (cells[row] & INT64_MAX) > (cut_cell){.real = INFINITY}.integer;
    for (size_t row = 0; has_nan && row < rows; row++)
        nulls[row] |= isnan((cut_cell){.integer = cells[row]}.real) != 0;
    if (!memchr(nulls, 1, rows)) {
        column->nulls = NULL;
        return;
    }
    for (size_t row = 0; row < rows; row++) cells[row] &= (int64_t)nulls[row] - 1;
}

cut_column cut_evaluation_run(cut_evaluation *evaluation, const cut_expression *expression,
                              const uint8_t *idle) {
    size_t rows = evaluation->batch->rows;
    cut_arena *arena = evaluation->arena;
    if (expression->id != CUT_NO_COLUMN)
        return *cut_batch_column(evaluation->batch, expression->id);
    if (expression->is_null)
        return cut_column_of_nulls(arena, CUT_NO_COLUMN, expression->type, rows);
    const cut_function *function = expression->function;
    if (!function)
        return cut_column_repeat(arena, CUT_NO_COLUMN, expression->type, expression->value, rows);

    cut_call call = {.evaluation = evaluation,
                     .expression = expression,
                     .rows = rows,
                     .arena = arena,
                     .idle = idle,
                     .out = cut_column_new(arena, CUT_NO_COLUMN, expression->type, rows)};
    call.out.nulls = cut_arena_zeroed(arena, rows);
    if (function->lazy) {
        function->lazy(&call);
    } else {
        run_arguments(&call);
        (function->whole ? function->whole : run_each_row)(&call);
    }
    tidy(&call.out, rows);
    return call.out;
}

const char *const *cut_expression_try(const cut_expression *expression, const cut_batch *rows,
                                      cut_arena *arena, cut_column *out) {
    cut_evaluation evaluation = {.batch = rows, .arena = arena};
    *out = cut_evaluation_run(&evaluation, expression, NULL);
    out->id = CUT_NO_COLUMN;
    return evaluation.reasons;
}

cut_status cut_expression_evaluate(const cut_expression *expression, const cut_batch *rows,
                                   cut_arena *arena, cut_column *out, cut_error *err) {
    const char *const *reasons = cut_expression_try(expression, rows, arena, out);
    if (!reasons) return CUT_OK;
    while (!*reasons) reasons++;
    return CUT_FAIL(err, CUT_BAD_DATA, "%s", *reasons);
}
