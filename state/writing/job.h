/* state/writing/job.h: writes some generations on a thread of its own. It shares nothing that the
 * writer changes meanwhile, so neither takes a lock, and it commits nothing: the writer does that.
 */
#ifndef CUT_STATE_WRITING_JOB_H
#define CUT_STATE_WRITING_JOB_H

#include "state/catalog.h"

#include <stdatomic.h>

typedef struct {
    cut_table_name table;
    cut_generation_input input;
    cut_unsorted_buffer *unsorted; /* input's, or NULL; the job owns it. */
    uint64_t given_rows;           /* In its input. */
    cut_generation *generation;    /* The job owns it, unless the writer has taken it. */
} cut_job_part;

/* Zeroed, it is idle. */
typedef struct {
    CUT_LIST(cut_job_part) parts;
    cut_arena arena; /* For what its parts point to. */
    size_t threads;
    bool is_background; /* Lookups matter more. */
    bool is_running;
    pthread_t thread;
    atomic_bool is_done;
    atomic_bool must_stop; /* Its work will not be used. */
    cut_status status;
    cut_error error;
} cut_job;

void cut_job_start(cut_job *job, size_t threads);
static inline bool cut_job_is_done(const cut_job *job) { return job->is_running && job->is_done; }
cut_status cut_job_wait(cut_job *job, cut_error *err);
/* Waits for it, frees what it holds, and leaves it idle. */
void cut_job_clear(cut_job *job);

#endif
