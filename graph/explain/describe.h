/* graph/explain/describe.h: a certified plan, written out for `cutline plan`. Each of these appends
 * text that ends with a newline. slice is a slice's description ("12.34%"), or NULL. */
#ifndef CUT_GRAPH_EXPLAIN_DESCRIBE_H
#define CUT_GRAPH_EXPLAIN_DESCRIBE_H

#include "graph/plan.h"

#include <jansson.h>

/* Each node's steps, the output columns, and notes on what could surprise. */
void cut_plan_describe(const cut_plan *plan, const char *slice, bool as_json, cut_buffer *out);
/* Every step from the sources' fields to one column. */
cut_status cut_plan_trace(const cut_plan *plan, const char *column, bool as_json, cut_buffer *out,
                          cut_error *err);
/* The same steps as an array, which the caller owns. */
json_t *cut_json_of_lineage(const cut_plan *plan, cut_column_id id);
cut_status cut_plan_draw(const cut_plan *plan, const char *slice, bool as_svg, cut_buffer *out,
                         cut_error *err);

#endif
