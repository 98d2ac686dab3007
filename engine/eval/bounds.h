/* engine/eval/bounds.h: finds where a window starts or ends among each question's rows. */
#ifndef CUT_ENGINE_EVAL_BOUNDS_H
#define CUT_ENGINE_EVAL_BOUNDS_H

#include "engine/eval/questions.h"

/* Sets their runs, which several searches can then share. */
void cut_questions_find_runs(cut_questions *questions, cut_arena *arena);
/* For each question, the first row before ends[i] that is dated at or after its cut plus offset. */
uint32_t *cut_find_bounds(const cut_cell *dates, const cut_questions *questions,
                          const uint32_t *ends, int64_t offset_us, cut_arena *arena);

#endif
