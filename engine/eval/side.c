#include "engine/eval/side.h"

#include "base/processor.h"
#include "base/timestamp.h"
#include "engine/eval/ties.h"
#include "graph/change.h"

static bool has_versions(const cut_side *side) {
    return !side->scratch && side->node && !side->is_index && !side->is_latest &&
           cut_node_replaces(side->node);
}

static bool ranks_by_known(const cut_side *side) {
    return has_versions(side) && cut_node_ranks_by_known(side->node);
}

static bool has_placeholders(const cut_side *side) {
    return has_versions(side) && cut_node_may_have_placeholders(side->node);
}

cut_form cut_side_form(const cut_side *side) {
    if (side->scratch) return side->scratch->is_windowed ? CUT_INTERVALS : side->scratch->form;
    bool is_timed = side->node && !side->is_index &&
                    (cut_node_clock(side->node) != CUT_NO_COLUMN || side->timing.heeds_known ||
                     ranks_by_known(side));
    return is_timed && side->axis->count != 1 ? CUT_INTERVALS : CUT_TIMELESS;
}

void cut_side_mark_inputs(const cut_program *program, const cut_side *side, bool *read) {
    const cut_node *node = side->node;
    if (side->scratch) {
        read[program->from] = side->scratch->form != CUT_TIMELESS;
        read[program->to] = side->scratch->form == CUT_INTERVALS;
        read[program->turn] = cut_scratch_has_turns(program, side->scratch);
    } else if (side->is_index) {
        read[node->primary_key.id] = true;
    } else if (node) {
        if (cut_node_stored_date(node) != CUT_NO_COLUMN) read[node->date_key] = true;
        if (node->version_key != CUT_NO_COLUMN && !side->is_latest)
            read[node->effective_time] = true;
        if (side->timing.heeds_known || ranks_by_known(side)) read[node->known_key] = true;
        read[CUT_COLUMN_GONE] = has_versions(side);
        if (has_placeholders(side)) read[CUT_COLUMN_CHANGE] = read[node->primary_key.id] = true;
    }
    if (node && cut_side_has_turns(program, side))
        read[CUT_COLUMN_STREAM] = read[CUT_COLUMN_POSITION] = read[node->date_key] = true;
}

static cut_status refuse_lack(const cut_node *node, const cut_batch *rows, size_t row,
                              cut_error *err) {
    int64_t change = cut_batch_column(rows, CUT_COLUMN_CHANGE)->cells[row].integer;
    const cut_column *keys = cut_batch_column(rows, node->primary_key.id);
    char room[CUT_VALUE_TEXT_BYTES];
    cut_bytes key = keys->type == CUT_STRING
                        ? cut_bytes_of_string(keys->cells[row].string)
                        : (cut_bytes){room, cut_value_format(keys->type, keys->cells[row], room)};
    if (change == CUT_CHANGE_IS_BAD)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s: an annotation or a filter fails on a change to the row %s, with the "
                        "large value that Debezium left out as unchanged. Correct the expression, "
                        "and ingest with --rebuild %s",
                        node->name, cut_quote(key).text, node->name);
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s: Debezium left the column %s out of a change to the row %s, as unchanged, "
                    "and this store has no earlier value of it. Give the table REPLICA IDENTITY "
                    "FULL and take a new snapshot, or give the column `optional: true` to read "
                    "such values as NULL",
                    node->name, node->source.fields.items[cut_change_lacked_field(change)].name,
                    cut_quote(key).text);
}

cut_status cut_side_check_values(const cut_side *side, const cut_side_rows *view,
                                 const uint32_t *rows, size_t count, cut_error *err) {
    if (!has_placeholders(side) || view->rows.rows == 0) return CUT_OK;
    const cut_cell *lacks = cut_batch_column(&view->rows, CUT_COLUMN_CHANGE)->cells;
    for (size_t i = 0; i < count; i++) {
        if (rows[i] != CUT_NO_ROW && lacks[rows[i]].integer)
            return refuse_lack(side->node, &view->rows, rows[i], err);
    }
    return CUT_OK;
}

CUT_FOR_EACH_PROCESSOR static void count_if_later(const int64_t *restrict times, size_t rows,
                                                  int64_t bound_us, int64_t *restrict counts) {
    for (size_t row = 0; row < rows; row++) counts[row] += times[row] > bound_us;
}

