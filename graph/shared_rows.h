/* graph/shared_rows.h: how the columns of a node with `rows` answer to those of its base. */
#ifndef CUT_GRAPH_SHARED_ROWS_H
#define CUT_GRAPH_SHARED_ROWS_H

#include "graph/plan.h"

/* Its fields, and then its annotations. */
cut_column_ids cut_node_own_columns(const cut_node *node, cut_arena *arena);
/* A sharer's copy of one of its base's fields or annotations; else CUT_NO_COLUMN. */
cut_column_id cut_copy_in_sharer(const cut_node *sharer, cut_column_id original);
/* The reverse. It is CUT_NO_COLUMN for one of the sharer's own annotations. */
cut_column_id cut_original_in_base(const cut_node *sharer, cut_column_id copy);
/* The base's rows, with each field and annotation under the id of the sharer's copy, and with the
 * system's columns as they are. They share their cells. */
cut_batch cut_rows_for_sharer(const cut_node *sharer, const cut_batch *rows, cut_arena *arena);

/* Whether it is joined to an event parent by the same columns at both ends, and has no filter of
 * its own. Each event that has such a key is then in it, under the key of its own history. */
bool cut_node_mirrors_events(const cut_node *node);

#endif
