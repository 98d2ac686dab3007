#include "graph/finality.h"

#include "base/timestamp.h"
#include "graph/sql/function.h"

const int64_t *cut_last_final_cuts(const cut_plan *plan, const int64_t *watermarks_us,
                                   cut_arena *arena) {
    int64_t *last_us = CUT_ARRAY(arena, int64_t, plan->columns.count);
    for (size_t id = 0; id < plan->columns.count; id++) {
        const cut_plan_column *column = &plan->columns.items[id];
        last_us[id] = INT64_MAX;
        if (column->kind == CUT_KIND_LABEL)
            last_us[id] = cut_time_before(watermarks_us[cut_node_label_clock(column->node)->index],
                                          cut_label_window_us(plan, column));
        CUT_EACH(input, column->inputs) last_us[id] = CUT_MIN(last_us[id], last_us[*input]);
    }
    return last_us;
}

typedef struct {
    const int64_t *by_column_us;
    int64_t least_us;
} search;

static void consider(void *context, cut_column_id id) {
    search *at = context;
    at->least_us = CUT_MIN(at->least_us, at->by_column_us[id]);
}

int64_t cut_expression_last_final_cut(const cut_expression *expression,
                                      const int64_t *last_final_us) {
    search at = {last_final_us, INT64_MAX};
    cut_expression_visit_inputs(expression, consider, &at);
    return at.least_us;
}

cut_column cut_column_while_final(cut_column column, const cut_batch *rows, int64_t last_final_us,
                                  cut_arena *arena) {
    if (last_final_us == INT64_MAX) return column;
    const cut_cell *cuts = cut_batch_column(rows, CUT_COLUMN_CUT)->cells;
    size_t first_unfinished = 0;
    while (first_unfinished < rows->rows && cuts[first_unfinished].integer <= last_final_us)
        first_unfinished++;
    if (first_unfinished == rows->rows) return column;
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows->rows);
    for (uint32_t row = 0; row < rows->rows; row++)
        kept[row] = cuts[row].integer <= last_final_us ? row : CUT_NO_ROW;
    return cut_column_gather(&column, kept, rows->rows, arena);
}

/* At later cuts the test is idle, so that it cannot fail there either. */
static void test_while_final(cut_call *call) {
    int64_t last_final_us = *(const int64_t *)call->expression->prepared;
    const cut_cell *cuts = cut_batch_column(call->evaluation->batch, CUT_COLUMN_CUT)->cells;
    uint8_t *idle = CUT_ARRAY(call->arena, uint8_t, call->rows);
    for (size_t row = 0; row < call->rows; row++)
        idle[row] = cuts[row].integer > last_final_us || (call->idle && call->idle[row]);
    cut_column truth = cut_evaluation_run(call->evaluation, call->expression->arguments[0], idle);
    for (size_t row = 0; row < call->rows; row++) {
        call->out.cells[row] = truth.cells[row];
        call->out.nulls[row] = idle[row] || cut_is_null(&truth, row);
    }
}

static const cut_expression *guard_test(const cut_expression *test, int64_t last_final_us,
                                        cut_arena *arena) {
    static const cut_function while_final = {"while final", "b>b", .lazy = test_while_final};
    int64_t *limit_us = CUT_ARRAY(arena, int64_t, 1);
    *limit_us = last_final_us;
    cut_expression *guarded = CUT_ARRAY(arena, cut_expression, 1);
    *guarded = (cut_expression){.type = CUT_BOOL,
                                .id = CUT_NO_COLUMN,
                                .function = &while_final,
                                .count = 1,
                                .arguments = CUT_ARRAY(arena, const cut_expression *, 1),
                                .prepared = limit_us};
    guarded->arguments[0] = test;
    return guarded;
}

static bool calls(const cut_expression *expression, const char *name) {
    return expression->function && strcmp(expression->function->name, name) == 0;
}

const cut_expression *cut_condition_while_final(const cut_expression *condition,
                                                const int64_t *last_final_us, cut_arena *arena) {
    int64_t last_us = cut_expression_last_final_cut(condition, last_final_us);
    if (last_us == INT64_MAX ||
        (calls(condition, "is null") && condition->arguments[0]->id != CUT_NO_COLUMN))
        return condition;
    /* These three have a value only where it would be the same whatever the label turns out to be.
     */
    if (!calls(condition, "and") && !calls(condition, "or") && !calls(condition, "not"))
        return guard_test(condition, last_us, arena);
    cut_expression *copy = CUT_ARRAY(arena, cut_expression, 1);
    *copy = *condition;
    copy->arguments = CUT_ARRAY(arena, const cut_expression *, copy->count);
    for (size_t i = 0; i < copy->count; i++)
        copy->arguments[i] =
            cut_condition_while_final(condition->arguments[i], last_final_us, arena);
    return copy;
}
