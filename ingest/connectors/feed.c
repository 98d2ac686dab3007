/* ingest/connectors/feed.c: the feed of a node that a connector reads. Each answer moves one
 * stream, and its rows are one batch, so they are committed with its mark or not at all. An answer
 * may instead be a copy of a file, which is decoded as a local one is. */
#include "ingest/connectors/answer_rows.h"
#include "ingest/connectors/overwrite.h"
#include "ingest/connectors/reading.h"
#include "ingest/files/open_file.h"
#include "ingest/source_change.h"

#include <unistd.h>

/* Between looks, in the limits' follow_ms. A warehouse charges for each. */
enum { PATH_PAUSES = 4, REMOTE_PAUSES = 120 };
/* A watermark passes the rows of one look only after two more, so the first come quickly. */
enum { QUICK_LOOKS = 3, IDLE_US = 20000 };

typedef struct {
    cut_feed feed;
    const cut_feed_setup *setup;
    const cut_address *address;
    int64_t every_us, started_us, due_us, looks;
    cut_source_split split;

    cut_connector_job *job; /* NULL between looks. */
    cut_connector_answer answer;
    bool is_answer_new;
    size_t stream; /* The answer's. */
    cut_answer_rows piece;
    cut_open_file file;
    bool is_file_read;
    cut_decoder decoder;
} connector_feed;

static bool reads_again(const cut_feed_setup *setup) {
    return setup->options.replays || setup->options.retries;
}

/* It starts at the last answer's, since most answers go on with that one or the next. */
static cut_status find_stream(connector_feed *self, cut_error *err) {
    const char *name = cut_connector_answer_text(&self->answer, "name");
    int64_t number = cut_connector_answer_number(&self->answer, "number");
    const cut_streams *streams = self->setup->streams;
    for (size_t i = 0; i < streams->count; i++, self->stream++) {
        if (self->stream == streams->count) self->stream = 0;
        const cut_stream *stream = &streams->items[self->stream];
        if (stream->number == number && strcmp(stream->name, name) == 0 &&
            cut_feed_owns(self->setup, stream) && cut_is_connector_stream(stream))
            return CUT_OK;
    }
    if (!*name) return CUT_FAIL(err, CUT_IO, "the connector's answer names no stream");
    if (reads_again(self->setup))
        return CUT_FAIL(err, CUT_IO, "the connector gave %s, which was not read before", name);
    self->stream = cut_feed_add_stream(self->setup, name, number);
    return CUT_OK;
}

static void move_stream(const connector_feed *self, int64_t next, const char *resume_name) {
    if (reads_again(self->setup)) return;
    cut_buffer resume = {0};
    cut_buffer_printf(&resume, CUT_CONNECTOR_RESUME "%s",
                      cut_connector_answer_text(&self->answer, resume_name));
    cut_stream *stream = &self->setup->streams->items[self->stream];
    cut_stream_advance(stream, next, cut_buffer_text(&resume));
    stream->is_retired |= cut_node_is_snapshot(self->setup->node) &&
                          json_is_true(json_object_get(self->answer.note, "is_retired"));
    cut_buffer_free(&resume);
}

static cut_status read_file(connector_feed *self, cut_error *err) {
    const cut_feed_setup *setup = self->setup;
    const cut_stream *stream = &setup->streams->items[self->stream];
    cut_file_task task = {
        .file = {.name = stream->name, .path = cut_connector_answer_text(&self->answer, "file")},
        .stream = self->stream,
        .first = reads_again(setup) ? 0 : cut_connector_answer_number(&self->answer, "next"),
        .end = reads_again(setup) ? stream->next : INT64_MAX};
    cut_status status = CUT_OK;
    if (!self->file.input) {
        task.file.is_copy = true;
        status = cut_file_format_named(cut_connector_answer_text(&self->answer, "format"),
                                       &task.file.format, err);
        if (status == CUT_OK) status = cut_apply_decimal_option(setup, err);
        if (status == CUT_OK)
            status = cut_open_file_start(setup, &task, &self->decoder, NULL, &self->file, err);
    }
    if (status == CUT_OK)
        status = cut_open_file_read(setup, &task, &self->file, &self->is_file_read, err);
    if (status == CUT_OK)
        move_stream(self, self->file.next, self->is_file_read ? "resume_at_end" : "resume");
    return status;
}

static cut_status check_rivals(const connector_feed *self, cut_error *err) {
    const json_t *rivals = json_object_get(self->answer.note, "rivals");
    return rivals ? cut_check_for_overwrite(self->setup, rivals, err) : CUT_OK;
}

static cut_status take_answer(connector_feed *self, cut_error *err) {
    cut_connector_answer *answer = &self->answer;
    if (json_object_size(answer->note) == 0 && !answer->rows.release) return CUT_OK;
    if (json_object_get(answer->note, "rivals")) return check_rivals(self, err);
    const json_t *fraction = json_object_get(answer->note, "fraction");
    if (json_is_number(fraction)) self->feed.fraction = json_number_value(fraction);
    cut_status status = find_stream(self, err);
    if (status != CUT_OK) return status;
    if (*cut_connector_answer_text(answer, "file")) return read_file(self, err);
    int64_t next = cut_connector_answer_number(answer, "next");
    if (answer->rows.release)
        status = cut_answer_rows_decode(&self->piece, self->setup, answer, self->stream, err);
    if (status == CUT_OK) move_stream(self, next, "resume");
    if (status != CUT_OK) cut_error_prefix(err, "%s", cut_connector_answer_text(answer, "name"));
    return status;
}

