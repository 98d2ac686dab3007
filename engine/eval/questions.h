/* engine/eval/questions.h: what a reduction is asked: some rows of one key, at one cut. */
#ifndef CUT_ENGINE_EVAL_QUESTIONS_H
#define CUT_ENGINE_EVAL_QUESTIONS_H

#include "base/order.h"

/* Question i is about a cut, and about the rows from first[i] up to end[i], which are in order of
 * date and hold at that cut but for the windows. */
typedef struct {
    size_t count;
    cut_cell *cuts;
    uint32_t *first, *end;
    /* See ties.h. row_turns is NULL unless the rows may hold ties that come after the event. */
    cut_cell *turns;
    const cut_cell *row_turns;
    /* Or NULL. A row counts only from the one cut up to the other. The questions are then all about
     * the same rows, and their cuts never descend. */
    const cut_cell *row_from, *row_to;
    /* Or 0. Several answers fail with CUT_NO_ROOM if one column's lists take more than this. */
    size_t most_list_bytes;
    /* Or NULL. Working space, which is used again for each argument and so stays in the cache. */
    cut_arena *table_arena;
    /* Or NULL. Where each run of questions about the same rows starts, and then their count. */
    const uint32_t *run_starts;
    size_t run_count;
} cut_questions;

static inline cut_questions cut_some_questions(const cut_questions *all, size_t first, size_t end) {
    cut_questions some = *all;
    some.count = end - first;
    some.cuts += first;
    some.first += first;
    some.end += first;
    some.turns += first;
    some.run_starts = NULL;
    if (some.count == 1) some.most_list_bytes = 0;
    return some;
}

#endif
