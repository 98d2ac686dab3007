/* graph/aggregate.h: one use of an aggregate function in a plan. */
#ifndef CUT_GRAPH_AGGREGATE_H
#define CUT_GRAPH_AGGREGATE_H

#include "graph/expression.h"
#include "graph/window_frame.h"

typedef struct cut_aggregate_function cut_aggregate_function; /* See aggregates/function.h. */

enum { CUT_LARGEST_K = 1000, CUT_LONGEST_LIST = 10000 }; /* Or map. */

typedef struct cut_aggregate cut_aggregate;
struct cut_aggregate {
    const cut_aggregate_function *function;
    /* NULL for count(*). Every aggregate skips NULLs, so `filter (where c)` is part of this:
     * case when c then x end. It may read the cut. */
    const cut_expression *argument;
    double parameter;  /* A quantile's fraction, k, or a half-life. */
    int64_t window_us; /* One of `windows`; 0 for the whole compute or label period. */
    int64_t offset_us; /* A feature's window ends this long before the cut. */
    cut_window_frame frame;
    cut_column_id id;  /* Of its result. */
    cut_type type;     /* Of its result. */
    const char *where; /* A column that it feeds, to name when its result overflows. */
    /* These two have no column, window or frame of their own, and are mostly NULL. */
    const cut_aggregate *inner; /* With `by`, what it computes for each key. */
    const cut_aggregate *plain; /* One that SQL can write, and that gives the same more slowly. */
};

#endif
