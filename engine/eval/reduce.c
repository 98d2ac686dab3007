/* engine/eval/reduce.c: gives each row the reductions of its side's rows. A row that holds at
 * many cuts asks a question only at those where the answer can change, and is split there. */
#include "engine/eval/aggregate_keys.h"
#include "engine/eval/eval_thread.h"
#include "engine/eval/failure.h"
#include "engine/eval/rows.h"
#include "engine/eval/trace_question.h"
#include "engine/eval/window_changes.h"
#include "graph/aggregates/function.h"

/* So that the work between two chances to cancel stays short. */
enum { MOST_WORK = 1 << 20 };
enum { FEWEST_AT_ONCE = 16 }; /* Of the rows that wait, however wide they are. */

typedef struct {
    size_t question;
    const cut_long_key *key;
    int64_t position;
} long_question;

typedef struct {
    cut_eval_thread *eval_thread;
    const cut_step *step;
    cut_step_state *state;
    const cut_axis *axis;
    cut_batch left;
    cut_extents extents;
    cut_status status;
    cut_error *err;

    cut_side_rows view;
    const cut_cell *dates;
    cut_calendar *calendars; /* For each window. */
    /* Each question's rows are picked out, when they are not simply a stretch of the view. */
    bool picks;
    bool slides; /* A key's cuts ascend, so a question costs little, whatever it spans. */
    bool slides_over_long_keys;
    CUT_LIST(uint32_t) picked;
    cut_questions questions;
    CUT_LIST(long_question) long_questions;

    /* The rows that are not yet pushed, and the question that each takes its answers from. */
    size_t count, room;
    uint32_t *left_rows, *asked;
    cut_cell *from, *to;
    size_t flushes;
    size_t work;        /* How many rows those questions span. */
    size_t most_pushed; /* At once. It shrinks where their lists would take too much memory. */
} reducing;

static cut_batch picked_rows(const reducing *at, cut_arena *arena) {
    cut_batch rows = cut_batch_gather(&at->view.rows, at->picked.items, at->picked.count, arena);
    if (!at->step->reduction.arguments_read_cut) return rows;
    cut_column cuts = cut_column_new(arena, CUT_COLUMN_CUT, CUT_TIMESTAMP, rows.rows);
    for (size_t i = 0; i < at->questions.count; i++) {
        for (size_t row = at->questions.first[i]; row < at->questions.end[i]; row++)
            cuts.cells[row] = at->questions.cuts[i];
    }
    cut_batch_put(&rows, cuts, arena);
    return rows;
}

static cut_status compute_outputs(const reducing *at, cut_cell *cuts, cut_batch *answers,
                                  cut_arena *arena) {
    const cut_reduction *reduction = &at->step->reduction;
    const cut_column *on_cut = cut_batch_find(answers, reduction->on_cut);
    for (size_t i = 0; on_cut && i < answers->rows; i++) {
        if (on_cut->cells[i].integer > 0) at->eval_thread->on_cut = at->step->side->node;
    }
    answers->columns[answers->width++] =
        (cut_column){.id = CUT_COLUMN_CUT, .type = CUT_TIMESTAMP, .cells = cuts};
    CUT_EACH(output, reduction->outputs) {
        cut_column column;
        if (cut_expression_evaluate(output->expression, answers, arena, &column, at->err) !=
            CUT_OK) {
            cut_error_prefix(at->err, "cannot compute %s",
                             cut_plan_name(at->eval_thread->program->plan, output->id));
            return CUT_BAD_DATA;
        }
        column.id = output->id;
        answers->columns[answers->width++] = column;
    }
    return CUT_OK;
}

static bool comes_next(const reducing *at, const long_question *asked) {
    const cut_cell *cuts = at->questions.cuts + asked->question;
    const cut_cell *turns = at->questions.turns + asked->question;
    return asked->key == asked[-1].key && asked->question == asked[-1].question + 1 &&
           (cuts[0].integer > cuts[-1].integer ||
            (cuts[0].integer == cuts[-1].integer && turns[0].integer >= turns[-1].integer));
}

