/* engine/eval/overlay.h: lets a program for one request see the store as if the request were in it.
 * Each table of events gets a run of one row, as a writer would have added it. */
#ifndef CUT_ENGINE_EVAL_OVERLAY_H
#define CUT_ENGINE_EVAL_OVERLAY_H

#include "engine/eval/program.h"

/* row is one of the parent's, or its retraction. It and arena must last until the overlay is
 * cleared. */
cut_status cut_overlay_add(cut_program *program, const cut_batch *row, cut_arena *arena,
                           cut_error *err);
void cut_overlay_clear(cut_program *program);

#endif
