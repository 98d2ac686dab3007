#include "state/changes/log_sorter.h"

#include "state/changes/log_order.h"
#include "state/tables/sorter.h"

enum { ONLY_KEY = CUT_COLUMN_PLACE - 1, MERGING_TIME = CUT_COLUMN_PLACE - 2 };

typedef struct {
    cut_layout layout;
    cut_column_ids columns;
    cut_sorter *sorter;
    cut_reader *reader;
    cut_key_stream *sorted; /* NULL if it had no rows. */
} pass;

struct cut_log_sorter {
    const cut_layout *layout;
    const cut_limits *limits;
    cut_spill *spill;
    pass by_position, by_time;
    cut_arena arena, scratch;
};

static void begin_pass(cut_log_sorter *self, pass *at, const cut_batch *rows) {
    at->layout =
        (cut_layout){.key = ONLY_KEY,
                     .key_type = CUT_INT,
                     .shape = {0, rows->width, CUT_ARRAY(&self->arena, cut_column, rows->width)},
                     .time = CUT_NO_COLUMN,
                     .stream_ranks = self->layout->stream_ranks};
    for (size_t i = 0; i < rows->width; i++)
        at->layout.shape.columns[i] =
            (cut_column){.id = rows->columns[i].id, .type = rows->columns[i].type};
    if (at == &self->by_time) cut_layout_order_by(&at->layout, MERGING_TIME);
    cut_layout_order_by(&at->layout, CUT_COLUMN_STREAM);
    cut_layout_order_by(&at->layout, CUT_COLUMN_POSITION);
    at->columns = cut_layout_columns(&at->layout, &self->arena);
    at->sorter = cut_sorter_new(&at->layout, false, self->spill, self->limits);
}

static cut_status end_pass(cut_log_sorter *self, pass *at, cut_error *err) {
    cut_bucket sorted;
    cut_status status = cut_sorter_finish(at->sorter, &sorted, err);
    if (status != CUT_OK) return status;
    at->reader = cut_reader_new(self->limits);
    cut_reader_start(at->reader, sorted, &at->columns, 0);
    cut_block block;
    status = cut_reader_next(at->reader, &block, err);
    if (status != CUT_OK) return status;
    return cut_key_stream_open(block.long_keys[0], INT64_MIN, INT64_MAX, &at->sorted, err);
}

static void add_merging_times(cut_log_sorter *self, cut_merging_clock *clock, cut_batch *rows) {
    cut_log_columns log = cut_log_columns_of(self->layout->changes.node, rows);
    cut_column times = cut_column_new(&self->scratch, MERGING_TIME, CUT_TIMESTAMP, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        times.cells[row].integer = cut_merging_clock_add(clock, cut_log_place_of(&log, row));
    cut_batch_put(rows, times, &self->scratch);
}

static cut_status run_pass(cut_log_sorter *self, pass *at, cut_key_stream *from, cut_error *err) {
    cut_merging_clock clock = {0};
    cut_batch rows;
    cut_status status = CUT_OK;
    while (status == CUT_OK && (status = cut_key_stream_next(from, &rows, err)) == CUT_OK &&
           rows.rows > 0) {
        cut_arena *scratch = &self->scratch;
        cut_arena_reset(scratch);
        if (at == &self->by_time) add_merging_times(self, &clock, &rows);
        if (!at->sorter) begin_pass(self, at, &rows);
        cut_column keys = cut_column_repeat(scratch, ONLY_KEY, CUT_INT, (cut_cell){0}, rows.rows);
        cut_batch_put(&rows, keys, scratch);
        cut_batch_put(&rows, cut_key_places(&keys, rows.rows, CUT_COLUMN_PLACE, scratch), scratch);
        status = cut_sorter_add(at->sorter, &rows, err);
    }
    return status == CUT_OK && at->sorter ? end_pass(self, at, err) : status;
}

static void free_pass(pass *at) {
    cut_key_stream_free(at->sorted);
    cut_reader_free(at->reader);
    cut_sorter_free(at->sorter);
    *at = (pass){0};
}

cut_status cut_log_sorter_open(const cut_layout *layout, const cut_limits *limits,
                               cut_key_stream *stored, cut_log_sorter **out, cut_error *err) {
    cut_log_sorter *self = *out = cut_alloc(1, sizeof *self);
    *self = (cut_log_sorter){.layout = layout, .limits = limits, .spill = cut_spill_new(0)};
    cut_status status = run_pass(self, &self->by_position, stored, err);
    if (status == CUT_OK && self->by_position.sorted)
        status = run_pass(self, &self->by_time, self->by_position.sorted, err);
    free_pass(&self->by_position);
    return status;
}

cut_status cut_log_sorter_next(cut_log_sorter *sorter, cut_batch *out, cut_error *err) {
    *out = (cut_batch){0};
    return sorter->by_time.sorted ? cut_key_stream_next(sorter->by_time.sorted, out, err) : CUT_OK;
}

void cut_log_sorter_free(cut_log_sorter *sorter) {
    if (!sorter) return;
    free_pass(&sorter->by_time);
    cut_spill_free(sorter->spill);
    cut_arena_free(&sorter->arena);
    cut_arena_free(&sorter->scratch);
    free(sorter);
}
