/* graph/audience.h: what of a plan one request may see. What it may not see is not computed, and
 * the parent's filters that read it are not applied. */
#ifndef CUT_GRAPH_AUDIENCE_H
#define CUT_GRAPH_AUDIENCE_H

#include "graph/plan.h"

/* Zeroed, it sees every feature and no label. */
typedef struct {
    bool labels;
    cut_name_set role; /* One bit; or 0 for a request with no role. */
} cut_audience;

/* name may be NULL. */
static inline cut_name_set cut_plan_role(const cut_plan *plan, const char *name) {
    return name ? cut_name_bit(cut_names_find(&plan->roles, name)) : 0;
}

static inline bool cut_sees_node(cut_audience audience, const cut_node *node) {
    return (node->readers & audience.role) == audience.role;
}

static inline bool cut_sees_column(cut_audience audience, const cut_plan_column *column) {
    return (audience.labels || !column->is_label) &&
           (column->readers & audience.role) == audience.role;
}

bool cut_sees_inputs(cut_audience audience, const cut_plan *plan, const cut_expression *expression);
/* Whether its role, and not its lack of labels, takes away a filter or an expansion. */
bool cut_role_changes_rows(cut_audience audience, const cut_plan *plan);
/* These refuse, as CUT_BAD_REQUEST, what the role may not see. */
cut_status cut_check_node_role(cut_audience audience, const cut_node *node, cut_error *err);
cut_status cut_check_column_role(cut_audience audience, const cut_plan_column *column,
                                 cut_error *err);

#endif
