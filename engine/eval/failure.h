/* engine/eval/failure.h: says for whom, and at which cut, a value could not be computed. */
#ifndef CUT_ENGINE_EVAL_FAILURE_H
#define CUT_ENGINE_EVAL_FAILURE_H

#include "engine/eval/program.h"

/* Puts a row's entity and the cut before err's message. `key` is the column that the failed step
 * went by, and is named too if the rows have it and it is not the entity's. Rows far below the
 * parent have only that, since they are computed once for all the entities that lead to them. */
void cut_error_name_row(const cut_plan *plan, const cut_batch *rows, size_t row, cut_column_id key,
                        int64_t cut_us, cut_error *err);

#endif