/* For each row, the first position whose cut is at or after its time + shift. */
static cut_cell *positions_of(const cut_side *side, const cut_batch *rows, cut_column_id time,
                              int64_t shift, cut_arena *arena) {
    enum { FEW_CUTS = 16 };
    const cut_cell *times = cut_batch_column(rows, time)->cells;
    cut_cell *positions = CUT_ARRAY(arena, cut_cell, rows->rows);
    cut_axis axis = *side->axis;
    if (axis.cuts && axis.count <= FEW_CUTS) {
        /* Vectors count so few cuts faster than a search finds one. */
        memset(positions, 0, rows->rows * sizeof *positions);
        for (size_t cut = 0; cut < axis.count; cut++)
            count_if_later(&times->integer, rows->rows, axis.cuts[cut].integer - shift,
                           &positions->integer);
        return positions;
    }
    for (size_t row = 0, count = rows->rows; row < count; row++)
        positions[row].integer = cut_axis_position(&axis, times[row].integer + shift);
    return positions;
}

static cut_cell *repeated(int64_t position, size_t rows, cut_arena *arena) {
    return cut_column_repeat(arena, CUT_NO_COLUMN, CUT_INT, (cut_cell){.integer = position}, rows)
        .cells;
}

static void bound_by_date(const cut_side *side, cut_side_rows *view, const cut_cell **since,
                          const cut_cell **until, cut_arena *arena) {
    cut_column_id date = cut_node_stored_date(side->node);
    cut_window window = side->timing.date;
    size_t count = view->rows.rows;
    *since = date == CUT_NO_COLUMN ? repeated(cut_axis_begin(side->axis), count, arena)
                                   : positions_of(side, &view->rows, date, -window.high, arena);
    *until = date == CUT_NO_COLUMN || window.low == -CUT_FAR_US
                 ? repeated(cut_axis_end(side->axis), count, arena)
                 : positions_of(side, &view->rows, date, 1 - window.low, arena);
}

static int compare_known(const void *left, const void *right, void *context) {
    const cut_cell *known = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    if (known[a].integer != known[b].integer) return known[a].integer < known[b].integer ? -1 : 1;
    return a < b ? -1 : 1;
}

/* Records are stored by their clock and then in source order, but rank by when they became known
 * before that. In a change stream, only the log's order counts. */
static cut_batch rank_by_known(const cut_side *side, const cut_block *block, const cut_batch *rows,
                               cut_arena *arena) {
    const cut_column *clock = cut_batch_find(rows, cut_node_clock(side->node));
    cut_cell *known = cut_batch_column(rows, side->node->known_key)->cells;
    uint32_t *order = CUT_ARRAY(arena, uint32_t, rows->rows);
    for (uint32_t row = 0; row < rows->rows; row++) order[row] = row;
    for (size_t key = 0; key < block->keys.count; key++) {
        size_t key_end = block->starts[key + 1];
        for (size_t first = block->starts[key], end = first; first < key_end; first = end) {
            while (end < key_end &&
                   (!clock || clock->cells[end].integer == clock->cells[first].integer))
                end++;
            qsort_r(order + first, end - first, sizeof *order, compare_known, known);
        }
    }
    return cut_batch_gather(rows, order, rows->rows, arena);
}

static cut_cell *known_positions(const cut_side *side, const cut_batch *rows, cut_arena *arena) {
    const cut_column *known = cut_batch_column(rows, side->node->known_key);
    cut_cell *positions = side->timing.is_all_known
                              ? repeated(cut_axis_begin(side->axis), rows->rows, arena)
                              : positions_of(side, rows, known->id, -side->timing.as_of, arena);
    for (size_t row = 0; known->nulls && row < rows->rows; row++) {
        if (known->nulls[row]) positions[row].integer = cut_axis_end(side->axis);
    }
    return positions;
}

/* A record takes over once it is known too. If one that ranks above it is known sooner, it gets
 * that one's start, and so holds at no position. */
