#include "engine/eval/trace.h"

/* A place belongs to a node, so that it is passed up and blanked as that node's values are. */
static void add_place(cut_plan *plan, const cut_node *owner, cut_arena *arena) {
    cut_plan_column column = {
        .name = "$place", .node = owner, .type = CUT_INT, .readers = CUT_EVERY_NAME};
    CUT_ARENA_PUSH(arena, plan->columns, column);
    CUT_ARENA_PUSH(arena, plan->columns, column);
}

/* The node that a lookup could lend a date to. */
static const cut_node *borrower_above(const cut_node *node) {
    while (node->role == CUT_LOOKED_UP) node = node->above;
    return node;
}

cut_trace cut_trace_of(const cut_plan *plan, cut_arena *arena) {
    cut_trace trace = {.plan = *plan,
                       .first_place = (cut_column_id)plan->columns.count,
                       .kept = CUT_ZEROED(arena, cut_column_ids, plan->columns.count)};
    memset(&trace.plan.columns, 0, sizeof trace.plan.columns);
    CUT_EACH(column, plan->columns) CUT_ARENA_PUSH(arena, trace.plan.columns, *column);
    CUT_EACH(node, plan->nodes) {
        add_place(&trace.plan, *node, arena);
        add_place(&trace.plan, borrower_above(*node), arena);
    }
    return trace;
}
