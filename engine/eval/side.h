/* engine/eval/side.h: says at which cuts each of a side's rows holds. This is the one place
 * where dates, versions and known keys meet a cut, outside a reduction's windows. */
#ifndef CUT_ENGINE_EVAL_SIDE_H
#define CUT_ENGINE_EVAL_SIDE_H

#include "engine/eval/program.h"
#include "state/tables/key_stream.h"

/* Row i holds at the positions from from[i] up to to[i], which may be none. */
typedef struct {
    cut_batch rows;
    const cut_cell *from, *to; /* Both NULL if every row always holds. */
    /* Or NULL. Bounds on those two that never descend within a key, so they can be searched. */
    const cut_cell *since, *until;
    /* Or NULL; see ties.h. With event_dates, they are the turns of the rows themselves. Without,
     * each is the turn of the event that its row was gathered for. */
    const cut_cell *turns, *event_dates;
} cut_side_rows;

static inline bool cut_side_rows_suit_turn(const cut_side_rows *view, size_t row, int64_t cut_us,
                                           int64_t turn) {
    if (!view->turns) return true;
    if (!view->event_dates) return view->turns[row].integer == turn;
    return view->event_dates[row].integer != cut_us || view->turns[row].integer <= turn;
}

/* Narrows one key's rows to those that were gathered for an event, if they were gathered so. */
static inline void cut_side_rows_find_turn(const cut_side_rows *view, int64_t position,
                                           int64_t turn, size_t *first, size_t *end) {
    if (!view->turns || view->event_dates) return;
    *first = cut_lower_bound(view->from, *first, *end, position);
    *end = cut_lower_bound(view->from, *first, *end, position + 1);
    *first = cut_lower_bound(view->turns, *first, *end, turn);
    *end = cut_lower_bound(view->turns, *first, *end, turn + 1);
}

static inline bool cut_side_rows_hold(const cut_side_rows *view, size_t row, int64_t position) {
    return !view->from || (view->from[row].integer <= position && position < view->to[row].integer);
}

/* Whether a reduction's windows alone do not say which of its rows count. */
static inline bool cut_side_rows_come_and_go(const cut_side *side) {
    return side->scratch ? side->scratch->form == CUT_INTERVALS : side->timing.heeds_known;
}

cut_form cut_side_form(const cut_side *side);
/* Sets what must be read to make a view. */
void cut_side_mark_inputs(const cut_program *program, const cut_side *side, bool *read);
cut_side_rows cut_side_rows_of_block(const cut_program *program, const cut_side *side,
                                     const cut_block *block, cut_arena *arena);
/* A part of that, for a caller that needs no positions. */
void cut_side_rows_add_turns(const cut_program *program, const cut_side *side, cut_side_rows *view,
                             cut_arena *arena);
/* Fails if one of those rows of a change stream lacks a value that is read. CUT_NO_ROW is none. */
cut_status cut_side_check_values(const cut_side *side, const cut_side_rows *view,
                                 const uint32_t *rows, size_t count, cut_error *err);

/* The times, in the side's own order, of the rows that may hold from one position up to another. */
cut_window cut_side_times_to_read(const cut_program *program, const cut_side *side, int64_t from,
                                  int64_t to);

/* A long key's rows, a view at a time. */
typedef struct {
    const cut_program *program;
    const cut_side *side;
    cut_key_stream *stream;
    /* A version's end is known only from the next one, so the last row waits in one of these. */
    cut_builder carried[2];
    int current;
    cut_arena arena;
} cut_side_stream;

/* It gives at least the rows that hold at some position from `from` up to `to`. Close it whether
 * this fails or not. */
cut_status cut_side_stream_open(cut_side_stream *stream, const cut_program *program,
                                const cut_side *side, const cut_long_key *key, int64_t from,
                                int64_t to, cut_error *err);
/* Whether a long key's rows can be read from any date on. */
bool cut_side_is_read_by_date(const cut_side *side);
/* The same for one position. It may leave out the rows that are dated before earliest_us. */
cut_status cut_side_stream_open_at(cut_side_stream *stream, const cut_program *program,
                                   const cut_side *side, const cut_long_key *key, int64_t position,
                                   int64_t earliest_us, cut_error *err);
/* Lends a view until the next call; it has no rows at the end. */
cut_status cut_side_stream_next(cut_side_stream *stream, cut_side_rows *out, cut_error *err);
void cut_side_stream_close(cut_side_stream *stream);

#endif
