/* state/tables/row_mask.h: how readers leave out the rows that an earlier commit did not have.
 * state/past/ supplies these functions. A table with a mask is read by one thread, and none of its
 * summaries is used. */
#ifndef CUT_STATE_TABLES_ROW_MASK_H
#define CUT_STATE_TABLES_ROW_MASK_H

#include "state/tables/repeats.h"

struct cut_row_mask {
    /* It is told of each key that is read, whether that has rows or not. */
    void (*note_keys)(cut_row_mask *mask, cut_keys keys);
    /* Puts CUT_NO_ROW in the list for each row that goes. rows has the layout's order columns and
     * its compared ones, and may get another column in the place of one. */
    void (*hide)(cut_row_mask *mask, const cut_layout *layout, cut_batch *rows, cut_row_list list,
                 cut_arena *arena);
};

#endif
