/* state/tables/sorter.h: sorts one bucket's rows within a bound on memory. What fits is sorted
 * where it lies; more is written as runs to a spill, for a reader to merge. The sort is stable.
 * A sorter belongs to one thread. */
#ifndef CUT_STATE_TABLES_SORTER_H
#define CUT_STATE_TABLES_SORTER_H

#include "state/limits.h"
#include "state/tables/spill.h"

typedef struct cut_sorter cut_sorter;

/* Borrows its arguments. With in_order, rows arrive sorted and are only kept. */
cut_sorter *cut_sorter_new(const cut_layout *layout, bool in_order, cut_spill *spill,
                           const cut_limits *limits);
/* Forgets all rows, and keeps the memory. */
void cut_sorter_clear(cut_sorter *sorter);
/* Copies rows, which have the layout's loose columns. */
cut_status cut_sorter_add(cut_sorter *sorter, const cut_batch *rows, cut_error *err);
/* The same for packed rows. It takes the blob, even when it fails. */
cut_status cut_sorter_add_packed(cut_sorter *sorter, cut_blob packed, cut_error *err);
/* Lends the sorted rows until it is cleared. */
cut_status cut_sorter_finish(cut_sorter *sorter, cut_bucket *out, cut_error *err);
/* The same, but all rows go to the spill, so more may be added once these have been read. */
cut_status cut_sorter_spill(cut_sorter *sorter, cut_bucket *out, cut_error *err);
void cut_sorter_free(cut_sorter *sorter);

#endif
