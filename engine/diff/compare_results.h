/* engine/diff/compare_results.h: evaluates two views, and merges their rows. Both come in the order
 * of their keys' places, so the first waits in a temporary file, and only one place is in memory.
 */
#ifndef CUT_ENGINE_DIFF_COMPARE_RESULTS_H
#define CUT_ENGINE_DIFF_COMPARE_RESULTS_H

#include "engine/diff/differences.h"
#include "engine/inspect/inspection.h"

typedef struct {
    cut_view *view;
    cut_audience audience;
    cut_column_ids values; /* Of the view's plan, one for each compared column. */
} cut_compared_side;

cut_status cut_compare_results(const cut_inspection *inspection, const cut_compared_side *old,
                               const cut_compared_side *new, cut_differences *found,
                               cut_error *err);

#endif
