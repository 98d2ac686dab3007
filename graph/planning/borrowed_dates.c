/* The date of a node that is dated by one of its lookups. */
#include "graph/planning/planner.h"

/* It is a column apart from the lookup's, though with that one's name: labels read it too, and the
 * lookup's post-join filters do not blank it. */
static void add_date(cut_planner *planner, cut_node *node, int line) {
    const cut_plan_column original = planner->plan->columns.items[node->date_in_lookup];
    cut_plan_column date = {.name = original.name,
                            .type = original.type,
                            .kind = CUT_KIND_ANNOTATION,
                            .line = line,
                            .expression =
                                cut_expression_column(planner->arena, node->date_in_lookup,
                                                      original.type, original.name, NULL)};
    cut_planner_trace(planner, date.expression, &date);
    node->date_key = cut_planner_add_column(planner, node, date);
    planner->notes.items[node->date_key].is_stand_in =
        planner->notes.items[node->date_in_lookup].is_stand_in;
}

void cut_plan_borrowed_date(cut_planner *planner, cut_planned *planned) {
    cut_node *node = planned->node;
    const cut_borrowed_date *borrowed = &planned->draft->borrowed_date;
    CUT_EACH(id, planned->own) CUT_ARENA_PUSH(planner->arena, planned->labelled, *id);
    if (!borrowed->node) return;
    node->date_lookup = cut_plan_find(planner->plan, borrowed->node);
    node->date_in_lookup =
        cut_planner_find_time(planner, &planner->nodes[node->date_lookup->index], borrowed->column);
    add_date(planner, node, borrowed->column.line);
    if (!cut_planner_has(planner, planned, &planned->own,
                         cut_plan_name(planner->plan, node->date_key)))
        CUT_ARENA_PUSH(planner->arena, planned->labelled, node->date_key);
}
