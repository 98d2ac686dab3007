/* state/tables/sort.h: brings rows into table order, by a stable radix sort. It is meant for one
 * bucket at a time, which stays in the cache. Rows come with their CUT_COLUMN_PLACE. */
#ifndef CUT_STATE_TABLES_SORT_H
#define CUT_STATE_TABLES_SORT_H

#include "state/tables/layout.h"

/* The block has the layout's shape, and lives in arena but for its strings' bytes. */
cut_block cut_sort_rows(const cut_layout *layout, const cut_batch *rows, cut_arena *arena);

/* The runs of equal keys in rows that are already in table order. The block has no rows. */
cut_block cut_group_keys(const cut_column *places, const cut_column *keys, size_t rows,
                         cut_arena *arena);

#endif
