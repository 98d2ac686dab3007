/* engine/eval/wanted.h: the nodes, aggregates and annotations that some outputs rest on. */
#ifndef CUT_ENGINE_EVAL_WANTED_H
#define CUT_ENGINE_EVAL_WANTED_H

#include "graph/audience.h"

typedef struct {
    bool *columns;
    bool *nodes; /* Those that are joined or reduced upwards; labels do not count. */
    cut_audience audience;
    bool skips_filters;
    bool ignores_known_keys;
} cut_wanted;

/* It lives in arena. */
cut_wanted cut_find_wanted(const cut_plan *plan, const cut_column_ids *outputs,
                           cut_audience audience, cut_arena *arena);
/* Only some of the parent's own columns, with no join and no post-join filter. */
cut_wanted cut_want_only(const cut_plan *plan, const cut_column_ids *outputs, cut_arena *arena);
bool cut_wants_filter(const cut_wanted *wanted, const cut_plan *plan, const cut_expression *filter);
bool cut_wants_any(const cut_wanted *wanted, const cut_computed_list *columns);

#endif
