/* engine/eval/window_changes.h: when time alone next changes what a reduction's windows hold. */
#ifndef CUT_ENGINE_EVAL_WINDOW_CHANGES_H
#define CUT_ENGINE_EVAL_WINDOW_CHANGES_H

#include "engine/eval/program.h"

/* The first time after a cut at which one of some rows enters or leaves a window. There is a
 * calendar for each window. */
int64_t cut_next_window_change(const cut_reduction *reduction, cut_calendar *calendars,
                               const cut_cell *dates, size_t first, size_t end, int64_t cut_us);

#endif
