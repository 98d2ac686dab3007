#include "graph/explain/costs.h"

#include <stdlib.h>
#include <string.h>

#include "graph/cost.h"
#include "graph/explain/json.h"

typedef struct {
    const cut_plan *plan;
    const cut_node *node;
    cut_linear_cost *by_aggregate; /* For each of the plan's columns. */
    cut_linear_cost found;         /* Of the column at hand. */
    json_t *costs;
} listing;

static void note_input(void *context, cut_column_id id) {
    listing *at = context;
    if (!at->found.why) at->found = at->by_aggregate[id];
}

static json_t *columns_with_cost(const listing *at) {
    for (size_t i = json_array_size(at->costs); i-- > 0;) {
        const json_t *cost = json_array_get(at->costs, i);
        if (strcmp(cut_json_member(cost, "node"), at->node->name) != 0) break;
        if (strcmp(cut_json_member(cost, "alternative"), at->found.alternative) == 0)
            return json_object_get(cost, "columns");
    }
    json_t *columns = json_array();
    json_array_append_new(at->costs,
                          json_pack("{s:s,s:o,s:s,s:s}", "node", at->node->name, "columns", columns,
                                    "why", at->found.why, "alternative", at->found.alternative));
    return columns;
}

static void list_costs(listing *at, const cut_reductions *reductions) {
    CUT_EACH(aggregate, reductions->aggregates)
        at->by_aggregate[aggregate->id] =
            cut_cost_of_aggregate(at->node, aggregate, reductions == &at->node->labels);
    CUT_EACH(output, reductions->outputs) {
        at->found = (cut_linear_cost){0};
        cut_expression_visit_inputs(output->expression, note_input, at);
        if (at->found.why)
            json_array_append_new(columns_with_cost(at),
                                  json_string(cut_plan_name(at->plan, output->id)));
    }
}

json_t *cut_json_of_costs(const cut_plan *plan) {
    listing at = {.plan = plan,
                  .by_aggregate = cut_alloc(plan->columns.count, sizeof(cut_linear_cost)),
                  .costs = json_array()};
    CUT_EACH(node, plan->nodes) {
        at.node = *node;
        list_costs(&at, &at.node->features);
        list_costs(&at, &at.node->labels);
    }
    free(at.by_aggregate);
    return at.costs;
}

void cut_lay_out_costs(const json_t *costs, cut_buffer *out) {
    enum { MOST_NAMED = 6 };
    for (size_t i = 0; i < json_array_size(costs); i++) {
        const json_t *cost = json_array_get(costs, i);
        const json_t *columns = json_object_get(cost, "columns");
        size_t count = json_array_size(columns);
        cut_buffer_printf(out, "cost: one pass over a key's rows of %s for",
                          cut_json_member(cost, "node"));
        for (size_t k = 0; k < CUT_MIN(count, MOST_NAMED); k++)
            cut_buffer_printf(out, "%s %s", k > 0 ? "," : "",
                              json_string_value(json_array_get(columns, k)));
        if (count > MOST_NAMED) cut_buffer_printf(out, " and %zu more", count - MOST_NAMED);
        cut_buffer_printf(out, ", since %s; for a bounded cost use %s\n",
                          cut_json_member(cost, "why"), cut_json_member(cost, "alternative"));
    }
}
