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

static cut_status tell_observer(const cut_output *output, cut_error *err) {
    return cut_progress(output->observer, "computing",
                        output->is_lookup ? output->read_rows : output->rows,
                        CUT_MIN(output->fraction, 1), err);
}

/* Lets go of the lock meanwhile, so that other threads can park their bytes. */
static void write_bytes(cut_output *output, cut_parked_bytes *bytes) {
    pthread_mutex_unlock(&output->lock);
    cut_status status = CUT_OK;
    if (bytes->spilled.size > 0) {
        cut_blob blob;
        status = cut_spill_get(output->spill, &bytes->spilled, 0, bytes->spilled.size, &blob,
                               &output->error);
        cut_buffer_add(&bytes->buffer, blob.bytes.bytes, blob.bytes.size);
        cut_blob_release(&blob);
        cut_spill_drop(output->spill, &bytes->spilled);
    }
    if (status == CUT_OK)
        status = output->consumer->write(output->consumer->context, &bytes->buffer, &output->error);
    bytes->buffer.size = 0;
    pthread_mutex_lock(&output->lock);
    output->status = status;
}

static void write_next_parked(cut_output *output, cut_output_task *task) {
    cut_parked_bytes bytes = task->parked.items[task->written++];
    bool has_own_buffer = bytes.spilled.size == 0;
    write_bytes(output, &bytes);
    if (has_own_buffer) CUT_PUSH(output->spares, bytes.buffer);
    if (!has_own_buffer) cut_buffer_free(&bytes.buffer);
    if (output->status == CUT_OK) output->status = tell_observer(output, &output->error);
    pthread_cond_broadcast(&output->wrote);
}

/* Writes the bytes, if there are any, and then all whose turn has come. */
static void write_in_turn(cut_output *output, cut_buffer *bytes) {
    output->is_writing = true;
    cut_parked_bytes own = {.buffer = *bytes};
    if (bytes->size > 0) write_bytes(output, &own);
    *bytes = own.buffer;
    while (output->status == CUT_OK && output->turn < output->task_count) {
        cut_output_task *task = &output->tasks[output->turn];
        if (task->written < task->parked.count) {
            write_next_parked(output, task);
        } else if (task->is_finished) {
            output->turn++;
        } else {
            break;
        }
    }
    output->is_writing = false;
    pthread_cond_broadcast(&output->wrote);
}

static bool has_spare(cut_output *output, size_t bytes) {
    if (output->spares.count > 0) return true;
    if (!cut_spill_reserve(output->spill, bytes)) return false;
    output->reserved_bytes += bytes;
    CUT_PUSH(output->spares, (cut_buffer){0});
    return true;
}

static cut_status park(cut_output *output, size_t task, cut_buffer *bytes, cut_error *err) {
    cut_parked_bytes parked = {0};
    cut_status status = CUT_OK;
    if (has_spare(output, bytes->size)) {
        parked.buffer = *bytes;
        *bytes = output->spares.items[--output->spares.count];
    } else {
        status = cut_spill_put(output->spill, cut_bytes_of(bytes), &parked.spilled, err);
    }
    if (status == CUT_OK) CUT_PUSH(output->tasks[task].parked, parked);
    bytes->size = 0;
    return status;
}

/* A slow consumer holds the work back, so that its rows fill neither the memory nor a file. */
static bool must_wait(cut_output *output, size_t task, size_t bytes) {
    return bytes > 0 && output->is_writing &&
           (task > output->turn + output->threads || !has_spare(output, bytes));
}

static cut_status give(cut_output *output, size_t task, cut_buffer *bytes, bool is_last,
                       cut_error *err) {
    while (must_wait(output, task, bytes->size)) pthread_cond_wait(&output->wrote, &output->lock);
    bool writes = output->status == CUT_OK && !output->is_writing && task == output->turn;
    cut_status status = !writes && bytes->size > 0 && output->status == CUT_OK
                            ? park(output, task, bytes, err)
                            : CUT_OK;
    if (status != CUT_OK) return status;
    output->tasks[task].is_finished = is_last;
    output->fraction += is_last ? output->fraction_per_task : 0;
    if (writes) write_in_turn(output, bytes);
    bytes->size = 0;
    if (output->status != CUT_OK) *err = output->error;
    return output->status;
}

cut_status cut_output_report(cut_output *output, cut_error *err) {
    /* The thread that holds the lock, or writes, reports soon enough. */
    if (pthread_mutex_trylock(&output->lock) != 0) return CUT_OK;
    cut_status status = output->is_writing ? CUT_OK : tell_observer(output, err);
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
    cut_status status = give(output, task, bytes, is_last, err);
    pthread_mutex_unlock(&output->lock);
    return status == CUT_OK ? cut_output_report(output, err) : status;
}

static void drop_parked(cut_output *output, cut_output_task *task) {
    for (size_t i = task->written; i < task->parked.count; i++) {
        cut_parked_bytes *bytes = &task->parked.items[i];
        if (bytes->spilled.size > 0) cut_spill_drop(output->spill, &bytes->spilled);
        cut_buffer_free(&bytes->buffer);
    }
    free(task->parked.items);
}

void cut_output_end(cut_output *output) {
    for (size_t task = 0; task < output->task_count; task++)
        drop_parked(output, &output->tasks[task]);
    free(output->tasks);
    CUT_EACH(spare, output->spares) cut_buffer_free(spare);
    free(output->spares.items);
    output->spares = (__typeof__(output->spares)){0};
    cut_spill_release(output->spill, output->reserved_bytes);
    output->reserved_bytes = 0;
}
