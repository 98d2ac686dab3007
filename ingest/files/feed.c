/* ingest/files/feed.c: the feed of a node whose source is files. It lists them, and reads what is
 * new in each; to follow them, it does so again and again. */
#include "base/timestamp.h"
#include "ingest/files/content.h"
#include "ingest/files/open_file.h"
#include "ingest/source_change.h"

#include "ingest/files/resume.h"
#include <sys/stat.h>
#include <unistd.h>

enum { IDLE_US = 20000, MOST_LISTINGS = 20 };
/* In looks: a table is taken as written once its files have stayed the same for the first of these,
 * or have gone on changing for the second. */
enum { QUIET_LOOKS = 4, MOST_BUSY_LOOKS = 1200 };
/* A file that ends within a record stalls its node after the first of these, since it may have been
 * saved with no last newline. After the second, no writer is taken to have merely paused. */
#define PATIENCE_US (60 * CUT_SECOND_US)
#define FINISHED_US (3600 * CUT_SECOND_US)

typedef struct {
    cut_feed feed;
    const cut_feed_setup *setup;
    cut_decoder decoder;
    cut_avro_schema schema;
    const cut_avro_type *newest;

    /* Of the last listing that differed from the one before. */
    cut_listing files;
    cut_file_work work;
    size_t task;
    int64_t done_bytes, total_bytes;
    cut_arena arena, spare_arena;
    /* Each is a cut_steady_us. The last is 0 unless streams are waiting to be retired. */
    int64_t listed_us, changed_us, replaced_us;

    cut_open_file file;
    cut_kept_files kept;
    cut_source_split split;
} file_feed;

static bool reads_again(const cut_feed_setup *setup) {
    return setup->options.replays || setup->options.retries;
}

static int64_t look_us(const file_feed *self) {
    return (int64_t)self->setup->options.follow_ms * 1000;
}

/* Older Avro files take the defaults and aliases of the given schema, or else of the last file's.
 */
static cut_status find_newest_schema(file_feed *self, cut_error *err) {
    const char *given = cut_settings_find(&self->setup->uri.options, "schema");
    if (given)
        return cut_avro_schema_add_file(
            &self->schema, cut_path_within(self->setup->plan->folder, given, &self->arena),
            &self->newest, err);
    const cut_listed_file *last = self->work.last_file;
    return last && last->format->read_schema
               ? last->format->read_schema(last->path, &self->schema, &self->newest, err)
               : CUT_OK;
}

static cut_status plan_work(file_feed *self, cut_error *err) {
    self->changed_us = self->listed_us;
    self->task = 0;
    self->done_bytes = self->total_bytes = 0;
    cut_kept_files_check(&self->kept, &self->files);
    cut_status status =
        cut_plan_file_work(self->setup, &self->files, &self->arena, &self->work, err);
    if (status == CUT_OK && !self->newest) status = find_newest_schema(self, err);
    CUT_EACH(task, self->work.tasks) self->total_bytes += task->file.bytes;
    if (self->work.replaced.count > 0 && self->replaced_us == 0)
        self->replaced_us = self->listed_us;
    return status;
}

static cut_status list_and_plan(file_feed *self, cut_error *err) {
    self->listed_us = cut_steady_us();
    cut_arena_reset(&self->spare_arena);
    cut_listing files = {0};
    cut_status status = cut_list_files(self->setup, &self->spare_arena, &files, err);
    if (status != CUT_OK || (self->changed_us > 0 && cut_listings_are_equal(&files, &self->files)))
        return status;
    cut_arena earlier = self->arena;
    self->arena = self->spare_arena;
    self->spare_arena = earlier;
    self->files = files;
    return plan_work(self, err);
}

static cut_status look(file_feed *self, cut_error *err) {
    for (int listing = 0; listing < MOST_LISTINGS; listing++) {
        cut_status status = list_and_plan(self, err);
        if (status != CUT_OK || !self->work.is_outdated) return status;
        self->changed_us = 0;
    }
    return CUT_FAIL(err, CUT_IO,
                    "the files of %s keep being replaced while they are compared; run again once "
                    "their writer is done",
                    self->setup->uri.path);
}

