/* engine/eval/ties.h: under `closed: right`, an event sees itself, and only those events at its own
 * instant that come before it in source order. Its cut alone then does not say which rows count, so
 * each row of a flow also carries its event's turn: one number that orders events as their sources
 * do. Rows that were gathered for one event carry that event's turn too. */
#ifndef CUT_ENGINE_EVAL_TIES_H
#define CUT_ENGINE_EVAL_TIES_H

#include "engine/eval/program.h"

/* With a single event, the program has its turn, and no row needs to. */
static inline bool cut_rows_carry_turns(const cut_program *program) {
    return program->orders_ties && !program->axis.cuts;
}

static inline bool cut_scratch_has_turns(const cut_program *program, const cut_scratch *scratch) {
    return cut_rows_carry_turns(program) && scratch != program->spine && !scratch->is_by_event &&
           !scratch->is_shared;
}

/* Whether it has events, once each, as features see them. */
static inline bool cut_side_has_turns(const cut_program *program, const cut_side *side) {
    return program->orders_ties && (!side->scratch || side->scratch->is_shared) && side->node &&
           side->node->holds_events && side->timing.as_of == 0;
}

static inline int64_t cut_turn_of(const cut_ranks *ranks, int64_t stream, int64_t position) {
    int position_bits = __builtin_clzll(ranks->count + 1) - 1;
    return (int64_t)CUT_MIN((uint64_t)cut_rank(ranks, stream), ranks->count) << position_bits |
           position;
}

/* rows have STREAM and POSITION. */
static inline cut_cell *cut_turns_of(const cut_ranks *ranks, const cut_batch *rows,
                                     cut_arena *arena) {
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    cut_cell *turns = CUT_ARRAY(arena, cut_cell, rows->rows);
    for (size_t row = 0; row < rows->rows; row++)
        turns[row].integer = cut_turn_of(ranks, streams[row].integer, positions[row].integer);
    return turns;
}

/* Moves the end of some rows, none of which is dated after the cut, back over those that come
 * after the event. */
static inline size_t cut_end_at_turn(const cut_cell *dates, const cut_cell *turns, size_t first,
                                     size_t end, int64_t cut_us, int64_t turn) {
    if (end == first || dates[end - 1].integer != cut_us || turns[end - 1].integer <= turn)
        return end;
    return cut_lower_bound(turns, cut_lower_bound(dates, first, end, cut_us), end, turn + 1);
}

#endif
