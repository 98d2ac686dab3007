/* engine/eval/slide_long_key.c: many questions about one long key, at cuts that lie close together,
 * as its own events do. Their windows all hold one stretch of time, which stored states answer
 * once. Only the rows on either side of that are read, and the windows slide over those. */
#include "engine/eval/scan_long_key.h"
#include "engine/eval/ties.h"
#include "state/tables/summarize.h"

bool cut_step_slides_over_long_keys(const cut_program *program, const cut_step *step) {
    const cut_side *side = step->side;
    if (step->reduction.arguments_read_cut || (side->scratch && !side->scratch->is_shared))
        return false;
    if (cut_side_rows_come_and_go(side)) return !program->axis.cuts;
    return (!program->axis.cuts || cut_side_has_turns(program, side)) &&
           step->reduction.date != CUT_NO_COLUMN;
}

/* Times, with both ends included. */
typedef struct {
    int64_t first_us, last_us;
} stretch;

/* What is read for one window. Without a middle, all of it is in `early`. */
typedef struct {
    stretch early, middle, late;
    bool has_middle;
} reading;

typedef struct {
    const cut_long_key_work *work;
    const cut_program *program;
    const cut_reduction *reduction;
    reading *readings; /* For each window, and the questions at hand. */
    size_t most_list_bytes, most_answer_bytes;
    cut_builder rows;
    cut_arena arena;
} sliding;

static cut_status find_window(sliding *at, size_t window, const cut_questions *questions,
                              size_t question, cut_long_window *out, cut_error *err) {
    int64_t cut_us = questions->cuts[question].integer;
    cut_long_question asked = {at->work, cut_axis_position(&at->program->axis, cut_us), cut_us,
                               questions->turns[question].integer, &at->arena};
    return cut_find_long_window(&asked, window, out, err);
}

/* The start of a `last` or a session is found among the rows, so all of those are read. */
static bool may_have_middle(const sliding *at, size_t window) {
    cut_window_frame_kind frame = at->reduction->framed.items[window]->frame.kind;
    bool may = frame == CUT_NO_FRAME || frame == CUT_THIS_PERIOD;
    CUT_EACH(measure, at->reduction->measures)
        may &= measure->window != window || measure->is_summarized;
    return may;
}

static cut_status plan_reading(sliding *at, size_t window, const cut_questions *questions,
                               cut_error *err) {
    size_t last_question = questions->count - 1;
    cut_long_window first;
    cut_long_window last;
    cut_status status = find_window(at, window, questions, 0, &first, err);
    stretch all = {first.first_us, questions->cuts[last_question].integer +
                                       at->reduction->windows.items[window].high};
    /* Ties at the first cut may have been hidden from its event, and start the next session. */
    all.first_us = CUT_MIN(all.first_us, first.last_us);
    at->readings[window] = (reading){.early = all};
    if (status != CUT_OK || !may_have_middle(at, window)) return status;
    status = find_window(at, window, questions, last_question, &last, err);
    /* The instant at which the first window ends is read, since an event may see only part of it.
     */
    stretch middle = {last.first_us, first.last_us - 1};
    if (middle.first_us <= middle.last_us)
        at->readings[window] = (reading){
            {all.first_us, middle.first_us - 1}, middle, {middle.last_us + 1, all.last_us}, true};
    return status;
}

static cut_status add_estimate(const sliding *at, stretch times, size_t *rows, cut_error *err) {
    size_t more = 0;
    cut_status status =
        times.first_us <= times.last_us
            ? cut_long_key_estimate_rows(at->work->key, times.first_us, times.last_us, &more, err)
            : CUT_OK;
    *rows += more;
    return status;
}

