/* graph/explain/formula.h: the parts of a plan in words. */
#ifndef CUT_GRAPH_EXPLAIN_FORMULA_H
#define CUT_GRAPH_EXPLAIN_FORMULA_H

#include "graph/plan.h"

/* Appends an expression as SQL, with every conversion spelled out. */
void cut_expression_describe(const cut_plan *plan, const cut_expression *expression,
                             cut_buffer *out);
/* Appends a column's expression and window; nothing for one that is not computed. */
void cut_column_describe(const cut_plan *plan, const cut_plan_column *column, cut_buffer *out);
/* A stored column's name in a query of its node, or NULL if it has none. */
const char *cut_name_in_query(const cut_plan *plan, const cut_node *node, cut_column_id id);

#endif