/* some has the questions from `first` on. */
static cut_status answer_long_questions(const reducing *at, const cut_questions *some, size_t first,
                                        cut_long_key_work work, cut_error *err) {
    const long_question *asked = at->long_questions.items;
    cut_status status = CUT_OK;
    for (size_t i = 0, end = 0; status == CUT_OK && i < at->long_questions.count; i = end) {
        end = i + 1;
        if (asked[i].question < first || asked[i].question >= first + some->count) continue;
        size_t row = asked[i].question - first;
        work.key = asked[i].key;
        while (at->slides_over_long_keys && end < at->long_questions.count &&
               row + end - i < some->count && comes_next(at, &asked[end]))
            end++;
        status = at->slides_over_long_keys
                     ? cut_slide_over_long_key(&work, some, row, row + end - i, err)
                     : cut_aggregate_long_key(&work, asked[i].position, some->turns[row].integer,
                                              row, err);
    }
    return status;
}

/* Answers the questions from first up to end. */
static cut_status answer(const reducing *at, const cut_batch *right, size_t first, size_t end,
                         cut_arena *arena, cut_batch *answers) {
    const cut_reduction *reduction = &at->step->reduction;
    cut_questions some = cut_some_questions(&at->questions, first, end);
    cut_status status = cut_aggregate_keys(reduction, right, &some, reduction->outputs.count + 1,
                                           arena, answers, at->err);
    cut_long_key_work work = {at->eval_thread, at->step, NULL, answers, arena};
    if (status == CUT_OK) status = answer_long_questions(at, &some, first, work, at->err);
    return status == CUT_OK ? compute_outputs(at, some.cuts, answers, arena) : status;
}

static cut_status try_questions(const reducing *at, const cut_batch *right, size_t first,
                                size_t end) {
    cut_arena arena = {0};
    reducing unlimited = *at;
    unlimited.questions.most_list_bytes = 0;
    cut_status status = answer(&unlimited, right, first, end, &arena, &(cut_batch){0});
    cut_arena_free(&arena);
    return status;
}

/* Questions are answered many at a time, so the one that failed is found by halving them. */
static cut_status name_failed_row(const reducing *at, const cut_batch *right, size_t first,
                                  size_t end) {
    while (end - first > 1) {
        size_t middle = first + (end - first) / 2;
        *(try_questions(at, right, first, middle) == CUT_OK ? &first : &end) = middle;
    }
    cut_status status = try_questions(at, right, first, first + 1);
    size_t row = 0;
    while (at->asked[row] != first) row++;
    cut_error_name_row(at->eval_thread->program->plan, &at->left, at->left_rows[row], at->step->key,
                       at->questions.cuts[first].integer, at->err);
    return status == CUT_OK ? CUT_BAD_DATA : status;
}

static cut_status trace_answers(const reducing *at, const cut_batch *right, size_t first,
                                size_t count, cut_arena *arena) {
    const cut_column *keys = cut_batch_column(&at->left, at->step->key);
    cut_status status = CUT_OK;
    for (size_t i = first; status == CUT_OK && i < first + count; i++) {
        if (cut_is_null(keys, at->left_rows[i])) continue;
        cut_long_key_work work = {at->eval_thread, at->step, NULL, NULL, arena};
        CUT_EACH(asked, at->long_questions) {
            if (asked->question == at->asked[i]) work.key = asked->key;
        }
        cut_questions one = cut_some_questions(&at->questions, at->asked[i], at->asked[i] + 1);
        status = cut_trace_question(&work, keys->cells[at->left_rows[i]], right, &one, at->err);
    }
    return status;
}

