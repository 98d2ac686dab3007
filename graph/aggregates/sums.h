/* graph/aggregates/sums.h: a sum of any kind of number, which fills a state's first two fields. */
#ifndef CUT_GRAPH_AGGREGATES_SUMS_H
#define CUT_GRAPH_AGGREGATES_SUMS_H

#include "base/decimal.h"
#include "graph/aggregates/function.h"

static inline cut_wide_int cut_wide_int_in(const cut_cell *fields) {
    cut_wide_int number;
    memcpy(&number, fields, sizeof number);
    return number;
}

static inline void cut_set_wide_int(cut_cell *fields, cut_wide_int number) {
    memcpy(fields, &number, sizeof number);
}

/* type is that of the values. */
void cut_sum_merge(cut_type type, cut_cell *into, const cut_cell *from);
cut_aggregate_result cut_sum_finish(const cut_aggregate *aggregate, const cut_cell *fields);

#endif
