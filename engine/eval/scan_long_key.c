#include "engine/eval/scan_long_key.h"

static cut_batch rows_that_hold(const cut_long_question *at, const cut_side_rows *view) {
    uint32_t *kept = CUT_ARRAY(at->arena, uint32_t, view->rows.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < view->rows.rows; row++) {
        if (cut_side_rows_hold(view, row, at->position) &&
            cut_side_rows_suit_turn(view, row, at->cut_us, at->turn))
            kept[count++] = row;
    }
    cut_batch rows = count == view->rows.rows
                         ? view->rows
                         : cut_batch_gather(&view->rows, kept, count, at->arena);
    if (at->work->step->reduction.arguments_read_cut)
        cut_batch_put(&rows,
                      cut_column_repeat(at->arena, CUT_COLUMN_CUT, CUT_TIMESTAMP,
                                        (cut_cell){.integer = at->cut_us}, count),
                      at->arena);
    return rows;
}

cut_status cut_scan_long_key(const cut_long_question *question, int64_t earliest_us,
                             cut_row_visitor visit, void *context, cut_error *err) {
    const cut_long_key_work *work = question->work;
    cut_side_stream stream;
    cut_side_rows view;
    cut_status status =
        cut_side_stream_open_at(&stream, work->eval_thread->program, work->step->side, work->key,
                                question->position, earliest_us, err);
    while (status == CUT_OK && (status = cut_side_stream_next(&stream, &view, err)) == CUT_OK &&
           view.rows.rows > 0) {
        cut_arena_reset(question->arena);
        cut_batch rows = rows_that_hold(question, &view);
        status = cut_output_count_read(work->eval_thread->output, view.rows.rows, err);
        if (status == CUT_OK) status = visit(context, &rows, err);
    }
    cut_side_stream_close(&stream);
    return status;
}

/* What the newest part of a window holds. */
typedef struct {
    cut_column_id date;
    int64_t gap_us, first_us, last_us;
    int64_t rows;
    int64_t newest_us, session_us; /* The second is the date of the first row after the last gap. */
} survey;

static cut_status survey_rows(void *context, const cut_batch *rows, cut_error *err) {
    (void)err;
    survey *found = context;
    const cut_cell *dates = cut_batch_column(rows, found->date)->cells;
    for (size_t row = 0; row < rows->rows; row++) {
        int64_t date_us = dates[row].integer;
        if (date_us < found->first_us || date_us > found->last_us) continue;
        if (found->rows++ == 0 || date_us - found->newest_us >= found->gap_us)
            found->session_us = date_us;
        found->newest_us = date_us;
    }
    return CUT_OK;
}

/* Moves out->first_us up, so that about as many rows as are wanted still follow it. Rows may lie in
 * bursts, so it goes by the store's estimates, and not by time alone. */
static cut_status keep_newest(const cut_long_key *key, size_t wanted, cut_long_window *out,
                              cut_error *err) {
    size_t enough = 2 * (wanted + key->limits->chunk_rows * key->piece_count);
    int64_t low_us = CUT_MAX(out->first_us, CUT_EARLIEST_US);
    int64_t high_us = out->last_us;
    for (int64_t reach_us = CUT_SECOND_US; low_us < high_us;) {
        int64_t tried_us = CUT_MAX(high_us - reach_us, low_us + (high_us - low_us + 1) / 2);
        size_t rows = 0;
        cut_status status = cut_long_key_estimate_rows(key, tried_us, out->last_us, &rows, err);
        if (status != CUT_OK) return status;
        if (rows < wanted) {
            high_us = tried_us - 1;
            reach_us = CUT_MIN(reach_us * 4, CUT_FAR_US);
            continue;
        }
        out->first_us = low_us = tried_us;
        if (rows <= enough) break;
    }
    return CUT_OK;
}

/* Whether the rows from found->first_us on settle the frame's start, which is then put in out. */
static bool settles(const cut_aggregate *feature, int64_t cut_us, const survey *found,
                    cut_long_window *out) {
    bool is_whole = found->first_us == out->first_us;
    if (feature->frame.kind == CUT_LAST_ROWS) {
        if (!is_whole && found->rows < feature->frame.rows) return false;
        out->first_us = found->first_us;
        out->skipped = (size_t)CUT_MAX(found->rows - feature->frame.rows, 0);
        return true;
    }
    int64_t timed_out_us = cut_us - cut_session_timeout_us(feature);
    bool is_over = found->rows == 0 || found->newest_us <= timed_out_us;
    /* A row at or before this date would change nothing. */
    int64_t idle_us = is_over ? timed_out_us : found->session_us - found->gap_us;
    if (!is_whole && found->first_us - 1 > idle_us) return false;
    out->first_us = is_over ? out->last_us + 1 : found->session_us;
    return true;
}

/* Reads ever more of the newest rows. */
static cut_status search_back(const cut_long_question *question, const cut_aggregate *feature,
                              cut_long_window *out, cut_error *err) {
    const cut_long_key_work *work = question->work;
    size_t wanted = (size_t)feature->frame.rows + work->key->limits->chunk_rows;
    for (;; wanted *= 4) {
        cut_long_window newest = *out;
        cut_status status = cut_side_is_read_by_date(work->step->side)
                                ? keep_newest(work->key, wanted, &newest, err)
                                : CUT_OK;
        survey found = {work->step->reduction.date, feature->frame.gap.us, newest.first_us,
                        newest.last_us, .rows = 0};
        if (status == CUT_OK)
            status = cut_scan_long_key(question, newest.first_us, survey_rows, &found, err);
        if (status != CUT_OK || settles(feature, question->cut_us, &found, out)) return status;
    }
}

cut_status cut_find_long_window(const cut_long_question *question, size_t window,
                                cut_long_window *out, cut_error *err) {
    const cut_reduction *reduction = &question->work->step->reduction;
    const cut_aggregate *feature = reduction->framed.items[window];
    cut_window offsets = reduction->windows.items[window];
    *out = (cut_long_window){question->cut_us + offsets.low, question->cut_us + offsets.high, 0};
    if (feature->frame.kind == CUT_NO_FRAME) return CUT_OK;
    if (feature->frame.kind != CUT_THIS_PERIOD) return search_back(question, feature, out, err);
    cut_calendar calendar = {.frame = &feature->frame};
    cut_calendar_find(&calendar, question->cut_us);
    out->first_us = calendar.start_us;
    cut_calendar_close(&calendar);
    return CUT_OK;
}

void cut_long_window_find_rows(const cut_long_window *window, const cut_batch *rows,
                               cut_column_id date, size_t *skipped, size_t *first, size_t *end) {
    const cut_column *dates = cut_batch_find(rows, date);
    *first = 0;
    *end = rows->rows;
    if (!dates) return;
    *first = cut_lower_bound(dates->cells, 0, rows->rows, window->first_us);
    *end = cut_lower_bound(dates->cells, *first, rows->rows, window->last_us + 1);
    size_t more = CUT_MIN(window->skipped - *skipped, *end - *first);
    *skipped += more;
    *first += more;
}
