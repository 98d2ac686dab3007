/* state/tables/repeats.h: finds the rows that do not count: those that repeat an earlier row in a
 * table where equal rows count once, and those of a retired stream.
 *
 * Equal rows have one key and one time, so they lie in one tie: a stretch of a key's rows that
 * share their time. Of equal rows the first in source order stays. The functions below work on a
 * list of row numbers in table order, in which they put CUT_NO_ROW for each row that goes. */
#ifndef CUT_STATE_TABLES_REPEATS_H
#define CUT_STATE_TABLES_REPEATS_H

#include "state/tables/layout.h"

/* Key i has the entries of `rows` from starts[i] up to starts[i + 1]. */
typedef struct {
    uint32_t *rows, *starts;
    size_t key_count;
} cut_row_list;

/* All of a batch's rows as they stand, as one key's. */
cut_row_list cut_list_rows(size_t count, cut_arena *arena);

/* rows has the layout's time, if it has one. */
bool cut_has_ties(const cut_layout *layout, const cut_batch *rows, cut_row_list list);
/* The same, and it compares those of the layout's compared columns that rows has. Returns how many
 * rows go. */
size_t cut_mark_repeats(const cut_layout *layout, const cut_batch *rows, cut_row_list list,
                        cut_arena *arena);
size_t cut_mark_retired(const cut_layout *layout, const cut_batch *rows, cut_row_list list);

/* Closes the gaps that the marks have left, and moves the starts. Returns how many rows remain. */
size_t cut_drop_marked(cut_row_list list);

/* The block itself if it has no repeats; else a copy without them. It has no long keys. */
cut_block cut_block_without_repeats(const cut_layout *layout, cut_block block, cut_arena *arena);

static inline void cut_count_repeats(const cut_layout *layout, size_t count) {
    if (count > 0 && layout->dropped_repeats) *layout->dropped_repeats += count;
}

#endif
