/* engine/query/ordering.h: order by and limit, within the memory budget. */
#ifndef CUT_ENGINE_QUERY_ORDERING_H
#define CUT_ENGINE_QUERY_ORDERING_H

#include "engine/eval/evaluator.h"
#include "graph/sql/syntax.h"

typedef struct {
    const cut_headings *headings;
    cut_terms by;  /* Only their directions are read. */
    int64_t limit; /* Or -1. */
    const cut_limits *limits;
} cut_ordering;

/* Its rows have the headings' columns, and then one for each term of the order. */
typedef cut_status (*cut_producer)(void *context, const cut_row_consumer *consumer,
                                   const cut_observer *observer, cut_error *err);

/* Rows that tie keep the producer's order. */
cut_status cut_run_ordered(const cut_ordering *ordering, cut_producer produce, void *context,
                           const cut_row_consumer *consumer, const cut_observer *observer,
                           cut_error *err);

#endif
