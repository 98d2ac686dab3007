/* service/http/graph_outline.h: a plan and its stored rows, as the workbench's Schema and Graph
 * screens draw them. The caller owns what these return. */
#ifndef CUT_SERVICE_HTTP_GRAPH_OUTLINE_H
#define CUT_SERVICE_HTTP_GRAPH_OUTLINE_H

#include "state/store.h"

#include <jansson.h>

/* Each node with its keys and columns, and the functions that fragments may call. */
json_t *cut_json_of_outline(const cut_plan *plan);
/* Each node's count of rows, and a cut and a slice that suit a quick look at the features. */
json_t *cut_json_of_stored_data(const cut_store *store);

#endif