/* Pushes some of the rows that wait. */
static cut_status push_answers(reducing *at, size_t first, size_t count) {
    const cut_program *program = at->eval_thread->program;
    const cut_step *step = at->step;
    cut_arena *arena = &at->state->arena;
    cut_arena_reset(arena);
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = first; i < first + count; i++) {
        lowest = CUT_MIN(lowest, at->asked[i]);
        highest = CUT_MAX(highest, at->asked[i]);
    }
    cut_batch right = at->picks ? picked_rows(at, arena) : at->view.rows;
    cut_batch answers;
    cut_status status = answer(at, &right, lowest, highest + 1, arena, &answers);
    if (status == CUT_BAD_DATA) return name_failed_row(at, &right, lowest, highest + 1);
    if (status == CUT_OK && program->trace) status = trace_answers(at, &right, first, count, arena);
    if (status == CUT_OK && (at->work >= MOST_WORK || count < at->count))
        status = cut_output_report(at->eval_thread->output, at->err);
    if (status != CUT_OK) return status;
    uint32_t *asked = CUT_ARRAY(arena, uint32_t, count);
    bool is_each_own = count == answers.rows;
    for (size_t i = 0; i < count; i++)
        is_each_own &= (asked[i] = at->asked[first + i] - lowest) == i;
    cut_batch rows = cut_take_live(&at->left, step->live, at->left_rows + first, count,
                                   answers.width + 2, arena);
    for (const cut_column *column = answers.columns; column < answers.columns + answers.width;
         column++) {
        if (!step->live[column->id]) continue;
        cut_column *added = &rows.columns[rows.width++];
        *added = is_each_own ? *column : cut_column_gather(column, asked, count, arena);
        if (added->nulls && !memchr(added->nulls, 1, rows.rows)) added->nulls = NULL;
    }
    if (step->splits) {
        cut_append_column(&rows, cut_int_column(program->from, at->from + first));
        cut_append_column(&rows, cut_int_column(program->to, at->to + first));
    }
    return cut_push(at->eval_thread, step->next, rows, at->err);
}

static void flush(reducing *at) {
    for (size_t done = 0; at->status == CUT_OK && done < at->count;) {
        size_t count = CUT_MIN(at->most_pushed, at->count - done);
        at->status = push_answers(at, done, count);
        if (at->status == CUT_OK) done += count;
        if (at->status != CUT_NO_ROOM) continue;
        at->most_pushed = CUT_MAX(count / 4, 1);
        at->status = CUT_OK;
    }
    at->count = at->questions.count = at->picked.count = at->long_questions.count = 0;
    at->work = 0;
    at->flushes++;
}

static inline void add_row(reducing *at, uint32_t row, size_t question, int64_t from, int64_t to) {
    size_t i = at->count++;
    at->left_rows[i] = row;
    at->asked[i] = (uint32_t)question;
    at->from[i].integer = from;
    at->to[i].integer = to;
}

/* Picks the rows that hold at a position, and returns the first later one at which that changes. */
static int64_t pick(reducing *at, size_t first, size_t end, int64_t position, int64_t to,
                    int64_t turn) {
    const cut_side_rows *view = &at->view;
    int64_t cut_us = cut_axis_time(at->axis, position);
    cut_side_rows_find_turn(view, position, turn, &first, &end);
    if (view->since) {
        first = cut_lower_bound(view->until, first, end, position + 1);
        size_t later = cut_lower_bound(view->since, first, end, position + 1);
        if (later < end) to = CUT_MIN(to, view->since[later].integer);
        end = later;
    }
    CUT_RESERVE(at->picked, at->picked.count + end - first + 1);
    uint32_t *picked = at->picked.items;
    size_t count = at->picked.count;
    for (size_t row = first; row < end; row++) {
        picked[count] = (uint32_t)row;
        count += cut_side_rows_hold(view, row, position) &&
                 cut_side_rows_suit_turn(view, row, cut_us, turn);
    }
    at->picked.count = count;
    for (size_t row = first; view->from && to > position + 1 && row < end; row++) {
        int64_t change =
            view->from[row].integer > position ? view->from[row].integer : view->to[row].integer;
        if (change > position) to = CUT_MIN(to, change);
    }
    return to;
}