/* Whether the rows fit in memory, and are fewer than the questions would read one by one. */
static cut_status is_worth_reading(sliding *at, const cut_questions *questions, bool *out,
                                   cut_error *err) {
    enum { BYTES_PER_ROW = 128 };
    const cut_limits *limits = &at->program->limits;
    size_t most_rows = limits->sort_bytes / BYTES_PER_ROW;
    cut_status status = CUT_OK;
    *out = true;
    for (size_t i = 0; status == CUT_OK && *out && i < at->reduction->windows.count; i++) {
        status = plan_reading(at, i, questions, err);
        reading plan = at->readings[i];
        size_t rows = 0;
        if (status == CUT_OK) status = add_estimate(at, plan.early, &rows, err);
        if (status == CUT_OK && plan.has_middle) status = add_estimate(at, plan.late, &rows, err);
        size_t one_by_one = 2 * limits->chunk_rows * at->work->key->piece_count * questions->count;
        *out =
            rows <= most_rows && (!plan.has_middle || questions->count == 1 || rows <= one_by_one);
    }
    return status;
}

/* *fits turns false once long strings have taken too much memory. */
static cut_status read_stretch(sliding *at, stretch times, bool *fits, cut_error *err) {
    if (times.first_us > times.last_us || !*fits) return CUT_OK;
    cut_key_stream *stream = NULL;
    cut_batch rows;
    cut_status status =
        cut_key_stream_open(at->work->key, times.first_us, times.last_us, &stream, err);
    while (status == CUT_OK && *fits &&
           (status = cut_key_stream_next(stream, &rows, err)) == CUT_OK && rows.rows > 0) {
        const cut_cell *dates = cut_batch_column(&rows, at->reduction->date)->cells;
        size_t first = cut_lower_bound(dates, 0, rows.rows, times.first_us);
        size_t end = cut_lower_bound(dates, first, rows.rows, times.last_us + 1);
        cut_batch within = cut_batch_slice(&rows, first, end - first, &at->arena);
        cut_builder_append(&at->rows, &within);
        *fits = cut_builder_bytes(&at->rows) <= at->program->limits.sort_bytes / 2;
        status = cut_output_count_read(at->work->eval_thread->output, rows.rows, err);
    }
    cut_key_stream_free(stream);
    return status;
}

static cut_ranges find_ranges(sliding *at, size_t window, const cut_batch *rows,
                              cut_questions questions) {
    const cut_side *side = at->work->step->side;
    questions.first = CUT_ZEROED(&at->arena, uint32_t, questions.count);
    questions.end = CUT_ARRAY(&at->arena, uint32_t, questions.count);
    for (size_t i = 0; i < questions.count; i++) questions.end[i] = (uint32_t)rows->rows;
    questions.row_turns = cut_side_has_turns(at->program, side)
                              ? cut_turns_of(&cut_side_layout(side)->stream_ranks, rows, &at->arena)
                              : NULL;
    return cut_ranges_in_window(cut_batch_column(rows, at->reduction->date)->cells, at->reduction,
                                window, &questions, &at->arena);
}

static cut_status answer_measure(sliding *at, const cut_measure *measure, const cut_batch *rows,
                                 cut_ranges *ranges, size_t first, cut_error *err) {
    cut_column out = at->work->answers->columns[measure - at->reduction->measures.items];
    out.cells += first;
    out.nulls += first;
    cut_status status = cut_aggregate_rows(measure->aggregate, rows, ranges, at->most_list_bytes,
                                           &out, &at->arena, err);
    for (size_t i = 0; status == CUT_OK && cut_type_has_bytes(out.type) && i < ranges->count; i++)
        out.cells[i] = cut_cell_copy(out.type, out.cells[i], at->work->arena);
    return status;
}

