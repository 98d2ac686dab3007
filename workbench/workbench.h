/* workbench/workbench.h: `cutline ui`. It serves the pages of web/ and a service's routes on
 * loopback, to whoever has the token that it makes. It follows no source and writes no store of the
 * user's: it answers from a store as that was when it was opened, or from a preview store. */
#ifndef CUT_WORKBENCH_WORKBENCH_H
#define CUT_WORKBENCH_WORKBENCH_H

#include "base/observer.h"

#include <stddef.h>

typedef struct {
    const char *path;    /* A graph file, a store or a folder of data. */
    const char *store;   /* Or NULL. The graph's store, whose rows are used where they will do. */
    const char *address; /* HOST:PORT, or NULL. */
    double percent;      /* The slice that a preview store holds; 0 to choose by size. */
    size_t memory_bytes; /* 0 for the default. */
    const cut_observer *observer;
} cut_workbench_settings;

/* Prints its link, and runs until the observer cancels it, which is a success. */
cut_status cut_workbench_run(const cut_workbench_settings *settings, cut_error *err);

#endif
