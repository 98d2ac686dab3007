/* engine/eval/reduction.h: puts together what one pass over a side's rows computes. Aggregates
 * share their windows and their arguments. */
#ifndef CUT_ENGINE_EVAL_REDUCTION_H
#define CUT_ENGINE_EVAL_REDUCTION_H

#include "engine/eval/flow.h"
#include "engine/eval/wanted.h"

static inline cut_reduction cut_reduction_by(cut_column_id date) {
    return (cut_reduction){.date = date, .on_cut = CUT_NO_COLUMN};
}

/* Each adds only what is wanted. */
void cut_reduction_add_features(cut_reduction *reduction, cut_program *program,
                                const cut_wanted *wanted, const cut_node *node);
enum { CUT_EVERY_WINDOW = -1 };
/* The labels with one of `windows`, or with none (0), or all of them. */
void cut_reduction_add_labels(cut_reduction *reduction, cut_program *program,
                              const cut_wanted *wanted, const cut_node *node, int64_t window_us);
/* Returns the column that will hold the count. */
cut_column_id cut_reduction_add_count(cut_reduction *reduction, cut_program *program,
                                      cut_window window);

static inline bool cut_reduction_reads_cut(const cut_reduction *reduction) {
    return reduction->arguments_read_cut || reduction->outputs_read_cut;
}
/* Adds the step. A stored side's timing is made to span the windows. */
void cut_flow_reduce(cut_flow *flow, cut_column_id key, cut_side *side, cut_reduction reduction);

#endif
