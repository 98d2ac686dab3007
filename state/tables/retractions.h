/* state/tables/retractions.h: takes back rows of a table of events. Runs never change, so a row is
 * taken back by adding a copy that is marked as its retraction (graph/change.h). The two sort next
 * to each other, and readers and merges drop both. Since they share a time, stored aggregates are
 * passed over there, just as they are for equal rows. */
#ifndef CUT_STATE_TABLES_RETRACTIONS_H
#define CUT_STATE_TABLES_RETRACTIONS_H

#include "base/batch.h"

/* listed has some of the row numbers of one tie, in table order, and gets CUT_NO_ROW for each that
 * goes. Returns how many do. */
size_t cut_mark_retracted(const cut_batch *rows, uint32_t *listed, size_t count);
/* The retractions of some stored rows. */
cut_batch cut_retractions_of(const cut_batch *rows, cut_arena *arena);
/* Leaves out the retractions that a reader has not paired, since retention has dropped their rows.
 */
cut_batch cut_without_retractions(const cut_batch *rows, cut_arena *arena);
/* The first of the rows that have the last one's stream and position. */
size_t cut_start_of_last_place(const cut_batch *rows);

#endif