static void take_over_when_known(const cut_side *side, const cut_block *block,
                                 const cut_batch *rows, cut_cell *since, cut_arena *arena) {
    const cut_cell *known = known_positions(side, rows, arena);
    for (size_t key = 0; key < block->keys.count; key++) {
        int64_t next = cut_axis_end(side->axis);
        for (size_t row = block->starts[key + 1]; row-- > block->starts[key];) {
            int64_t own = CUT_MAX(since[row].integer, known[row].integer);
            next = since[row].integer = CUT_MIN(own, next);
        }
    }
}

/* The latest version is chosen first and judged second, so an older one never comes back. */
static void bound_by_versions(const cut_side *side, const cut_block *block, cut_side_rows *view,
                              cut_arena *arena) {
    size_t count = view->rows.rows;
    cut_column_id clock = cut_node_effective_clock(side->node);
    int64_t begin = cut_axis_begin(side->axis);
    cut_cell *since = clock == CUT_NO_COLUMN
                          ? repeated(begin, count, arena)
                          : positions_of(side, &view->rows, clock, -side->timing.as_of, arena);
    if (ranks_by_known(side)) take_over_when_known(side, block, &view->rows, since, arena);
    cut_cell *until = CUT_ARRAY(arena, cut_cell, count);
    memcpy(until, since + 1, (count - 1) * sizeof(cut_cell));
    for (size_t key = 0; key < block->keys.count; key++) {
        if (block->starts[key + 1] > block->starts[key])
            until[block->starts[key + 1] - 1].integer = cut_axis_end(side->axis);
    }
    bound_by_date(side, view, &view->from, &view->to, arena);
    cut_cell *from = (cut_cell *)view->from;
    cut_cell *to = (cut_cell *)view->to;
    const cut_cell *gone = cut_batch_column(&view->rows, CUT_COLUMN_GONE)->cells;
    for (size_t row = 0; row < count; row++) {
        from[row].integer = CUT_MAX(from[row].integer, since[row].integer);
        to[row].integer = gone[row].integer ? begin : CUT_MIN(to[row].integer, until[row].integer);
    }
    view->since = since;
    view->until = until;
}

static void delay_until_known(const cut_side *side, cut_side_rows *view, cut_arena *arena) {
    cut_cell *from = known_positions(side, &view->rows, arena);
    for (size_t row = 0; row < view->rows.rows; row++)
        from[row].integer = CUT_MAX(from[row].integer, view->from[row].integer);
    view->from = from;
}

/* An index lists a primary key once for each of its versions; only the last of those holds. */
static void hide_repeats(const cut_side *side, const cut_block *block, cut_side_rows *view,
                         cut_arena *arena) {
    const cut_column *keys = cut_batch_column(&view->rows, side->node->primary_key.id);
    int64_t end = cut_axis_end(side->axis);
    cut_cell *from = repeated(cut_axis_begin(side->axis), view->rows.rows, arena);
    for (size_t key = 0; key < block->keys.count; key++) {
        for (size_t row = block->starts[key]; row + 1 < block->starts[key + 1]; row++) {
            if (cut_cell_compare(keys->type, keys->cells[row], keys->cells[row + 1]) == 0)
                from[row].integer = end;
        }
    }
    view->from = from;
    view->to = repeated(end, view->rows.rows, arena);
}

static void read_positions(const cut_program *program, const cut_scratch *scratch,
                           cut_side_rows *view, cut_arena *arena) {
    if (scratch->form == CUT_TIMELESS) return;
    view->from = cut_batch_column(&view->rows, program->from)->cells;
    if (scratch->form == CUT_INTERVALS) {
        view->to = cut_batch_column(&view->rows, program->to)->cells;
        return;
    }
    cut_cell *to = CUT_ARRAY(arena, cut_cell, view->rows.rows);
    for (size_t row = 0; row < view->rows.rows; row++)
        to[row].integer = view->from[row].integer + 1;
    view->to = to;
    if (scratch->layout.time == program->from)
        *view = (cut_side_rows){view->rows, view->from, to, view->from, to, NULL, NULL};
}

