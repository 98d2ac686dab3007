/* state/changes/placeholders.h: gives each placeholder (graph/placeholder.h) the value that its row
 * had before, under the same primary key or an older one. */
#ifndef CUT_STATE_CHANGES_PLACEHOLDERS_H
#define CUT_STATE_CHANGES_PLACEHOLDERS_H

#include "state/tables/version_maker.h"

/* rows need only CUT_COLUMN_CHANGE. */
bool cut_may_have_placeholders(const cut_node *node, const cut_batch *rows);

/* The block has all of the stored columns, in the log's order. A placeholder stays where no earlier
 * value is stored. Sets *has_any if there was one. */
cut_status cut_fill_placeholders(const cut_block_reading *reading, cut_block *block, bool *has_any,
                                 cut_error *err);

/* After that: makes those that stayed NULL, and works out annotations and filters anew. Where the
 * asked columns depend on such a value, and its field is not optional, the row's entry in `lacks`
 * is set by cut_change_lacking; where an expression fails, to CUT_CHANGE_IS_BAD. That row fails no
 * filter, so that whoever needs it notices. */
void cut_finish_filled_rows(const cut_block_reading *reading, cut_batch *rows, cut_cell *lacks);

#endif
