/* state/changes/truncates.h: the events by which a change stream has emptied its table. Each
 * deletes the rows that come before it in the log. */
#ifndef CUT_STATE_CHANGES_TRUNCATES_H
#define CUT_STATE_CHANGES_TRUNCATES_H

#include "base/arena.h"
#include "base/log_place.h"

typedef struct cut_truncates {
    cut_log_places by_time, by_position; /* The second is by stream first. */
} cut_truncates;

/* It lives in arena. */
cut_truncates cut_truncates_sort(const cut_log_places *places, cut_arena *arena);
/* The first that deletes a row at this place; or NULL. */
const cut_log_place *cut_truncates_find_next(const cut_truncates *truncates, cut_log_place row);

#endif
