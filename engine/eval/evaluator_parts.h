/* engine/eval/evaluator_parts.h: what the files behind evaluator.h share.
 *
 *     evaluation.c  its making, its checks, and the calls that scan the store
 *     spine.c       a spine
 *     single.c      one key or one request */
#ifndef CUT_ENGINE_EVAL_EVALUATOR_PARTS_H
#define CUT_ENGINE_EVAL_EVALUATOR_PARTS_H

#include "engine/eval/evaluator.h"
#include "engine/eval/event_flow.h"
#include "engine/eval/execution.h"

/* The program for one row, which is the commonest request and the one that must be quickest.
 * Zeroed, it is not built yet. */
typedef struct {
    cut_program *program;
    cut_execution *execution;
    cut_cell cut;
    size_t streams;              /* How many the store had when it was built. */
    const bool *has_latest_rows; /* For each node, at the cut that it was built for. */
    cut_event_reach reach;
    cut_side *events; /* An event parent's stored rows. */
    cut_reader *event_reader;
} cut_single;

struct cut_evaluator {
    const cut_store *store;
    const cut_plan *plan;
    cut_column_ids columns;
    cut_wanted wanted;
    const int64_t *last_final_us;
    const cut_trace *trace;
    int64_t earliest_cut_us; /* An earlier one needs rows that retention dropped from this node. */
    const cut_node *thinned;
    cut_single single;
    cut_arena arena, scratch;
};

cut_program *cut_evaluator_new_program(const cut_evaluator *evaluator,
                                       const cut_observer *observer);
/* Builds the program, runs it and frees it. */
cut_status cut_evaluator_run_program(const cut_evaluator *evaluator, cut_program *program,
                                     const cut_row_consumer *consumer, const cut_observer *observer,
                                     cut_error *err);
/* Refuses one that is outside the store's slice. */
cut_status cut_evaluator_check_entity(const cut_evaluator *evaluator, cut_type type, cut_cell key,
                                      cut_error *err);

void cut_single_move(cut_evaluator *evaluator); /* To the evaluator's store. */
void cut_single_free(cut_single *single);

#endif
