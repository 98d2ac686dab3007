/* engine/eval/reduce.c: gives each row the reductions of its side's rows. A row that holds at
 * many cuts asks a question only at those where the answer can change, and is split there. */
#include "engine/eval/aggregate_keys.h"
#include "engine/eval/eval_thread.h"
#include "engine/eval/failure.h"
#include "engine/eval/rows.h"
#include "graph/aggregates/function.h"

/* So that the work between two chances to cancel stays short. */
enum { MOST_WORK = 1 << 20 };
enum { MOST_LIST_BYTES = 16 << 20 };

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
    bool slides; /* Each measure can, so a question costs little, whatever it spans. */
    bool slides_over_long_keys;
    CUT_LIST(uint32_t) picked;
    cut_questions questions;
    CUT_LIST(long_question) long_questions;

    /* The rows that are not yet pushed, and the question that each takes its answers from. */
    size_t count, room;
    uint32_t *left_rows, *asked;
    cut_cell *from, *to;
    size_t flushes;
    size_t work;            /* How many rows those questions span. */
    size_t list_item_bytes; /* The most that one of the block's rows adds to a question's lists. */
    size_t list_bytes;      /* The most that those questions' lists take. */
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
    cut_status status = answer(at, right, first, end, &arena, &(cut_batch){0});
    cut_arena_free(&arena);
    return status;
}

