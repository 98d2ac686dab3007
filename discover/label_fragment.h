/* discover/label_fragment.h: the SQL that --label may give, as in `orders: sum(amount) > 100`. */
#ifndef CUT_DISCOVER_LABEL_FRAGMENT_H
#define CUT_DISCOVER_LABEL_FRAGMENT_H

#include "discover/schema.h"

/* Checks that it is one expression, and marks the columns that it reads. *out has the graph's names
 * for them, where the text may have the source's: status_id for statusId. */
cut_status cut_read_label_fragment(cut_found_table *table, const char *typed, cut_arena *arena,
                                   const char **out, cut_error *err);

/* What the label would be if its period had just one row: `amount > 100`. NULL if that is a plain
 * column or reads none. It may not be sound, as when an aggregate has no meaning for one row. */
const char *cut_label_of_one_row(const cut_found_table *table, const char *fragment,
                                 cut_arena *arena);

#endif
