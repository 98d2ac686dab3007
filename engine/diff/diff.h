/* engine/diff/diff.h: `cutline diff`: which values another graph would alter, and for whom. */
#ifndef CUT_ENGINE_DIFF_DIFF_H
#define CUT_ENGINE_DIFF_DIFF_H

#include "engine/inspect/inspection.h"

extern const cut_inspector cut_diff_inspector;

#endif
