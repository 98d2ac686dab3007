/* engine/eval/aggregate_keys.h: computes a reduction's aggregates for some keys at some cuts. */
#ifndef CUT_ENGINE_EVAL_AGGREGATE_KEYS_H
#define CUT_ENGINE_EVAL_AGGREGATE_KEYS_H

#include "engine/eval/eval_thread.h"
#include "engine/eval/questions.h"
#include "graph/aggregates/function.h"

/* Each question's rows within one of a reduction's windows. dates is NULL if the rows have none. */
cut_ranges cut_ranges_in_window(const cut_cell *dates, const cut_reduction *reduction,
                                size_t window, const cut_questions *questions, cut_arena *arena);
/* Sets a row of out for each range. */
cut_status cut_aggregate_rows(const cut_aggregate *aggregate, const cut_batch *rows,
                              cut_ranges *ranges, size_t most_list_bytes, cut_column *out,
                              cut_arena *arena, cut_error *err);

/* Makes a column for each measure, with a row for each question, and room for `extra` more columns.
 * rows has cut_date if an argument reads it. */
cut_status cut_aggregate_keys(const cut_reduction *reduction, const cut_batch *rows,
                              const cut_questions *questions, size_t extra, cut_arena *arena,
                              cut_batch *out, cut_error *err);

/* A key that is too long to fetch, and the rows of such answers that are to be set for it. */
typedef struct {
    const cut_eval_thread *eval_thread;
    const cut_step *step;
    const cut_long_key *key;
    cut_batch *answers;
    cut_arena *arena; /* For the answers' strings and lists. */
} cut_long_key_work;

/* Sets one row, within the memory budget. */
cut_status cut_aggregate_long_key(const cut_long_key_work *work, int64_t position, int64_t turn,
                                  size_t row, cut_error *err);

/* For a side whose rows come and go. It reads those that hold at any of the questions' cuts, and
 * sets the rows from `first` on. If those are too many, *fits turns false instead. */
cut_status cut_follow_long_key(const cut_long_key_work *work, const cut_questions *questions,
                               size_t first, bool *fits, cut_error *err);
/* Whether a step's questions about a long key can share their reading. */
bool cut_step_slides_over_long_keys(const cut_program *program, const cut_step *step);
/* Sets the rows from `first` up to `end`, for those of the questions. Their cuts, and their turns
 * within a cut, never descend. */
cut_status cut_slide_over_long_key(const cut_long_key_work *work, const cut_questions *questions,
                                   size_t first, size_t end, cut_error *err);

#endif
