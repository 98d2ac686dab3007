/* engine/eval/build.h: turns a plan's tree into a program's stages. */
#ifndef CUT_ENGINE_EVAL_BUILD_H
#define CUT_ENGINE_EVAL_BUILD_H

#include "base/observer.h"
#include "engine/eval/program.h"
#include "engine/eval/wanted.h"

/* For a spine, the rows are in program->spine or, if there is just one, will be given. It reads the
 * small lookups, and computes the reductions, that it decides to hold whole. */
cut_status cut_program_build(cut_program *program, const cut_wanted *wanted, bool is_spine,
                             const cut_observer *observer, cut_error *err);

#endif
