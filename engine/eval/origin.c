/* engine/eval/origin.c: where a stage's rows come from, and how a step reaches its side. */
#include "engine/eval/eval_thread.h"
#include "engine/eval/rows.h"
#include "state/tables/sort.h"

static cut_status sort_scratch(cut_eval_thread *eval_thread, cut_step_state *state,
                               const cut_scratch *scratch, cut_bucket *out, cut_error *err) {
    cut_program *program = eval_thread->program;
    if (scratch->local) state = &eval_thread->states[scratch->local->last->index];
    if (!state->sorter)
        state->sorter = cut_sorter_new(&scratch->layout, scratch->is_in_order, program->spill,
                                       &program->limits);
    if (!scratch->local)
        return cut_unsorted_buffer_sort(&scratch->unsorted, eval_thread->bucket, state->sorter, out,
                                        err);
    cut_sorter_clear(state->sorter);
    cut_status status = cut_run_stage(eval_thread, scratch->local, err);
    return status == CUT_OK ? cut_sorter_finish(state->sorter, out, err) : status;
}

static cut_bucket stored_bucket(const cut_side *side, size_t number) {
    cut_bucket bucket = cut_table_bucket(&side->table, number);
    CUT_EACH(other, side->overlay) {
        if (other->bucket != number) continue;
        bucket.runs = other->runs.items;
        bucket.run_count = other->runs.count;
    }
    return bucket;
}

/* Turns the state's reader to the worker's bucket of a side, unless it is there already. */
static cut_status open_side(cut_eval_thread *eval_thread, cut_step_state *state,
                            const cut_side *side, cut_error *err) {
    if (state->turn == eval_thread->turn) return CUT_OK;
    state->turn = eval_thread->turn;
    if (!state->reader) state->reader = cut_reader_new(&eval_thread->program->limits);
    cut_bucket bucket = side->scratch ? (cut_bucket){0} : stored_bucket(side, eval_thread->bucket);
    cut_status status =
        side->scratch ? sort_scratch(eval_thread, state, side->scratch, &bucket, err) : CUT_OK;
    if (status == CUT_OK)
        cut_reader_start(state->reader, bucket, &side->columns, side->most_key_rows);
    return status;
}

cut_status cut_match_blocks(cut_eval_thread *eval_thread, const cut_step *step,
                            const cut_batch *rows, cut_block_visitor visit, void *context,
                            cut_error *err) {
    cut_step_state *state = &eval_thread->states[step->index];
    if (state->scanned) {
        uint32_t *starts = CUT_ARRAY(&state->input_arena, uint32_t, rows->rows + 1);
        for (uint32_t row = 0; row <= rows->rows; row++) starts[row] = row;
        cut_arena_reset(&state->block_arena);
        return visit(context, state->scanned, starts, err);
    }
    cut_column keys =
        cut_without_null_keys(cut_batch_column(rows, step->key), rows->rows, &state->input_arena);
    cut_block groups = cut_group_keys(cut_batch_column(rows, CUT_COLUMN_PLACE), &keys, rows->rows,
                                      &state->input_arena);
    cut_status status = open_side(eval_thread, state, step->side, err);
    for (size_t done = 0; status == CUT_OK && done < groups.keys.count;) {
        cut_block block;
        cut_arena_reset(&state->block_arena);
        status = cut_reader_fetch(state->reader, cut_keys_from(groups.keys, done), &block, err);
        if (status == CUT_OK)
            status = cut_output_count_read(eval_thread->output, block.rows.rows, err);
        if (status == CUT_OK) status = visit(context, &block, groups.starts + done, err);
        done += block.keys.count;
    }
    return status;
}

typedef struct {
    cut_eval_thread *eval_thread;
    const cut_stage_plan *stage;
    cut_step_state *state;
    bool has_key; /* Of a long key: whether a row was given yet, and its position. */
    int64_t last_position, last_turn;
    const cut_slice *slice;
    int64_t first_place, last_place;
} scan;

