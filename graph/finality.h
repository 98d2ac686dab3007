/* graph/finality.h: up to which cut a label is final. At later cuts its window ends after the
 * watermark, so it is NULL, and so is everything that is computed from it. */
#ifndef CUT_GRAPH_FINALITY_H
#define CUT_GRAPH_FINALITY_H

#include "graph/plan.h"

/* How far a column of the kind CUT_KIND_LABEL looks ahead. */
static inline int64_t cut_label_window_us(const cut_plan *plan, const cut_plan_column *label) {
    return label->window_us ? label->window_us : plan->label_period.us;
}

/* For each of the plan's columns, the last cut at which it is final; INT64_MAX if it rests on no
 * label window. watermarks_us is by node, with INT64_MIN for none. */
const int64_t *cut_last_final_cuts(const cut_plan *plan, const int64_t *watermarks_us,
                                   cut_arena *arena);
/* The same for an expression, given those. */
int64_t cut_expression_last_final_cut(const cut_expression *expression,
                                      const int64_t *last_final_us);

/* A column, with NULL in the rows whose cut is after last_final_us. */
cut_column cut_column_while_final(cut_column column, const cut_batch *rows, int64_t last_final_us,
                                  cut_arena *arena);
/* A condition in which each test that reads an unfinished label is NULL, whatever its formula. Only
 * `is null` on a column itself still has an answer. The result lives in arena, and borrows the
 * condition; its rows need the cut. */
const cut_expression *cut_condition_while_final(const cut_expression *condition,
                                                const int64_t *last_final_us, cut_arena *arena);

#endif
