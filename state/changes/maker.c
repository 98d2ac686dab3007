#include "state/changes/maker.h"

#include "state/changes/log_order.h"
#include "state/changes/log_sorter.h"
#include "state/changes/placeholders.h"
#include "state/changes/versions.h"

static cut_status make_block(const cut_block_reading *reading, cut_block *block, cut_error *err) {
    const cut_layout *layout = reading->bucket->layout;
    const cut_node *node = layout->changes.node;
    cut_column_ids columns = cut_versions_inputs(node, reading->asked, false, reading->arena);
    cut_block undecoded = *block;
    /* Decoding moves the keys' starts if it leaves rows out, and it may have to be done again. */
    size_t size = (block->keys.count + 1) * sizeof *block->starts;
    block->starts = memcpy(cut_arena_alloc(reading->arena, size), block->starts, size);
    cut_status status = reading->decode(reading->reader, &columns, block, err);
    if (status == CUT_OK && cut_may_have_placeholders(node, &block->rows)) {
        *block = undecoded;
        status = reading->decode(reading->reader, &node->stored, block, err);
    }
    if (status != CUT_OK) return status;
    block->rows = cut_sort_by_log(layout, block, reading->arena);
    return cut_make_versions(reading, CUT_WHOLE_KEYS, block, &(cut_batch){0}, err);
}

struct cut_version_stream {
    const cut_long_key *key;
    /* The same key as it is stored. */
    cut_layout layout;
    cut_bucket bucket;
    cut_column_ids columns;
    cut_long_key stored_key;

    cut_key_stream *stored;
    cut_log_sorter *sorter; /* NULL if the stored order is the log's. */
    cut_builder stretches[2];
    int current; /* That one has the last version given, or no rows. */
    int64_t last_us;
    cut_arena arena, scratch;
};

static cut_status survey_changes(cut_version_stream *self, bool *is_in_order,
                                 bool *has_placeholders, cut_error *err) {
    const cut_node *node = self->key->bucket->layout->changes.node;
    cut_log_columns_list(node, &self->columns, &self->arena);
    cut_key_stream *stream = NULL;
    cut_order_check check = {0};
    cut_batch rows;
    cut_status status = cut_key_stream_open(&self->stored_key, INT64_MIN, INT64_MAX, &stream, err);
    while (status == CUT_OK && (status = cut_key_stream_next(stream, &rows, err)) == CUT_OK &&
           rows.rows > 0) {
        cut_log_columns log = cut_log_columns_of(node, &rows);
        for (size_t row = 0; row < rows.rows; row++)
            cut_order_check_add(&check, cut_log_place_of(&log, row));
        *has_placeholders |= cut_may_have_placeholders(node, &rows);
    }
    cut_key_stream_free(stream);
    *is_in_order = !check.has_doubt;
    return status;
}

static cut_status open_stream(const cut_long_key *key, cut_version_stream **out, cut_error *err) {
    const cut_layout *layout = key->bucket->layout;
    cut_version_stream *self = *out = cut_alloc(1, sizeof *self);
    *self = (cut_version_stream){.key = key,
                                 .layout = *layout,
                                 .bucket = *key->bucket,
                                 .stored_key = *key,
                                 .last_us = INT64_MIN};
    self->layout.changes = (cut_change_log){0};
    self->bucket.layout = &self->layout;
    self->stored_key.bucket = &self->bucket;
    self->stored_key.columns = &self->columns;
    bool is_in_order = true;
    bool has_placeholders = false;
    cut_status status = survey_changes(self, &is_in_order, &has_placeholders, err);
    if (status != CUT_OK) return status;
    self->columns =
        cut_versions_inputs(layout->changes.node, key->columns, has_placeholders, &self->arena);
    status = cut_key_stream_open(&self->stored_key, INT64_MIN, INT64_MAX, &self->stored, err);
    return status == CUT_OK && !is_in_order
               ? cut_log_sorter_open(layout, key->limits, self->stored, &self->sorter, err)
               : status;
}

static void append_changes(cut_version_stream *self, const cut_batch *rows, size_t first) {
    cut_arena *scratch = &self->scratch;
    cut_batch changes = cut_batch_project(rows, self->columns.items, self->columns.count, scratch);
    changes = cut_batch_slice(&changes, first, rows->rows - first, scratch);
    cut_builder_append(&self->stretches[self->current], &changes);
}

/* What follows a version depends on the next change, so each stretch starts one version back. */
static cut_status make_stretch(cut_version_stream *self, const cut_batch *more, cut_batch *out,
                               cut_error *err) {
    size_t repeated = self->stretches[self->current].batch.rows;
    if (repeated + more->rows == 0) return CUT_OK;
    if (more->rows > 0) append_changes(self, more, 0);
    cut_batch changes = cut_builder_view(&self->stretches[self->current], &self->scratch);
    cut_block block = {
        .keys.count = 1, .starts = (uint32_t[]){0, (uint32_t)changes.rows}, .rows = changes};
    cut_block_reading reading = {.bucket = self->key->bucket,
                                 .limits = self->key->limits,
                                 .asked = self->key->columns,
                                 .arena = &self->scratch};
    cut_status status = cut_make_versions(&reading, (cut_stretch){self->last_us, more->rows > 0},
                                          &block, &changes, err);
    if (status != CUT_OK) return status;
    cut_builder_clear(&self->stretches[self->current ^= 1]);
    if (more->rows > 0) append_changes(self, &changes, changes.rows - 1);
    cut_column_id time = reading.bucket->layout->changes.node->effective_time;
    self->last_us = cut_batch_column(&changes, time)->cells[changes.rows - 1].integer;
    *out = cut_batch_slice(&block.rows, repeated, block.rows.rows - repeated, &self->scratch);
    return CUT_OK;
}

static cut_status next_versions(cut_version_stream *self, cut_batch *out, cut_error *err) {
    *out = (cut_batch){0};
    cut_status status = CUT_OK;
    for (cut_batch more = {.rows = 1}; status == CUT_OK && out->rows == 0 && more.rows > 0;) {
        cut_arena_reset(&self->scratch);
        status = self->sorter ? cut_log_sorter_next(self->sorter, &more, err)
                              : cut_key_stream_next(self->stored, &more, err);
        if (status == CUT_OK) status = make_stretch(self, &more, out, err);
    }
    return status;
}

static void free_stream(cut_version_stream *self) {
    cut_log_sorter_free(self->sorter);
    cut_key_stream_free(self->stored);
    for (size_t i = 0; i < CUT_COUNT_OF(self->stretches); i++)
        cut_builder_free(&self->stretches[i]);
    cut_arena_free(&self->arena);
    cut_arena_free(&self->scratch);
    free(self);
}

const cut_version_maker cut_maker_of_versions = {make_block, open_stream, next_versions,
                                                 free_stream};
