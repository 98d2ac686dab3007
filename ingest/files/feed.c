/* ingest/files/feed.c: the feed of a node whose source is files. */
#include "ingest/files/format.h"
#include "ingest/files/resume.h"

typedef struct {
    cut_feed feed;
    const cut_feed_setup *setup;
    cut_decoder decoder;
    cut_avro_schema schema;
    const cut_avro_type *newest;
    cut_file_tasks tasks;
    size_t task;
    cut_input *input;
    cut_file_reader *reader;
    int64_t next; /* The position after the last record that was read. */
    int64_t done_bytes, total_bytes;
    cut_arena arena;
} file_feed;

static void close_file(file_feed *self) {
    if (self->reader) self->reader->free(self->reader);
    cut_input_free(self->input);
    self->reader = NULL;
    self->input = NULL;
}

static cut_status open_file(file_feed *self, const cut_file_task *task, cut_error *err) {
    self->next = task->first;
    cut_status status =
        cut_input_open(task->file.path, cut_settings_find(&self->setup->uri.options, "encoding"),
                       &self->input, err);
    if (status != CUT_OK) return status;
    switch (task->file.format) {
    case CUT_FILE_CSV:
        return cut_csv_reader_open(self->input, self->setup->records, &self->reader, err);
    case CUT_FILE_JSON_LINES:
        return cut_json_lines_open(self->input, &self->decoder, &self->reader, err);
    default:
        return cut_avro_container_open(self->input, &self->decoder, self->newest, &self->reader,
                                       err);
    }
}

static cut_status read_records(file_feed *self, const cut_file_task *task, bool *is_done,
                               cut_error *err) {
    cut_records *records = self->setup->records;
    while (!cut_records_are_full(records)) {
        int64_t position = 0;
        cut_raw_record raw = {0};
        *is_done = self->next >= task->end;
        cut_status status =
            *is_done ? CUT_OK : self->reader->next(self->reader, &position, &raw.value, err);
        *is_done = position == 0;
        if (status != CUT_OK || *is_done) return status;
        if (position < task->first) continue;
        self->reader->decode(self->reader);
        if (records->quarantines)
            raw.value.bytes =
                cut_arena_copy(&records->rows.strings, raw.value.bytes, raw.value.size);
        cut_records_end(records, task->stream, position, raw);
        self->next = position + 1;
    }
    return CUT_OK;
}

static cut_status read_batch(cut_feed *feed, cut_error *err) {
    file_feed *self = (file_feed *)feed;
    feed->at_end = self->task == self->tasks.count;
    if (feed->at_end) return CUT_OK;
    const cut_file_task *task = &self->tasks.items[self->task];
    bool is_done = false;
    cut_status status = self->input ? CUT_OK : open_file(self, task, err);
    if (status == CUT_OK) status = read_records(self, task, &is_done, err);
    if (status != CUT_OK) return status;
    if (!self->setup->options.replays)
        cut_file_task_advance(task, self->setup->streams, self->next, cut_input_used(self->input),
                              is_done);
    feed->fraction = (double)(self->done_bytes + cut_input_offset(self->input)) /
                     (double)(self->total_bytes + 1);
    if (is_done) {
        close_file(self);
        self->done_bytes += task->file.bytes;
        self->task++;
    }
    return CUT_OK;
}

static void free_feed(cut_feed *feed) {
    file_feed *self = (file_feed *)feed;
    close_file(self);
    cut_decoder_free(&self->decoder);
    cut_avro_schema_free(&self->schema);
    cut_arena_free(&self->arena);
    free(self);
}

static cut_status check_options(const cut_feed_setup *setup, cut_error *err) {
    static const char *const names[] = {"format", "encoding", "decimal", "schema", NULL};
    static const char *const decimals[] = {"point", "comma", NULL};
    CUT_EACH(field, setup->node->source.fields) {
        if (field->origin == CUT_FROM_VALUE || field->origin == CUT_FROM_ENVELOPE) continue;
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the column %s is a part of a Kafka message, which a file does not have; "
                        "remove its `path`",
                        field->name);
    }
    int decimal = 0;
    cut_status status = cut_uri_allow(&setup->uri, names, err);
    if (status == CUT_OK) status = cut_uri_choose(&setup->uri, "decimal", decimals, &decimal, err);
    setup->records->has_decimal_comma = decimal == 1;
    return status;
}

/* Older Avro files take the defaults and aliases of the given schema, or else of the last file's.
 */
static cut_status find_newest_schema(file_feed *self, const cut_listing *files, cut_error *err) {
    const char *given = cut_settings_find(&self->setup->uri.options, "schema");
    if (given)
        return cut_avro_schema_add_file(
            &self->schema, cut_path_within(self->setup->plan->folder, given, &self->arena),
            &self->newest, err);
    const cut_listed_file *last = &files->items[files->count - 1];
    return last->format == CUT_FILE_AVRO
               ? cut_avro_container_schema(last->path, &self->schema, &self->newest, err)
               : CUT_OK;
}

cut_status cut_files_open(const cut_feed_setup *setup, cut_feed **out, cut_error *err) {
    file_feed *self = cut_alloc(1, sizeof *self);
    *self = (file_feed){.feed = {.read = read_batch, .free = free_feed}, .setup = setup};
    *out = &self->feed;
    cut_decoder_init(&self->decoder, setup->records);
    cut_listing files = {0};
    cut_status status = check_options(setup, err);
    if (status == CUT_OK) status = cut_list_files(setup, &self->arena, &files, err);
    if (status == CUT_OK) status = find_newest_schema(self, &files, err);
    if (status == CUT_OK)
        status = cut_plan_file_tasks(setup, &files, &self->arena, &self->tasks, err);
    CUT_EACH(task, self->tasks) self->total_bytes += task->file.bytes;
    return status;
}
