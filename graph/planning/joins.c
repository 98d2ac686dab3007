#include "graph/planning/planner.h"

static bool check_group_by(cut_planner *planner, const cut_planned *planned,
                           const cut_fragment *fragment) {
    const cut_column_ids *parts = &planned->node->key.parts;
    bool is_key = fragment->group_by.count == 0 || fragment->group_by.count == parts->count;
    CUT_EACH(term, fragment->group_by) {
        is_key =
            is_key && term->value->kind == CUT_SYNTAX_COLUMN &&
            cut_ids_hold(parts, cut_planner_find(planner, planned, &planned->own,
                                                 (cut_word){term->value->name, fragment->line}));
    }
    return is_key ||
           cut_fault(&planner->faults, fragment->line,
                     "%s can only be grouped by the key of its edge, %s", planned->node->name,
                     cut_plan_name(planner->plan, planned->node->key.id));
}

static bool check_windows(cut_planner *planner, const cut_node *node, cut_stage stage,
                          const cut_fragment *fragment) {
    bool is_label = stage == CUT_IN_LABEL;
    const cut_duration *period =
        is_label ? &planner->plan->label_period : &planner->plan->compute_period;
    CUT_EACH(window, fragment->windows) {
        if (!is_label && node->date_key == CUT_NO_COLUMN) {
            return cut_fault(&planner->faults, fragment->line, "windows need a date_key on %s",
                             node->name);
        }
        if (period->us == 0 || window->us <= period->us) continue;
        return cut_fault(&planner->faults, fragment->line,
                         "the window %s is longer than the %s_period, %s; change one of them",
                         window->spelling, is_label ? "label" : "compute", period->spelling);
    }
    return true;
}

static bool add_reduction(cut_planner *planner, cut_planned *planned, cut_stage stage,
                          const cut_fragment *fragment, const cut_duration *window) {
    cut_node *node = planned->node;
    const cut_expression *expression = cut_planner_bind(planner, planned, stage, fragment, window);
    if (!expression) return false;
    const char *name = cut_planner_full_name(planner, node, fragment);
    if (window) name = cut_arena_printf(planner->arena, "%s_%s", name, window->spelling);
    cut_computed output = {
        cut_planner_add_column(planner, node, name, cut_expression_type(expression)), expression};
    planner->plan->columns.items[output.id].is_label = stage == CUT_IN_LABEL;
    cut_reductions *into = stage == CUT_IN_LABEL ? &node->labels : &node->features;
    CUT_ARENA_PUSH(planner->arena, into->outputs, output);
    return cut_planner_list(planner, stage == CUT_IN_LABEL ? &planner->labels : &planned->passed,
                            output.id, fragment->line);
}

static bool add_reductions(cut_planner *planner, cut_planned *planned, cut_stage stage,
                           const cut_fragments *fragments) {
    CUT_EACH(fragment, *fragments) {
        if (!check_windows(planner, planned->node, stage, fragment) ||
            !check_group_by(planner, planned, fragment))
            return false;
        if (fragment->family) {
            cut_fragments members = {0};
            if (!cut_expand_family(planner, planned, fragment, &members) ||
                !add_reductions(planner, planned, stage, &members))
                return false;
            continue;
        }
        if (fragment->windows.count == 0 && !add_reduction(planner, planned, stage, fragment, NULL))
            return false;
        CUT_EACH(window, fragment->windows) {
            if (!add_reduction(planner, planned, stage, fragment, window)) return false;
        }
    }
    return true;
}

static const char *why_no_labels(const cut_plan *plan, const cut_node *node) {
    if (!node->above) return "it is the parent; put the label on the node whose rows lie ahead";
    for (const cut_node *step = node; step; step = step->above) {
        if (step->role == CUT_LOOKED_UP) return "it is a lookup, or is below one";
    }
    if (!cut_node_label_clock(node))
        return "neither it nor a node between it and the parent has a date_key";
    return plan->label_period.us == 0
               ? "the graph has no label_period; add one, such as `label_period: 90d`"
               : NULL;
}

