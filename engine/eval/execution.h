/* engine/eval/execution.h: runs a program's stages, each over its buckets on several threads.
 */
#ifndef CUT_ENGINE_EVAL_EXECUTION_H
#define CUT_ENGINE_EVAL_EXECUTION_H

#include "engine/eval/eval_thread.h"

typedef struct cut_execution cut_execution;

/* Borrows a program that is built. One that is repeated has one thread, and keeps its memory from
 * run to run; otherwise each stage's is freed as it ends. */
cut_execution *cut_execution_new(cut_program *program, bool is_repeated);
cut_status cut_execution_run(cut_execution *execution, const cut_row_consumer *consumer,
                             const cut_observer *observer, cut_error *err);
void cut_execution_free(cut_execution *execution);

#endif
