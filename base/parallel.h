/* base/parallel.h: runs numbered tasks on several threads, the caller's among them. */
#ifndef CUT_BASE_PARALLEL_H
#define CUT_BASE_PARALLEL_H

#include "base/error.h"

#include <stddef.h>

/* worker is below the thread count, and no two tasks run at once with the same one. */
typedef cut_status (*cut_task)(void *context, size_t worker, size_t task, cut_error *err);

/* Tasks start in order. After a failure no more start, and the earliest one's error is returned. */
cut_status cut_parallel_run(size_t threads, size_t tasks, cut_task run, void *context,
                            cut_error *err);

#endif
