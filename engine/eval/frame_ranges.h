/* engine/eval/frame_ranges.h: applies a feature's frame to rows that are in memory. */
#ifndef CUT_ENGINE_EVAL_FRAME_RANGES_H
#define CUT_ENGINE_EVAL_FRAME_RANGES_H

#include "graph/aggregates/function.h"

/* Moves each range's start. The ranges have dates, and are those of the window at each cut. */
void cut_ranges_apply_frame(cut_ranges *ranges, const cut_aggregate *feature, const cut_cell *cuts,
                            cut_arena *arena);

#endif
