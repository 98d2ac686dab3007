/* engine/eval/aggregate_keys.h: computes a reduction's aggregates for some keys at some cuts. */
#ifndef CUT_ENGINE_EVAL_AGGREGATE_KEYS_H
#define CUT_ENGINE_EVAL_AGGREGATE_KEYS_H

#include "engine/eval/eval_thread.h"

/* Question i is about a cut, and about the rows from first[i] up to end[i], which are in order of
 * date and hold at that cut but for the windows. */
typedef struct {
    size_t count;
    cut_cell *cuts;
    uint32_t *first, *end;
} cut_questions;

/* Makes a column for each measure, with a row for each question, and room for `extra` more columns.
 * rows has cut_date if an argument reads it. */
cut_status cut_aggregate_keys(const cut_reduction *reduction, const cut_batch *rows,
                              const cut_questions *questions, size_t extra, cut_arena *arena,
                              cut_batch *out, cut_error *err);
/* Sets one row of such answers for a key that is too long to fetch, within the memory budget. */
cut_status cut_aggregate_long_key(const cut_eval_thread *eval_thread, const cut_step *step,
                                  const cut_long_key *key, int64_t position, cut_batch *answers,
                                  size_t row, cut_arena *arena, cut_error *err);

#endif