static bool is_new_pair(scan *at, const cut_side_rows *view, size_t row) {
    int64_t position = at->stage->form == CUT_POINTS ? view->from[row].integer : 0;
    int64_t turn = view->turns ? view->turns[row].integer : 0;
    bool is_new = !at->has_key || position != at->last_position || turn != at->last_turn;
    at->last_turn = turn;
    at->has_key = true;
    at->last_position = position;
    return is_new;
}

static void watch_cuts(const scan *at, const cut_side_rows *view) {
    const cut_program *program = at->eval_thread->program;
    const cut_node *node = at->stage->side->node;
    if (!program->watches_cuts || at->eval_thread->on_cut || !node || !node->above ||
        cut_node_stored_date(node) == CUT_NO_COLUMN || view->rows.rows == 0)
        return;
    const cut_column *dates = cut_batch_column(&view->rows, node->date_key);
    for (size_t row = 0; row < view->rows.rows; row++) {
        size_t position = (size_t)cut_axis_position(&program->axis, dates->cells[row].integer);
        if (position < program->axis.count &&
            program->axis.cuts[position].integer == dates->cells[row].integer &&
            !cut_is_null(dates, row))
            at->eval_thread->on_cut = node;
    }
}

static cut_column gather_ints(cut_column_id id, const cut_cell *cells, const uint32_t *rows,
                              size_t count, cut_arena *arena) {
    cut_column all = cut_int_column(id, (cut_cell *)cells);
    return cut_column_gather(&all, rows, count, arena);
}

static void restore_null_keys(cut_column *keys, const cut_cell *places, size_t rows,
                              cut_arena *arena) {
    int64_t null_place = cut_null_place(keys->type);
    for (size_t row = 0; row < rows; row++) {
        if (places[row].integer != null_place ||
            cut_cell_compare(keys->type, keys->cells[row], cut_null_key(keys->type)) != 0)
            continue;
        if (!keys->nulls) keys->nulls = cut_arena_zeroed(arena, rows);
        keys->nulls[row] = 1;
        keys->cells[row] = (cut_cell){0};
    }
}

/* Lists the rows of some keys that hold at any position, with each one's key and place, and returns
 * their count. A loop for each key would end where the processor cannot guess, so the keys' starts
 * are marked in `rows` first. */
static size_t spread_keys(cut_keys keys, size_t key_count, const uint32_t *starts,
                          const cut_side_rows *view, uint32_t *restrict rows,
                          cut_cell *restrict cells, cut_cell *restrict places) {
    uint32_t first = starts[0];
    uint32_t given = starts[key_count] - first;
    memset(rows, 0, given * sizeof *rows);
    for (uint32_t key = 0; key < key_count; key++) rows[starts[key] - first] = key;
    const cut_cell *from = view->from;
    const cut_cell *to = view->to;
    size_t count = 0;
    for (uint32_t i = 0, key = 0; i < given; i++) {
        key = CUT_MAX(key, rows[i]);
        rows[count] = first + i;
        cells[count] = keys.cells[key];
        places[count] = keys.places[key];
        count += !from || from[first + i].integer < to[first + i].integer;
    }
    return count;
}

