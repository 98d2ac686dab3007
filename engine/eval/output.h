/* engine/eval/output.h: writes what several threads encode, in the order of their tasks. A thread
 * that is ahead, or finds another one writing, parks its buffer and goes on with a spare one. */
#ifndef CUT_ENGINE_EVAL_OUTPUT_H
#define CUT_ENGINE_EVAL_OUTPUT_H

#include "state/tables/spill.h"

#include "base/observer.h"
#include "engine/eval/row_consumer.h"
#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    cut_buffer buffer;
    cut_spilled spilled; /* Instead, if there was no memory for another buffer. */
} cut_parked_bytes;

typedef struct {
    CUT_LIST(cut_parked_bytes) parked;
    size_t written; /* Of those. */
    bool is_finished;
} cut_output_task;

typedef struct {
    const cut_row_consumer *consumer;
    const cut_observer *observer;
    cut_spill *spill;
    size_t threads;
    pthread_mutex_t lock; /* Also keeps the observer to one call at a time, and none in a write. */
    pthread_cond_t wrote;
    bool is_writing;
    cut_status status; /* Of the writes. After a failure there are no more. */
    cut_error error;
    CUT_LIST(cut_buffer) spares;
    size_t reserved_bytes; /* Of the spill's memory, for spare and parked buffers. */
    cut_output_task *tasks;
    size_t task_count, turn;
    atomic_int_fast64_t rows, read_rows;
    bool is_lookup; /* The observer is then told of the rows that were read, and not of those made.
                     */
    double fraction, fraction_per_task;
} cut_output;

/* Begins a stage, which is the given share of all the work. */
void cut_output_begin(cut_output *output, size_t task_count, double share);
cut_status cut_output_encode(cut_output *output, const cut_batch *rows, cut_buffer *out,
                             cut_error *err);
/* Tells the observer how far the work is, which is its chance to cancel. */
cut_status cut_output_report(cut_output *output, cut_error *err);
/* Counts rows that were read from a table, and reports after every few thousand. */
cut_status cut_output_count_read(cut_output *output, size_t rows, cut_error *err);
/* Takes a task's next bytes, leaves an empty buffer, and reports. */
cut_status cut_output_give(cut_output *output, size_t task, cut_buffer *bytes, bool is_last,
                           cut_error *err);
void cut_output_end(cut_output *output);

#endif
