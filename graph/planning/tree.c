/* Puts the nodes in a tree, from the parent down its edges. */
#include "graph/planning/planner.h"

static const cut_draft_node *find(const cut_planner *planner, const char *name) {
    cut_error unused;
    const cut_draft_node *node = cut_draft_find(planner->draft, name, &unused);
    CUT_ASSERT(node);
    return node;
}

static const cut_node *add_node(cut_planner *planner, const cut_draft_node *draft,
                                const cut_draft_edge *edge, const cut_node *above) {
    cut_node *node = CUT_ZEROED(planner->arena, cut_node, 1);
    *node = (cut_node){.name = draft->name.text,
                       .prefix = draft->prefix.text,
                       .line = draft->name.line,
                       .index = planner->plan->nodes.count,
                       .above = above,
                       .is_static = draft->is_static.text != NULL,
                       .shares = draft->shares,
                       .holds_events = draft->holds_events,
                       .is_on_every_worker =
                           above ? above->is_on_every_worker
                                 : draft->holds_events && planner->draft->settings.group.uri,
                       .latest_stream = CUT_NO_COLUMN,
                       .latest_position = CUT_NO_COLUMN,
                       .item_number = CUT_NO_COLUMN,
                       .source = draft->source,
                       .readers = draft->readers};
    planner->nodes[node->index] = (cut_planned){.node = node, .draft = draft, .edge = edge};
    CUT_ARENA_PUSH(planner->arena, planner->plan->nodes, node);
    CUT_EACH(next, planner->draft->edges) {
        if (strcmp(next->from.node, node->name) != 0) continue;
        const cut_node *child = add_node(planner, find(planner, next->to.node), next, node);
        CUT_ARENA_PUSH(planner->arena, node->below, child);
    }
    return node;
}

static void link_to_base(cut_planner *planner, cut_node *node) {
    const cut_node *base =
        node->shares.name ? cut_plan_find(planner->plan, node->shares.name) : NULL;
    node->shares.base = base;
    if (base) CUT_ARENA_PUSH(planner->arena, planner->nodes[base->index].node->sharers, node);
}

void cut_plan_tree(cut_planner *planner) {
    planner->nodes = CUT_ARRAY(planner->arena, cut_planned, planner->draft->nodes.count);
    add_node(planner, find(planner, planner->draft->parent.text), NULL, NULL);
    CUT_EACH(node, planner->plan->nodes) link_to_base(planner, *node);
}