/* Questions are answered many at a time, so the one that failed is found by halving them. */
static cut_status name_failed_row(const reducing *at, const cut_batch *right) {
    size_t first = 0;
    for (size_t end = at->questions.count; end - first > 1;) {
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

static cut_status push_answers(reducing *at) {
    const cut_program *program = at->eval_thread->program;
    const cut_step *step = at->step;
    cut_arena *arena = &at->state->arena;
    cut_arena_reset(arena);
    cut_batch right = at->picks ? picked_rows(at, arena) : at->view.rows;
    cut_batch answers;
    cut_status status = answer(at, &right, 0, at->questions.count, arena, &answers);
    if (status == CUT_BAD_DATA) return name_failed_row(at, &right);
    if (status == CUT_OK && at->work >= MOST_WORK)
        status = cut_output_report(at->eval_thread->output, at->err);
    if (status != CUT_OK) return status;

    cut_batch rows =
        cut_take_live(&at->left, step->live, at->left_rows, at->count, answers.width + 2, arena);
    for (const cut_column *column = answers.columns; column < answers.columns + answers.width;
         column++) {
        if (!step->live[column->id]) continue;
        cut_column *added = &rows.columns[rows.width++];
        *added = at->count == answers.rows ? *column
                                           : cut_column_gather(column, at->asked, at->count, arena);
        if (added->nulls && !memchr(added->nulls, 1, rows.rows)) added->nulls = NULL;
    }
    if (step->splits) {
        cut_append_column(&rows, cut_int_column(program->from, at->from));
        cut_append_column(&rows, cut_int_column(program->to, at->to));
    }
    return cut_push(at->eval_thread, step->next, rows, at->err);
}

static void flush(reducing *at) {
    if (at->count > 0 && at->status == CUT_OK) at->status = push_answers(at);
    at->count = at->questions.count = at->picked.count = at->long_questions.count = 0;
    at->work = at->list_bytes = 0;
    at->flushes++;
}

static inline void add_row(reducing *at, uint32_t row, size_t question, int64_t from, int64_t to) {
    size_t i = at->count++;
    at->left_rows[i] = row;
    at->asked[i] = (uint32_t)question;
    at->from[i].integer = from;
    at->to[i].integer = to;
}

/* When time alone may next move a frame's start past one of the rows, of which there are some. */
static int64_t next_frame_change(const reducing *at, size_t window, size_t first, size_t end,
                                 int64_t cut_us) {
    const cut_aggregate *feature = at->step->reduction.framed.items[window];
    if (feature->frame.kind == CUT_THIS_PERIOD) {
        cut_calendar_find(&at->calendars[window], cut_us);
        return at->calendars[window].end_us;
    }
    if (feature->frame.kind != CUT_LAST_SESSION) return 4 * CUT_FAR_US;
    int64_t timeout_us = cut_session_timeout_us(feature);
    size_t recent = cut_lower_bound(at->dates, first, end, cut_us - timeout_us + 1);
    return recent < end ? at->dates[recent].integer + timeout_us : 4 * CUT_FAR_US;
}

/* The first position after a cut at which one of the rows enters or leaves a window. */
static int64_t next_window_change(const reducing *at, size_t first, size_t end, int64_t cut_us) {
    int64_t change_us = 4 * CUT_FAR_US;
    CUT_EACH(window, at->step->reduction.windows) {
        size_t entering = cut_lower_bound(at->dates, first, end, cut_us + window->high + 1);
        size_t leaving = cut_lower_bound(at->dates, first, entering, cut_us + window->low);
        if (entering < end)
            change_us = CUT_MIN(change_us, at->dates[entering].integer - window->high);
        if (leaving == entering) continue;
        size_t index = (size_t)(window - at->step->reduction.windows.items);
        int64_t frame_us = next_frame_change(at, index, leaving, entering, cut_us);
        change_us = CUT_MIN(change_us, at->dates[leaving].integer - window->low + 1);
        change_us = CUT_MIN(change_us, frame_us);
    }
    return cut_axis_position(at->axis, change_us);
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
    at->list_bytes += (end - first) * at->list_item_bytes;
    if (!at->step->splits) to = position + 1;
    if (cut_block_long_key(block, key)) {
        CUT_PUSH(at->long_questions, (long_question){question, block->long_keys[key], position});
        to = position + 1;
    }
    if (at->dates && to > position + 1)
        to = CUT_MIN(to, next_window_change(at, first, end, cut_us));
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
        if (at->count == at->room || at->work >= MOST_WORK || at->list_bytes >= MOST_LIST_BYTES ||
            at->picked.count > at->eval_thread->program->limits.block_rows)
            flush(at);
        int64_t next = ask(at, block, key, position, to, cut_extent_turn(&at->extents, row));
        add_row(at, row, at->questions.count - 1, position, next);
        position = at->step->splits ? next : to;
    }
}

static bool has_same_extent(const cut_extents *extents, uint32_t row) {
    return cut_extent_from(extents, row) == cut_extent_from(extents, row - 1) &&
           cut_extent_to(extents, row) == cut_extent_to(extents, row - 1) &&
           cut_extent_turn(extents, row) == cut_extent_turn(extents, row - 1);
}

static int64_t first_position(const reducing *at, const cut_block *block, size_t key) {
    bool has_rows = at->dates && block->starts[key] < block->starts[key + 1];
    return at->step->reduction.starts_at_first_row && has_rows
               ? cut_axis_position(at->axis, at->dates[block->starts[key]].integer)
               : INT64_MIN;
}

/* Neighbours with one key and the same cuts share their answers. */
static inline void reduce_key(reducing *at, const cut_block *block, size_t key, uint32_t first_row,
                              uint32_t end_row) {
    size_t pieces = 0; /* Of the row before, if they are all still waiting. */
    int64_t first = first_position(at, block, key);
    while (first_row < end_row && cut_extent_to(&at->extents, first_row) <= first) first_row++;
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

/* A list has its own copy of each string, so the same rows take their room again at each cut. */
static size_t list_item_bytes(const cut_reduction *reduction, const cut_batch *rows) {
    size_t lists = 0;
    CUT_EACH(measure, reduction->measures) lists += measure->aggregate->type == CUT_STRING_LIST;
    size_t longest = 0;
    for (size_t i = 0; lists > 0 && i < rows->width; i++) {
        const cut_column *column = &rows->columns[i];
        for (size_t row = 0; column->type == CUT_STRING && row < rows->rows; row++) {
            if (!cut_is_null(column, row))
                longest = CUT_MAX(longest, column->cells[row].string->size);
        }
    }
    return lists * longest;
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
    at->list_item_bytes = list_item_bytes(reduction, &block->rows);
    at->dates = dates ? dates->cells : NULL;
    for (size_t key = 0; key < block->keys.count; key++)
        reduce_key(at, block, key, starts[key], starts[key + 1]);
    flush(at);
    return at->status;
}

static bool can_slide(const cut_reduction *reduction) {
    CUT_EACH(measure, reduction->measures) {
        if (!cut_aggregate_merges(measure->aggregate) && !measure->aggregate->function->exact.slide)
            return false;
    }
    return true;
}

cut_status cut_run_reduce(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err) {
    cut_step_state *state = &eval_thread->states[step->index];
    cut_arena *arena = &state->input_arena;
    cut_arena_reset(arena);
    size_t room = step->splits ? 2 * eval_thread->program->limits.batch_rows
                               : CUT_MIN(rows.rows, 2 * eval_thread->program->limits.batch_rows);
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
        .slides = !eval_thread->program->axis.cuts && can_slide(&step->reduction),
        .slides_over_long_keys = cut_step_slides_over_long_keys(eval_thread->program, step),
        .extents = cut_extents_of(eval_thread->program, &rows),
        .questions = {0, CUT_ARRAY(arena, cut_cell, room), CUT_ARRAY(arena, uint32_t, room),
                      CUT_ARRAY(arena, uint32_t, room), CUT_ARRAY(arena, cut_cell, room), NULL},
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
