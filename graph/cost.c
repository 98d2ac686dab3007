#include "graph/cost.h"

#include <string.h>

#include "graph/aggregates/function.h"

typedef struct {
    const cut_node *node;
    bool reads_joined;
} input_check;

static void check_input(void *context, cut_column_id id) {
    input_check *check = context;
    check->reads_joined |= id != CUT_COLUMN_CUT && !cut_ids_hold(&check->node->stored, id);
}

static bool reads_joined(const cut_node *node, const cut_aggregate *aggregate) {
    input_check check = {node, false};
    if (aggregate->argument) cut_expression_visit_inputs(aggregate->argument, check_input, &check);
    return check.reads_joined;
}

static bool reads_cut(const cut_aggregate *aggregate) {
    return aggregate->argument && cut_expression_reads(aggregate->argument, CUT_COLUMN_CUT);
}

/* A summary holds the values that each of its entries keeps. */
static bool keeps_too_many(const cut_aggregate *aggregate) {
    enum { MOST_KEPT_STRINGS = 10, MOST_KEPT_VALUES = 100 };
    bool keeps_strings = cut_type_innermost(aggregate->type) == CUT_STRING;
    return aggregate->argument && cut_aggregate_k(cut_aggregate_core(aggregate)) >
                                      (keeps_strings ? MOST_KEPT_STRINGS : MOST_KEPT_VALUES);
}

bool cut_node_can_summarize(const cut_node *node, const cut_aggregate *aggregate) {
    return !node->date_lookup && cut_aggregate_merges(aggregate) &&
           aggregate->frame.kind != CUT_LAST_ROWS && !keeps_too_many(aggregate) &&
           !reads_cut(aggregate) && !reads_joined(node, aggregate);
}

static const char *bounded_alternative(const cut_aggregate *aggregate) {
    const char *name = cut_aggregate_core(aggregate)->function->name;
    if (strcmp(name, "count_distinct") == 0) return "approx_count_distinct";
    return strcmp(name, "quantile") == 0 ? "approx_quantile" : "a `last` window";
}

static bool reads_delayed(const cut_node *node, const cut_aggregate *aggregate) {
    CUT_EACH(id, node->delayed) {
        if (aggregate->argument && cut_expression_reads(aggregate->argument, *id)) return true;
    }
    return false;
}

cut_linear_cost cut_cost_of_aggregate(const cut_node *node, const cut_aggregate *aggregate,
                                      bool is_label) {
    if (node->date_lookup)
        return (cut_linear_cost){"its rows are dated by a lookup", "a date that the records carry"};
    if (node->delayed_filters.count > 0 || (!is_label && reads_delayed(node, aggregate)))
        return (cut_linear_cost){"it rests on a column with known_at",
                                 "a node that is dated by that time"};
    if (cut_node_replaces(node) && (is_label || !cut_node_uses_latest_rows(node)))
        return (cut_linear_cost){"its rows have versions",
                                 "a node with a date_key and no version_key"};
    if (reads_joined(node, aggregate) || node->post_join_filters.count > 0)
        return (cut_linear_cost){"its rows are joined first", "a column that the records carry"};
    if (aggregate->frame.kind == CUT_LAST_ROWS || cut_node_can_summarize(node, aggregate))
        return (cut_linear_cost){0};
    if (!cut_aggregate_merges(aggregate))
        return (cut_linear_cost){"it needs every value", bounded_alternative(aggregate)};
    return reads_cut(aggregate)
               ? (cut_linear_cost){"its argument reads cut_date", "cut_date outside the aggregate"}
               : (cut_linear_cost){"it keeps many values", "up to 100 values, or 10 strings"};
}
