#include "graph/planning/planner.h"

static const char *why_all_rows_are_needed(const cut_plan *plan, const cut_node *node) {
    if (cut_node_replaces(node)) return "its latest record of a key may be of any age";
    if (node->date_key == CUT_NO_COLUMN) return "it has no date_key";
    if (plan->compute_period.us == 0) return "the graph has no compute_period";
    return cut_node_leads_to_labels(node) ? "labels below it read its rows of any age" : NULL;
}

static bool check_retention(cut_planner *planner, const cut_node *node) {
    const cut_plan *plan = planner->plan;
    if (node->source.retention.us == 0) return true;
    const char *why = why_all_rows_are_needed(plan, node);
    if (why)
        return cut_fault(&planner->faults, node->line,
                         "%s cannot drop old rows, since %s; remove its `retention`", node->name,
                         why);
    return node->source.retention.us >= plan->compute_period.us + plan->label_period.us ||
           cut_fault(&planner->faults, node->line,
                     "the retention of %s is too short for any labelled cut; make it at least "
                     "compute_period and label_period together",
                     node->name);
}

static bool check_handover(cut_planner *planner, const cut_node *node) {
    return node->source.addresses.count < 2 || cut_node_clock(node) != CUT_NO_COLUMN ||
           cut_fault(&planner->faults, node->line,
                     "%s has several sources, so it needs a date_key or a version_key to say "
                     "which records are whose",
                     node->name);
}

static bool check_sink(cut_planner *planner) {
    const cut_plan *plan = planner->plan;
    CUT_EACH(child, cut_plan_parent(plan)->below) {
        if (plan->sink.uri && cut_node_multiplies(*child))
            return cut_fault(&planner->faults, plan->sink.line,
                             "a sink keeps one row for each entity, and the edge to %s makes "
                             "several; reduce that node, or remove the sink",
                             (*child)->name);
    }
    return true;
}

bool cut_plan_lifetimes(cut_planner *planner) {
    CUT_EACH(node, planner->plan->nodes) {
        if (!check_handover(planner, *node) || !check_retention(planner, *node)) return false;
    }
    return check_sink(planner);
}
