#include "engine/query/timeline.h"

#include "engine/query/row_moments.h"
#include "state/tables/key_stream.h"
#include "state/tables/unsorted_buffer.h"

enum { ENTITY = CUT_FIRST_PLAN_COLUMN, MOMENT };

typedef struct {
    cut_spine_reader reader;
    const cut_store *store;
    const cut_plan *plan;
    const cut_node *node;
    const cut_slice *slice;
    const cut_limits *limits;
    int64_t first_us, last_us;
    cut_table table;
    cut_column_ids columns;

    /* The moments are first piled up, since versions lie under another key. */
    cut_column shape;
    cut_layout layout;
    cut_spill *spill;
    cut_unsorted_buffer unsorted;
    cut_feeder feeder;
    cut_buffer previous_key; /* The entity of the version before, if it had one. */
    bool has_previous_key, is_piled;

    size_t next_bucket, next_key;
    cut_reader *rows;
    cut_sorter *sorter;
    cut_block block;
    cut_key_stream *stream; /* Of the key before next_key, if that is long. */
    int64_t previous_us;
    cut_arena arena, scratch, found;
} timeline;

typedef struct {
    cut_column entities, moments;
    size_t count;
} moment_list;

static moment_list new_list(timeline *self, size_t room) {
    cut_arena_reset(&self->scratch);
    return (moment_list){cut_column_new(&self->scratch, ENTITY, self->layout.key_type, room),
                         cut_column_new(&self->scratch, MOMENT, CUT_TIMESTAMP, room), 0};
}

static cut_batch batch_of(timeline *self, const moment_list *list) {
    cut_batch rows = {.rows = list->count};
    cut_batch_put(&rows, list->entities, &self->scratch);
    cut_batch_put(&rows, list->moments, &self->scratch);
    return rows;
}

static void add_moment(const timeline *self, moment_list *list, cut_cell entity, int64_t time_us) {
    if (time_us < self->first_us || time_us > self->last_us) return;
    list->entities.cells[list->count] = entity;
    list->moments.cells[list->count++].integer = time_us;
}

static void remember_key(timeline *self, const cut_column *keys, size_t row) {
    self->has_previous_key = !cut_is_null(keys, row);
    self->previous_key.size = 0;
    if (!self->has_previous_key) return;
    const cut_cell *key = &keys->cells[row];
    keys->type == CUT_STRING
        ? cut_buffer_add(&self->previous_key, key->string, sizeof(cut_string) + key->string->size)
        : cut_buffer_add(&self->previous_key, key, sizeof *key);
}

static cut_cell previous_key(timeline *self) {
    cut_cell key = {.string = (const cut_string *)self->previous_key.bytes};
    if (self->layout.key_type != CUT_STRING) memcpy(&key, self->previous_key.bytes, sizeof key);
    return cut_cell_copy(self->layout.key_type, key, &self->scratch);
}

/* A new version changes the entity that the row leaves, as well as the one that it joins. */
static void add_departures(timeline *self, moment_list *list, const cut_batch *rows,
                           const uint32_t *starts) {
    const cut_column *keys = cut_batch_column(rows, self->node->key.id);
    const cut_column *versions = cut_batch_find(rows, cut_node_effective_clock(self->node));
    for (size_t row = 0; versions && row < rows->rows; row++) {
        for (; starts && *starts == row; starts++) self->has_previous_key = false;
        if (self->has_previous_key)
            add_moment(self, list, previous_key(self), versions->cells[row].integer);
        remember_key(self, keys, row);
    }
}

