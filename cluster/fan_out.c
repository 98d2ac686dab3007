#include "cluster/fan_out.h"

#include "base/file.h"
#include "base/parallel.h"
#include "cluster/frames.h"
#include "cluster/packed_rows.h"
#include "cluster/report.h"

#include <unistd.h>

enum { THREADS_PER_WORKER = 4, MOST_THREADS = 64 };

static void warn_once(void *context, const char *message) {
    cut_shared_observer *shared = context;
    pthread_mutex_lock(&shared->lock);
    if (!json_object_get(shared->warned, message)) cut_warn(shared->inner, "%s", message);
    json_object_set_new_nocheck(shared->warned, message, json_true());
    pthread_mutex_unlock(&shared->lock);
}

static bool goes_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)rows;
    cut_shared_observer *shared = context;
    cut_error ignored;
    pthread_mutex_lock(&shared->lock);
    if (cut_progress(shared->inner, activity, shared->rows, fraction, &ignored) == CUT_CANCELLED)
        shared->is_stopped = true;
    pthread_mutex_unlock(&shared->lock);
    return !shared->is_stopped;
}

void cut_shared_observer_open(cut_shared_observer *shared, const cut_observer *inner) {
    *shared = (cut_shared_observer){{shared, warn_once, goes_on},
                                    inner,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .warned = json_object()};
}

void cut_shared_observer_close(cut_shared_observer *shared) { json_decref(shared->warned); }

size_t cut_fan_threads(const cut_shard_map *shard_map) {
    json_t *workers = json_object();
    size_t shards = json_array_size(shard_map->reports);
    for (size_t i = 0; i < shards; i++)
        json_object_set_new(
            workers, cut_report_text(json_array_get(shard_map->reports, i), "worker"), json_true());
    size_t threads = CUT_MIN(THREADS_PER_WORKER * json_object_size(workers), MOST_THREADS);
    json_decref(workers);
    return CUT_MIN(threads, shards);
}

typedef struct {
    uint32_t shard;
    const char *owner;
} needed_shard;

typedef struct {
    const cut_fan *fan;
    CUT_LIST(needed_shard) needed;
    cut_shared_observer shared;
    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t has_turned;
    size_t turn;
    cut_status failure; /* The first, which the others only follow from. */
    cut_error message;
} fanning;

static cut_status take_frame(fanning *at, uint64_t kind, cut_buffer *frame, const char *owner,
                             cut_error *err) {
    if (kind == CUT_FRAME_WARNING) cut_warn(&at->shared.observer, "%s", cut_buffer_text(frame));
    cut_frame_note(kind, cut_bytes_of(frame), at->fan->outcome);
    const cut_piece_consumer *pieces = &at->fan->pieces;
    if (kind == CUT_FRAME_BYTES && pieces->take)
        return pieces->take(pieces->context, cut_bytes_of(frame), err);
    if (kind != CUT_FRAME_ROWS || !at->fan->visit) return CUT_OK;
    cut_arena arena = {0};
    cut_wire wire = {.rest = cut_bytes_of(frame)};
    cut_batch rows = cut_wire_rows(&wire, &at->fan->shape, &arena);
    at->shared.rows += (int64_t)rows.rows;
    cut_status status = wire.damaged || wire.rest.size > 0
                            ? cut_frames_are_cut_short(owner, err)
                            : at->fan->visit(at->fan->context, &rows, err);
    cut_arena_free(&arena);
    return status == CUT_OK ? cut_progress(&at->shared.observer, "gathering", 0, -1, err) : status;
}

static bool read_frame(int file, off_t *offset, off_t end, cut_frame_head *head,
                       cut_buffer *frame) {
    if (pread(file, head, sizeof *head, *offset) != sizeof *head) return false;
    *offset += (off_t)sizeof *head;
    if (head->size > (uint64_t)(end - *offset)) return false;
    frame->size = 0;
    ssize_t size = pread(file, cut_buffer_room(frame, head->size + 1), head->size, *offset);
    frame->size = head->size;
    *offset += (off_t)head->size;
    return size == (ssize_t)head->size;
}

