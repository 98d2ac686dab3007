/* engine/inspect/replayed_row.h: computes one logged row again, as of its commit and as of today.
 */
#ifndef CUT_ENGINE_INSPECT_REPLAYED_ROW_H
#define CUT_ENGINE_INSPECT_REPLAYED_ROW_H

#include "engine/query/lookup.h"
#include "engine/served/lines.h"
#include "state/past/past.h"

/* The rows of one key or request. A value that is not there has no bytes. */
typedef CUT_LIST(cut_members) cut_answer_rows;

/* A value that is not the same in all three answers. Each is JSON. */
typedef struct {
    cut_bytes column;
    size_t row; /* Among the key's. */
    cut_bytes served, then, today;
    bool is_wrong, is_changed;
} cut_replayed_value;

typedef struct {
    cut_past_loss loss; /* Unless the past is whole, the rest is zeroed. */
    bool is_wrong, is_changed;
    CUT_LIST(cut_replayed_value) values;
    const char *failure; /* Why the row cannot be computed as of its commit, or today; or NULL. */
} cut_replayed_row;

/* It keeps a view of the past and an evaluator from row to row. Zeroed but for the first two, it is
 * empty. */
typedef struct {
    const cut_store *today;
    const cut_observer *observer;
    int64_t lines;   /* Of the log, that were read. The caller counts them, for the observer. */
    double fraction; /* Of the log, likewise. */

    cut_past *past;
    cut_digest plan; /* Of that view. */
    int64_t since_us;
    cut_lookup_cache cache;

    /* Of the row at hand. */
    cut_commit commit; /* A group's, as it was found in today's copy. */
    cut_lookup lookup;
    cut_batch request;
    cut_buffer then, now, trial; /* Answers, as lines of JSON. */
    cut_arena arena;
} cut_replayer;

/* Turns to a line that was served from a commit, and borrows both. Unless *loss is set, the plan
 * that it was served by is cut_replayer_plan, and `lookup` asks for it again. */
cut_status cut_replayer_turn_to(cut_replayer *replayer, const cut_commit *commit,
                                const cut_log_line *line, cut_past_loss *loss, cut_error *err);
static inline const cut_plan *cut_replayer_plan(const cut_replayer *replayer) {
    return cut_store_plan(cut_past_store(replayer->past));
}
/* *out lasts until the next turn. */
cut_status cut_replayer_compare(cut_replayer *replayer, const cut_log_line *line,
                                cut_replayed_row *out, cut_error *err);
/* For a row that has changed. Adds those records to *out that the change is due to, and counts in
 * *untested those that it may be due to as well. */
cut_status cut_replayer_find_late_records(cut_replayer *replayer, cut_late_records *out,
                                          size_t *untested, cut_error *err);
void cut_replayer_clear(cut_replayer *replayer);

#endif