/* starts is NULL for more rows of the key at hand. */
static cut_status unsorted_rows(timeline *self, const cut_batch *rows, const uint32_t *starts,
                                cut_error *err) {
    if (rows->rows == 0) return CUT_OK;
    cut_arena_reset(&self->found);
    cut_row_moments own;
    cut_status status =
        cut_find_row_moments(self->store, self->plan, self->node, rows, &self->found, &own, err);
    if (status != CUT_OK) return status;
    moment_list list = new_list(self, own.arrivals.count + own.changes.count + rows->rows);
    const cut_cell *keys = cut_batch_column(rows, self->node->key.id)->cells;
    CUT_EACH(each, own.arrivals) add_moment(self, &list, keys[each->row], each->time_us);
    CUT_EACH(each, own.changes) add_moment(self, &list, keys[each->row], each->time_us);
    if (cut_node_replaces(self->node)) add_departures(self, &list, rows, starts);
    cut_batch moments = batch_of(self, &list);
    cut_batch_put(&moments,
                  cut_key_places(&list.entities, list.count, CUT_COLUMN_PLACE, &self->scratch),
                  &self->scratch);
    return cut_feeder_add(&self->feeder, &self->layout, &moments, self->limits->segment_bytes,
                          &self->unsorted, err);
}

static cut_status unsorted_block(timeline *self, const cut_block *block, cut_error *err) {
    cut_status status = unsorted_rows(self, &block->rows, block->starts, err);
    for (size_t key = 0; status == CUT_OK && block->long_keys && key < block->keys.count; key++) {
        cut_key_stream *stream = NULL;
        if (block->long_keys[key])
            status =
                cut_key_stream_open(block->long_keys[key], INT64_MIN, self->last_us, &stream, err);
        self->has_previous_key = false;
        cut_batch rows;
        while (stream && status == CUT_OK &&
               (status = cut_key_stream_next(stream, &rows, err)) == CUT_OK && rows.rows > 0)
            status = unsorted_rows(self, &rows, NULL, err);
        cut_key_stream_free(stream);
    }
    return status;
}

static cut_status unsorted_bucket(timeline *self, size_t bucket, const cut_slice *slice,
                                  cut_error *err) {
    cut_reader_start(self->rows, cut_table_bucket(&self->table, bucket), &self->columns,
                     self->limits->block_rows);
    cut_keys listed = {0};
    if (cut_slice_is_list(slice))
        listed =
            cut_keys_in_bucket((cut_keys){slice->key_count, slice->places, slice->keys}, bucket);
    cut_status status = CUT_OK;
    for (cut_block block = {.keys.count = 1}; status == CUT_OK && block.keys.count > 0;) {
        status = cut_slice_is_list(slice) ? cut_reader_fetch(self->rows, listed, &block, err)
                                          : cut_reader_next(self->rows, &block, err);
        if (status == CUT_OK) status = unsorted_block(self, &block, err);
        if (cut_slice_is_list(slice)) listed = cut_keys_from(listed, block.keys.count);
    }
    return status;
}

/* The evaluator leaves out any other entities, so the slice only saves reading here. */
static cut_status unsorted_all(timeline *self, cut_error *err) {
    const cut_slice *slice = self->table.layout.key == self->node->key.id ? self->slice : NULL;
    cut_status status = CUT_OK;
    for (size_t bucket = cut_bucket_of(cut_slice_first_place(slice));
         status == CUT_OK && bucket <= cut_bucket_of(cut_slice_last_place(slice)); bucket++)
        status = unsorted_bucket(self, bucket, slice, err);
    self->is_piled = true;
    self->block = (cut_block){0};
    cut_reader_start(self->rows, (cut_bucket){.layout = &self->layout}, &(cut_column_ids){0}, 0);
    return status == CUT_OK ? cut_feeder_flush(&self->feeder, &self->unsorted, err) : status;
}

static cut_status next_block(timeline *self, cut_error *err) {
    self->next_key = 0;
    cut_status status = cut_reader_next(self->rows, &self->block, err);
    while (status == CUT_OK && self->block.keys.count == 0 && self->next_bucket < CUT_BUCKETS) {
        cut_bucket sorted;
        status = cut_unsorted_buffer_sort(&self->unsorted, self->next_bucket++, self->sorter,
                                          &sorted, err);
        if (status != CUT_OK) break;
        cut_reader_start(self->rows, sorted,
                         &(cut_column_ids){.items = (cut_column_id[]){MOMENT}, .count = 1},
                         self->limits->block_rows);
        status = cut_reader_next(self->rows, &self->block, err);
    }
    return status;
}