static void save_progress(const file_feed *self, cut_file_task *task, bool is_done) {
    const cut_open_file *file = &self->file;
    cut_file_progress *progress = &task->progress;
    task->is_unfinished = is_done && cut_input_has_unused_bytes(file->input);
    progress->used = cut_input_used(file->input);
    progress->changed_ns = is_done && !task->is_unfinished ? task->file.changed_ns : 0;
    progress->records += file->records;
    if (file->last_record != 0) progress->last_record = file->last_record;
    cut_stream *stream = &self->setup->streams->items[task->stream];
    stream->changed |= stream->next != file->next;
    stream->next = file->next;
    cut_file_progress_save(progress, stream);
}

/* Where records replace each other a file may be rewritten, which only all of its bytes can show.
 * One with no record yet may still lack its header. */
static void end_task(file_feed *self, cut_file_task *task) {
    cut_open_file *file = &self->file;
    task->first = task->is_unfinished ? file->next : task->end;
    if (cut_input_is_followed(file->input) && cut_input_can_go_on(file->input) &&
        !cut_node_replaces(self->setup->node) && file->next > 0)
        cut_kept_files_add(&self->kept, file, task->file.path);
    cut_open_file_free(file);
    self->done_bytes += task->file.bytes;
    self->task++;
}

/* Whether the file that was just opened is not the one that the task was planned for, as when a log
 * was rotated in between. */
static bool is_other_file(const file_feed *self, const cut_file_task *task) {
    struct stat about;
    if (stat(task->file.path, &about) != 0) return !self->file.input;
    bool is_untouched =
        about.st_ctim.tv_sec * 1000000000 + about.st_ctim.tv_nsec == task->file.changed_ns;
    return !is_untouched && self->file.input &&
           (about.st_size < task->file.bytes ||
            cut_hash_head(self->setup, &task->file, self->file.input) != task->progress.head);
}

static cut_status plan_again(file_feed *self, const cut_file_task *task, cut_error *err) {
    if (reads_again(self->setup))
        return CUT_FAIL(err, CUT_IO, "%s changed while it was being read; run again",
                        task->file.path);
    cut_open_file_free(&self->file);
    self->changed_us = 0;
    return look(self, err);
}

static cut_status read_task(file_feed *self, cut_file_task *task, cut_error *err) {
    const cut_feed_setup *setup = self->setup;
    cut_open_file *file = &self->file;
    cut_status status = CUT_OK;
    if (!file->input && !cut_kept_files_take(&self->kept, task, file)) {
        status = cut_open_file_start(setup, task, &self->decoder, self->newest, file, err);
        if (is_other_file(self, task)) return plan_again(self, task, err);
    }
    bool is_done = false;
    if (status == CUT_OK) status = cut_open_file_read(setup, task, file, &is_done, err);
    if (status != CUT_OK) return status;
    if (!reads_again(setup)) save_progress(self, task, is_done);
    int64_t read_bytes = self->done_bytes + cut_input_offset(file->input);
    self->feed.fraction = (double)read_bytes / (double)(self->total_bytes + 1);
    self->split.lag = CUT_MAX(self->total_bytes - read_bytes, 0);
    if (is_done) end_task(self, task);
    return CUT_OK;
}

static bool is_quiet(const file_feed *self) {
    return self->listed_us - self->changed_us >= QUIET_LOOKS * look_us(self);
}

/* Goes back to a followed file that ends within a record, if it is time to take that as its end. A
 * table's last line can be read early, since the table is read again if that line grows. */
static cut_status finish_a_file(file_feed *self, cut_error *err) {
    const cut_file_task *overdue = NULL;
    CUT_EACH(task, self->work.tasks) {
        if (!task->is_unfinished || task->file.is_finished) continue;
        int64_t age_us = cut_now_us() - task->file.written_us;
        bool is_table = cut_node_is_snapshot(self->setup->node);
        task->file.is_finished =
            age_us >= FINISHED_US || (is_table && (age_us >= PATIENCE_US || is_quiet(self)));
        if (task->file.is_finished) {
            self->task = (size_t)(task - self->work.tasks.items);
            self->done_bytes = self->total_bytes - task->file.bytes;
            return CUT_OK;
        }
        if (age_us >= PATIENCE_US) overdue = task;
    }
    if (!overdue) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s ends within a record, and has not grown for a minute; if it is complete, "
                    "end it with a newline, and if it is damaged or cut off, copy it again",
                    overdue->file.path);
}

