/* engine/inspect/windows.h: the stretches of time that a column's aggregates read at a cut. */
#ifndef CUT_ENGINE_INSPECT_WINDOWS_H
#define CUT_ENGINE_INSPECT_WINDOWS_H

#include "graph/plan.h"

#include <jansson.h>

/* The caller owns it. It is null unless the column is a label, or a feature of a dated node. */
json_t *cut_window_report(const cut_plan *plan, cut_column_id id, int64_t cut_us);
/* An array with the windows of a column and of those that it is computed from, none twice. It stops
 * at the first aggregate on each way down. */
json_t *cut_windows_report(const cut_plan *plan, cut_column_id id, int64_t cut_us);

#endif
