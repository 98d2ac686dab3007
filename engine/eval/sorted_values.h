/* engine/eval/sorted_values.h: a window's values in their order, on disk if they must be, for the
 * exact aggregates of a long key. All that have the same argument share one. */
#ifndef CUT_ENGINE_EVAL_SORTED_VALUES_H
#define CUT_ENGINE_EVAL_SORTED_VALUES_H

#include "engine/eval/program.h"

typedef struct cut_sorted_values cut_sorted_values;

/* For the argument of an aggregate. It borrows that, and takes a share of the memory for sorting.
 */
cut_sorted_values *cut_sorted_values_new(const cut_program *program, const cut_aggregate *aggregate,
                                         size_t shares);
cut_status cut_sorted_values_add(cut_sorted_values *sorted, const cut_column *values, size_t count,
                                 cut_arena *scratch, cut_error *err);
/* Sets a row of out, with any string in arena. No more values can be added then. */
cut_status cut_sorted_values_finish(cut_sorted_values *sorted, const cut_aggregate *aggregate,
                                    cut_column *out, size_t row, cut_arena *arena, cut_error *err);
void cut_sorted_values_free(cut_sorted_values *sorted);

#endif
