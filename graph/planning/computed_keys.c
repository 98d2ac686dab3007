/* Edges that start at a column which is joined to the node above, or is computed after its joins.
 * Each is joined after the edges that its key comes through. */
#include "graph/planning/planner.h"

static void add_once(cut_planner *planner, cut_node *node, const cut_node *earlier) {
    CUT_EACH(known, node->joined_after) {
        if (*known == earlier) return;
    }
    CUT_ARENA_PUSH(planner->arena, node->joined_after, earlier);
}

/* A column's inputs come before it, so one pass backwards finds them all. */
static void trace_key(cut_planner *planner, cut_node *node) {
    const cut_plan *plan = planner->plan;
    bool *is_read = CUT_ZEROED(planner->arena, bool, plan->columns.count);
    CUT_EACH(part, node->above_key.parts) is_read[*part] = true;
    for (size_t id = plan->columns.count; id-- > 0;) {
        const cut_plan_column *column = &plan->columns.items[id];
        if (!is_read[id] || column->is_label) continue;
        const cut_node *sibling = cut_node_child_towards(node->above, column->node);
        if (sibling) add_once(planner, node, sibling);
        if (sibling || column->kind != CUT_KIND_POST_JOIN_ANNOTATION) continue;
        CUT_EACH(input, column->inputs) is_read[*input] = true;
    }
    CUT_EACH(annotation, node->above->post_join_annotations) {
        if (is_read[annotation->id])
            CUT_ARENA_PUSH(planner->arena, node->key_annotations, *annotation);
    }
}

static void check_for_circles(cut_planner *planner, const cut_node *node) {
    bool is_left[CUT_MOST_NODES];
    memset(is_left, true, sizeof is_left);
    for (const cut_node *next = NULL; (next = cut_node_next_join(node, CUT_NO_COLUMN, is_left));)
        is_left[next->index] = false;
    CUT_EACH(child, node->below) {
        if (!is_left[(*child)->index]) continue;
        cut_planner_object(planner, planner->nodes[(*child)->index].edge->line,
                           "the edge to %s starts at %s, which can only be computed after a join "
                           "that needs it; start the edge at another column",
                           (*child)->name, cut_plan_name(planner->plan, (*child)->above_key.id));
        return;
    }
}

void cut_plan_computed_keys(cut_planner *planner, const cut_planned *planned) {
    bool has_any = false;
    CUT_EACH(child, planned->node->below) {
        cut_planned *below = &planner->nodes[(*child)->index];
        if (!below->node->has_computed_key) continue;
        cut_plan_above_key(planner, below, &planned->visible, &below->computed_from);
        trace_key(planner, below->node);
        has_any = true;
    }
    if (has_any) check_for_circles(planner, planned->node);
}