/* Returns the position, no later than `to`, up to which the answer stands. */
static inline int64_t ask(reducing *at, const cut_block *block, size_t key, int64_t position,
                          int64_t to, int64_t turn) {
    size_t question = at->questions.count++;
    uint32_t first = block->starts[key];
    uint32_t end = block->starts[key + 1];
    int64_t cut_us = at->questions.cuts[question].integer = cut_axis_time(at->axis, position);
    at->questions.turns[question].integer = turn;
    if (cut_block_long_key(block, key)) {
        at->work += at->slides && at->slides_over_long_keys ? 1 : MOST_WORK / 16;
    } else {
        at->work += at->slides && !at->picks ? 1 : end - first;
    }
    if (!at->step->splits) to = position + 1;
    if (cut_block_long_key(block, key)) {
        CUT_PUSH(at->long_questions, (long_question){question, block->long_keys[key], position});
        to = position + 1;
    }
    if (at->dates && to > position + 1)
        to = CUT_MIN(to, cut_axis_position(
                             at->axis, cut_next_window_change(&at->step->reduction, at->calendars,
                                                              at->dates, first, end, cut_us)));
    if (at->picks) {
        size_t start = at->picked.count;
        to = pick(at, first, end, position, to, turn);
        first = (uint32_t)start;
        end = (uint32_t)at->picked.count;
    }
    at->questions.first[question] = first;
    at->questions.end[question] = end;
    return to;
}

static inline void reduce_row(reducing *at, const cut_block *block, size_t key, uint32_t row) {
    int64_t to = cut_extent_to(&at->extents, row);
    for (int64_t position = cut_extent_from(&at->extents, row); position < to;) {
        if (at->count == at->room || at->work >= MOST_WORK ||
            at->picked.count > at->eval_thread->program->limits.block_rows)
            flush(at);
        int64_t next = ask(at, block, key, position, to, cut_extent_turn(&at->extents, row));
        if (next < to) next = CUT_MIN(to, cut_extent_next_asked(&at->extents, row, next));
        add_row(at, row, at->questions.count - 1, position, next);
        position = at->step->splits ? next : to;
    }
}

static bool has_same_extent(const cut_extents *extents, uint32_t row) {
    return (!extents->lists || extents->lists[row].integer == extents->lists[row - 1].integer) &&
           cut_extent_from(extents, row) == cut_extent_from(extents, row - 1) &&
           cut_extent_to(extents, row) == cut_extent_to(extents, row - 1) &&
           cut_extent_turn(extents, row) == cut_extent_turn(extents, row - 1);
}

static bool comes_earlier(const cut_extents *extents, uint32_t row) {
    int64_t later_us = cut_extent_from(extents, row) - cut_extent_from(extents, row - 1);
    return later_us < 0 ||
           (later_us == 0 && cut_extent_turn(extents, row) < cut_extent_turn(extents, row - 1));
}

static int64_t first_position(const reducing *at, const cut_block *block, size_t key) {
    bool has_rows = at->dates && block->starts[key] < block->starts[key + 1];
    return at->step->reduction.starts_at_first_row && has_rows
               ? cut_axis_position(at->axis, at->dates[block->starts[key]].integer)
               : INT64_MIN;
}

/* Gives some neighbouring rows a question each, whose first and end the caller has set. */
static inline void add_own_questions(reducing *at, uint32_t first_row, size_t count) {
    uint32_t question = (uint32_t)at->questions.count;
    uint32_t *restrict left_rows = at->left_rows + at->count;
    uint32_t *restrict asked = at->asked + at->count;
    for (uint32_t i = 0; i < count; i++) {
        left_rows[i] = first_row + i;
        asked[i] = question + i;
    }
    cut_cell *restrict cuts = at->questions.cuts + question;
    cut_cell *restrict turns = at->questions.turns + question;
    cut_extents extents = at->extents;
    cut_axis axis = *at->axis;
    for (size_t i = 0; i < count; i++) {
        cuts[i].integer = cut_axis_time(&axis, cut_extent_from(&extents, first_row + i));
        turns[i].integer = cut_extent_turn(&extents, first_row + i);
    }
    at->count += count;
    at->questions.count += count;
}

/* The commonest case, in which each row is one question about all of the key's rows. False if there
 * is no room for them all. */
