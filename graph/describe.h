/* graph/describe.h: a plan, written out for `cutline plan`. */
#ifndef CUT_GRAPH_DESCRIBE_H
#define CUT_GRAPH_DESCRIBE_H

#include "graph/plan.h"

typedef enum { CUT_DESCRIBE_TEXT, CUT_DESCRIBE_JSON } cut_describe_format;

/* Appends each node's steps, the output columns with their types, and notes on what could surprise.
 * slice is a slice's description ("12.34%") or NULL; with one, it also says which nodes the slice
 * decides, and why the others are kept whole. The text ends with a newline. */
void cut_plan_describe(const cut_plan *plan, const char *slice, cut_describe_format format,
                       cut_buffer *out);

/* Appends an expression as SQL, with every conversion spelled out. */
void cut_expression_describe(const cut_plan *plan, const cut_expression *expression,
                             cut_buffer *out);

#endif