static cut_status answer_measures(sliding *at, size_t window, const reading *plan,
                                  const cut_batch *rows, cut_ranges ranges, size_t first,
                                  cut_error *err) {
    cut_running_aggregate *middle =
        CUT_ARRAY(&at->arena, cut_running_aggregate, at->reduction->measures.count);
    size_t count = 0;
    CUT_EACH(measure, at->reduction->measures) {
        if (measure->window == window)
            middle[count++] =
                (cut_running_aggregate){measure->definition, {.aggregate = measure->aggregate}};
    }
    cut_status status = plan->has_middle
                            ? cut_summarize(at->work->key,
                                            (cut_summarized_rows){.first_us = plan->middle.first_us,
                                                                  .last_us = plan->middle.last_us},
                                            middle, count, err)
                            : CUT_OK;
    CUT_EACH(measure, at->reduction->measures) {
        if (measure->window != window) continue;
        cut_ranges own = ranges;
        own.gap = middle->state.count > 0 ? &middle->state : NULL;
        if (status == CUT_OK) status = answer_measure(at, measure, rows, &own, first, err);
        cut_aggregate_state_clear(&middle++->state, 0);
    }
    return status;
}

static cut_status answer_window(sliding *at, size_t window, const cut_questions *questions,
                                size_t first, bool *fits, cut_error *err) {
    cut_arena_reset(&at->arena);
    cut_builder_clear(&at->rows);
    reading plan = at->readings[window];
    cut_status status = read_stretch(at, plan.early, fits, err);
    uint32_t gap_row = (uint32_t)at->rows.batch.rows;
    if (status == CUT_OK && plan.has_middle) status = read_stretch(at, plan.late, fits, err);
    if (status != CUT_OK || !*fits) return status;
    cut_batch rows = cut_builder_view(&at->rows, &at->arena);
    cut_ranges ranges = find_ranges(at, window, &rows, *questions);
    ranges.gap_row = gap_row;
    return answer_measures(at, window, &plan, &rows, ranges, first, err);
}

/* *fits turns false if it is better not to, and then nothing is answered. */
static cut_status answer_windows(sliding *at, const cut_questions *questions, size_t first,
                                 bool *fits, cut_error *err) {
    cut_status status = is_worth_reading(at, questions, fits, err);
    for (size_t i = 0; status == CUT_OK && *fits && i < at->reduction->windows.count; i++)
        status = answer_window(at, i, questions, first, fits, err);
    return status;
}

static cut_status answer(sliding *at, const cut_questions *all, size_t first, size_t end,
                         cut_error *err) {
    cut_questions some = cut_some_questions(all, first, end);
    bool shares_reading = some.count > 1 || cut_side_has_turns(at->program, at->work->step->side);
    cut_status status = cut_output_report(at->work->eval_thread->output, err);
    if (at->most_list_bytes > 0 && at->work->arena->used_bytes > at->most_answer_bytes)
        return CUT_NO_ROOM;
    if (status == CUT_OK && shares_reading)
        status = cut_side_rows_come_and_go(at->work->step->side)
                     ? cut_follow_long_key(at->work, &some, first, &shares_reading, err)
                     : answer_windows(at, &some, first, &shares_reading, err);
    if (status != CUT_OK || shares_reading) return status;
    if (some.count == 1)
        return cut_aggregate_long_key(at->work,
                                      cut_axis_position(&at->program->axis, some.cuts->integer),
                                      some.turns->integer, first, err);
    size_t middle = first + some.count / 2;
    status = answer(at, all, first, middle, err);
    return status == CUT_OK ? answer(at, all, middle, end, err) : status;
}

cut_status cut_slide_over_long_key(const cut_long_key_work *work, const cut_questions *questions,
                                   size_t first, size_t end, cut_error *err) {
    const cut_program *program = work->eval_thread->program;
    sliding at = {.work = work, .program = program, .reduction = &work->step->reduction};
    at.most_list_bytes = questions->most_list_bytes;
    at.most_answer_bytes = work->arena->used_bytes + 2 * program->limits.sort_bytes;
    at.readings = CUT_ARRAY(work->arena, reading, at.reduction->windows.count);
    CUT_EACH(id, work->step->side->columns)
        cut_builder_add_column(&at.rows, *id, cut_program_type(program, *id));
    cut_builder_reserve(&at.rows, 1);
    cut_status status = answer(&at, questions, first, end, err);
    cut_builder_free(&at.rows);
    cut_arena_free(&at.arena);
    return status;
}
