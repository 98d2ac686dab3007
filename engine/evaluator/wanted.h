/* engine/evaluator/wanted.h: the nodes, aggregates and annotations that some outputs rest on. */
#ifndef CUT_ENGINE_EVALUATOR_WANTED_H
#define CUT_ENGINE_EVALUATOR_WANTED_H

#include "graph/plan.h"

typedef struct {
    bool *columns;
    bool *nodes; /* Those that are joined or reduced upwards; labels do not count. */
    bool labels; /* Whether filters that read labels apply. */
} cut_wanted;

/* It lives in arena. */
cut_wanted cut_find_wanted(const cut_plan *plan, const cut_column_ids *outputs, bool labels,
                           cut_arena *arena);
bool cut_wants_filter(const cut_wanted *wanted, const cut_plan *plan, const cut_expression *filter);
bool cut_wants_any(const cut_wanted *wanted, const cut_computed_list *columns);

#endif
