/* state/tables/merge.h: which of a bucket's runs to merge, and merging them. */
#ifndef CUT_STATE_TABLES_MERGE_H
#define CUT_STATE_TABLES_MERGE_H

#include "state/limits.h"
#include "state/tables/run.h"

/* Once merges have settled, each run has over this many times the rows of all that are newer. */
enum { CUT_SETTLED_RATIO = 4 };

/* How many of the newest runs to merge now: 0, or at least 2. Runs of like size go together, so a
 * row is rewritten a logarithmic number of times. While more are arriving, merges wait for
 * most_runs of them; once that has settled, any merge that is worth its cost is done. */
size_t cut_runs_to_merge(const cut_runs *runs, size_t most_runs, bool settled);

/* Writes all of bucket to a page store, as one run with the given id. The caller owns *out. */
cut_status cut_merge_runs(cut_bucket bucket, const cut_page_store *page_store,
                          const cut_limits *limits, uint64_t id, cut_run *out, cut_error *err);

#endif