/* Pushes the rows of the keys from first up to end, which starts finds in the view. */
static cut_status push_keys(scan *at, const cut_keys *keys, size_t first, size_t end,
                            const uint32_t *starts, const cut_side_rows *view, cut_error *err) {
    const cut_stage_plan *stage = at->stage;
    const cut_program *program = at->eval_thread->program;
    cut_arena *arena = &at->state->arena;
    cut_arena_reset(arena);
    size_t most = starts[end] - starts[first];
    uint32_t *chosen = CUT_ARRAY(arena, uint32_t, most + 1);
    cut_column key_column =
        cut_column_new(arena, stage->key, cut_program_type(program, stage->key), most + 1);
    cut_cell *places = CUT_ARRAY(arena, cut_cell, most + 1);
    bool takes_rows = stage->origin == CUT_ORIGIN_ROWS;
    size_t count = takes_rows ? spread_keys(cut_keys_from(*keys, first), end - first,
                                            starts + first, view, chosen, key_column.cells, places)
                              : 0;
    for (size_t key = first; !takes_rows && key < end; key++) {
        at->has_key &= key == first;
        for (uint32_t row = starts[key]; row < starts[key + 1]; row++) {
            chosen[count] = row;
            key_column.cells[count] = keys->cells[key];
            places[count] = keys->places[key];
            count += is_new_pair(at, view, row);
        }
    }
    cut_status status = cut_side_check_values(stage->side, view, chosen, count, err);
    if (count == 0 || status != CUT_OK) return status;
    cut_batch stored = view->rows;
    if (stage->origin == CUT_ORIGIN_KEYS) stored.width = 0;
    cut_batch rows = cut_take_live(&stored, stage->live, chosen, count, 5, arena);
    if (stage->side->scratch && !stage->side->scratch->is_by_row)
        restore_null_keys(&key_column, places, count, arena);
    cut_append_column(&rows, key_column);
    cut_append_column(&rows, cut_int_column(CUT_COLUMN_PLACE, places));
    if (stage->form != CUT_TIMELESS && !cut_batch_find(&rows, program->from)) {
        cut_append_column(&rows, gather_ints(program->from, view->from, chosen, count, arena));
        if (stage->form == CUT_INTERVALS)
            cut_append_column(&rows, gather_ints(program->to, view->to, chosen, count, arena));
    }
    if (view->turns && !cut_batch_find(&rows, program->turn))
        cut_append_column(&rows, gather_ints(program->turn, view->turns, chosen, count, arena));
    return cut_push(at->eval_thread, stage->first, rows, err);
}

static cut_status push_long_key(scan *at, const cut_block *block, size_t key, cut_error *err) {
    const cut_program *program = at->eval_thread->program;
    cut_keys keys = cut_keys_from(block->keys, key);
    at->has_key = false;
    if (at->stage->origin == CUT_ORIGIN_KEYS && at->stage->form == CUT_TIMELESS)
        return push_keys(at, &keys, 0, 1, (const uint32_t[]){0, 1}, &(cut_side_rows){0}, err);
    cut_side_stream stream;
    cut_side_rows view;
    cut_status status =
        cut_side_stream_open(&stream, program, at->stage->side, block->long_keys[key],
                             cut_axis_begin(&program->axis), cut_axis_end(&program->axis), err);
    while (status == CUT_OK && (status = cut_side_stream_next(&stream, &view, err)) == CUT_OK &&
           view.rows.rows > 0) {
        watch_cuts(at, &view);
        status = cut_output_count_read(at->eval_thread->output, view.rows.rows, err);
        if (status == CUT_OK)
            status = push_keys(at, &keys, 0, 1, (const uint32_t[]){0, (uint32_t)view.rows.rows},
                               &view, err);
    }
    cut_side_stream_close(&stream);
    return status;
}

/* Its place decides a key, but at a slice's very last place, and in a partition. */
static bool is_in_slice(const scan *at, const cut_block *block, size_t key) {
    int64_t place = block->keys.places[key].integer;
    if (place < at->first_place || place > at->last_place) return false;
    return (place < at->last_place && !cut_slice_is_partition(at->slice)) ||
           cut_slice_holds(at->slice, cut_program_type(at->eval_thread->program, at->stage->key),
                           block->keys.cells[key]);
}

static cut_status push_block(scan *at, const cut_block *block, cut_error *err) {
    cut_arena_reset(&at->state->block_arena);
    cut_side_rows view = cut_side_rows_of_block(at->eval_thread->program, at->stage->side, block,
                                                &at->state->block_arena);
    watch_cuts(at, &view);
    cut_status status = CUT_OK;
    if (!at->slice && !block->long_keys) {
        at->has_key = false;
        return push_keys(at, &block->keys, 0, block->keys.count, block->starts, &view, err);
    }
    for (size_t first = 0, end = 0; status == CUT_OK && first < block->keys.count; first = ++end) {
        while (end < block->keys.count && !cut_block_long_key(block, end) &&
               is_in_slice(at, block, end))
            end++;
        at->has_key = false;
        if (end > first)
            status = push_keys(at, &block->keys, first, end, block->starts, &view, err);
        if (status == CUT_OK && end < block->keys.count && is_in_slice(at, block, end))
            status = push_long_key(at, block, end, err);
    }
    return status;
}

