/* What each node computes at a cut and passes up, from the leaves to the output. */
#include "graph/planning/planner.h"

static void check_group_by(cut_planner *planner, const cut_planned *planned,
                           const cut_fragment *fragment) {
    const cut_column_ids *parts = &planned->node->key.parts;
    bool is_key = fragment->group_by.count == 0 || fragment->group_by.count == parts->count;
    CUT_EACH(term, fragment->group_by) {
        is_key =
            is_key && term->value->kind == CUT_SYNTAX_COLUMN &&
            cut_ids_hold(parts, cut_planner_find(planner, planned, &planned->own,
                                                 (cut_word){term->value->name, fragment->line}));
    }
    if (!is_key)
        cut_planner_object(planner, fragment->line,
                           "%s can only be grouped by the key of its edge, %s", planned->node->name,
                           cut_plan_name(planner->plan, planned->node->key.id));
}

static void add_reduction(cut_planner *planner, cut_planned *planned, cut_column_kind kind,
                          const cut_fragment *fragment, const cut_duration *window,
                          const cut_window_frame *frame) {
    cut_node *node = planned->node;
    bool is_label = kind == CUT_KIND_LABEL;
    cut_computed output = cut_planner_compute(planner, planned, kind, fragment, window, frame);
    planner->notes.items[output.id].stem = cut_planner_full_name(planner, node, fragment);
    cut_reductions *into = is_label ? &node->labels : &node->features;
    if (output.expression) CUT_ARENA_PUSH(planner->arena, into->outputs, output);
    cut_planner_list(planner, is_label ? &planner->labels : &planned->passed, output.id);
}

static void add_for_each_frame(cut_planner *planner, cut_planned *planned, cut_column_kind kind,
                               const cut_fragment *fragment, const cut_duration *window) {
    const cut_plan *plan = planner->plan;
    if (fragment->frames.count == 0) add_reduction(planner, planned, kind, fragment, window, NULL);
    CUT_EACH(given, fragment->frames) {
        if (given->kind == CUT_THIS_PERIOD && plan->zone_conflict &&
            given == fragment->frames.items)
            cut_planner_object(
                planner, fragment->line,
                "a day could begin in either of two zones, since %s; give the graph a `timezone`",
                plan->zone_conflict);
        cut_window_frame frame = *given;
        frame.zone = plan->cut_zone;
        add_reduction(planner, planned, kind, fragment, window, &frame);
    }
}

static void add_reductions(cut_planner *planner, cut_planned *planned, cut_column_kind kind,
                           const cut_fragments *fragments) {
    CUT_EACH(fragment, *fragments) {
        if (planner->has_given_up) return;
        check_group_by(planner, planned, fragment);
        if (fragment->family) {
            cut_fragments members = {0};
            cut_expand_family(planner, planned, fragment, &members);
            add_reductions(planner, planned, kind, &members);
            continue;
        }
        if (fragment->windows.count == 0)
            add_for_each_frame(planner, planned, kind, fragment, NULL);
        CUT_EACH(window, fragment->windows)
            add_for_each_frame(planner, planned, kind, fragment, window);
    }
}

static void list_all(cut_planner *planner, cut_column_ids *into, const cut_column_ids *columns) {
    CUT_EACH(id, *columns) cut_planner_list(planner, into, *id);
}

static void plan_post_join(cut_planner *planner, cut_planned *planned) {
    cut_node *node = planned->node;
    const cut_draft_node *draft = planned->draft;
    list_all(planner, &planned->visible, &planned->own);
    CUT_EACH(child, node->below)
        list_all(planner, &planned->visible, &planner->nodes[(*child)->index].passed);
    if (!node->above) list_all(planner, &planned->visible, &planner->labels);
    cut_planner_annotate(planner, planned, CUT_KIND_POST_JOIN_ANNOTATION,
                         &draft->post_join_annotations, &node->post_join_annotations);
    cut_planner_filter(planner, planned, CUT_KIND_POST_JOIN_FILTER, &draft->post_join_filters,
                       &node->post_join_filters);
    cut_plan_computed_keys(planner, planned);
    cut_exclude_columns(planner, planned);
    if (node->date_lookup && (!cut_ids_hold(&planned->visible, node->date_in_lookup) ||
                              cut_ids_hold(&planned->excluded, node->date_in_lookup)))
        cut_ids_add(&planned->excluded, node->date_key, planner->arena);
}

static void plan_passed(cut_planner *planner, cut_planned *planned) {
    if (planned->node->role != CUT_REDUCED) {
        CUT_EACH(id, planned->visible) {
            if (!cut_ids_hold(&planned->excluded, *id) &&
                !planner->plan->columns.items[*id].copied_label)
                CUT_ARENA_PUSH(planner->arena, planned->passed, *id);
        }
        return;
    }
    if (!planned->draft->has_reduce) {
        static const cut_family automatic = {.kind = CUT_FAMILY_AUTO};
        cut_fragment fragment = {.family = &automatic, .line = planned->node->line};
        add_reductions(planner, planned, CUT_KIND_FEATURE,
                       &(cut_fragments){.items = &fragment, .count = 1});
    }
    add_reductions(planner, planned, CUT_KIND_FEATURE, &planned->draft->reduce);
}

/* The cut, the key, the features, and then the labels. */
static void list_outputs(cut_planner *planner) {
    cut_plan *plan = planner->plan;
    const cut_planned *parent = &planner->nodes[0];
    CUT_ARENA_PUSH(planner->arena, plan->outputs, CUT_COLUMN_CUT);
    list_all(planner, &plan->outputs, &parent->node->key.parts);
    for (int labels = 0; labels <= 1; labels++) {
        CUT_EACH(id, parent->passed) {
            if (plan->columns.items[*id].is_label == labels &&
                !cut_ids_hold(&parent->node->key.parts, *id))
                cut_planner_list(planner, &plan->outputs, *id);
        }
    }
}

static void plan_subtree(cut_planner *planner, cut_planned *planned) {
    CUT_EACH(child, planned->node->below) plan_subtree(planner, &planner->nodes[(*child)->index]);
    plan_post_join(planner, planned);
    plan_passed(planner, planned);
    cut_exclude_reductions(planner, planned);
}

void cut_plan_joins(cut_planner *planner) {
    /* Labels come first, so that a feature that names one is told why it cannot. */
    CUT_EACH(node, planner->plan->nodes) {
        cut_planned *planned = &planner->nodes[(*node)->index];
        add_reductions(planner, planned, CUT_KIND_LABEL, &planned->draft->labels);
    }
    plan_subtree(planner, &planner->nodes[0]);
    list_outputs(planner);
}
