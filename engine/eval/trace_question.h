/* engine/eval/trace_question.h: shows a trace the rows of one question that a reduction answers. */
#ifndef CUT_ENGINE_EVAL_TRACE_QUESTION_H
#define CUT_ENGINE_EVAL_TRACE_QUESTION_H

#include "engine/eval/aggregate_keys.h"

/* The program has a trace and one cut. work's key is NULL unless it is long; then rows is not read.
 */
cut_status cut_trace_question(const cut_long_key_work *work, cut_cell key, const cut_batch *rows,
                              const cut_questions *question, cut_error *err);

#endif
