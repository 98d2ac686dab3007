/* ingest/arrow/feed.c: the feed of a node whose records the caller gives as a table. A table has a
 * name, as a file has, and one that is given again is checked against a hash of what was read. */
#include "ingest/feed.h"
#include "ingest/arrow/table.h"

#include <stdio.h>
#include <xxhash.h>

typedef struct {
    cut_feed feed;
    const cut_feed_setup *setup;
    cut_arrow_table table;
    cut_arrow_column *columns; /* For each field. */
    size_t stream;
    int64_t position; /* Of the next row, from 1. */
    uint64_t hash;
} arrow_feed;

/* Adds the current row to the hash and, if it is new, to the records. */
static void take_row(arrow_feed *self, bool is_new) {
    cut_records *records = self->setup->records;
    for (size_t field = 0; field < records->field_count; field++) {
        cut_arrow_value value;
        cut_arrow_read(&self->table, &self->columns[field], &value);
        cut_bytes bytes = value.is_null ? (cut_bytes){0}
                          : value.type == CUT_STRING
                              ? value.text
                              : (cut_bytes){(const char *)&value.cell, sizeof value.cell};
        self->hash = XXH3_64bits_withSeed(bytes.bytes, bytes.size, self->hash + value.is_null);
        if (is_new) cut_arrow_put(records, field, &value);
    }
    if (is_new)
        cut_records_end(records, self->stream, self->position, (cut_raw_record){.value = {"", 0}});
    self->position++;
}

static bool has_reached(const arrow_feed *self, const cut_stream *stream) {
    return self->position == stream->next && self->hash == strtoull(stream->resume, NULL, 10);
}

static cut_status check_replay(const arrow_feed *self, cut_error *err) {
    if (!self->feed.at_end || has_reached(self, &self->setup->streams->items[self->stream]))
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "the table of %s is not the one that was read; if it has only grown, ingest it "
                    "with no slice first",
                    self->setup->node->name);
}

static cut_status read_batch(cut_feed *feed, cut_error *err) {
    arrow_feed *self = (arrow_feed *)feed;
    while (!feed->at_end && !cut_records_are_full(self->setup->records)) {
        bool has_row = false;
        cut_status status = cut_arrow_table_next(&self->table, &has_row, err);
        if (status != CUT_OK) return status;
        if (has_row) take_row(self, true);
        feed->at_end = !has_row;
    }
    if (self->setup->options.replays) return check_replay(self, err);
    char resume[24];
    (void)snprintf(resume, sizeof resume, "%lu", (unsigned long)self->hash);
    cut_stream_advance(&self->setup->streams->items[self->stream], self->position, resume);
    return CUT_OK;
}

static cut_status pass_rows_read_before(arrow_feed *self, const cut_stream *stream,
                                        cut_error *err) {
    for (bool has_row = true; has_row && self->position < stream->next;) {
        cut_status status = cut_arrow_table_next(&self->table, &has_row, err);
        if (status != CUT_OK) return status;
        if (has_row) take_row(self, false);
    }
    if (has_reached(self, stream)) return CUT_OK;
    return CUT_FAIL(
        err, CUT_BAD_DATA,
        "the table does not start with the %ld rows that were read before under its name; to add "
        "other rows give it another batch name, and to replace them ingest into a new store",
        (long)stream->next - 1);
}

/* A stream cannot be read twice, so where records replace each other it is simply read anew. */
static cut_status find_stream(arrow_feed *self, const char *name, cut_error *err) {
    cut_streams *streams = self->setup->streams;
    const cut_stream *latest = NULL;
    CUT_EACH(stream, *streams) {
        if (strcmp(stream->name, name) == 0) latest = stream;
    }
    if (self->setup->options.replays) {
        return latest && streams->count == 1
                   ? CUT_OK
                   : CUT_FAIL(
                         err, CUT_BAD_REQUEST,
                         "its records came from more than this one table; ingest into a new store");
    }
    if (latest && !cut_node_replaces(self->setup->node)) {
        self->stream = (size_t)(latest - streams->items);
        return pass_rows_read_before(self, latest, err);
    }
    self->stream = cut_feed_add_stream(self->setup, name, latest ? latest->number + 1 : 0);
    return CUT_OK;
}

static void free_feed(cut_feed *feed) {
    arrow_feed *self = (arrow_feed *)feed;
    cut_arrow_table_close(&self->table);
    free(self->columns);
    free(self);
}

cut_status cut_arrow_open(const cut_feed_setup *setup, cut_feed **out, cut_error *err) {
    cut_records *records = setup->records;
    arrow_feed *self = cut_alloc(1, sizeof *self);
    *self = (arrow_feed){.feed = {.read = read_batch, .free = free_feed, .fraction = -1},
                         .setup = setup,
                         .position = 1};
    self->columns = cut_alloc(records->field_count, sizeof(cut_arrow_column));
    *out = &self->feed;
    cut_status status = cut_arrow_table_open(setup->options.table, &self->table, err);
    for (size_t i = 0; status == CUT_OK && i < records->field_count; i++) {
        const cut_field *field = &records->fields[i];
        if (field->origin != CUT_FROM_VALUE || setup->node->source.debezium)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "a table has no envelope, key or offset, which this node reads");
        self->columns[i] = cut_arrow_find(&self->table, field->path);
        status = cut_arrow_check(&self->table, &self->columns[i], field->path, err);
    }
    cut_buffer name = {0};
    cut_buffer_printf(&name, CUT_TABLE_SCHEME "%s", setup->options.table_name);
    if (status == CUT_OK) status = find_stream(self, cut_buffer_text(&name), err);
    cut_buffer_free(&name);
    return status;
}
