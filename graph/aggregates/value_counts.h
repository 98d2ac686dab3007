/* graph/aggregates/value_counts.h: how often each value is in a window whose rows come and go. A
 * change, and a question about the values in their order, each take a logarithm's time. */
#ifndef CUT_GRAPH_AGGREGATES_VALUE_COUNTS_H
#define CUT_GRAPH_AGGREGATES_VALUE_COUNTS_H

#include "graph/aggregates/function.h"

/* The distinct values of some rows. A value's rank is its place among them. */
typedef struct {
    size_t count;
    cut_cell *distinct; /* They ascend. */
    uint32_t *ranks;    /* For each of the rows; CUT_NO_ROW for a NULL. */
} cut_ranked_values;

/* This and the counts below live in arena. */
cut_ranked_values cut_rank_values(const cut_column *values, size_t first, size_t end,
                                  cut_arena *arena);
/* Where a value is kept in a hash table in memory. */
size_t cut_value_slot(cut_type type, cut_cell value, int slot_bits);

/* Node n of the tree stands for 2n and 2n + 1, and the last half for the values. */
struct cut_value_counts {
    cut_type type;
    cut_ranked_values values;
    uint8_t *is_in;   /* For each row. */
    int64_t distinct; /* How many values are in the window. */
    size_t leaves;
    struct cut_count_node {
        int64_t total, most;
    } * nodes;
    const cut_value_fold *fold;
    cut_cell (*folded)[CUT_STATE_FIELDS]; /* For each node, if there is a fold. */
};

/* With none of the rows in its window. fold may be NULL. */
cut_value_counts cut_value_counts_new(const cut_column *values, size_t first, size_t end,
                                      const cut_value_fold *fold, cut_arena *arena);
void cut_value_counts_add(cut_value_counts *counts, size_t rank, int64_t more);
/* Applies the changes of one range. Its first row is the changes' first. */
void cut_value_counts_follow(cut_value_counts *counts, const cut_range_changes *changes,
                             size_t range);

static inline int64_t cut_value_counts_total(const cut_value_counts *counts) {
    return counts->nodes[1].total;
}
static inline int64_t cut_value_counts_of(const cut_value_counts *counts, size_t rank) {
    return counts->nodes[counts->leaves + rank].total;
}
/* The rank of the value that so many others come before, in a window that has more. */
size_t cut_value_counts_after(const cut_value_counts *counts, int64_t others);
/* The least of the ranks that come most often, in a window that is not empty. */
size_t cut_value_counts_commonest(const cut_value_counts *counts);

#endif
