#include "state/writing/job.h"

#include "base/thread.h"

#include <malloc.h>

static void *run(void *context) {
    cut_job *job = context;
    if (job->is_background) cut_thread_yield_priority();
    CUT_EACH(part, job->parts) {
        if (job->status == CUT_OK)
            job->status =
                cut_generation_write(part->generation, &part->input, job->threads, &job->error);
        if (part->unsorted) cut_unsorted_buffer_clear(part->unsorted);
    }
    /* Else each thread's heap keeps its own peak, and the peaks add up past the budget. A
     * service does this on its own schedule. */
    if (!job->is_background) malloc_trim(0);
    job->is_done = true;
    return NULL;
}

void cut_job_start(cut_job *job, size_t threads) {
    job->threads = threads;
    CUT_EACH(part, job->parts) part->given_rows = cut_generation_input_rows(&part->input);
    job->is_running = pthread_create(&job->thread, NULL, run, job) == 0;
    if (!job->is_running)
        job->status =
            CUT_FAIL(&job->error, CUT_IO, "cannot start a thread; raise the limit on processes");
}

cut_status cut_job_wait(cut_job *job, cut_error *err) {
    if (job->is_running) pthread_join(job->thread, NULL);
    job->is_running = false;
    if (job->status != CUT_OK) *err = job->error;
    return job->status;
}

void cut_job_clear(cut_job *job) {
    cut_error ignored;
    cut_job_wait(job, &ignored);
    CUT_EACH(part, job->parts) {
        if (part->unsorted) cut_unsorted_buffer_clear(part->unsorted);
        cut_generation_release(part->generation);
        cut_generations_release(&part->input.stored);
    }
    cut_arena_free(&job->arena);
    *job = (cut_job){0};
}
