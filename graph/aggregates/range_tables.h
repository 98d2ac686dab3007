/* graph/aggregates/range_tables.h: tables over a column, from which a count, a sum or an extreme of
 * any range is read with no loop: running totals, and sparse tables. A loop over a short range
 * would end where the processor cannot guess. Each table is made when it is first needed, and then
 * serves all windows. Results have the very bits that adding the values one by one gives. */
#ifndef CUT_GRAPH_AGGREGATES_RANGE_TABLES_H
#define CUT_GRAPH_AGGREGATES_RANGE_TABLES_H

#include "graph/aggregates/function.h"

#include <math.h>

/* The value that no other loses to. */
static inline cut_cell cut_worst_value(bool is_real, bool greatest) {
    return is_real ? (cut_cell){.real = greatest ? -INFINITY : INFINITY}
                   : (cut_cell){.integer = greatest ? INT64_MIN : INT64_MAX};
}

/* Start with cut_range_tables_of. All ranges lie within those rows, and have no changes. */
struct cut_range_tables {
    const cut_column *values;
    cut_arena *arena;
    uint32_t first_row, end_row;

    const uint32_t *nulls_before;
    bool has_tried_sums;
    const cut_cell *sums_before; /* NULL if they would not be exact. */
    struct cut_sparse_table {
        /* A zero, and then the levels. Level n has the best of the 2^n rows from each one on. */
        cut_cell *entries;
        size_t level_count;
    } least, greatest;
};

/* They cover the rows of these ranges, and will lie in arena. */
cut_range_tables cut_range_tables_of(const cut_column *values, const cut_ranges *ranges,
                                     cut_arena *arena);

/* Takes each range's NULLs from its count. */
void cut_range_tables_subtract_nulls(cut_range_tables *tables, const cut_ranges *ranges,
                                     uint32_t *counts);
/* These two are for ranges with no gap, and give zeros for one with no rows. They return false if a
 * loop for each range would cost less, or if a sum would not be exact. */
bool cut_range_tables_sum(cut_range_tables *tables, cut_ranges *ranges, cut_cell *out);
bool cut_range_tables_find_extremes(cut_range_tables *tables, cut_ranges *ranges, bool greatest,
                                    cut_cell *out, cut_arena *arena);

#endif
