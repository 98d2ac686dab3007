/* engine/eval/evaluator.h: the one evaluator. An export, a spine and a lookup differ only in the
 * (entity, cut) pairs that they ask it for, which is why they cannot disagree. */
#ifndef CUT_ENGINE_EVAL_EVALUATOR_H
#define CUT_ENGINE_EVAL_EVALUATOR_H

#include "base/observer.h"
#include "engine/eval/program.h"
#include "graph/audience.h"
#include "state/store.h"

/* It belongs to one thread at a time. Keep it between calls: it holds the steps and the memory
 * that make a lookup cheap. */
typedef struct cut_evaluator cut_evaluator;

/* Borrows store and plan. plan is the store's, or one whose nodes store the same rows (the same
 * definitions) but compute other things from them. Only `columns`, which are some of the
 * plan's outputs, and what they and the filters need, are computed; NULL stands for all of them.
 * It leaves out what the audience may not see; the audience must see the parent. */
cut_evaluator *cut_evaluator_new(const cut_store *store, const cut_plan *plan,
                                 const cut_column_ids *columns, cut_audience audience);
/* One that gives only the cut and the key, and applies no post-join filter. No value can fail it.
 */
cut_evaluator *cut_evaluator_of_keys(const cut_store *store);
void cut_evaluator_free(cut_evaluator *evaluator);
/* Has it read a later view from the same writer. It need not still have the one before. */
void cut_evaluator_move(cut_evaluator *evaluator, const cut_store *store);
/* An audience that sees labels needs this first. It borrows the last cut at which each column is
 * final (graph/finality.h). At later cuts the column is NULL, and no filter that reads it applies.
 */
void cut_evaluator_set_final_cuts(cut_evaluator *evaluator, const int64_t *last_final_us);
/* Has each record count from its own date, as if it had been known at once. Call it first. */
void cut_evaluator_ignore_known_keys(cut_evaluator *evaluator);
/* For a new one whose plan is the trace's, and that is to evaluate only pairs. It borrows trace. */
void cut_evaluator_set_trace(cut_evaluator *evaluator, const cut_trace *trace);
const cut_column_ids *cut_evaluator_columns(const cut_evaluator *evaluator);

/* Here and below, slice is NULL for the store's own, and one that reaches outside the store's is
 * CUT_BAD_REQUEST. */
cut_status cut_check_slice(const cut_store *store, const cut_slice *slice, cut_error *err);

/* A cut that needs rows which retention has dropped is CUT_BAD_REQUEST, here and below. */
cut_status cut_evaluator_check_cut(const cut_evaluator *evaluator, int64_t cut_us, cut_error *err);

/* Every entity at each of the cuts, which ascend with none twice. An entity's rows are together. */
cut_status cut_evaluate_cuts(cut_evaluator *evaluator, const int64_t *cuts_us, size_t cut_count,
                             const cut_slice *slice, const cut_row_consumer *consumer,
                             const cut_observer *observer, cut_error *err);
/* An event graph's stored events, each at its own date. */
cut_status cut_evaluate_events(cut_evaluator *evaluator, cut_event_choice events,
                               const cut_slice *slice, const cut_row_consumer *consumer,
                               const cut_observer *observer, cut_error *err);
/* The earliest cut that needs no dropped row; or INT64_MIN. */
int64_t cut_evaluator_earliest_cut(const cut_evaluator *evaluator);
/* Pairs outside slice are left out. With no slice, one outside the store's is CUT_BAD_REQUEST. */
cut_status cut_evaluate_spine(cut_evaluator *evaluator, const cut_spine *spine,
                              const cut_slice *slice, const cut_row_consumer *consumer,
                              const cut_observer *observer, cut_error *err);
/* A spine of one row, with nothing passed. The rows that the observer is told of are those read.
 * In an event graph, a stored event is cut at its own date, and cut_us is for any other key. */
cut_status cut_evaluate_pair(cut_evaluator *evaluator, cut_cell key, int64_t cut_us,
                             const cut_row_consumer *consumer, const cut_observer *observer,
                             cut_error *err);
/* The same for each key of a list, in its order, at less cost. Not in an event graph. */
cut_status cut_evaluate_pairs(cut_evaluator *evaluator, const cut_slice *keys, int64_t cut_us,
                              const cut_row_consumer *consumer, const cut_observer *observer,
                              cut_error *err);
/* The same for a request: one row with an event parent's stored columns. */
cut_status cut_evaluate_request(cut_evaluator *evaluator, const cut_batch *row,
                                const cut_row_consumer *consumer, const cut_observer *observer,
                                cut_error *err);
/* Refuses the requests that it would for their entities or their dates. */
cut_status cut_evaluator_check_request(const cut_evaluator *evaluator, const cut_batch *rows,
                                       size_t row, cut_arena *arena, cut_error *err);

#endif
