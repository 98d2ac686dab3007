/* state/memtable.h: a generation that lies in memory. A service keeps the tail so, beside its
 * saved form, so that a reader meets only sorted runs and a commit is visible at once. */
#ifndef CUT_STATE_MEMTABLE_H
#define CUT_STATE_MEMTABLE_H

#include "state/generation.h"

/* Sorts loose rows, of which there is at least one, and copies them. */
cut_generation *cut_memtable_new(const cut_layout *layout, const cut_batch *rows,
                                 cut_arena *scratch);
/* The reverse: appends its rows to a builder of the layout's loose columns. */
void cut_memtable_loosen(const cut_generation *memtable, cut_builder *out, cut_arena *scratch);
size_t cut_memtable_bytes(const cut_generation *memtable);

#endif
