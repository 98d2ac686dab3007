#include "service/log/served_log.h"

#include "base/file.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/timestamp.h"
#include "engine/output/guard.h"
#include "engine/served/erasure.h"
#include "engine/served/files.h"
#include "engine/served/lines.h"
#include "service/log/log_file.h"
#include "service/log/recent_erasures.h"

#include <unistd.h>

#define WRITE_EVERY_US (CUT_SECOND_US / 20)
#define DELETE_EVERY_US (60 * CUT_SECOND_US)
/* The queue takes at most this part of the memory budget, and so do the lines being written. It
 * takes at most the same part of the log's size, so that no file outgrows its share. */
enum { QUEUES_PER_BUDGET = 32, QUEUES_PER_LOG = 8, LARGEST_QUEUE_BYTES = 64 << 20 };

/* Lines that start with a commit, so that a file may begin with them. */
typedef struct {
    cut_buffer lines;
    int64_t rows;
    uint64_t sequence;     /* Of the view of the last commit in it. */
    int64_t least_journal; /* Of its rows, in a group. */
} queued_lines;

struct cut_served_log {
    const cut_plan *plan;
    cut_slice *sample; /* NULL for all. */
    size_t most_queued_bytes;
    cut_log_counts *counts;
    cut_thread thread;
    cut_arena arena;

    pthread_mutex_t queue_lock; /* It is never held while a disk is waited for. */
    queued_lines queue;
    int64_t overflow;        /* Rows that were not queued, since the queue was last taken. */
    uint64_t first_sequence; /* Earlier views have rows that are now erased. */
    cut_bytes *commits;      /* In a group, each shard's last in the queue, as in commit_arena. */
    cut_arena commit_arena;

    pthread_mutex_t file_lock; /* For the rest. */
    cut_log_appender appender;
    queued_lines taken;
    int64_t untold_drops;         /* That no line of the log tells of yet. */
    cut_recent_erasures erasures; /* This and the rest only in a group. */
    const char *mark;
    int64_t timeout_us;
};

cut_served_log *cut_served_log_new(const cut_plan *plan, size_t budget_bytes,
                                   cut_log_counts *counts) {
    if (!plan->log.folder) return NULL;
    cut_served_log *log = cut_alloc(1, sizeof *log);
    size_t most_bytes =
        CUT_MIN(budget_bytes / QUEUES_PER_BUDGET, (size_t)plan->log.most_bytes / QUEUES_PER_LOG);
    *log = (cut_served_log){
        .plan = plan,
        .most_queued_bytes = CUT_MIN(most_bytes, LARGEST_QUEUE_BYTES),
        .counts = counts,
        .queue_lock = PTHREAD_MUTEX_INITIALIZER,
        .file_lock = PTHREAD_MUTEX_INITIALIZER,
        .appender = {.spec = &plan->log, .sharers = plan->group.uri ? plan->group.shards : 0}};
    if (plan->log.percent < 100)
        CUT_ASSERT(cut_slice_of_percent(plan->log.percent, &log->sample, &(cut_error){0}) ==
                   CUT_OK);
    return log;
}

/* In a group, where one of a lookup's lines ends. */
typedef struct {
    size_t end;
    const cut_answering_commit *commit;
} group_line;

/* One lookup's lines, on their way to the queue. */
typedef struct {
    const cut_served_log *log;
    const cut_lookup *lookup;
    cut_buffer lines, request;
    int64_t rows;
    CUT_LIST(group_line) group_lines;
    cut_arena arena;
} lookup_lines;

/* False for a request that has none. */
static bool find_key(lookup_lines *at, size_t index, cut_cell *out) {
    const cut_plan *plan = at->log->plan;
    if (!at->lookup->requests)
        return cut_plan_parse_key(plan, cut_bytes_of_text(at->lookup->keys.items[index]),
                                  &at->arena, out, &(cut_error){0}) == CUT_OK;
    const cut_column *keys = cut_batch_column(at->lookup->requests, cut_plan_parent(plan)->key.id);
    *out = keys->cells[index];
    return !cut_is_null(keys, index);
}

/* The percent is a slice of keys, so a key is logged always or never. A request with no key goes by
 * its values. */
