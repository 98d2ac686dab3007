#include "engine/eval/output.h"

void cut_output_begin(cut_output *output, size_t task_count, double share) {
    output->tasks = cut_alloc(task_count, sizeof(cut_output_task));
    output->task_count = task_count;
    output->turn = 0;
    output->fraction_per_task = share / (double)CUT_MAX(task_count, 1);
}

cut_status cut_output_encode(cut_output *output, const cut_batch *rows, cut_buffer *out,
                             cut_error *err) {
    output->rows += (int64_t)rows->rows;
    return output->consumer->encode(output->consumer->context, rows, out, err);
}

static cut_status write_bytes(const cut_output *output, cut_bytes bytes, cut_error *err) {
    return bytes.size > 0
               ? output->consumer->write(output->consumer->context, bytes.bytes, bytes.size, err)
               : CUT_OK;
}

static void drop_parked(cut_output *output, cut_output_task *task) {
    CUT_EACH(parked, task->parked) cut_spill_drop(output->spill, parked);
    task->parked.count = 0;
}

static cut_status write_parked(cut_output *output, cut_output_task *task, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(parked, task->parked) {
        cut_blob blob = {0};
        if (status == CUT_OK)
            status = cut_spill_get(output->spill, parked, 0, parked->size, &blob, err);
        if (status == CUT_OK) status = write_bytes(output, blob.bytes, err);
        cut_blob_release(&blob);
    }
    drop_parked(output, task);
    return status;
}

static cut_status give(cut_output *output, size_t task, cut_bytes bytes, bool is_last,
                       cut_error *err) {
    cut_status status = CUT_OK;
    if (task == output->turn) {
        status = write_bytes(output, bytes, err);
    } else if (bytes.size > 0) {
        cut_spilled parked;
        status = cut_spill_put(output->spill, bytes, &parked, err);
        if (status == CUT_OK) CUT_PUSH(output->tasks[task].parked, parked);
    }
    output->tasks[task].is_finished = is_last;
    output->fraction += is_last ? output->fraction_per_task : 0;
    while (status == CUT_OK && output->turn < output->task_count &&
           output->tasks[output->turn].is_finished) {
        if (++output->turn < output->task_count)
            status = write_parked(output, &output->tasks[output->turn], err);
    }
    return status;
}

cut_status cut_output_report(cut_output *output, cut_error *err) {
    /* The thread that holds the lock reports soon enough, and may be waiting for the disk. */
    if (pthread_mutex_trylock(&output->lock) != 0) return CUT_OK;
    cut_status status = cut_progress(output->observer, "computing",
                                     output->is_lookup ? output->read_rows : output->rows,
                                     CUT_MIN(output->fraction, 1), err);
    pthread_mutex_unlock(&output->lock);
    return status;
}

cut_status cut_output_count_read(cut_output *output, size_t rows, cut_error *err) {
    enum { REPORT_EVERY_ROWS = 8192 };
    size_t before = (size_t)atomic_fetch_add(&output->read_rows, (int64_t)rows);
    return before % REPORT_EVERY_ROWS + rows >= REPORT_EVERY_ROWS ? cut_output_report(output, err)
                                                                  : CUT_OK;
}

cut_status cut_output_give(cut_output *output, size_t task, cut_buffer *bytes, bool is_last,
                           cut_error *err) {
    pthread_mutex_lock(&output->lock);
    cut_status status = give(output, task, cut_bytes_of(bytes), is_last, err);
    pthread_mutex_unlock(&output->lock);
    bytes->size = 0;
    return status == CUT_OK ? cut_output_report(output, err) : status;
}

void cut_output_end(cut_output *output) {
    for (cut_output_task *task = output->tasks; task < output->tasks + output->task_count; task++) {
        drop_parked(output, task);
        free(task->parked.items);
    }
    free(output->tasks);
}
