/* ingest/arrow/feed.c: the feed of a node whose records the caller gives as a table. A table has a
 * name, as a file has, and one that is given again is checked against a hash of what was read. */
#include "ingest/feed.h"
#include "ingest/arrow/batches.h"
#include "ingest/arrow/fields.h"
#include "ingest/decode/field_checks.h"
#include "ingest/source_change.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

/* A resume text is the first of these and a hash, and then the second if the user has kept the
 * stream's rows beside a later table's. In a store of format 1 it is only a hash, of another kind.
 */
#define DIGEST "digest "
#define KEPT " kept"

enum { HASH_EVERY_BYTES = 32 << 10 };

typedef struct {
    cut_feed feed;
    const cut_feed_setup *setup;
    cut_arrow_table table;
    cut_arrow_fields fields;
    size_t *by_path; /* The fields in an order that stays when the graph's changes. */
    size_t stream;
    int64_t position; /* Of the next row, from 1. */
    XXH3_state_t *digest;
    cut_buffer unhashed;
    bool needs_format_1_hash;
    uint64_t format_1_hash;
} arrow_feed;

static uint64_t digest_so_far(arrow_feed *self) {
    XXH3_64bits_update(self->digest, self->unhashed.bytes, self->unhashed.size);
    self->unhashed.size = 0;
    return XXH3_64bits_digest(self->digest);
}

static cut_bytes bytes_of(const cut_arrow_value *value) {
    if (value->is_null) return (cut_bytes){0};
    return value->type == CUT_STRING ? value->text
                                     : (cut_bytes){(const char *)&value->cell, sizeof value->cell};
}

/* Each value goes in after its size, so that no two tables give the same bytes. */
static void hash_value(arrow_feed *self, const cut_arrow_value *value) {
    cut_bytes bytes = bytes_of(value);
    uint64_t size = value->is_null ? UINT64_MAX : bytes.size;
    cut_buffer_add(&self->unhashed, &size, sizeof size);
    cut_buffer_add(&self->unhashed, bytes.bytes, bytes.size);
}

static void hash_as_format_1(arrow_feed *self) {
    for (size_t field = 0; field < self->setup->records->field_count; field++) {
        cut_arrow_value value;
        cut_arrow_fields_read(&self->table, &self->fields, field, &value);
        cut_bytes bytes = bytes_of(&value);
        self->format_1_hash =
            XXH3_64bits_withSeed(bytes.bytes, bytes.size, self->format_1_hash + value.is_null);
    }
}

/* Adds the current row to the hash and, if it is new, to the records. */
static void take_row(arrow_feed *self, bool is_new) {
    cut_records *records = self->setup->records;
    for (size_t i = 0; i < records->field_count; i++) {
        cut_arrow_value value;
        cut_arrow_fields_read(&self->table, &self->fields, self->by_path[i], &value);
        hash_value(self, &value);
        if (is_new) cut_arrow_put(records, self->by_path[i], &value);
    }
    if (self->needs_format_1_hash) hash_as_format_1(self);
    if (self->unhashed.size >= HASH_EVERY_BYTES) digest_so_far(self);
    if (is_new) {
        cut_records_check_table_row(records);
        cut_records_end(records, self->stream, self->position, (cut_raw_record){.value = {"", 0}});
    }
    self->position++;
}

static void go_over_again(arrow_feed *self, const cut_stream *stream) {
    self->stream = (size_t)(stream - self->setup->streams->items);
    self->needs_format_1_hash = stream->resume && !strstr(stream->resume, DIGEST);
}

static bool has_reached(arrow_feed *self, const cut_stream *stream) {
    if (self->position != stream->next) return false;
    return self->needs_format_1_hash
               ? self->format_1_hash == strtoull(stream->resume, NULL, 10)
               : digest_so_far(self) == strtoull(stream->resume + strlen(DIGEST), NULL, 10);
}

/* The earlier tables of its name give way only once this one is whole. */
static void replace_earlier(const arrow_feed *self) {
    const cut_feed_setup *setup = self->setup;
    const cut_stream *latest = &setup->streams->items[self->stream];
    for (cut_stream *stream = setup->streams->items; stream < latest; stream++) {
        const char *resume = stream->resume ? stream->resume : "";
        if (strcmp(stream->name, latest->name) != 0 || stream->is_retired || strstr(resume, KEPT))
            continue;
        if (setup->options.keeps_both) {
            char kept[64];
            (void)snprintf(kept, sizeof kept, "%s" KEPT, resume);
            cut_stream_advance(stream, stream->next, kept);
        } else {
            stream->is_retired = stream->changed = true;
        }
    }
}