void cut_side_rows_add_turns(const cut_program *program, const cut_side *side, cut_side_rows *view,
                             cut_arena *arena) {
    if (!program->orders_ties || view->rows.rows == 0) return;
    if (side->scratch && cut_scratch_has_turns(program, side->scratch))
        view->turns = cut_batch_column(&view->rows, program->turn)->cells;
    if (!cut_side_has_turns(program, side)) return;
    view->turns = cut_turns_of(&cut_side_layout(side)->stream_ranks, &view->rows, arena);
    view->event_dates = cut_batch_column(&view->rows, side->node->date_key)->cells;
}

cut_side_rows cut_side_rows_of_block(const cut_program *program, const cut_side *side,
                                     const cut_block *block, cut_arena *arena) {
    cut_side_rows view = {.rows = block->rows};
    if (view.rows.rows == 0) return view;
    if (side->scratch) {
        read_positions(program, side->scratch, &view, arena);
    } else if (side->is_index) {
        hide_repeats(side, block, &view, arena);
    } else if (has_versions(side)) {
        if (ranks_by_known(side) && !side->node->source.debezium)
            view.rows = rank_by_known(side, block, &view.rows, arena);
        bound_by_versions(side, block, &view, arena);
    } else if (side->node &&
               (cut_node_stored_date(side->node) != CUT_NO_COLUMN || side->timing.heeds_known)) {
        bound_by_date(side, &view, &view.since, &view.until, arena);
        view.from = view.since;
        view.to = view.until;
    }
    if (!side->scratch && side->node && !side->is_index && side->timing.heeds_known)
        delay_until_known(side, &view, arena);
    cut_side_rows_add_turns(program, side, &view, arena);
    return view;
}

cut_window cut_side_times_to_read(const cut_program *program, const cut_side *side, int64_t from,
                                  int64_t to) {
    cut_column_id time = cut_side_layout(side)->time;
    if (time == CUT_NO_COLUMN || !side->node) return (cut_window){INT64_MIN, INT64_MAX};
    /* The version before a window is read with it, but an event's may be one that was retracted. */
    if (has_versions(side) && side->node->holds_events) return (cut_window){INT64_MIN, INT64_MAX};
    if (time == program->from) return (cut_window){from, to - 1};
    cut_window offsets = has_versions(side) ? (cut_window){side->timing.as_of, side->timing.as_of}
                                            : side->timing.date;
    return (cut_window){cut_axis_time(side->axis, from) + offsets.low,
                        cut_axis_time(side->axis, to - 1) + offsets.high};
}

static cut_side_rows view_of_one_key(cut_side_stream *stream, cut_batch rows) {
    uint32_t starts[] = {0, (uint32_t)rows.rows};
    return cut_side_rows_of_block(stream->program, stream->side,
                                  &(cut_block){.keys.count = 1, .starts = starts, .rows = rows},
                                  &stream->arena);
}

/* Adds rows to those that are carried, and carries on with the ones that are the latest known at
 * some position from `from` up to `to`. Returns the clock of the latest at `from`, or INT64_MIN. */
static int64_t carry_latest_known(cut_side_stream *stream, const cut_batch *more, int64_t from,
                                  int64_t to) {
    const cut_side *side = stream->side;
    cut_arena *arena = &stream->arena;
    cut_builder *now = &stream->carried[stream->current];
    cut_builder *later = &stream->carried[stream->current ^= 1];
    cut_builder_append(now, more);
    cut_batch rows = cut_builder_view(now, arena);
    cut_side_rows view = view_of_one_key(stream, rows);
    CUT_ASSERT(view.since && view.until);
    size_t first = cut_lower_bound(view.until, 0, rows.rows, from + 1);
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, rows.rows);
    size_t count = 0;
    for (size_t row = first; row < rows.rows && view.since[row].integer < to; row++) {
        if (view.since[row].integer < view.until[row].integer) kept[count++] = (uint32_t)row;
    }
    cut_batch latest = cut_batch_gather(&view.rows, kept, count, arena);
    cut_builder_clear(later);
    cut_builder_append(later, &latest);
    const cut_column *clock = cut_batch_find(&latest, cut_node_effective_clock(side->node));
    return clock && count > 0 && view.since[kept[0]].integer <= from ? clock->cells[0].integer
                                                                     : INT64_MIN;
}

