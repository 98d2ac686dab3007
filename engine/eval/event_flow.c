#include "engine/eval/event_flow.h"

#include "graph/shared_rows.h"

static bool leads_to_wanted_label(const cut_node *node, const cut_wanted *wanted) {
    CUT_EACH(child, node->below) {
        if (leads_to_wanted_label(*child, wanted)) return true;
    }
    return cut_wants_any(wanted, &node->labels.outputs);
}

cut_event_reach cut_find_event_reach(const cut_plan *plan, const cut_wanted *wanted) {
    cut_event_reach reach = {0};
    CUT_EACH(sharer, cut_plan_parent(plan)->sharers) {
        bool is_labelled = leads_to_wanted_label(*sharer, wanted);
        bool is_read = wanted->nodes[(*sharer)->index];
        reach.history |= is_read || is_labelled;
        reach.itself |= is_labelled || (is_read && plan->closed == CUT_CLOSED_RIGHT);
    }
    return reach;
}

/* As they are stored, with no regard to any cut. */
static cut_side *stored_events(cut_program *program, const cut_node *node) {
    cut_side *side =
        cut_side_of_table(program, node, CUT_TABLE_ROWS, (cut_timing){.date = CUT_ALL_TIME});
    side->node = NULL;
    return side;
}

static cut_join *join_stored_events(cut_flow *flow, cut_side *side) {
    cut_join *join = &cut_flow_add_match(flow, CUT_STEP_JOIN, flow->key, side)->join;
    join->keeps_unmatched = flow->program->spine != NULL;
    return join;
}

static void add_key_parts(cut_flow *flow, const cut_node *parent) {
    if (parent->key.parts.count > 1)
        cut_flow_add(flow, CUT_STEP_ADD_PARTS)->composite = &parent->key;
}

static void add_dates(cut_flow *flow, const cut_node *node, cut_side *events) {
    cut_step *step = cut_flow_add(flow, CUT_STEP_EVENTS);
    step->node = node;
    step->side = events;
    flow->form = CUT_POINTS;
    flow->stage->changes_cuts = true;
}

static cut_flow flow_of_stored_events(cut_program *program) {
    const cut_node *parent = cut_plan_parent(program->plan);
    cut_side *events = stored_events(program, parent);
    cut_flow flow;
    if (program->spine || program->given.columns) {
        flow = program->spine
                   ? cut_flow_of_rows(program, cut_side_of_scratch(program, program->spine))
                   : cut_flow_of_given(program, parent->key.id);
        add_key_parts(&flow, parent);
        cut_join *join = join_stored_events(&flow, events);
        CUT_EACH(id, parent->stored) {
            if (*id != parent->key.id && !cut_ids_hold(&parent->key.parts, *id))
                CUT_ARENA_PUSH(&program->arena, join->offered, *id);
        }
    } else {
        flow = cut_flow_of_rows(program, events);
        flow.stage->is_sliced = cut_node_is_keyed_by_entity(parent);
    }
    add_dates(&flow, parent, events);
    return flow;
}

/* Most requests see just the stored rows, and those are evaluated together. */
static cut_flow flow_of_requests(cut_program *program, cut_event_reach reach, cut_step **requests) {
    cut_flow flow = cut_flow_of_rows(program, cut_side_of_scratch(program, program->spine));
    if (!reach.history) return flow;
    cut_column_id is_stored = CUT_NO_COLUMN;
    if (!reach.itself) {
        cut_join *join =
            join_stored_events(&flow, stored_events(program, cut_plan_parent(program->plan)));
        is_stored = join->marker = cut_program_add_column(program, CUT_BOOL);
        CUT_ARENA_PUSH(&program->arena, join->offered, cut_plan_parent(program->plan)->date_key);
    }
    *requests = cut_flow_add(&flow, CUT_STEP_REQUESTS);
    (*requests)->join.marker = is_stored;
    return flow;
}

cut_flow cut_flow_of_events(cut_program *program, cut_event_reach reach, cut_step **requests) {
    *requests = NULL;
    program->orders_ties = reach.history && program->plan->closed == CUT_CLOSED_RIGHT;
    if (program->axis.cuts)
        return cut_flow_of_given(program, cut_plan_parent(program->plan)->key.id);
    cut_flow flow = program->spine_hooks.evaluate ? flow_of_requests(program, reach, requests)
                                                  : flow_of_stored_events(program);
    flow.stage->changes_cuts = true;
    return flow;
}

bool cut_should_branch(const cut_flow *flow, const cut_node *node) {
    const cut_program *program = flow->program;
    return cut_node_is_event_parent(node->above) && !program->spine && !program->axis.cuts &&
           !program->given.columns && flow->key == node->above->key.id &&
           node->above_key.id != flow->key && !node->has_computed_key &&
           !cut_key_is_delayed(program->plan, &node->above_key);
}

/* An index lacks the events with no key for it, and cannot tell which are in a slice. */
cut_branch cut_branch_for(cut_program *program, const cut_node *node, bool is_plain) {
    if (!is_plain || !cut_node_mirrors_events(node) || program->slice ||
        cut_store_node_state(program->store, node)->keyless > 0)
        return (cut_branch){flow_of_stored_events(program), &node->above->key, false};
    cut_side *events = stored_events(program, node);
    cut_branch branch = {cut_flow_of_rows(program, events), &node->primary_key, true};
    add_dates(&branch.flow, node, events);
    return branch;
}

void cut_join_branch(cut_flow *flow, cut_branch *branch, const cut_computed_list *results) {
    cut_program *program = flow->program;
    if (branch->is_of_index && branch->event->parts.count > 1)
        cut_flow_add(&branch->flow, CUT_STEP_ADD_KEY)->composite = branch->event;
    cut_scratch *scratch = cut_program_add_scratch(program, branch->event->id, CUT_TIMELESS);
    scratch->is_by_event = true;
    cut_flow_end(&branch->flow, scratch);
    cut_join *join = join_stored_events(flow, cut_side_of_scratch(program, scratch));
    CUT_EACH(result, *results) CUT_ARENA_PUSH(&program->arena, join->offered, result->id);
}