static void add_distinct(timeline *self, moment_list *list, cut_cell entity, const cut_batch *rows,
                         size_t first, size_t end) {
    for (size_t row = first; row < end; row++) {
        int64_t time_us = rows->columns[0].cells[row].integer;
        if (time_us != self->previous_us) add_moment(self, list, entity, time_us);
        self->previous_us = time_us;
    }
}

/* Lists the block's keys up to the next long one, and opens that. */
static cut_status list_short_keys(timeline *self, moment_list *list, cut_error *err) {
    const cut_block *block = &self->block;
    *list = new_list(self, block->rows.rows);
    while (self->next_key < block->keys.count) {
        size_t key = self->next_key++;
        self->previous_us = INT64_MIN;
        if (cut_block_long_key(block, key))
            return cut_key_stream_open(block->long_keys[key], INT64_MIN, INT64_MAX, &self->stream,
                                       err);
        add_distinct(self, list, block->keys.cells[key], &block->rows, block->starts[key],
                     block->starts[key + 1]);
    }
    return CUT_OK;
}

static cut_status list_long_key(timeline *self, moment_list *list, cut_error *err) {
    cut_batch rows;
    cut_status status = cut_key_stream_next(self->stream, &rows, err);
    *list = new_list(self, rows.rows);
    add_distinct(self, list, self->block.keys.cells[self->next_key - 1], &rows, 0, rows.rows);
    if (rows.rows > 0) return status;
    cut_key_stream_free(self->stream);
    self->stream = NULL;
    return status;
}

static cut_status read_moments(cut_spine_reader *reader, cut_batch *out, cut_error *err) {
    timeline *self = (timeline *)reader;
    cut_status status = self->is_piled ? CUT_OK : unsorted_all(self, err);
    moment_list list = {0};
    while (status == CUT_OK && list.count == 0) {
        if (!self->stream && self->next_key == self->block.keys.count)
            status = next_block(self, err);
        if (status != CUT_OK || self->block.keys.count == 0) break;
        status = (self->stream ? list_long_key : list_short_keys)(self, &list, err);
    }
    *out = batch_of(self, &list);
    return status;
}

static void free_reader(cut_spine_reader *reader) {
    timeline *self = (timeline *)reader;
    cut_key_stream_free(self->stream);
    cut_reader_free(self->rows);
    cut_sorter_free(self->sorter);
    cut_feeder_free(&self->feeder);
    cut_unsorted_buffer_clear(&self->unsorted);
    cut_spill_free(self->spill);
    cut_buffer_free(&self->previous_key);
    cut_arena_free(&self->arena);
    cut_arena_free(&self->scratch);
    cut_arena_free(&self->found);
    free(self);
}

cut_spine_reader *cut_timeline_open(const cut_store *store, const cut_plan *plan,
                                    const cut_node *node, const cut_slice *slice, int64_t first_us,
                                    int64_t last_us) {
    timeline *self = cut_alloc(1, sizeof *self);
    *self = (timeline){.reader = {.read = read_moments, .free = free_reader},
                       .store = store,
                       .plan = plan,
                       .node = node,
                       .slice = slice,
                       .limits = cut_store_limits(store),
                       .first_us = first_us,
                       .last_us = last_us,
                       .shape = {.id = MOMENT, .type = CUT_TIMESTAMP}};
    self->table = cut_store_table(store, plan, node, CUT_TABLE_ROWS, &self->arena);
    cut_list_moment_columns(plan, node, &self->columns, &self->arena);
    self->layout = (cut_layout){.key = ENTITY,
                                .key_type = cut_plan_type(plan, node->key.id),
                                .shape = {0, 1, &self->shape},
                                .time = CUT_NO_COLUMN};
    cut_layout_order_by(&self->layout, MOMENT);
    self->spill = cut_spill_new(self->limits->sort_bytes);
    self->unsorted = cut_unsorted_buffer_empty(self->spill);
    self->rows = cut_reader_new(self->limits);
    self->sorter = cut_sorter_new(&self->layout, false, self->spill, self->limits);
    return &self->reader;
}