/* A table's old rows stay until the new ones are all there, so that none is missing for a while. */
static void retire_replaced(file_feed *self) {
    if (!is_quiet(self) && self->listed_us - self->replaced_us < MOST_BUSY_LOOKS * look_us(self))
        return;
    CUT_EACH(index, self->work.replaced) {
        cut_stream *stream = &self->setup->streams->items[*index];
        stream->is_retired = stream->changed = true;
    }
    self->work.replaced.count = 0;
    self->replaced_us = 0;
}

/* A folder that was empty may turn out to be a connector's. */
static bool has_become_columnar(const file_feed *self) {
    const cut_feed_setup *setup = self->setup;
    return self->files.count == 0 && !cut_settings_find(&setup->uri.options, "format") &&
           cut_columnar_format_within(setup->uri.path, setup->plan->folder);
}

static cut_file_task *next_task(file_feed *self) {
    for (; self->task < self->work.tasks.count; self->task++) {
        cut_file_task *task = &self->work.tasks.items[self->task];
        if (task->first < task->end) return task;
    }
    return NULL;
}

static cut_status read_batch(cut_feed *feed, cut_error *err) {
    file_feed *self = (file_feed *)feed;
    cut_status status = next_task(self) || look_us(self) == 0 ? CUT_OK : finish_a_file(self, err);
    if (status != CUT_OK) return status;
    if (next_task(self)) return read_task(self, next_task(self), err);
    retire_replaced(self);
    feed->at_end = look_us(self) == 0;
    if (feed->at_end) return CUT_OK;
    bool was_caught_up = self->split.caught_up_us == self->listed_us;
    self->split = (cut_source_split){.stream = -1, .caught_up_us = self->listed_us};
    if (cut_steady_us() - self->listed_us >= look_us(self)) {
        feed->at_end = has_become_columnar(self);
        return feed->at_end ? CUT_OK : look(self, err);
    }
    if (was_caught_up) usleep(IDLE_US);
    return CUT_OK;
}

static void free_feed(cut_feed *feed) {
    file_feed *self = (file_feed *)feed;
    cut_open_file_free(&self->file);
    cut_kept_files_free(&self->kept);
    cut_decoder_free(&self->decoder);
    cut_avro_schema_free(&self->schema);
    cut_arena_free(&self->arena);
    cut_arena_free(&self->spare_arena);
    free(self);
}

static cut_status check_options(const cut_feed_setup *setup, cut_error *err) {
    static const char *const names[] = {"format", "encoding", "schema", CUT_TEXT_OPTION_NAMES,
                                        NULL};
    CUT_EACH(field, setup->node->source.fields) {
        if (cut_field_is_in_value(field) || field->origin == CUT_FROM_ENVELOPE) continue;
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the column %s is a part of a Kafka message, which a file does not have; "
                        "remove its `path`",
                        field->name);
    }
    cut_status status = cut_uri_allow(&setup->uri, names, err);
    return status == CUT_OK ? cut_apply_decimal_option(setup, err) : status;
}

cut_status cut_files_open(const cut_feed_setup *setup, cut_feed **out, cut_error *err) {
    file_feed *self = cut_alloc(1, sizeof *self);
    *self =
        (file_feed){.feed = {.read = read_batch, .free = free_feed, .splits = {&self->split, 1, 1}},
                    .setup = setup,
                    .split.stream = -1};
    *out = &self->feed;
    cut_decoder_init(&self->decoder, setup->records);
    cut_status status = check_options(setup, err);
    if (status == CUT_OK) status = cut_check_source_kind(setup, CUT_SOURCE_FILES, err);
    return status == CUT_OK ? look(self, err) : status;
}
