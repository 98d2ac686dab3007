/* engine/eval/whole_reduction.h: reduces all of a node's keys beforehand, in a program of its own.
 * The rows above then find their answers by hash, and need not be sorted by that node's key and
 * back again. It is only ever tried: if it does not fit or some key fails, the usual stages do the
 * work, and fail only for a key that is asked about. */
#ifndef CUT_ENGINE_EVAL_WHOLE_REDUCTION_H
#define CUT_ENGINE_EVAL_WHOLE_REDUCTION_H

#include "base/observer.h"
#include "engine/eval/flow.h"
#include "engine/eval/wanted.h"

/* Whether it would save time, and each key is likely to have one answer for all the cuts. */
bool cut_should_reduce_whole(const cut_program *program, const cut_wanted *wanted,
                             const cut_node *node);
/* The flow of its keys in a new program, to which the caller adds the reduction. */
cut_flow cut_whole_reduction_begin(const cut_program *outer, const cut_node *node);
/* Runs and frees that program. outer owns *out, which is NULL if the try was in vain. */
cut_status cut_whole_reduction_run(cut_flow *flow, cut_program *outer, const cut_observer *observer,
                                   cut_reduced_table **out, cut_error *err);

#endif
