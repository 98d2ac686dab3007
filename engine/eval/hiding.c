#include "engine/eval/hiding.h"

bool cut_needs_hiding(const cut_node *node, const bool *is_read) {
    CUT_EACH(id, node->delayed) {
        if (is_read[*id] || is_read[node->revealed_at]) return true;
    }
    return node->delayed_filters.count > 0;
}

static void mark_sources(const cut_plan *plan, const cut_node *node, bool *is_read) {
    CUT_EACH(filter, node->delayed_filters) cut_expression_mark_inputs(*filter, is_read);
    for (size_t i = node->delayed.count; i-- > 0;) {
        cut_column_id id = node->delayed.items[i];
        is_read[id] |= is_read[node->revealed_at];
        if (!is_read[id]) continue;
        CUT_EACH(input, plan->columns.items[id].inputs) is_read[*input] = true;
    }
}

void cut_hiding_mark_inputs(const cut_plan *plan, const cut_node *node, bool *is_read) {
    mark_sources(plan, node, is_read);
    CUT_EACH(id, node->delayed) {
        cut_column_id time = plan->columns.items[*id].known_at;
        if (is_read[*id] && time) is_read[time] = true;
    }
}

static void list_hidden(cut_program *program, const cut_node *node, const bool *is_read,
                        cut_hiding *hiding) {
    const cut_plan *plan = program->plan;
    bool *is_needed =
        memcpy(CUT_ARRAY(&program->arena, bool, plan->columns.count), is_read, plan->columns.count);
    mark_sources(plan, node, is_needed);
    CUT_EACH(id, node->delayed) {
        const cut_expression *formula = plan->columns.items[*id].expression;
        if (!is_needed[*id]) continue;
        if (formula)
            CUT_ARENA_PUSH(&program->arena, hiding->annotations, (cut_computed){*id, formula});
        if (!formula) CUT_ARENA_PUSH(&program->arena, hiding->fields, *id);
    }
}

void cut_flow_hide(cut_flow *flow, const cut_node *node, cut_timing timing, const bool *is_read,
                   cut_column_id marker) {
    bool is_of_labels = cut_timing_is_of_labels(timing);
    if (is_of_labels ? node->delayed_filters.count == 0 : !cut_needs_hiding(node, is_read)) return;
    cut_step *step = cut_flow_add(flow, CUT_STEP_HIDE);
    step->node = node;
    step->hiding = (cut_hiding){.filters = node->delayed_filters,
                                .as_of = timing.as_of,
                                .at = node->as_of_event ? node->above->date_key : CUT_NO_COLUMN,
                                .marker = marker};
    if (is_of_labels) return;
    list_hidden(flow->program, node, is_read, &step->hiding);
    if (!node->as_of_event) cut_flow_let_split(flow, step);
    flow->was_split |= step->splits;
}
