/* Conditions that say at which cuts a label is final, as graph/finality.c does for the evaluator.
 */
#include "graph/finality.h"

#include "graph/pushdown/writer.h"

static const char *join_watermark(cut_sql_writer *at, const cut_node *node,
                                  cut_sql_select *select) {
    if (at->request->has_complete_until)
        return cut_sql_literal(at, CUT_TIMESTAMP,
                               &(cut_cell){.integer = at->request->complete_until_us});
    const char *name = NULL;
    select->from =
        CUT_SQL_TEXT(at, "%s\n    cross join %s", select->from, cut_sql_watermark(at, node, &name));
    return name;
}

const char *cut_sql_join_watermarks(cut_sql_writer *at, const char *rows) {
    cut_sql_select select = {.from = rows};
    CUT_EACH(node, at->plan->nodes) {
        CUT_EACH(label, (*node)->labels.outputs) {
            const cut_node *clock = cut_node_label_clock(*node);
            if (at->request->wanted_columns[label->id] && !at->watermarks[clock->index])
                at->watermarks[clock->index] = join_watermark(at, clock, &select);
        }
    }
    return select.from == rows ? rows : cut_sql_step(at, NULL, "with_watermarks", &select);
}

/* Marks, in `reached`, all that its columns are computed from. */
static const char *are_final(cut_sql_writer *at, bool *reached) {
    cut_texts conditions = {0};
    for (size_t id = at->plan->columns.count; id-- > 0;) {
        const cut_plan_column *column = &at->plan->columns.items[id];
        if (!reached[id] || !column->is_label) continue;
        CUT_EACH(input, column->inputs) reached[*input] = true;
        if (column->kind != CUT_KIND_LABEL) continue;
        CUT_SQL_ADD(at, conditions, "%s <= %s",
                    cut_sql_shift(at, cut_sql_name(at, CUT_COLUMN_CUT),
                                  cut_label_window_us(at->plan, column)),
                    at->watermarks[cut_node_label_clock(column->node)->index]);
    }
    return conditions.count > 0 ? cut_sql_join(at, &conditions, " and ") : NULL;
}

const char *cut_sql_column_is_final(cut_sql_writer *at, cut_column_id id) {
    if (!at->plan->columns.items[id].is_label) return NULL;
    bool *reached = CUT_ZEROED(at->arena, bool, at->plan->columns.count);
    reached[id] = true;
    return are_final(at, reached);
}

const char *cut_sql_filter_is_final(cut_sql_writer *at, const cut_expression *filter) {
    bool *reached = CUT_ZEROED(at->arena, bool, at->plan->columns.count);
    cut_expression_mark_inputs(filter, reached);
    return are_final(at, reached);
}
