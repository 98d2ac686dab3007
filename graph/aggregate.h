/* graph/aggregate.h: the aggregate functions, and one use of one in a plan. */
#ifndef CUT_GRAPH_AGGREGATE_H
#define CUT_GRAPH_AGGREGATE_H

#include "graph/expression.h"

typedef enum {
    CUT_AGGREGATE_COUNT,
    CUT_AGGREGATE_SUM,      /* Of int or float. */
    CUT_AGGREGATE_AVG,      /* Of int or float. */
    CUT_AGGREGATE_MIN,      /* Of any type; bool_and is this. */
    CUT_AGGREGATE_MAX,      /* Of any type; bool_or is this. */
    CUT_AGGREGATE_FIRST,    /* Of any type. */
    CUT_AGGREGATE_LAST,     /* Of any type. */
    CUT_AGGREGATE_VARIANCE, /* Of int or float, as the next three. */
    CUT_AGGREGATE_STDDEV,
    CUT_AGGREGATE_SKEWNESS,
    CUT_AGGREGATE_KURTOSIS,
    CUT_AGGREGATE_LAST_K,         /* Of any type: a list, newest first. */
    CUT_AGGREGATE_COUNT_DISTINCT, /* Of any type. */
    CUT_AGGREGATE_QUANTILE,       /* Of int or float; median is this. */
    CUT_AGGREGATE_MODE,           /* Of any type. */
    CUT_AGGREGATE_TOP_K,          /* Of any type: a list, commonest first, ties to the smallest. */
    CUT_AGGREGATE_MIN_GAP,        /* Of timestamps: float seconds between neighbours in time. */
    CUT_AGGREGATE_MAX_GAP,
    CUT_AGGREGATE_STDDEV_GAP,
} cut_aggregate_kind;

enum { CUT_LARGEST_K = 1000 };

typedef struct {
    cut_aggregate_kind kind;
    /* NULL for count(*). Every aggregate skips NULLs, so `filter (where c)` is part of this:
     * case when c then x end. It may read the cut. */
    const cut_expression *argument;
    double parameter;  /* A quantile's fraction, or k. */
    int64_t window_us; /* One of `windows`; 0 for the whole compute or label period. */
    cut_column_id id;  /* Of its result. */
    cut_type type;     /* Of its result. */
    const char *where; /* A column that it feeds, to name when its result overflows. */
} cut_aggregate;

#endif