static cut_status start_look(connector_feed *self, cut_error *err) {
    self->started_us = cut_steady_us();
    self->looks++;
    return cut_connector_job_start(self->address, cut_reading_of_node(self->setup), NULL,
                                   &self->job, err);
}

static void end_look(connector_feed *self) {
    cut_connector_job_free(self->job);
    self->job = NULL;
    self->split.caught_up_us = self->started_us;
    self->feed.at_end = self->setup->options.follow_ms == 0;
    int64_t quick_us = (int64_t)self->setup->options.follow_ms * 1000;
    self->due_us = cut_steady_us() + (self->looks < QUICK_LOOKS ? quick_us : self->every_us);
}

static cut_status read_batch(cut_feed *feed, cut_error *err) {
    connector_feed *self = (connector_feed *)feed;
    if (self->file.input && !self->is_file_read) return read_file(self, err);
    cut_open_file_free(&self->file);
    cut_answer_rows_close(&self->piece);
    if (!self->job) {
        usleep(IDLE_US);
        return cut_steady_us() >= self->due_us ? start_look(self, err) : CUT_OK;
    }
    bool is_over = false;
    cut_status status = self->is_answer_new
                            ? CUT_OK
                            : cut_connector_job_poll(self->job, self->setup->options.observer,
                                                     &self->answer, &is_over, err);
    self->is_answer_new = false;
    if (status != CUT_OK) {
        cut_error_prefix(err, "the source of %s", self->setup->node->name);
        return status;
    }
    if (is_over) end_look(self);
    return take_answer(self, err);
}

static void describe(cut_feed *feed, cut_reject *reject) {
    connector_feed *self = (connector_feed *)feed;
    if (!self->piece.records) return;
    cut_bytes text = cut_answer_rows_describe(&self->piece, reject->position);
    reject->record = text.bytes;
    reject->record_size = text.size;
}

static void free_feed(cut_feed *feed) {
    connector_feed *self = (connector_feed *)feed;
    cut_open_file_free(&self->file);
    cut_answer_rows_close(&self->piece);
    cut_connector_answer_free(&self->answer);
    cut_connector_job_free(self->job);
    cut_decoder_free(&self->decoder);
    free(self);
}

static cut_status check_node(const cut_feed_setup *setup, cut_error *err) {
    bool is_plain = !setup->node->source.debezium;
    CUT_EACH(field, setup->node->source.fields) is_plain &= cut_field_is_in_value(field);
    if (!is_plain)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a table has no envelope, key or offset, which this node reads");
    CUT_EACH(stream, *setup->streams) {
        if (setup->options.replays && cut_feed_owns(setup, stream) && !stream->is_retired &&
            !cut_is_connector_stream(stream))
            return CUT_FAIL(err, CUT_IO, "%s, which was read before, is no longer its source",
                            stream->name);
    }
    return cut_check_source_kind(setup, CUT_SOURCE_CONNECTOR, err);
}

static cut_status choose_interval(connector_feed *self, cut_error *err) {
    const cut_uri *uri = &self->address->uri;
    const char *given = cut_settings_find(&uri->options, "poll");
    cut_duration every = {.us = (int64_t)self->setup->options.follow_ms * 1000 *
                                (cut_uri_is_path(uri) ? PATH_PAUSES : REMOTE_PAUSES)};
    cut_status status = given ? cut_duration_parse(given, &every, err) : CUT_OK;
    if (status != CUT_OK) cut_error_prefix(err, "poll");
    self->every_us = every.us;
    return status;
}

cut_status cut_connector_open(const cut_feed_setup *setup, const cut_address *address,
                              cut_feed **out, cut_error *err) {
    connector_feed *self = cut_alloc(1, sizeof *self);
    *self = (connector_feed){.feed = {.read = read_batch,
                                      .describe = describe,
                                      .free = free_feed,
                                      .fraction = -1,
                                      .splits = {&self->split, 1, 1}},
                             .setup = setup,
                             .address = address,
                             .split.stream = -1};
    *out = &self->feed;
    cut_decoder_init(&self->decoder, setup->records);
    cut_status status = check_node(setup, err);
    if (status == CUT_OK) status = choose_interval(self, err);
    if (status == CUT_OK) status = start_look(self, err);
    /* A source that is gone fails here, where it is forgiven if it has handed over. */
    if (status == CUT_OK)
        status = cut_connector_job_next(self->job, setup->options.observer, &self->answer, err);
    if (status == CUT_OK) status = check_rivals(self, err);
    self->is_answer_new = self->answer.note && !json_object_get(self->answer.note, "rivals");
    return status;
}
