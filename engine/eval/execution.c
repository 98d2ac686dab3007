#include "engine/eval/execution.h"

#include "base/interruption.h"
#include "base/parallel.h"

struct cut_execution {
    cut_program *program;
    bool is_repeated;
    size_t threads;
    cut_eval_thread *eval_threads;
    cut_output output;
    const cut_stage_plan *stage;
    uint16_t buckets[CUT_BUCKETS]; /* Of the stage's tasks. */
};

/* All that one stage sorts at once shares a thread's memory for sorting. */
static size_t sorters_in(const cut_stage_plan *stage) {
    size_t count = stage->side && stage->side->scratch;
    for (const cut_step *step = stage->first; step; step = step->next) {
        const cut_scratch *scratch = step->side ? step->side->scratch : NULL;
        if (scratch) count += 1 + (scratch->local ? sorters_in(scratch->local) : 0);
    }
    return count;
}

cut_execution *cut_execution_new(cut_program *program, bool is_repeated) {
    cut_execution *execution = cut_alloc(1, sizeof *execution);
    *execution = (cut_execution){.program = program,
                                 .is_repeated = is_repeated,
                                 .threads = is_repeated ? 1 : program->limits.threads};
    execution->eval_threads = cut_alloc(execution->threads, sizeof(cut_eval_thread));
    for (size_t i = 0; i < execution->threads; i++) {
        execution->eval_threads[i] =
            (cut_eval_thread){.program = program,
                              .number = i,
                              .states = cut_alloc(program->state_count, sizeof(cut_step_state)),
                              .output = &execution->output};
    }
    size_t most_sorters = 2;
    CUT_EACH(stage, program->stages) most_sorters = CUT_MAX(most_sorters, sorters_in(*stage));
    program->limits.sort_bytes = program->limits.sort_bytes * 2 / most_sorters;
    return execution;
}

static void free_states(cut_execution *execution) {
    for (cut_eval_thread *eval_thread = execution->eval_threads;
         eval_thread < execution->eval_threads + execution->threads; eval_thread++) {
        for (cut_step_state *state = eval_thread->states;
             state < eval_thread->states + execution->program->state_count; state++) {
            cut_reader_free(state->reader);
            cut_sorter_free(state->sorter);
            cut_feeder_free(&state->feeder);
            cut_builder_free(&state->held);
            cut_builder_free(&state->asked.key);
            free(state->asked.cuts.items);
            cut_arena_free(&state->input_arena);
            cut_arena_free(&state->block_arena);
            cut_arena_free(&state->arena);
            cut_arena_free(&state->table_arena);
            *state = (cut_step_state){0};
        }
        cut_buffer_free(&eval_thread->encoded);
    }
}

void cut_execution_free(cut_execution *execution) {
    if (!execution) return;
    free_states(execution);
    for (size_t i = 0; i < execution->threads; i++) free(execution->eval_threads[i].states);
    free(execution->eval_threads);
    free(execution);
}

static size_t list_buckets(cut_execution *execution, const cut_stage_plan *stage) {
    const cut_program *program = execution->program;
    size_t count = 0;
    if (stage->origin == CUT_ORIGIN_FIRST_SIDE) {
        for (; count < CUT_BUCKETS; count++) execution->buckets[count] = (uint16_t)count;
        return count;
    }
    if (stage->origin == CUT_ORIGIN_GIVEN) {
        const cut_cell *places = cut_batch_column(&program->given, CUT_COLUMN_PLACE)->cells;
        for (size_t row = 0; row < program->given.rows; row++) {
            size_t bucket = cut_bucket_of(places[row].integer);
            if (count == 0 || execution->buckets[count - 1] != bucket)
                execution->buckets[count++] = (uint16_t)bucket;
        }
        return count;
    }
    const cut_side *side = stage->side;
    const cut_slice *slice = stage->is_sliced ? program->slice : NULL;
    size_t last = cut_bucket_of(cut_slice_last_place(slice));
    for (size_t bucket = cut_bucket_of(cut_slice_first_place(slice)); bucket <= last; bucket++) {
        if (side->scratch ? side->scratch->unsorted.has_rows[bucket]
                          : side->table.buckets[bucket].count > 0)
            execution->buckets[count++] = (uint16_t)bucket;
    }
    return count;
}

static cut_status report(void *output, cut_error *err) { return cut_output_report(output, err); }

static cut_status run_task(void *context, size_t thread, size_t task, cut_error *err) {
    cut_execution *execution = context;
    cut_eval_thread *eval_thread = &execution->eval_threads[thread];
    eval_thread->task = task;
    eval_thread->bucket = execution->buckets[task];
    eval_thread->turn++;
    cut_interruption interruption;
    cut_interruption_begin(&interruption, execution->program->limits.budget_bytes, report,
                           &execution->output);
    cut_status status = cut_run_stage(eval_thread, execution->stage, err);
    status = cut_interruption_end(&interruption, status, err);
    return status == CUT_OK
               ? cut_output_give(&execution->output, task, &eval_thread->encoded, true, err)
               : status;
}

static cut_status run_stage(cut_execution *execution, const cut_stage_plan *stage, double share,
                            cut_error *err) {
    execution->stage = stage;
    size_t tasks = list_buckets(execution, stage);
    cut_output_begin(&execution->output, tasks, share);
    cut_status status = cut_parallel_run(execution->threads, tasks, run_task, execution, err);
    cut_output_end(&execution->output);
    for (size_t i = 0; status == CUT_OK && stage->last->scratch && i < execution->threads; i++) {
        status = cut_feeder_flush(&execution->eval_threads[i].states[stage->last->index].feeder,
                                  &stage->last->scratch->unsorted, err);
    }
    if (!execution->is_repeated || status != CUT_OK) free_states(execution);
    CUT_EACH(scratch, execution->program->scratches) {
        if ((*scratch)->last_reader == stage || status != CUT_OK)
            cut_unsorted_buffer_clear(&(*scratch)->unsorted);
    }
    return status;
}

static void warn_of_rows_on_cuts(const cut_execution *execution, const cut_observer *observer) {
    for (size_t i = 0; i < execution->threads; i++) {
        const cut_node *node = execution->eval_threads[i].on_cut;
        if (!node) continue;
        cut_warn(observer,
                 "some rows of %s fall exactly on a cut, so they count towards neither features "
                 "nor labels; to count them, add `closed: left` or `closed: right` to the graph",
                 node->name);
        return;
    }
}

cut_status cut_execution_run(cut_execution *execution, const cut_row_consumer *consumer,
                             const cut_observer *observer, cut_error *err) {
    cut_program *program = execution->program;
    execution->output = (cut_output){.consumer = consumer,
                                     .observer = observer,
                                     .spill = program->spill,
                                     .is_lookup = execution->is_repeated,
                                     .threads = execution->threads,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .wrote = PTHREAD_COND_INITIALIZER};
    size_t stages = 0;
    CUT_EACH(stage, program->stages) stages += !(*stage)->is_local;
    cut_status status = CUT_OK;
    CUT_EACH(stage, program->stages) {
        if (status == CUT_OK && !(*stage)->is_local)
            status = run_stage(execution, *stage, 1 / (double)stages, err);
    }
    if (status == CUT_OK) warn_of_rows_on_cuts(execution, observer);
    return status;
}
