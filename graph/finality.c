#include "graph/finality.h"

#include "base/timestamp.h"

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
