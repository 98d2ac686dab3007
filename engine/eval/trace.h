/* engine/eval/trace.h: lets a caller watch which rows a lookup's aggregates are given, and where in
 * the sources those lie. The program is the usual one, and only keeps more columns. */
#ifndef CUT_ENGINE_EVAL_TRACE_H
#define CUT_ENGINE_EVAL_TRACE_H

#include "graph/plan.h"

/* The rows from first up to end are in the aggregate's window. */
typedef struct {
    const cut_aggregate *aggregate;
    size_t first, end;
} cut_traced_window;

typedef struct {
    /* A graph's plan, with more columns for the places of the rows that are joined. */
    cut_plan plan;
    cut_column_id first_place;
    /* By an aggregate's id: the columns that its rows must come with. It may have none. */
    cut_column_ids *kept;

    void *context;
    /* It may be asked several times about one key. */
    bool (*wants)(void *context, const cut_aggregate *aggregate, cut_cell key);
    /* Lends some of a key's rows, oldest first, with the windows of the aggregates that are wanted.
     * The rows' STREAM and POSITION are those of the node that is reduced. */
    cut_status (*visit)(void *context, const cut_batch *rows, const cut_traced_window *windows,
                        size_t count, cut_error *err);
} cut_trace;

/* It lives in arena, and borrows plan. The caller sets the last three members. */
cut_trace cut_trace_of(const cut_plan *plan, cut_arena *arena);

/* A lookup may be joined twice: for its columns, and to lend the node above it a date. */
typedef enum { CUT_JOINED_ROW, CUT_LENDING_ROW } cut_place_kind;

/* The column with the STREAM of a node's row, or NULL if none was joined. The next has POSITION. */
static inline cut_column_id cut_trace_place(const cut_trace *trace, const cut_node *node,
                                            cut_place_kind kind) {
    return trace->first_place + (cut_column_id)(4 * node->index + 2 * (size_t)kind);
}

#endif
