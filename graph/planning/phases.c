/* Builds each phase of a plan, and has its rules certify it before the next is built. */
#include "graph/facts/phases.h"
#include "graph/rules/certify.h"

#include <jansson.h>

static void add_system_columns(cut_planner *planner) {
    static const cut_plan_column columns[CUT_FIRST_PLAN_COLUMN] = {
        [CUT_COLUMN_CUT] = {.name = "cut_date", .type = CUT_TIMESTAMP},
        [CUT_COLUMN_STREAM] = {.name = "$stream", .type = CUT_INT},
        [CUT_COLUMN_POSITION] = {.name = "$position", .type = CUT_INT},
        [CUT_COLUMN_GONE] = {.name = "$gone", .type = CUT_BOOL},
        [CUT_COLUMN_CHANGE] = {.name = "$change", .type = CUT_INT},
    };
    for (size_t i = 0; i < CUT_FIRST_PLAN_COLUMN; i++)
        cut_planner_add_column(planner, NULL, columns[i]);
}

static void build_logical(cut_planner *planner) {
    planner->latest_by_name = json_object();
    planner->aggregates_by_argument = json_object();
    add_system_columns(planner);
    cut_plan_tree(planner);
    cut_plan_rows(planner);
    cut_plan_joins(planner);
    cut_plan_storage(planner);
    cut_plan_readers(planner->plan);
    json_decref(planner->latest_by_name);
    json_decref(planner->aggregates_by_argument);
}

static bool certify(cut_planner *planner, cut_facts *facts, const char *phase) {
    cut_certify_phase(facts, phase, &planner->violations);
    return planner->violations.list.count == 0;
}

static void build_certified(cut_planner *planner, cut_facts *facts) {
    cut_add_schema_facts(facts, planner->draft, planner->plan);
    if (!certify(planner, facts, "schema")) return;
    build_logical(planner);
    cut_add_logical_facts(facts, planner);
    if (!certify(planner, facts, "logical")) return;
    cut_plan_steps(planner->plan);
    cut_add_physical_facts(facts, planner->plan);
    certify(planner, facts, "physical");
    CUT_EACH(rule, planner->draft->rules) cut_certify_user_rule(facts, rule, &planner->violations);
    cut_facts_seal(facts, planner->plan);
}

static void explain_doubts(cut_planner *planner) {
    cut_facts *facts = cut_facts_new();
    cut_add_schema_facts(facts, planner->draft, planner->plan);
    cut_add_logical_facts(facts, planner);
    certify(planner, facts, "logical");
    cut_facts_free(facts);
    CUT_ASSERT(planner->violations.list.count > 0);
}

cut_status cut_plan_make(cut_draft *draft, cut_trust trust, cut_plan **out, cut_error *err) {
    cut_plan *plan = cut_alloc(1, sizeof *plan);
    *plan = draft->settings;
    draft->settings.arena = (cut_arena){0};
    cut_planner planner = {.draft = draft,
                           .trust = trust,
                           .plan = plan,
                           .arena = &plan->arena,
                           .violations.arena = &plan->arena};
    if (trust == CUT_TRUST) {
        build_logical(&planner);
        if (planner.has_doubts) explain_doubts(&planner);
    } else {
        cut_facts *facts = cut_facts_new();
        build_certified(&planner, facts);
        cut_facts_free(facts);
    }
    cut_status status = cut_violations_report(&planner.violations, plan->path, err);
    if (status != CUT_OK) cut_plan_free(plan);
    *out = status == CUT_OK ? plan : NULL;
    return status;
}