static void add_line(lookup_lines *at, size_t index, cut_served_row row) {
    const cut_plan *plan = at->log->plan;
    const cut_slice *sample = at->log->sample;
    cut_type type = cut_plan_type(plan, cut_plan_parent(plan)->key.id);
    cut_cell key;
    bool has_key = find_key(at, index, &key);
    if (has_key && !cut_slice_holds(sample, type, key)) return;
    char room[CUT_VALUE_TEXT_BYTES];
    if (has_key) row.key = cut_value_text(type, key, room);
    const cut_batch *requests = at->lookup->requests;
    if (requests) {
        at->request.size = 0;
        cut_write_request(plan, requests, index, &at->request);
        row.request = cut_bytes_of(&at->request);
        row.cut_us =
            cut_batch_column(requests, cut_plan_parent(plan)->date_key)->cells[index].integer;
    }
    if (!has_key && sample) {
        key.string = cut_string_new(&at->arena, row.request.bytes, row.request.size);
        if (!cut_slice_holds(sample, CUT_STRING, key)) return;
    }
    cut_write_served_line(&row, &at->lines);
    at->rows++;
}

static void enqueue(cut_served_log *log, const cut_store *store, const lookup_lines *added) {
    uint64_t sequence = cut_store_sequence(store);
    queued_lines *queue = &log->queue;
    pthread_mutex_lock(&log->queue_lock);
    if (queue->lines.size >= log->most_queued_bytes || sequence < log->first_sequence) {
        log->overflow += added->rows;
        log->counts->dropped_rows += added->rows;
    } else {
        if (queue->rows == 0 || queue->sequence != sequence)
            cut_write_commit_line(store, &queue->lines);
        cut_buffer_add(&queue->lines, added->lines.bytes, added->lines.size);
        queue->rows += added->rows;
        queue->sequence = sequence;
    }
    pthread_mutex_unlock(&log->queue_lock);
}

/* The queue's lock is held. */
static void add_commit_unless_last(cut_served_log *log, const cut_answering_commit *commit) {
    queued_lines *queue = &log->queue;
    if (queue->rows == 0) {
        cut_arena_reset(&log->commit_arena);
        log->commits = CUT_ZEROED(&log->commit_arena, cut_bytes, log->plan->group.shards);
        queue->least_journal = INT64_MAX;
    }
    queue->least_journal = CUT_MIN(queue->least_journal, commit->journal);
    cut_bytes line = commit->line;
    if (cut_bytes_equal(log->commits[commit->shard], line)) return;
    log->commits[commit->shard] =
        (cut_bytes){cut_arena_copy(&log->commit_arena, line.bytes, line.size), line.size};
    cut_buffer_add(&queue->lines, line.bytes, line.size);
}

static void enqueue_in_group(cut_served_log *log, const lookup_lines *added) {
    queued_lines *queue = &log->queue;
    pthread_mutex_lock(&log->queue_lock);
    bool is_full = queue->lines.size >= log->most_queued_bytes;
    size_t first = 0;
    CUT_EACH(line, added->group_lines) {
        if (is_full || line->commit->line.size == 0) {
            log->overflow++;
            log->counts->dropped_rows++;
        } else {
            add_commit_unless_last(log, line->commit);
            cut_buffer_add(&queue->lines, added->lines.bytes + first, line->end - first);
            queue->rows++;
        }
        first = line->end;
    }
    pthread_mutex_unlock(&log->queue_lock);
}

