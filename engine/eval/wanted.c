#include "engine/eval/wanted.h"

#include "engine/eval/program.h"

bool cut_wants_filter(const cut_wanted *wanted, const cut_plan *plan,
                      const cut_expression *filter) {
    return !wanted->skips_filters && cut_sees_inputs(wanted->audience, plan, filter);
}

bool cut_wants_any(const cut_wanted *wanted, const cut_computed_list *columns) {
    CUT_EACH(column, *columns) {
        if (wanted->columns[column->id]) return true;
    }
    return false;
}

static void want_inputs(cut_wanted *wanted, const cut_computed_list *columns) {
    for (size_t i = columns->count; i-- > 0;) {
        if (wanted->columns[columns->items[i].id])
            cut_expression_mark_inputs(columns->items[i].expression, wanted->columns);
    }
}

static bool is_needed(const cut_wanted *wanted, const cut_plan *plan, const cut_node *node) {
    if (!cut_sees_node(wanted->audience, node)) return false;
    if (node->role == CUT_REDUCED) return cut_wants_any(wanted, &node->features.outputs);
    for (cut_column_id id = 0; (size_t)id < plan->columns.count; id++) {
        if (wanted->columns[id] && cut_column_is_under(plan, id, node)) return true;
    }
    return cut_node_multiplies(node);
}

/* An edge's key may be computed from what another edge brings, which is then needed too. */
static void want_keys(cut_wanted *wanted, const cut_plan *plan, const cut_node *node) {
    for (bool has_more = true; has_more;) {
        has_more = false;
        want_inputs(wanted, &node->post_join_annotations);
        CUT_EACH(child, node->below) {
            if (wanted->nodes[(*child)->index] || !is_needed(wanted, plan, *child)) continue;
            wanted->nodes[(*child)->index] = wanted->columns[(*child)->above_key.id] = true;
            CUT_EACH(part, (*child)->above_key.parts) wanted->columns[*part] = true;
            has_more |= (*child)->has_computed_key;
        }
    }
}

static void want_node(cut_wanted *wanted, const cut_plan *plan, const cut_node *node) {
    wanted->nodes[node->index] = true;
    want_inputs(wanted, &node->features.outputs);
    CUT_EACH(aggregate, node->features.aggregates) {
        if (wanted->columns[aggregate->id] && aggregate->argument)
            cut_expression_mark_inputs(aggregate->argument, wanted->columns);
    }
    CUT_EACH(filter, node->post_join_filters) {
        if (cut_wants_filter(wanted, plan, *filter))
            cut_expression_mark_inputs(*filter, wanted->columns);
    }
    want_keys(wanted, plan, node);
    CUT_EACH(child, node->below) {
        if (wanted->nodes[(*child)->index]) want_node(wanted, plan, *child);
    }
}

cut_wanted cut_want_only(const cut_plan *plan, const cut_column_ids *outputs, cut_arena *arena) {
    cut_wanted wanted = {.columns = CUT_ZEROED(arena, bool, plan->columns.count),
                         .nodes = CUT_ZEROED(arena, bool, plan->nodes.count),
                         .skips_filters = true};
    CUT_EACH(id, *outputs) wanted.columns[*id] = true;
    return wanted;
}

cut_wanted cut_find_wanted(const cut_plan *plan, const cut_column_ids *outputs,
                           cut_audience audience, cut_arena *arena) {
    cut_wanted wanted = cut_want_only(plan, outputs, arena);
    wanted.audience = audience;
    wanted.skips_filters = false;
    want_node(&wanted, plan, cut_plan_parent(plan));
    CUT_EACH(node, plan->nodes) want_inputs(&wanted, &(*node)->labels.outputs);
    return wanted;
}
