/* engine/eval/rows.h: what the steps all do with the rows that flow through them. */
#ifndef CUT_ENGINE_EVAL_ROWS_H
#define CUT_ENGINE_EVAL_ROWS_H

#include "engine/eval/program.h"

/* The positions at which a batch's rows hold, whatever their form. */
typedef struct {
    const cut_cell *from, *to;
    int64_t begin, end;
    const cut_cell *turns; /* See ties.h. NULL if all rows have given_turn. */
    int64_t given_turn;
    const cut_cell *lists, *asked_cuts; /* The first may be NULL. See asked_cuts.h. */
} cut_extents;

/* The first position from this one on at which a row is asked about; if none, one beyond all. */
static inline int64_t cut_extent_next_asked(const cut_extents *extents, size_t row,
                                            int64_t position) {
    if (!extents->lists || extents->lists[row].integer == 0) return position;
    const cut_cell *list = extents->asked_cuts + extents->lists[row].integer;
    size_t found = cut_lower_bound(list, 1, (size_t)list->integer + 1, position);
    return found <= (size_t)list->integer ? list[found].integer : extents->end;
}

cut_extents cut_extents_of(const cut_program *program, const cut_batch *rows);
static inline int64_t cut_extent_from(const cut_extents *extents, size_t row) {
    return extents->from ? extents->from[row].integer : extents->begin;
}
static inline int64_t cut_extent_to(const cut_extents *extents, size_t row) {
    return extents->to     ? extents->to[row].integer
           : extents->from ? extents->from[row].integer + 1
                           : extents->end;
}

static inline int64_t cut_extent_turn(const cut_extents *extents, size_t row) {
    return extents->turns ? extents->turns[row].integer : extents->given_turn;
}

static inline cut_column cut_int_column(cut_column_id id, cut_cell *cells) {
    return (cut_column){.id = id, .type = CUT_INT, .cells = cells};
}

/* The listed rows, which never descend, of the columns that are live; with room for `extra` more
 * columns to be appended. The place is always live. */
cut_batch cut_take_live(const cut_batch *rows, const bool *live, const uint32_t *listed,
                        size_t count, size_t extra, cut_arena *arena);
/* Into that room, or in the place of the column with its id. */
void cut_append_column(cut_batch *rows, cut_column column);
/* Adds cut_date to rows that each hold at one cut. */
void cut_add_cut(const cut_program *program, cut_batch *rows, cut_arena *arena);

/* A NULL key travels as a stand-in, at a place where the real key of that value is not. */
cut_cell cut_null_key(cut_type type);
int64_t cut_null_place(cut_type type);
cut_column cut_without_null_keys(const cut_column *keys, size_t rows, cut_arena *arena);

#endif