void cut_served_log_add(cut_served_log *log, const cut_store *store, const cut_lookup *lookup,
                        const char *answer, const cut_answer_part *parts) {
    enum { USUAL_EXTRA_BYTES = 512 };
    lookup_lines at = {.log = log, .lookup = lookup};
    cut_served_row row = {.served_us = cut_now_us(),
                          .role = lookup->role,
                          .columns = lookup->columns,
                          .is_of_group = log->mark != NULL};
    for (size_t i = 0; i < cut_lookup_count(lookup); i++) {
        size_t size = parts[i].end - parts[i].first;
        row.rows = (cut_bytes){answer + parts[i].first, size - (size > 0)};
        row.cut_us = size > 0 ? parts[i].cut_us : lookup->cut_us;
        cut_buffer_room(&at.lines, size + USUAL_EXTRA_BYTES);
        row.shard = parts[i].commit.shard;
        row.journal = parts[i].commit.journal;
        add_line(&at, i, row);
        if (row.is_of_group && (size_t)at.rows > at.group_lines.count)
            CUT_ARENA_PUSH(&at.arena, at.group_lines,
                           (group_line){at.lines.size, &parts[i].commit});
    }
    if (at.rows > 0) row.is_of_group ? enqueue_in_group(log, &at) : enqueue(log, store, &at);
    cut_buffer_free(&at.lines);
    cut_buffer_free(&at.request);
    cut_arena_free(&at.arena);
}

static void note_fault(cut_served_log *log, cut_status status, const cut_error *err) {
    if (status == CUT_OK) return;
    log->counts->faults++;
    cut_log(CUT_LOG_ERROR, "served_log_failed", NULL,
            "%s; lookups go on, and the log of served rows lacks some of them", err->message);
}

static int64_t take_queue(cut_served_log *log) {
    queued_lines empty = {.lines = log->taken.lines};
    empty.lines.size = 0;
    pthread_mutex_lock(&log->queue_lock);
    log->taken = log->queue;
    log->queue = empty;
    int64_t overflow = log->overflow;
    log->overflow = 0;
    pthread_mutex_unlock(&log->queue_lock);
    return overflow;
}

/* Returns how many rows it has dropped. An erasure may have ended without a worker that was frozen,
 * so that writes nothing from before. */
static int64_t withhold_erased(cut_served_log *log, bool was_frozen) {
    queued_lines *taken = &log->taken;
    if (taken->rows == 0) return 0;
    int64_t dropped = was_frozen ? taken->rows
                                 : cut_recent_erasures_apply(&log->erasures, log->plan,
                                                             taken->least_journal, &taken->lines);
    if (was_frozen) taken->lines.size = 0;
    taken->rows -= dropped;
    log->counts->dropped_rows += dropped;
    return dropped;
}

/* The file's lock is held. */
static void write_queue(cut_served_log *log, bool was_frozen) {
    int64_t overflow = take_queue(log);
    if (overflow > 0)
        cut_log(CUT_LOG_WARNING, "served_rows_dropped", NULL,
                "rows were served faster than they could be logged, so the log lacks some; lower "
                "its `percent`, or give it more `megabytes` or a faster disk");
    if (log->mark) overflow += withhold_erased(log, was_frozen);
    log->untold_drops += overflow;
    queued_lines *taken = &log->taken;
    if (taken->rows + overflow == 0) return;
    if (log->untold_drops > 0) cut_write_dropped_line(log->untold_drops, &taken->lines);
    cut_error err;
    cut_status status =
        cut_log_append(&log->appender, cut_bytes_of(&taken->lines), cut_now_us(), &err);
    log->untold_drops = status == CUT_OK ? 0 : log->untold_drops + taken->rows;
    *(status == CUT_OK ? &log->counts->rows : &log->counts->dropped_rows) += taken->rows;
    note_fault(log, status, &err);
}

/* Someone may have emptied the folder. */
static cut_status leave_mark(const cut_served_log *log, cut_error *err) {
    if (!log->mark || access(log->mark, F_OK) == 0) return CUT_OK;
    cut_status status = cut_make_folders(log->appender.folder, err);
    return status == CUT_OK ? cut_file_save(log->mark, cut_bytes_of_text(""), err) : status;
}

static void *write_until_stopped(void *context) {
    cut_served_log *log = context;
    int64_t nap_us = cut_steady_us();
    for (int64_t due_us = 0; cut_thread_nap(&log->thread, WRITE_EVERY_US);
         nap_us = cut_steady_us()) {
        bool was_frozen = cut_steady_us() - nap_us > log->timeout_us;
        pthread_mutex_lock(&log->file_lock);
        write_queue(log, was_frozen);
        if (cut_steady_us() >= due_us) {
            due_us = cut_steady_us() + CUT_MIN(DELETE_EVERY_US, log->plan->log.keep_us);
            cut_error err;
            note_fault(log, cut_log_delete_old_files(&log->appender, cut_now_us(), &err), &err);
            note_fault(log, leave_mark(log, &err), &err);
        }
        pthread_mutex_unlock(&log->file_lock);
    }
    return NULL;
}

