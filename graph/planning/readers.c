/* Which roles may see each column. A value gives away more than the columns in its formula: it also
 * depends on the nodes that it is joined through, and on whatever drops or repeats their rows. */
#include "graph/planning/planner.h"

static bool narrow(cut_name_set *readers, cut_name_set allowed) {
    cut_name_set before = *readers;
    *readers &= allowed;
    return *readers != before;
}

/* A role that may not see one of the parent's filters or expansions is answered without it. */
static cut_name_set readers_of_rows(const cut_plan *plan, const cut_node *node) {
    cut_name_set readers = node->above ? node->above->readers : CUT_EVERY_NAME;
    cut_name_set readers_of_any_key = cut_node_is_only_keys(node) ? 0 : CUT_EVERY_NAME;
    if (node->shares.base) readers &= node->shares.base->readers;
    if (node->date_lookup) readers &= node->date_lookup->readers;
    CUT_EACH(part, node->above_key.parts) readers &= plan->columns.items[*part].readers;
    CUT_EACH(child, node->below) {
        if (node->above && cut_node_multiplies(*child)) readers &= (*child)->readers;
        if (cut_node_names_entities(*child)) readers_of_any_key |= (*child)->readers;
    }
    return readers & readers_of_any_key;
}

static bool narrow_column(cut_plan *plan, cut_plan_column *column) {
    cut_node *node = plan->nodes.items[column->node->index];
    bool has_changed = narrow(&column->readers, node->readers);
    CUT_EACH(input, column->inputs)
        has_changed |= narrow(&column->readers, plan->columns.items[*input].readers);
    if (column->kind == CUT_KIND_POST_JOIN_FILTER && node->above)
        has_changed |= narrow(&node->readers, column->readers);
    return has_changed;
}

void cut_plan_readers(cut_plan *plan) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        CUT_EACH(node, plan->nodes)
            has_changed |= narrow(&(*node)->readers, readers_of_rows(plan, *node));
        CUT_EACH(column, plan->columns) {
            if (column->node) has_changed |= narrow_column(plan, column);
        }
    }
}