static inline bool ask_once_each(reducing *at, uint32_t first, uint32_t end, uint32_t first_row,
                                 uint32_t end_row) {
    size_t count = end_row - first_row;
    size_t work = at->work + count * (at->slides ? 1 : end - first);
    if (at->count + count > at->room || work >= MOST_WORK) return false;
    uint32_t *restrict firsts = at->questions.first + at->questions.count;
    uint32_t *restrict ends = at->questions.end + at->questions.count;
    for (size_t i = 0; i < count; i++) {
        firsts[i] = first;
        ends[i] = end;
    }
    add_own_questions(at, first_row, count);
    at->work = work;
    return true;
}

/* Neighbours with one key and the same cuts share their answers. */
static inline void reduce_key(reducing *at, const cut_block *block, size_t key, uint32_t first_row,
                              uint32_t end_row) {
    size_t pieces = 0; /* Of the row before, if they are all still waiting. */
    int64_t first = first_position(at, block, key);
    while (first_row < end_row && cut_extent_to(&at->extents, first_row) <= first) first_row++;
    bool is_simple = !at->step->splits && !at->picks && !cut_block_long_key(block, key) &&
                     (end_row - first_row < 2 || !has_same_extent(&at->extents, first_row + 1));
    if (is_simple &&
        ask_once_each(at, block->starts[key], block->starts[key + 1], first_row, end_row))
        return;
    for (uint32_t row = first_row; row < end_row; row++) {
        if (pieces > 0 && at->count + pieces <= at->room && has_same_extent(&at->extents, row)) {
            for (size_t i = at->count - pieces, end = at->count; i < end; i++)
                add_row(at, row, at->asked[i], at->from[i].integer, at->to[i].integer);
            continue;
        }
        size_t count = at->count;
        size_t flushes = at->flushes;
        reduce_row(at, block, key, row);
        pieces = at->flushes == flushes ? at->count - count : 0;
    }
}

/* Picking each question's rows would go through all of the key's, again and again. */
static bool is_worth_following(const reducing *at, const cut_block *block, size_t key,
                               size_t questions) {
    size_t few = at->eval_thread->program->limits.chunk_rows / 16;
    return at->slides && questions > few && block->starts[key + 1] - block->starts[key] > 2 * few &&
           cut_side_rows_come_and_go(at->step->side) && !at->step->reduction.arguments_read_cut;
}

/* Answers one key's questions by themselves, with only its rows in view. */
static void follow_key(reducing *at, const cut_block *block, size_t key, uint32_t first_row,
                       uint32_t end_row) {
    flush(at);
    cut_side_rows whole = at->view;
    uint32_t first = block->starts[key];
    uint32_t starts[] = {0, block->starts[key + 1] - first};
    at->view.rows = cut_batch_slice(&whole.rows, first, starts[1], &at->state->block_arena);
    at->picks = false;
    at->questions.row_turns = whole.turns ? whole.turns + first : NULL;
    at->questions.row_from = whole.from + first;
    at->questions.row_to = whole.to + first;
    cut_block own = {.keys.count = 1, .starts = starts};
    for (uint32_t row = first_row; row < end_row; row++) {
        if (row > first_row && comes_earlier(&at->extents, row)) flush(at);
        reduce_row(at, &own, 0, row);
    }
    flush(at);
    at->view = whole;
    at->picks = true;
    at->questions.row_turns = at->questions.row_from = at->questions.row_to = NULL;
}

/* At one cut, each key mostly has one row, which is one question. Returns how many keys it took. */
static size_t ask_each_key(reducing *at, const cut_block *block, const uint32_t *starts) {
    size_t count = block->keys.count;
    if (at->step->splits || at->picks || block->long_keys || starts[count] - starts[0] != count ||
        count > at->room || at->step->reduction.starts_at_first_row)
        return 0;
    memcpy(at->questions.first, block->starts, count * sizeof(uint32_t));
    memcpy(at->questions.end, block->starts + 1, count * sizeof(uint32_t));
    add_own_questions(at, starts[0], count);
    at->work = block->rows.rows;
    return count;
}

