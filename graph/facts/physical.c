/* The physical plan: each node's steps, and whether a slice decides it. */
#include "graph/facts/phases.h"

static void add_node(cut_facts *facts, const cut_node *node) {
    cut_fact name = cut_text(node->name);
    CUT_EACH(step, node->steps)
        CUT_ADD_FACT(facts, "steps", name, cut_number(step - node->steps.items + 1),
                     cut_text(cut_step_stage(step)), cut_text(step->kind), cut_text(step->text));
    CUT_ADD_FACT(facts, "slicing", name, cut_text(cut_node_why_whole(node)));
}

void cut_add_physical_facts(cut_facts *facts, const cut_plan *plan) {
    cut_facts_begin_phase(facts, "physical");
    CUT_EACH(node, plan->nodes) add_node(facts, *node);
}