static bool plan_labels(cut_planner *planner, cut_planned *planned) {
    const cut_fragments *labels = &planned->draft->labels;
    const char *why = labels->count > 0 ? why_no_labels(planner->plan, planned->node) : NULL;
    if (why)
        return cut_fault(&planner->faults, labels->items[0].line, "%s can have no labels: %s",
                         planned->node->name, why);
    return add_reductions(planner, planned, CUT_IN_LABEL, labels);
}

static bool list_all(cut_planner *planner, cut_column_ids *into, const cut_column_ids *columns,
                     int line) {
    CUT_EACH(id, *columns) {
        if (!cut_planner_list(planner, into, *id, line)) return false;
    }
    return true;
}

static bool plan_post_join(cut_planner *planner, cut_planned *planned) {
    cut_node *node = planned->node;
    const cut_draft_node *draft = planned->draft;
    if (!list_all(planner, &planned->visible, &planned->own, node->line)) return false;
    CUT_EACH(child, node->below) {
        if (!list_all(planner, &planned->visible, &planner->nodes[(*child)->index].passed,
                      (*child)->line))
            return false;
    }
    if (!node->above && !list_all(planner, &planned->visible, &planner->labels, node->line))
        return false;
    if (!cut_planner_annotate(planner, planned, CUT_AFTER_JOINS, &draft->post_join_annotations,
                              &node->post_join_annotations) ||
        !cut_planner_filter(planner, planned, CUT_AFTER_JOINS, &draft->post_join_filters,
                            &node->post_join_filters)) {
        return false;
    }
    CUT_EACH(name, draft->exclude) {
        cut_ids_add(&planned->excluded,
                    cut_planner_find(planner, planned, &planned->visible, *name), planner->arena);
    }
    return !planner->faults.failed;
}

static bool plan_passed(cut_planner *planner, cut_planned *planned) {
    if (planned->node->role != CUT_REDUCED) {
        CUT_EACH(id, planned->visible) {
            if (!cut_ids_hold(&planned->excluded, *id))
                CUT_ARENA_PUSH(planner->arena, planned->passed, *id);
        }
        return true;
    }
    if (!planned->draft->has_reduce) {
        static const cut_family automatic = {.kind = CUT_FAMILY_AUTO};
        cut_fragment fragment = {.family = &automatic, .line = planned->node->line};
        if (!add_reductions(planner, planned, CUT_IN_FEATURE,
                            &(cut_fragments){.items = &fragment, .count = 1}))
            return false;
    }
    return add_reductions(planner, planned, CUT_IN_FEATURE, &planned->draft->reduce);
}

/* The cut, the key, the features, and then the labels. */
static bool list_outputs(cut_planner *planner) {
    cut_plan *plan = planner->plan;
    const cut_planned *parent = &planner->nodes[0];
    CUT_ARENA_PUSH(planner->arena, plan->outputs, CUT_COLUMN_CUT);
    if (!list_all(planner, &plan->outputs, &parent->node->key.parts, parent->node->line))
        return false;
    for (int labels = 0; labels <= 1; labels++) {
        CUT_EACH(id, parent->passed) {
            if (plan->columns.items[*id].is_label != labels ||
                cut_ids_hold(&parent->node->key.parts, *id))
                continue;
            if (!cut_planner_list(planner, &plan->outputs, *id, parent->node->line)) return false;
        }
    }
    return true;
}

static bool plan_subtree(cut_planner *planner, cut_planned *planned) {
    CUT_EACH(child, planned->node->below) {
        if (!plan_subtree(planner, &planner->nodes[(*child)->index])) return false;
    }
    return plan_post_join(planner, planned) && plan_passed(planner, planned);
}

bool cut_plan_joins(cut_planner *planner) {
    /* Labels come first, so that a feature that names one is told why it cannot. */
    for (size_t i = 0; i < planner->plan->nodes.count; i++) {
        if (!plan_labels(planner, &planner->nodes[i])) return false;
    }
    return plan_subtree(planner, &planner->nodes[0]) && list_outputs(planner);
}
