/* engine/query/chosen_columns.h: finds the output columns that a caller names. */
#ifndef CUT_ENGINE_QUERY_CHOSEN_COLUMNS_H
#define CUT_ENGINE_QUERY_CHOSEN_COLUMNS_H

#include "graph/audience.h"

/* Gives the cut, the parts of the key, and then the named columns in that order, with none twice.
 * Case matters only where it tells two columns apart. */
cut_status cut_choose_columns(const cut_plan *plan, cut_audience audience, const cut_names *names,
                              cut_column_ids *ids, cut_arena *arena, cut_error *err);

#endif