/* The latest known record may be of any age, so this reads ever further back until it has it. */
static cut_status find_latest_known(cut_side_stream *stream, const cut_long_key *key, int64_t from,
                                    int64_t to, cut_error *err) {
    cut_window times = cut_side_times_to_read(stream->program, stream->side, from, to);
    for (int64_t reach_us = CUT_SECOND_US;; reach_us *= 64) {
        int64_t first_us = cut_time_before(times.low, reach_us);
        int64_t found_us = INT64_MIN;
        cut_builder_clear(&stream->carried[stream->current]);
        cut_key_stream *records = NULL;
        cut_batch rows;
        cut_status status = cut_key_stream_open(key, first_us, times.high, &records, err);
        while (status == CUT_OK && (status = cut_key_stream_next(records, &rows, err)) == CUT_OK &&
               rows.rows > 0) {
            cut_arena_reset(&stream->arena);
            found_us = carry_latest_known(stream, &rows, from, to);
        }
        cut_key_stream_free(records);
        /* A change stream gives all of its versions, whatever is asked for. */
        if (status != CUT_OK || found_us >= first_us || stream->side->node->source.debezium)
            return status;
    }
}

cut_status cut_side_stream_open(cut_side_stream *stream, const cut_program *program,
                                const cut_side *side, const cut_long_key *key, int64_t from,
                                int64_t to, cut_error *err) {
    *stream = (cut_side_stream){.program = program, .side = side};
    if (ranks_by_known(side)) return find_latest_known(stream, key, from, to, err);
    cut_window times = cut_side_times_to_read(program, side, from, to);
    return cut_key_stream_open(key, times.low, times.high, &stream->stream, err);
}

bool cut_side_is_read_by_date(const cut_side *side) {
    cut_column_id time = cut_side_layout(side)->time;
    return side->node && time != CUT_NO_COLUMN && time == side->node->date_key &&
           !has_versions(side) && !ranks_by_known(side);
}

cut_status cut_side_stream_open_at(cut_side_stream *stream, const cut_program *program,
                                   const cut_side *side, const cut_long_key *key, int64_t position,
                                   int64_t earliest_us, cut_error *err) {
    if (!cut_side_is_read_by_date(side))
        return cut_side_stream_open(stream, program, side, key, position, position + 1, err);
    *stream = (cut_side_stream){.program = program, .side = side};
    cut_window times = cut_side_times_to_read(program, side, position, position + 1);
    return cut_key_stream_open(key, CUT_MAX(times.low, CUT_MIN(earliest_us, times.high)),
                               times.high, &stream->stream, err);
}

/* Gives all that was found at once, and then turns to a builder with no rows. */
static cut_side_rows take_latest_known(cut_side_stream *stream) {
    cut_builder *found = &stream->carried[stream->current];
    cut_builder_clear(&stream->carried[stream->current ^= 1]);
    return view_of_one_key(stream, cut_builder_view(found, &stream->arena));
}

cut_status cut_side_stream_next(cut_side_stream *stream, cut_side_rows *out, cut_error *err) {
    if (ranks_by_known(stream->side)) {
        *out = take_latest_known(stream);
        return CUT_OK;
    }
    bool looks_ahead = stream->side->is_index || has_versions(stream->side);
    for (;;) {
        cut_arena_reset(&stream->arena);
        cut_batch rows;
        cut_status status = cut_key_stream_next(stream->stream, &rows, err);
        if (status != CUT_OK) return status;
        if (!looks_ahead) {
            *out = view_of_one_key(stream, rows);
            return CUT_OK;
        }
        cut_builder *now = &stream->carried[stream->current];
        cut_builder *later = &stream->carried[stream->current ^= 1];
        if (rows.rows > 0) cut_builder_append(now, &rows);
        *out = view_of_one_key(stream, cut_builder_view(now, &stream->arena));
        cut_builder_clear(later);
        if (rows.rows == 0) return CUT_OK;
        cut_batch last = cut_batch_slice(&out->rows, --out->rows.rows, 1, &stream->arena);
        cut_builder_append(later, &last);
        if (out->rows.rows > 0) return CUT_OK;
    }
}

void cut_side_stream_close(cut_side_stream *stream) {
    cut_key_stream_free(stream->stream);
    for (size_t i = 0; i < CUT_COUNT_OF(stream->carried); i++)
        cut_builder_free(&stream->carried[i]);
    cut_arena_free(&stream->arena);
}
