/* state/table_version.h: a table as it stood at one commit: some generations, and their runs
 * by bucket. It never changes, and any thread may hold or release it. */
#ifndef CUT_STATE_TABLE_VERSION_H
#define CUT_STATE_TABLE_VERSION_H

#include "state/generation.h"

typedef struct cut_table_version {
    atomic_size_t holders;
    cut_generations generations;
    cut_runs buckets[CUT_BUCKETS]; /* Views of the generations' runs. */
    cut_run *runs;                 /* Where those lie. */
    uint64_t rows, tail_rows;
} cut_table_version;

/* Holds the generations: those that are in pages, and those that stand for the tail. */
cut_table_version *cut_table_version_new(const cut_generations *paged, const cut_generations *tail);
void cut_table_version_release(cut_table_version *version);

static inline cut_table_version *cut_table_version_hold(cut_table_version *version) {
    version->holders++;
    return version;
}

#endif
