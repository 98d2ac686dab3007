/* state/tables/stored_repeats.h: finds which of a busy key's new rows are stored already. Readers
 * would leave them out anyway, but at a cost to every lookup until the two runs are merged. */
#ifndef CUT_STATE_TABLES_STORED_REPEATS_H
#define CUT_STATE_TABLES_STORED_REPEATS_H

#include "state/limits.h"
#include "state/tables/run.h"

/* rows are new ones of the same bucket, distinct and in table order, with the layout's shape and
 * key. It clears keeps[i] for each that repeats a row of a history in `stored`. */
cut_status cut_find_stored_repeats(cut_bucket stored, const cut_limits *limits,
                                   const cut_batch *rows, uint8_t *keeps, cut_arena *arena,
                                   cut_error *err);

#endif
