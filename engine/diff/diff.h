/* engine/diff/diff.h: `cutline diff`: which values another graph would alter, and for whom. */
#ifndef CUT_ENGINE_DIFF_DIFF_H
#define CUT_ENGINE_DIFF_DIFF_H

#include "engine/inspect/inspection.h"

extern const cut_inspector cut_diff_inspector;

/* The same report, for a caller whose view `new` has the same records under the other graph. */
cut_status cut_diff_views(const cut_inspection *inspection, cut_view *new, json_t **report,
                          cut_error *err);

#endif
