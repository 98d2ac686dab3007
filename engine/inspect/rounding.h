/* engine/inspect/rounding.h: the last digits of a few aggregates depend on how the store had
 * grouped their rows, so two right computations of one value may differ in them. */
#ifndef CUT_ENGINE_INSPECT_ROUNDING_H
#define CUT_ENGINE_INSPECT_ROUNDING_H

#include "graph/plan.h"

/* Whether the column rests on such an aggregate, and two of its values, as JSON, differ no more. */
bool cut_differ_by_rounding(const cut_plan *plan, cut_column_id column, cut_bytes a, cut_bytes b);

#endif