static cut_status reduce_block(void *context, const cut_block *block, const uint32_t *starts,
                               cut_error *err) {
    (void)err;
    reducing *at = context;
    const cut_side *side = at->step->side;
    const cut_reduction *reduction = &at->step->reduction;
    /* The windows alone say which of a plain node's stored rows count. */
    bool needs_view = side->scratch || side->timing.heeds_known || reduction->arguments_read_cut;
    at->view = needs_view ? cut_side_rows_of_block(at->eval_thread->program, side, block,
                                                   &at->state->block_arena)
                          : (cut_side_rows){.rows = block->rows};
    at->picks = at->view.from || reduction->arguments_read_cut;
    if (!needs_view)
        cut_side_rows_add_turns(at->eval_thread->program, side, &at->view, &at->state->block_arena);
    at->questions.row_turns = at->picks ? NULL : at->view.turns;
    const cut_column *dates = cut_batch_find(&block->rows, reduction->date);
    at->dates = dates ? dates->cells : NULL;
    for (size_t key = ask_each_key(at, block, starts); key < block->keys.count; key++) {
        bool follows = is_worth_following(at, block, key, starts[key + 1] - starts[key]);
        (follows ? follow_key : reduce_key)(at, block, key, starts[key], starts[key + 1]);
    }
    flush(at);
    return at->status;
}

/* Each answer has its own copy of a list or a map, however many have the same rows. */
static size_t share_of_lists(const cut_program *program, const cut_reduction *reduction) {
    size_t lists = 0;
    CUT_EACH(measure, reduction->measures) lists += cut_type_is_nested(measure->aggregate->type);
    return program->limits.sort_bytes / CUT_MAX(lists, 1) + 1;
}

size_t cut_reduce_room(const cut_program *program, const cut_step *step, const cut_batch *rows) {
    enum { CELL_BYTES = sizeof(cut_cell) + 1 };
    size_t width = rows->width + step->reduction.measures.count + step->reduction.outputs.count;
    size_t that_fit = CUT_MAX(program->limits.sort_bytes / (width * CELL_BYTES), 1);
    size_t usual = 2 * program->limits.batch_rows;
    if (step->previous && step->previous->kind == CUT_STEP_GATHER)
        return CUT_MAX(that_fit, CUT_MIN(usual, FEWEST_AT_ONCE));
    return CUT_MIN(usual, CUT_MAX(that_fit, FEWEST_AT_ONCE));
}

cut_status cut_run_reduce(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err) {
    cut_step_state *state = &eval_thread->states[step->index];
    cut_arena *arena = &state->input_arena;
    cut_arena_reset(arena);
    size_t room = cut_reduce_room(eval_thread->program, step, &rows);
    if (!step->splits) room = CUT_MIN(room, rows.rows);
    size_t windows = step->reduction.windows.count;
    reducing at = {
        .eval_thread = eval_thread,
        .step = step,
        .state = state,
        .axis = &eval_thread->program->axis,
        .calendars = CUT_ARRAY(arena, cut_calendar, windows),
        .left = rows,
        .err = err,
        .room = room,
        .most_pushed = room,
        .slides = !eval_thread->program->axis.cuts && !step->splits,
        .slides_over_long_keys = cut_step_slides_over_long_keys(eval_thread->program, step),
        .extents = cut_extents_of(eval_thread->program, &rows),
        .questions = {0, CUT_ARRAY(arena, cut_cell, room), CUT_ARRAY(arena, uint32_t, room),
                      CUT_ARRAY(arena, uint32_t, room), CUT_ARRAY(arena, cut_cell, room),
                      .most_list_bytes = share_of_lists(eval_thread->program, &step->reduction),
                      .table_arena = &state->table_arena},
        .left_rows = CUT_ARRAY(arena, uint32_t, room),
        .asked = CUT_ARRAY(arena, uint32_t, room),
        .from = CUT_ARRAY(arena, cut_cell, room),
        .to = CUT_ARRAY(arena, cut_cell, room),
    };
    for (size_t i = 0; i < windows; i++)
        at.calendars[i] = (cut_calendar){.frame = &step->reduction.framed.items[i]->frame};
    cut_status status = cut_match_blocks(eval_thread, step, &rows, reduce_block, &at, err);
    for (size_t i = 0; i < windows; i++) cut_calendar_close(&at.calendars[i]);
    free(at.picked.items);
    free(at.long_questions.items);
    return status;
}