/* The guard passes a folder that is there, since exports never write into one. So it is asked about
 * a file in it. */
static cut_status prepare_folder(const cut_plan *plan, cut_arena *arena, const char **out,
                                 cut_error *err) {
    const char *folder = NULL;
    cut_status status = cut_log_folder(plan, arena, &folder, err);
    if (status != CUT_OK) return status;
    const char *file =
        cut_arena_printf(arena, "%s/%s", folder, cut_log_file_name_at(cut_now_us()).text);
    cut_output_place place = {cut_address_of_path(file), NULL};
    place.address.shown = folder;
    status = cut_guard_data(&place, plan, NULL, err);
    if (status == CUT_OK) status = cut_make_folders(folder, err);
    if (status != CUT_OK) cut_error_prefix(err, "%s:%d: log", plan->path, plan->log.line);
    if (status == CUT_OK) *out = folder;
    return status;
}

cut_status cut_served_log_check(const cut_plan *plan, cut_error *err) {
    cut_arena arena = {0};
    cut_status status = prepare_folder(plan, &arena, &(const char *){NULL}, err);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_served_log_start(cut_served_log *log, cut_error *err) {
    cut_status status =
        log->mark ? CUT_OK : prepare_folder(log->plan, &log->arena, &log->appender.folder, err);
    if (status != CUT_OK || log->thread.is_running) return status;
    return cut_thread_start(&log->thread, "served log", write_until_stopped, log, err);
}

/* The file's lock is held. */
static void write_and_end_file(cut_served_log *log) {
    if (!log->appender.folder) return;
    write_queue(log, false);
    cut_error err;
    note_fault(log, cut_log_end_file(&log->appender, &err), &err);
}

cut_status cut_served_log_erase(cut_served_log *log, const cut_store *store, cut_erasure *what,
                                cut_buffer *report, cut_error *err) {
    pthread_mutex_lock(&log->queue_lock);
    log->first_sequence = cut_store_sequence(store);
    pthread_mutex_unlock(&log->queue_lock);
    pthread_mutex_lock(&log->file_lock);
    write_and_end_file(log);
    cut_status status = cut_erase_from_log(log->plan, what, report, err);
    pthread_mutex_unlock(&log->file_lock);
    return status;
}

cut_status cut_served_log_join(cut_served_log *log, const char *url, int64_t timeout_us,
                               cut_error *err) {
    cut_status status = prepare_folder(log->plan, &log->arena, &log->appender.folder, err);
    if (status != CUT_OK) return status;
    log->mark = cut_log_mark_of_worker(log->appender.folder, url, &log->arena);
    log->timeout_us = timeout_us;
    return leave_mark(log, err);
}

void cut_served_log_erase_in_group(cut_served_log *log, cut_erasure *what, int64_t offset) {
    pthread_mutex_lock(&log->file_lock);
    cut_recent_erasures_add(&log->erasures, what, offset);
    write_and_end_file(log);
    pthread_mutex_unlock(&log->file_lock);
    cut_error err;
    cut_group_erasure erasure = {log->plan, what, offset};
    note_fault(log, cut_erase_from_group_log(erasure, NULL, &err), &err);
}

void cut_served_log_require_erasure(cut_served_log *log, int64_t offset) {
    pthread_mutex_lock(&log->file_lock);
    log->erasures.unknown_end = CUT_MAX(log->erasures.unknown_end, offset + 1);
    pthread_mutex_unlock(&log->file_lock);
}

void cut_served_log_free(cut_served_log *log) {
    if (!log) return;
    cut_thread_stop(&log->thread);
    write_and_end_file(log);
    cut_buffer_free(&log->queue.lines);
    cut_buffer_free(&log->taken.lines);
    cut_slice_free(log->sample);
    cut_recent_erasures_clear(&log->erasures);
    cut_arena_free(&log->commit_arena);
    cut_arena_free(&log->arena);
    free(log);
}
