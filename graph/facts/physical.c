/* The physical plan: each node's steps, and what is pushed down to its source. */
#include "graph/facts/phases.h"

static void add_node(cut_facts *facts, const cut_node *node) {
    cut_fact name = cut_text(node->name);
    CUT_EACH(step, node->steps) {
        CUT_ADD_FACT(facts, "steps", name, cut_number(step - node->steps.items + 1),
                     cut_text(cut_step_stage(step)), cut_text(step->kind), cut_text(step->text));
        if (cut_step_is_pushed_filter(step))
            CUT_ADD_FACT(facts, "pushed_filters", name, cut_text(step->text));
    }
    CUT_ADD_FACT(facts, "slicing", name, cut_text(cut_node_why_whole(node)));
    if (!cut_node_has_source(node)) return;
    CUT_EACH(field, node->source.fields)
        CUT_ADD_FACT(facts, "pushed_fields", name, cut_number(field->id));
}

void cut_add_physical_facts(cut_facts *facts, const cut_plan *plan) {
    cut_facts_begin_phase(facts, "physical");
    CUT_EACH(node, plan->nodes) add_node(facts, *node);
}
