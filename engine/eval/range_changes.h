/* engine/eval/range_changes.h: follows one key's window over rows that come and go, as versions,
 * rows that become known and joined rows do. */
#ifndef CUT_ENGINE_EVAL_RANGE_CHANGES_H
#define CUT_ENGINE_EVAL_RANGE_CHANGES_H

#include "graph/aggregates/function.h"

/* Row r counts at the cuts from from[r] up to to[r]. Neither the ranges' cuts nor their ends
 * descend. The feature's `last` or session, which go by the rows that count, are applied here. */
cut_range_changes cut_find_range_changes(const cut_ranges *ranges, const cut_aggregate *feature,
                                         const cut_cell *from, const cut_cell *to,
                                         cut_arena *arena);

#endif
