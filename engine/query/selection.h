/* engine/query/selection.h: select, where, order by and limit, over a snapshot's columns. */
#ifndef CUT_ENGINE_QUERY_SELECTION_H
#define CUT_ENGINE_QUERY_SELECTION_H

#include "engine/query/snapshot.h"
#include "graph/sql/syntax.h"

/* Takes the request, and arena, in which the statement lives. Every term of its select list has an
 * alias, or is *. It sets *out even when it fails, for the caller to free. */
cut_status cut_selection_open(cut_snapshot_request *request, const cut_statement *statement,
                              cut_arena arena, cut_result **out, cut_error *err);

#endif
