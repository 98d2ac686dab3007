#include "graph/audience.h"

typedef struct {
    cut_audience audience;
    const cut_plan *plan;
    bool sees_all;
} looking;

static void look(void *context, cut_column_id id) {
    looking *at = context;
    at->sees_all &= cut_sees_column(at->audience, &at->plan->columns.items[id]);
}

bool cut_sees_inputs(cut_audience audience, const cut_plan *plan,
                     const cut_expression *expression) {
    looking at = {audience, plan, true};
    cut_expression_visit_inputs(expression, look, &at);
    return at.sees_all;
}

bool cut_role_changes_rows(cut_audience audience, const cut_plan *plan) {
    const cut_node *parent = cut_plan_parent(plan);
    CUT_EACH(filter, parent->post_join_filters) {
        if (!cut_sees_inputs(audience, plan, *filter) &&
            cut_sees_inputs((cut_audience){audience.labels, 0}, plan, *filter))
            return true;
    }
    CUT_EACH(child, parent->below) {
        bool adds_rows = cut_node_multiplies(*child) ||
                         (cut_node_is_only_keys(parent) && cut_node_names_entities(*child));
        if (adds_rows && !cut_sees_node(audience, *child)) return true;
    }
    return false;
}

static cut_status check_role(cut_name_set role, cut_name_set readers, const char *name,
                             cut_error *err) {
    return (readers & role) == role
               ? CUT_OK
               : CUT_FAIL(err, CUT_BAD_REQUEST,
                          "this role may not read %s; `cutline plan` lists the roles that may",
                          name);
}

cut_status cut_check_node_role(cut_audience audience, const cut_node *node, cut_error *err) {
    return check_role(audience.role, node->readers, node->name, err);
}

cut_status cut_check_column_role(cut_audience audience, const cut_plan_column *column,
                                 cut_error *err) {
    return check_role(audience.role, column->readers, column->name, err);
}
