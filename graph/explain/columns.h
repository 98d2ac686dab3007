/* graph/explain/columns.h: every column of a plan as JSON, for programs that rewrite a graph. */
#ifndef CUT_GRAPH_EXPLAIN_COLUMNS_H
#define CUT_GRAPH_EXPLAIN_COLUMNS_H

#include "graph/explain/json.h"

/* A list, in which each column comes after its inputs. docs/planning.md has the keys. */
json_t *cut_json_of_columns(const cut_plan *plan);
json_t *cut_json_of_ids(const cut_column_ids *ids);

#endif
