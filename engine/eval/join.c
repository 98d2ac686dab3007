/* engine/eval/join.c: pairs each row with its side's rows, at the cuts where both hold. */
#include "engine/eval/broadcast.h"
#include "engine/eval/eval_thread.h"
#include "engine/eval/rows.h"

/* A row's matches are numbered, so that sorting it again keeps them in order. */
enum { TIE_BITS = 21 };

typedef struct {
    cut_eval_thread *eval_thread;
    const cut_step *step;
    cut_step_state *state;
    cut_batch left;
    cut_extents extents;
    const cut_column *event_times; /* For `as_of: event`. */
    const cut_side_rows *right;
    cut_status status;
    cut_error *err;

    /* The pairs that are not yet pushed. */
    size_t count, room;
    uint32_t *left_rows, *right_rows;
    cut_cell *from, *to, *ties;
} joining;

/* One left row, as its matches are found. */
typedef struct {
    uint32_t row;
    int64_t from, to;
    int64_t covered; /* Up to where it has been paired. */
    int64_t matches;
} seeker;

static void add_ties(const joining *at, cut_batch *rows) {
    cut_column_id id = at->eval_thread->program->tie;
    const cut_column *earlier = cut_batch_find(rows, id);
    for (size_t i = 0; earlier && i < at->count; i++)
        at->ties[i].integer = (int64_t)(((uint64_t)earlier->cells[i].integer << TIE_BITS) +
                                        (uint64_t)at->ties[i].integer);
    cut_append_column(rows, cut_int_column(id, at->ties));
}

static void flush(joining *at) {
    const cut_program *program = at->eval_thread->program;
    const cut_join *join = &at->step->join;
    cut_arena *arena = &at->state->arena;
    size_t count = at->count;
    if (count > 0 && at->status == CUT_OK)
        at->status =
            cut_side_check_values(at->step->side, at->right, at->right_rows, count, at->err);
    if (count == 0 || at->status != CUT_OK) {
        at->count = 0;
        return;
    }
    cut_arena_reset(arena);
    cut_batch rows = cut_take_live(&at->left, at->step->live, at->left_rows, count,
                                   join->brought.count + 4, arena);
    CUT_EACH(id, join->brought) {
        cut_column column =
            at->right->rows.rows == 0
                ? cut_column_of_nulls(arena, *id, cut_program_type(program, *id), count)
                : cut_column_gather(cut_batch_column(&at->right->rows, cut_join_source(join, *id)),
                                    at->right_rows, count, arena);
        column.id = *id;
        cut_append_column(&rows, column);
    }
    if (join->marker != CUT_NO_COLUMN) {
        cut_column marker = cut_column_new(arena, join->marker, CUT_BOOL, count);
        for (size_t i = 0; i < count; i++)
            marker.cells[i].integer = at->right_rows[i] != CUT_NO_ROW;
        cut_append_column(&rows, marker);
    }
    if (at->step->splits) {
        cut_append_column(&rows, cut_int_column(program->from, at->from));
        cut_append_column(&rows, cut_int_column(program->to, at->to));
    }
    if (join->counts_ties) add_ties(at, &rows);
    at->count = 0;
    at->status = cut_push(at->eval_thread, at->step->next, rows, at->err);
}

static inline void add_pair(joining *at, seeker *left, uint32_t right_row, int64_t from,
                            int64_t to) {
    left->covered = to;
    if (at->extents.lists && at->step->splits) {
        from = cut_extent_next_asked(&at->extents, left->row, from);
        if (from >= to) return;
    }
    size_t i = at->count++;
    at->left_rows[i] = left->row;
    at->right_rows[i] = right_row;
    at->from[i].integer = from;
    at->to[i].integer = to;
    at->ties[i].integer = left->matches++;
    if (at->count == at->room) flush(at);
}

static inline seeker begin_row(const joining *at, uint32_t row) {
    if (!at->event_times) {
        int64_t from = cut_extent_from(&at->extents, row);
        return (seeker){row, from, cut_extent_to(&at->extents, row), from, 0};
    }
    int64_t time_us =
        cut_is_null(at->event_times, row) ? -CUT_FAR_US : at->event_times->cells[row].integer;
    return (seeker){row, time_us, time_us + 1, time_us, 0};
}

static inline void fill_gap(joining *at, seeker *left, int64_t to) {
    if (at->step->join.keeps_unmatched && left->covered < to)
        add_pair(at, left, CUT_NO_ROW, left->covered, to);
}

static void watch_cut(const joining *at, const seeker *left, size_t row) {
    const cut_side *side = at->step->side;
    if (side->scratch || side->is_index || side->node->role == CUT_PARENT ||
        side->node->role == CUT_LOOKED_UP || cut_node_stored_date(side->node) == CUT_NO_COLUMN)
        return;
    int64_t date_us = cut_batch_column(&at->right->rows, side->node->date_key)->cells[row].integer;
    if (date_us == cut_axis_time(side->axis, left->to - 1) ||
        (at->extents.lists && at->extents.lists[left->row].integer &&
         date_us == cut_extent_next_asked(&at->extents, left->row, date_us)))
        at->eval_thread->on_cut = side->node;
}

