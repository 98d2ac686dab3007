/* The columns that have a `known_at`, and the annotations and filters that read them. All of them
 * are stored with their full values, which the evaluator hides from features at earlier cuts. */
#include "graph/planning/planner.h"

static bool reads_delayed(const cut_node *node, const cut_expression *expression) {
    CUT_EACH(id, node->delayed) {
        if (cut_expression_reads(expression, *id)) return true;
    }
    return false;
}

static void mark_delayed(cut_planner *planner, cut_node *node, cut_column_id id) {
    cut_plan_column *column = &planner->plan->columns.items[id];
    if (column->is_label) return;
    column->is_delayed = true;
    CUT_ARENA_PUSH(planner->arena, node->delayed, id);
}

void cut_plan_delayed_columns(cut_planner *planner, const cut_planned *planned) {
    cut_node *node = planned->node;
    CUT_EACH(field, node->source.fields) {
        cut_column_id time =
            cut_planner_find_time(planner, planned, (cut_word){field->known_at, field->line});
        /* No cut sees a row before these times anyway. */
        if (time == CUT_NO_COLUMN || time == node->date_key || time == node->version_key) continue;
        planner->plan->columns.items[field->id].known_at = time;
        mark_delayed(planner, node, field->id);
    }
    CUT_EACH(annotation, node->annotations) {
        if (reads_delayed(node, annotation->expression))
            mark_delayed(planner, node, annotation->id);
    }
    if (node->delayed.count > 0)
        node->revealed_at = cut_planner_add_hidden(planner, node, "$revealed_at", CUT_TIMESTAMP);
}

static void check_can_wait(cut_planner *planner, const cut_planned *planned) {
    const cut_node *node = planned->node;
    if (node->deleted && reads_delayed(node, node->deleted) && !node->shares.name)
        cut_planner_object(planner, planned->draft->deleted.items[0].line,
                           "`deleted` cannot read a column with known_at, since a version deletes "
                           "its row from the version's own time; test that column under `filters`");
    if (cut_node_is_event_parent(node) && node->delayed_filters.count > 0)
        cut_planner_object(
            planner, planned->draft->filters.items[0].line,
            "a filter of %s reads a column with known_at, so the future would decide "
            "which events there are; use post_join_filters, which read it as of the "
            "event",
            node->name);
}

void cut_plan_delayed_filters(cut_planner *planner, const cut_planned *planned) {
    cut_node *node = planned->node;
    size_t of_base = node->shares.filter_count;
    size_t kept = 0;
    for (size_t i = 0; i < node->filters.count; i++) {
        const cut_expression *filter = node->filters.items[i];
        if (reads_delayed(node, filter)) {
            CUT_ARENA_PUSH(planner->arena, node->delayed_filters, filter);
            node->shares.filter_count -= i < of_base;
        } else {
            node->filters.items[kept++] = filter;
        }
    }
    node->filters.count = kept;
    check_can_wait(planner, planned);
}
