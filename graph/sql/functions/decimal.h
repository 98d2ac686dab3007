/* graph/sql/functions/decimal.h: the types that values take beside a decimal. */
#ifndef CUT_GRAPH_SQL_FUNCTIONS_DECIMAL_H
#define CUT_GRAPH_SQL_FUNCTIONS_DECIMAL_H

#include "graph/sql/function.h"

/* The smallest decimal type for a decimal, an int, NULL, or a number that was written with a point.
 * False for any other value. */
bool cut_decimal_type_for(const cut_expression *value, cut_type *out);
/* It has the decimals of both, and as many of their whole digits as then fit. */
cut_type cut_common_decimal_type(cut_type a, cut_type b);

#endif
