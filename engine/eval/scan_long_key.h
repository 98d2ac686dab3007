/* engine/eval/scan_long_key.h: reads the rows that a long key has at one cut, and finds where among
 * them a window starts. */
#ifndef CUT_ENGINE_EVAL_SCAN_LONG_KEY_H
#define CUT_ENGINE_EVAL_SCAN_LONG_KEY_H

#include "engine/eval/aggregate_keys.h"

typedef struct {
    const cut_long_key_work *work;
    int64_t position, cut_us, turn;
    cut_arena *arena; /* It is reset for each batch of rows. */
} cut_long_question;

typedef cut_status (*cut_row_visitor)(void *context, const cut_batch *rows, cut_error *err);

/* Visits them in order of date, with cut_date if an argument reads it. Those before earliest_us may
 * be left out. */
cut_status cut_scan_long_key(const cut_long_question *question, int64_t earliest_us,
                             cut_row_visitor visit, void *context, cut_error *err);

/* The rows dated from first_us to last_us, but for the first few. */
typedef struct {
    int64_t first_us, last_us;
    size_t skipped;
} cut_long_window;

/* For one of the reduction's windows, with its frame. Only `last` skips rows. */
cut_status cut_find_long_window(const cut_long_question *question, size_t window,
                                cut_long_window *out, cut_error *err);
/* Finds those of a batch of rows that are in it. *skipped counts on from one batch to the next. */
void cut_long_window_find_rows(const cut_long_window *window, const cut_batch *rows,
                               cut_column_id date, size_t *skipped, size_t *first, size_t *end);

#endif
