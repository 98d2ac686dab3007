#include "graph/planning/planner.h"

#include <ctype.h>

static bool is_plain_name(const char *name) {
    for (const char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at) && *at != '_') return false;
    }
    return *name && !isdigit((unsigned char)*name);
}

static bool check_prefixes(cut_planner *planner) {
    CUT_EACH(node, planner->draft->nodes) {
        if (!is_plain_name(node->prefix.text)) {
            return cut_fault(&planner->faults, node->prefix.line,
                             "the prefix \"%.200s\" must be letters, digits and _, "
                             "and not start with a digit",
                             node->prefix.text);
        }
        for (const cut_draft_node *other = planner->draft->nodes.items; other < node; other++) {
            if (strcasecmp(other->prefix.text, node->prefix.text) != 0) continue;
            return cut_fault(&planner->faults, node->prefix.line,
                             "%s and %s both have the prefix \"%s\"; give each its own",
                             other->name.text, node->name.text, node->prefix.text);
        }
    }
    return true;
}

static const cut_draft_node *find(cut_planner *planner, const char *name, int line) {
    cut_error reason;
    const cut_draft_node *node = cut_draft_find(planner->draft, name, &reason);
    if (!node) cut_fault(&planner->faults, line, "%s", reason.message);
    return node;
}

static bool check_edges(cut_planner *planner) {
    CUT_EACH(edge, planner->draft->edges) {
        if (!find(planner, edge->from.node, edge->line) ||
            !find(planner, edge->to.node, edge->line))
            return false;
        if (strcmp(edge->to.node, planner->draft->parent.text) == 0) {
            return cut_fault(&planner->faults, edge->line,
                             "this edge leads to the parent, %s; `from` is the end nearer "
                             "the parent, so swap the ends",
                             edge->to.node);
        }
        for (const cut_draft_edge *other = planner->draft->edges.items; other < edge; other++) {
            if (strcmp(other->to.node, edge->to.node) != 0) continue;
            return cut_fault(&planner->faults, edge->line,
                             "the edge on line %d already leads to %s; to use a table twice, "
                             "add a second node with the same source",
                             other->line, edge->to.node);
        }
        if (edge->from.columns.count != edge->to.columns.count) {
            return cut_fault(&planner->faults, edge->line,
                             "`from` and `to` must list the same number of columns");
        }
    }
    return true;
}

/* No node has two edges to it, and the parent has none, so this meets no cycle. */
static const cut_node *add_node(cut_planner *planner, const cut_draft_node *draft,
                                const cut_draft_edge *edge, const cut_node *above) {
    cut_node *node = CUT_ZEROED(planner->arena, cut_node, 1);
    *node = (cut_node){.name = draft->name.text,
                       .prefix = draft->prefix.text,
                       .line = draft->name.line,
                       .index = planner->plan->nodes.count,
                       .above = above,
                       .source = draft->source};
    planner->nodes[node->index] = (cut_planned){.node = node, .draft = draft, .edge = edge};
    CUT_ARENA_PUSH(planner->arena, planner->plan->nodes, node);
    CUT_EACH(next, planner->draft->edges) {
        if (strcmp(next->from.node, node->name) != 0) continue;
        const cut_node *child =
            add_node(planner, find(planner, next->to.node, next->line), next, node);
        CUT_ARENA_PUSH(planner->arena, node->below, child);
    }
    return node;
}

static bool is_in_tree(const cut_planner *planner, const cut_draft_node *draft) {
    for (size_t i = 0; i < planner->plan->nodes.count; i++) {
        if (planner->nodes[i].draft == draft) return true;
    }
    return false;
}

bool cut_plan_tree(cut_planner *planner) {
    const cut_draft *draft = planner->draft;
    const cut_draft_node *parent = find(planner, draft->parent.text, draft->parent.line);
    if (!parent || !check_prefixes(planner) || !check_edges(planner)) return false;
    planner->nodes = CUT_ARRAY(planner->arena, cut_planned, draft->nodes.count);
    add_node(planner, parent, NULL, NULL);
    CUT_EACH(node, draft->nodes) {
        if (!is_in_tree(planner, node)) {
            return cut_fault(&planner->faults, node->name.line,
                             "no path of edges leads from the parent, %s, to %s; add an "
                             "edge, or remove the node",
                             parent->name.text, node->name.text);
        }
        if (node != parent && node->source.addresses.count == 0) {
            return cut_fault(&planner->faults, node->name.line,
                             "%s needs a `source`; only the parent may lack one", node->name.text);
        }
    }
    return true;
}