static cut_status take_answer(fanning *at, int file, const char *owner, cut_error *err) {
    off_t end = lseek(file, 0, SEEK_END);
    cut_buffer frame = {0};
    cut_frame_head head = {.kind = CUT_FRAME_ALIVE};
    cut_status status = CUT_OK;
    for (off_t offset = 0; status == CUT_OK && head.kind != CUT_FRAME_END;)
        status = read_frame(file, &offset, end, &head, &frame)
                     ? take_frame(at, head.kind, &frame, owner, err)
                     : cut_frames_are_cut_short(owner, err);
    if (status == CUT_OK) status = cut_frame_outcome(cut_bytes_of(&frame), err);
    cut_buffer_free(&frame);
    return status;
}

static cut_status wait_for_turn(fanning *at, size_t task) {
    pthread_mutex_lock(&at->lock);
    while (at->turn != task && at->failure == CUT_OK) pthread_cond_wait(&at->has_turned, &at->lock);
    cut_status status = at->failure;
    pthread_mutex_unlock(&at->lock);
    return status;
}

static void end_turn(fanning *at, cut_status status, const cut_error *err) {
    pthread_mutex_lock(&at->lock);
    if (status != CUT_OK && at->failure == CUT_OK) {
        at->failure = status;
        at->message = *err;
        at->shared.is_stopped = true;
    }
    at->turn++;
    pthread_cond_broadcast(&at->has_turned);
    pthread_mutex_unlock(&at->lock);
}

static cut_status ask_shard(void *context, size_t thread, size_t task, cut_error *err) {
    (void)thread;
    fanning *at = context;
    needed_shard needed = at->needed.items[task];
    cut_question question = {needed.owner, CUT_ROWS_PATH,
                             cut_bytes_of(&at->fan->questions[needed.shard]), &at->shared.observer,
                             .file = -1};
    cut_status status = cut_file_open_temporary(&question.file, err);
    if (status == CUT_OK) status = cut_peers_ask(at->fan->shard_map->peers, &question, err);
    if (status == CUT_IO && needed.shard < at->fan->shard_map->plan->group.shards)
        cut_error_prefix(err, "shard %u is missing", needed.shard);
    if (status == CUT_OK) status = wait_for_turn(at, task);
    if (status == CUT_OK) status = take_answer(at, question.file, needed.owner, err);
    if (question.file >= 0) close(question.file);
    end_turn(at, status, err);
    return status;
}

cut_status cut_fan_out(const cut_fan *fan, cut_error *err) {
    fanning at = {
        .fan = fan, .lock = PTHREAD_MUTEX_INITIALIZER, .has_turned = PTHREAD_COND_INITIALIZER};
    cut_status status = CUT_OK;
    for (uint32_t shard = 0; status == CUT_OK && shard <= json_array_size(fan->shard_map->reports);
         shard++) {
        if (fan->questions[shard].size == 0) continue;
        const char *owner = NULL;
        status = cut_shard_map_owner(fan->shard_map, shard, fan->need, &owner, err);
        CUT_PUSH(at.needed, (needed_shard){shard, owner});
    }
    cut_shared_observer_open(&at.shared, fan->observer);
    if (status == CUT_OK)
        status =
            cut_parallel_run(cut_fan_threads(fan->shard_map), at.needed.count, ask_shard, &at, err);
    if (at.failure != CUT_OK) *err = at.message;
    cut_shared_observer_close(&at.shared);
    free(at.needed.items);
    return at.failure != CUT_OK ? at.failure : status;
}

cut_status cut_ask_stores(const cut_shard_map *shard_map, const cut_common_question *question,
                          cut_error *err) {
    size_t stores = shard_map->plan->group.shards + 1;
    cut_buffer *questions = cut_alloc(stores, sizeof *questions);
    for (cut_part_head head = question->head; head.store < question->head.store + question->count;
         head.store++) {
        cut_wire_add_part_head(&questions[head.store], shard_map->plan, head);
        cut_buffer_add(&questions[head.store], question->body.bytes, question->body.size);
    }
    cut_status status =
        cut_fan_out(&(cut_fan){shard_map, questions, .observer = question->observer,
                               .need = question->head.need, .outcome = question->outcome,
                               .pieces = question->answers},
                    err);
    for (size_t i = 0; i < stores; i++) cut_buffer_free(&questions[i]);
    free(questions);
    return status;
}