static cut_status check_replay(arrow_feed *self, cut_error *err) {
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
    char resume[32];
    (void)snprintf(resume, sizeof resume, DIGEST "%" PRIu64, digest_so_far(self));
    cut_stream_advance(&self->setup->streams->items[self->stream], self->position, resume);
    if (feed->at_end && cut_node_is_snapshot(self->setup->node)) replace_earlier(self);
    return CUT_OK;
}

static cut_status pass_rows_read_before(arrow_feed *self, const cut_stream *stream,
                                        cut_error *err) {
    go_over_again(self, stream);
    for (bool has_row = true; has_row && self->position < stream->next;) {
        cut_status status = cut_arrow_table_next(&self->table, &has_row, err);
        if (status != CUT_OK) return status;
        if (has_row) take_row(self, false);
    }
    bool is_same = stream->next == 0 || has_reached(self, stream);
    self->needs_format_1_hash = false;
    return is_same ? CUT_OK : cut_refuse_changed_batch(self->setup, stream->next - 1, err);
}

/* A stream cannot be read twice, so where records replace each other it is simply read anew. */
static cut_status find_stream(arrow_feed *self, const char *name, cut_error *err) {
    cut_streams *streams = self->setup->streams;
    const cut_stream *latest = NULL;
    size_t live_count = 0;
    CUT_EACH(stream, *streams) {
        if (strcmp(stream->name, name) == 0) latest = stream;
        live_count += !stream->is_retired;
    }
    if (self->setup->options.replays) {
        if (!latest || live_count > 1)
            return CUT_FAIL(
                err, CUT_BAD_REQUEST,
                "its records came from more than this one table; ingest into a new store");
        go_over_again(self, latest);
        return CUT_OK;
    }
    if (latest && !cut_node_replaces(self->setup->node))
        return pass_rows_read_before(self, latest, err);
    self->stream = cut_feed_add_stream(self->setup, name, latest ? latest->number + 1 : 0);
    return CUT_OK;
}

static void free_feed(cut_feed *feed) {
    arrow_feed *self = (arrow_feed *)feed;
    cut_arrow_table_close(&self->table);
    cut_arrow_fields_free(&self->fields);
    free(self->by_path);
    XXH3_freeState(self->digest);
    cut_buffer_free(&self->unhashed);
    free(self);
}

static int compare_paths(const void *left, const void *right, void *context) {
    const cut_field *fields = context;
    return strcmp(fields[*(const size_t *)left].path, fields[*(const size_t *)right].path);
}

static size_t *order_by_path(const cut_records *records) {
    size_t *order = cut_alloc(records->field_count, sizeof *order);
    for (size_t i = 0; i < records->field_count; i++) order[i] = i;
    qsort_r(order, records->field_count, sizeof *order, compare_paths, records->fields);
    return order;
}

cut_status cut_arrow_open(const cut_feed_setup *setup, cut_feed **out, cut_error *err) {
    cut_records *records = setup->records;
    arrow_feed *self = cut_alloc(1, sizeof *self);
    *self = (arrow_feed){.feed = {.read = read_batch, .free = free_feed, .fraction = -1},
                         .setup = setup,
                         .by_path = order_by_path(records),
                         .position = 1,
                         .digest = XXH3_createState()};
    XXH3_64bits_reset(self->digest);
    *out = &self->feed;
    cut_status status = cut_arrow_table_open(setup->options.table, &self->table, err);
    for (size_t i = 0; status == CUT_OK && i < records->field_count; i++) {
        if (!cut_field_is_in_value(&records->fields[i]) || setup->node->source.debezium)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "a table has no envelope, key or offset, which this node reads");
    }
    if (status == CUT_OK) status = cut_arrow_fields_find(&self->table, records, &self->fields, err);
    if (status == CUT_OK) status = cut_check_source_kind(setup, CUT_SOURCE_TABLE, err);
    if (status == CUT_OK) status = cut_check_rebuilt_batches(setup, err);
    cut_arena arena = {0};
    if (status == CUT_OK) status = find_stream(self, cut_batch_stream_name(setup, &arena), err);
    cut_arena_free(&arena);
    return status;
}
