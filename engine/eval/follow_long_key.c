/* engine/eval/follow_long_key.c: many questions about one long key whose rows come and go. */
#include "engine/eval/aggregate_keys.h"
#include "engine/eval/rows.h"
#include "engine/eval/side.h"
#include "state/tables/key_stream.h"

typedef struct {
    const cut_long_key_work *work;
    const cut_program *program;
    int64_t from, to; /* The questions' cuts lie within these. */
    cut_builder rows;
    cut_arena arena;
} following;

/* Where stored states answer each question, reading must also cost less than those would. A joined
 * row comes in any number of pieces, of which few may hold, so only reading those tells. */
static cut_status is_worth_reading(const following *at, size_t questions, bool *out,
                                   cut_error *err) {
    enum { BYTES_PER_ROW = 64 };
    const cut_step *step = at->work->step;
    const cut_limits *limits = &at->program->limits;
    *out = step->side->scratch != NULL;
    if (*out) return CUT_OK;
    size_t most_rows = limits->sort_bytes / BYTES_PER_ROW;
    bool are_summarized = true;
    CUT_EACH(measure, step->reduction.measures) are_summarized &= measure->is_summarized;
    if (are_summarized)
        most_rows =
            CUT_MIN(most_rows, 2 * limits->chunk_rows * at->work->key->piece_count * questions);
    cut_window times = cut_side_times_to_read(at->program, step->side, at->from, at->to);
    size_t rows = 0;
    cut_status status =
        cut_long_key_estimate_rows(at->work->key, times.low, times.high, &rows, err);
    *out = rows <= most_rows;
    return status;
}

static void keep_rows_that_hold(following *at, const cut_side_rows *view) {
    const cut_program *program = at->program;
    cut_arena_reset(&at->arena);
    cut_batch rows = view->rows;
    cut_batch_put(&rows, cut_int_column(program->from, (cut_cell *)view->from), &at->arena);
    cut_batch_put(&rows, cut_int_column(program->to, (cut_cell *)view->to), &at->arena);
    if (view->turns)
        cut_batch_put(&rows, cut_int_column(program->turn, (cut_cell *)view->turns), &at->arena);
    uint32_t *kept = CUT_ARRAY(&at->arena, uint32_t, rows.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows.rows; row++) {
        kept[count] = row;
        count += view->from[row].integer < at->to && view->to[row].integer > at->from;
    }
    rows = cut_batch_gather(&rows, kept, count, &at->arena);
    cut_builder_append(&at->rows, &rows);
}

static cut_status read_rows(following *at, bool *fits, cut_error *err) {
    cut_side_stream stream;
    cut_side_rows view;
    cut_status status = cut_side_stream_open(&stream, at->program, at->work->step->side,
                                             at->work->key, at->from, at->to, err);
    while (status == CUT_OK && *fits &&
           (status = cut_side_stream_next(&stream, &view, err)) == CUT_OK && view.rows.rows > 0) {
        keep_rows_that_hold(at, &view);
        *fits = cut_builder_bytes(&at->rows) <= at->program->limits.sort_bytes;
        status = cut_output_count_read(at->work->eval_thread->output, view.rows.rows, err);
    }
    cut_side_stream_close(&stream);
    return status;
}

static cut_status answer(following *at, cut_questions questions, size_t first, cut_error *err) {
    const cut_program *program = at->program;
    cut_arena_reset(&at->arena);
    cut_batch rows = cut_builder_view(&at->rows, &at->arena);
    questions.first = CUT_ZEROED(&at->arena, uint32_t, questions.count);
    questions.end = CUT_ARRAY(&at->arena, uint32_t, questions.count);
    for (size_t i = 0; i < questions.count; i++) questions.end[i] = (uint32_t)rows.rows;
    const cut_column *turns = cut_batch_find(&rows, program->turn);
    questions.row_turns = turns ? turns->cells : NULL;
    questions.row_from = cut_batch_column(&rows, program->from)->cells;
    questions.row_to = cut_batch_column(&rows, program->to)->cells;
    cut_batch answers;
    cut_status status = cut_aggregate_keys(&at->work->step->reduction, &rows, &questions, 0,
                                           &at->arena, &answers, err);
    for (size_t column = 0; status == CUT_OK && column < answers.width; column++) {
        const cut_column *own = &answers.columns[column];
        cut_column *out = &at->work->answers->columns[column];
        memcpy(out->nulls + first, own->nulls, answers.rows);
        for (size_t i = 0; i < answers.rows; i++)
            out->cells[first + i] = cut_cell_copy(own->type, own->cells[i], at->work->arena);
    }
    return status;
}

/* With no rows, the answers already are those of none. */
cut_status cut_follow_long_key(const cut_long_key_work *work, const cut_questions *questions,
                               size_t first, bool *fits, cut_error *err) {
    following at = {work, work->eval_thread->program, questions->cuts[0].integer,
                    questions->cuts[questions->count - 1].integer + 1, .arena = {0}};
    cut_status status = is_worth_reading(&at, questions->count, fits, err);
    if (status == CUT_OK && *fits) status = read_rows(&at, fits, err);
    if (status == CUT_OK && *fits && at.rows.batch.rows > 0)
        status = answer(&at, *questions, first, err);
    cut_builder_free(&at.rows);
    cut_arena_free(&at.arena);
    return status;
}
