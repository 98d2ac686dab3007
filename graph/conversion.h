/* graph/conversion.h: how the rows that a node stored under an earlier graph become its rows under
 * this one, with no source. Columns are matched by what they hold, and not by their names. */
#ifndef CUT_GRAPH_CONVERSION_H
#define CUT_GRAPH_CONVERSION_H

#include "graph/plan.h"

typedef struct {
    const cut_plan *plan, *earlier_plan;
    const cut_node *node, *earlier;
} cut_node_change;

/* The earlier field that has a field's values, maybe in a narrower type; or NULL. */
const cut_field *cut_earlier_field(const cut_node *earlier, const cut_field *field);

/* An earlier field that the node no longer has, after `after` unless that is NULL; or NULL. */
const cut_field *cut_next_dropped_field(const cut_node_change *change, const cut_field *after);

/* NULL if the earlier rows can give all of the node's. Else why not, as in "its filters changed".
 */
const char *cut_why_not_convertible(const cut_node_change *change, cut_arena *arena);

/* Whether only its filters stand in the way, and it still has each of the earlier ones. */
bool cut_is_convertible_with_more_filters(const cut_node_change *change, cut_arena *arena);

/* For each of the plan's columns, the earlier stored one that it is copied or widened from, or else
 * CUT_NO_COLUMN. It lives in arena. */
const cut_column_id *cut_find_earlier_columns(const cut_node_change *change, cut_arena *arena);

/* Gives *out the node's stored columns. Returns NULL, or why one of the rows has none. */
const char *cut_convert_rows(const cut_node_change *change, const cut_column_id *earlier_columns,
                             const cut_batch *rows, cut_arena *arena, cut_batch *out);

#endif
