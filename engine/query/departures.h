/* engine/query/departures.h: the rows that have left an entity, for a query of what has changed.
 *
 * A row that was deleted, or moved to another key, is not among those that count at the cut, so it
 * cannot say that its old entity changed. Beside each versioned node the query's graph therefore
 * gets a node of departures: a row, under the old key, for each time that a version was replaced.
 * Its table is worked out from the versions when the query runs. */
#ifndef CUT_ENGINE_QUERY_DEPARTURES_H
#define CUT_ENGINE_QUERY_DEPARTURES_H

#include "engine/query/snapshot.h"
#include "graph/file/draft.h"

/* Whether a row of the node may stop counting for another reason than its age. */
bool cut_rows_may_depart(const cut_node *node);
/* Adds those nodes to a draft that was read from the stored plan's text, and maybe isolated. */
void cut_draft_add_departures(cut_draft *draft, const cut_plan *stored, cut_audience audience);
/* The draft's node of departures from a node; or NULL. */
cut_draft_node *cut_draft_find_departures(cut_draft *draft, const cut_node *node);

/* Gives the request, whose plan has such nodes, a view that can hold their tables. */
void cut_departures_prepare(cut_snapshot_request *request);
/* Takes a result that owns that request. The one returned fills the tables, and then runs it. */
cut_result *cut_departures_wrap(cut_result *inner, const cut_snapshot_request *request);

#endif
