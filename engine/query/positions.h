/* engine/query/positions.h: how far the files and partitions of a store were read, as JSON that the
 * caller owns. */
#ifndef CUT_ENGINE_QUERY_POSITIONS_H
#define CUT_ENGINE_QUERY_POSITIONS_H

#include "state/view.h"

#include <jansson.h>

json_t *cut_streams_report(const cut_store *store, const cut_node *node);
/* Those of every node, by its name. */
json_t *cut_positions_report(const cut_view *view);

#endif
