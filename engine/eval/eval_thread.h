/* engine/eval/eval_thread.h: one thread's part in running a program, and the steps that it runs.
 * Rows are pushed: a step borrows a batch for the call, and pushes what it makes to the next. */
#ifndef CUT_ENGINE_EVAL_EVAL_THREAD_H
#define CUT_ENGINE_EVAL_EVAL_THREAD_H

#include "base/builder.h"
#include "engine/eval/output.h"
#include "engine/eval/side.h"

/* The cuts that some rows ask of one key: those of a list that lie in an interval, and others. */
typedef struct {
    cut_builder key; /* One row with it and its place; none between keys. */
    int64_t list, from, to;
    CUT_LIST(cut_cell) cuts;
    size_t kept_count;  /* How many of those were left when room was last made. */
    int64_t first, end; /* Of them all. */
    bool is_unlisted;   /* They were too many to list, so all that lies between stands for them. */
} cut_cuts_of_key;

/* What a step or an origin keeps between batches. Zeroed, it has nothing yet. */
typedef struct {
    cut_reader *reader;
    cut_sorter *sorter;
    uint64_t turn;            /* The worker's turn in which the reader was started. */
    const cut_block *scanned; /* Or NULL. The side's rows for just the keys that it is given. */
    cut_feeder feeder;
    cut_builder held; /* Rows that it has yet to push. */
    cut_cuts_of_key asked;
    cut_arena input_arena; /* Lasts while it has one input batch. */
    cut_arena block_arena; /* While it has one block of its side. */
    cut_arena arena;       /* While it pushes one batch. */
    cut_arena table_arena; /* While it aggregates one argument. */
} cut_step_state;

typedef struct {
    cut_program *program;
    size_t number; /* Among the program's threads. */
    cut_step_state *states;
    size_t bucket;
    uint64_t turn; /* Counts the buckets that it has begun. */
    cut_output *output;
    size_t task;
    cut_buffer encoded;
    const cut_node *on_cut; /* A node that has a row exactly on a cut, or NULL. */
} cut_eval_thread;

/* Runs a stage on the worker's bucket. */
cut_status cut_run_stage(cut_eval_thread *eval_thread, const cut_stage_plan *stage, cut_error *err);
cut_status cut_push(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                    cut_error *err);
/* The first two keep rows until a bucket ends, when the others are called. */
cut_status cut_run_grouping(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                            cut_error *err);
cut_status cut_run_gather(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err);
cut_status cut_end_grouping(cut_eval_thread *eval_thread, const cut_step *step, cut_error *err);
cut_status cut_push_held(cut_eval_thread *eval_thread, const cut_step *step, cut_error *err);
cut_status cut_end_reduced_bucket(cut_eval_thread *eval_thread, const cut_step *step,
                                  cut_error *err);
/* How many of these rows a reduction answers at once, at most. */
size_t cut_reduce_room(const cut_program *program, const cut_step *step, const cut_batch *rows);

cut_status cut_run_join(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                        cut_error *err);
cut_status cut_run_reduce(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err);
cut_status cut_run_post_join(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                             cut_error *err);
cut_status cut_run_dating(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err);
cut_status cut_run_hiding(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err);
cut_status cut_run_events(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err);
cut_status cut_run_requests(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                            cut_error *err);

/* Gives a spine's rows places that rise with their numbers. */
void cut_place_by_row(const cut_program *program, cut_batch *rows, cut_arena *arena);
/* Gives rows what a scratch table needs of them: a place, and a key that is not NULL. */
void cut_place_rows(const cut_scratch *scratch, bool is_placed, cut_batch *rows, cut_arena *arena);

/* Fetches the side's rows for a batch that is in key order. It visits a block at a time, with the
 * batch's rows for the block's key i being those from starts[i] up to starts[i + 1]. */
typedef cut_status (*cut_block_visitor)(void *context, const cut_block *block,
                                        const uint32_t *starts, cut_error *err);
cut_status cut_match_blocks(cut_eval_thread *eval_thread, const cut_step *step,
                            const cut_batch *rows, cut_block_visitor visit, void *context,
                            cut_error *err);

#endif