static inline void match_row(joining *at, seeker *left, size_t first, size_t end) {
    const cut_side_rows *right = at->right;
    int64_t cut_us = 0;
    int64_t turn = cut_extent_turn(&at->extents, left->row);
    if (right->turns) {
        cut_us = cut_axis_time(&at->eval_thread->program->axis,
                               cut_extent_from(&at->extents, left->row));
        cut_side_rows_find_turn(right, left->from, turn, &first, &end);
    }
    if (right->until && end - first > 1)
        first = cut_lower_bound(right->until, first, end, left->from + 1);
    for (size_t row = first; row < end; row++) {
        if (right->since && right->since[row].integer >= left->to) {
            if (at->eval_thread->program->watches_cuts) watch_cut(at, left, row);
            return;
        }
        if (at->extents.lists && at->eval_thread->program->watches_cuts && at->step->previous &&
            at->step->previous->kind == CUT_STEP_GROUP_CUTS)
            watch_cut(at, left, row);
        int64_t from = right->from ? CUT_MAX(left->from, right->from[row].integer) : left->from;
        int64_t to = right->from ? CUT_MIN(left->to, right->to[row].integer) : left->to;
        if (from >= to || !cut_side_rows_suit_turn(right, row, cut_us, turn)) continue;
        fill_gap(at, left, from);
        add_pair(at, left, (uint32_t)row, from, to);
    }
}

static inline void join_row(joining *at, uint32_t row, size_t first, size_t end) {
    seeker left = begin_row(at, row);
    match_row(at, &left, first, end);
    fill_gap(at, &left, left.to);
}

static void join_long_key(joining *at, uint32_t row, const cut_long_key *key) {
    flush(at);
    if (at->status != CUT_OK) return;
    const cut_side_rows *block_view = at->right;
    seeker left = begin_row(at, row);
    cut_side_stream stream;
    cut_side_rows view;
    at->right = &view;
    at->status = cut_side_stream_open(&stream, at->eval_thread->program, at->step->side, key,
                                      left.from, left.to, at->err);
    while (at->status == CUT_OK &&
           (at->status = cut_side_stream_next(&stream, &view, at->err)) == CUT_OK &&
           view.rows.rows > 0) {
        at->status = cut_output_count_read(at->eval_thread->output, view.rows.rows, at->err);
        match_row(at, &left, 0, view.rows.rows);
        flush(at);
    }
    cut_side_stream_close(&stream);
    at->right = block_view;
    fill_gap(at, &left, left.to);
}

static cut_status join_block(void *context, const cut_block *block, const uint32_t *starts,
                             cut_error *err) {
    (void)err;
    joining *at = context;
    cut_side_rows view = cut_side_rows_of_block(at->eval_thread->program, at->step->side, block,
                                                &at->state->block_arena);
    at->right = &view;
    for (size_t key = 0; key < block->keys.count; key++) {
        const cut_long_key *long_key = cut_block_long_key(block, key);
        for (uint32_t row = starts[key]; row < starts[key + 1]; row++) {
            long_key ? join_long_key(at, row, long_key)
                     : join_row(at, row, block->starts[key], block->starts[key + 1]);
        }
    }
    flush(at);
    at->right = NULL;
    return at->status;
}

static cut_status join_broadcast(joining *at) {
    const cut_broadcast *broadcast = at->step->side->broadcast;
    size_t rows = at->left.rows;
    uint32_t *first = CUT_ARRAY(&at->state->input_arena, uint32_t, 2 * rows);
    bool has_one_match = cut_broadcast_is_constant(broadcast) && !at->step->splits;
    cut_broadcast_find(broadcast, cut_batch_column(&at->left, at->step->key), rows, first,
                       has_one_match ? NULL : first + rows);
    at->right = cut_broadcast_rows(broadcast);
    if (has_one_match) {
        at->left_rows = first + rows;
        at->right_rows = first;
        for (uint32_t row = 0; row < rows; row++) at->left_rows[row] = row;
        at->count = rows;
    } else {
        for (uint32_t row = 0; row < rows; row++) join_row(at, row, first[row], first[rows + row]);
    }
    flush(at);
    return at->status;
}

cut_status cut_run_join(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                        cut_error *err) {
    cut_step_state *state = &eval_thread->states[step->index];
    cut_arena *arena = &state->input_arena;
    cut_arena_reset(arena);
    size_t room = 2 * eval_thread->program->limits.batch_rows;
    joining at = {
        .eval_thread = eval_thread,
        .step = step,
        .state = state,
        .left = rows,
        .err = err,
        .room = room,
        .extents = cut_extents_of(eval_thread->program, &rows),
        .event_times = cut_batch_find(&rows, step->join.at),
        .left_rows = CUT_ARRAY(arena, uint32_t, room),
        .right_rows = CUT_ARRAY(arena, uint32_t, room),
        .from = CUT_ARRAY(arena, cut_cell, room),
        .to = CUT_ARRAY(arena, cut_cell, room),
        .ties = CUT_ARRAY(arena, cut_cell, room),
    };
    return step->side->broadcast ? join_broadcast(&at)
                                 : cut_match_blocks(eval_thread, step, &rows, join_block, &at, err);
}