static cut_status push_given(cut_eval_thread *eval_thread, const cut_stage_plan *stage,
                             cut_error *err) {
    const cut_batch *given = &eval_thread->program->given;
    const cut_cell *places = cut_batch_column(given, CUT_COLUMN_PLACE)->cells;
    size_t first = cut_lower_bound(places, 0, given->rows,
                                   (int64_t)eval_thread->bucket << (32 - CUT_BUCKET_BITS));
    size_t end = cut_lower_bound(places, first, given->rows,
                                 (int64_t)(eval_thread->bucket + 1) << (32 - CUT_BUCKET_BITS));
    cut_arena *arena = &eval_thread->states[stage->index].arena;
    cut_status status = CUT_OK;
    for (size_t step = eval_thread->program->limits.batch_rows; status == CUT_OK && first < end;
         first += step) {
        cut_arena_reset(arena);
        status = cut_push(eval_thread, stage->first,
                          cut_batch_slice(given, first, CUT_MIN(step, end - first), arena), err);
    }
    return status;
}

static cut_status push_side(cut_eval_thread *eval_thread, const cut_stage_plan *stage,
                            cut_error *err) {
    scan at = {
        .eval_thread = eval_thread, .stage = stage, .state = &eval_thread->states[stage->index]};
    at.slice = stage->is_sliced ? eval_thread->program->slice : NULL;
    at.first_place = cut_slice_first_place(at.slice);
    at.last_place = cut_slice_last_place(at.slice);
    cut_status status = open_side(eval_thread, at.state, stage->side, err);
    cut_block block;
    while (status == CUT_OK &&
           (status = cut_reader_next(at.state->reader, &block, err)) == CUT_OK &&
           block.keys.count > 0) {
        status = push_block(&at, &block, err);
        if (block.keys.places[block.keys.count - 1].integer > at.last_place) break;
    }
    return status;
}

static cut_status push_keys_alone(cut_eval_thread *eval_thread, const cut_stage_plan *stage,
                                  cut_keys keys, cut_error *err) {
    cut_column columns[] = {{.id = stage->key,
                             .type = cut_program_type(eval_thread->program, stage->key),
                             .cells = keys.cells},
                            cut_int_column(CUT_COLUMN_PLACE, keys.places)};
    return cut_push(eval_thread, stage->first,
                    (cut_batch){keys.count, CUT_COUNT_OF(columns), columns}, err);
}

static cut_status push_first_side(cut_eval_thread *eval_thread, const cut_stage_plan *stage,
                                  cut_error *err) {
    cut_step_state *state = &eval_thread->states[stage->first->index];
    cut_status status = open_side(eval_thread, state, stage->first->side, err);
    cut_block block;
    state->scanned = &block;
    while (status == CUT_OK && (status = cut_reader_next(state->reader, &block, err)) == CUT_OK &&
           block.keys.count > 0) {
        status = push_keys_alone(eval_thread, stage, block.keys, err);
        if (status == CUT_OK)
            status = cut_output_count_read(eval_thread->output, block.rows.rows, err);
    }
    state->scanned = NULL;
    /* The reader is past all keys, so it finds no rows for any. */
    cut_cell place = {.integer = UINT32_MAX};
    cut_cell key = cut_null_key(cut_program_type(eval_thread->program, stage->key));
    return status == CUT_OK ? push_keys_alone(eval_thread, stage, (cut_keys){1, &place, &key}, err)
                            : status;
}

cut_status cut_run_stage(cut_eval_thread *eval_thread, const cut_stage_plan *stage,
                         cut_error *err) {
    cut_status status =
        (stage->origin == CUT_ORIGIN_GIVEN        ? push_given
         : stage->origin == CUT_ORIGIN_FIRST_SIDE ? push_first_side
                                                  : push_side)(eval_thread, stage, err);
    for (const cut_step *step = stage->first; status == CUT_OK && step; step = step->next) {
        if (step->kind == CUT_STEP_GROUP_CUTS) status = cut_end_grouping(eval_thread, step, err);
        if (step->kind == CUT_STEP_GATHER) status = cut_push_held(eval_thread, step, err);
        if (step->kind == CUT_STEP_TO_REDUCED)
            status = cut_end_reduced_bucket(eval_thread, step, err);
    }
    return status;
}
