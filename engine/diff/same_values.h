/* engine/diff/same_values.h: whether two results hold the same value. A number is the same in any
 * type, so 3, 3.0 and 3.00 are. */
#ifndef CUT_ENGINE_DIFF_SAME_VALUES_H
#define CUT_ENGINE_DIFF_SAME_VALUES_H

#include "graph/plan.h"

/* By column, whether it rests on an aggregate whose last digits depend on how its rows are stored.
 * It lives in arena. */
const bool *cut_find_rounded_columns(const cut_plan *plan, cut_arena *arena);

/* Each is a value as JSON. Only those of a rounded column may differ in their last digits. */
bool cut_are_same_values(cut_bytes old, cut_bytes new, bool is_rounded);

#endif
