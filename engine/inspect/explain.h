/* engine/inspect/explain.h: `cutline explain`: one value, its SQL, and the rows that made it. */
#ifndef CUT_ENGINE_INSPECT_EXPLAIN_H
#define CUT_ENGINE_INSPECT_EXPLAIN_H

#include "engine/inspect/inspection.h"

extern const cut_inspector cut_explain_inspector;

/* The caller owns it. It is null for a column that is not computed. */
json_t *cut_sql_report(const cut_plan *plan, cut_column_id id);

#endif
