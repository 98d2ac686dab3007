/* The list, the sum and the entropy of the distinct values. */
#include "graph/aggregates/sums.h"
#include "graph/aggregates/value_counts.h"

#include <math.h>

enum { IS_TOO_LONG }; /* The list's field. */

/* Equal values come together. */
static void add_to_list(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (exact->kept > 0 &&
            cut_cell_compare(exact->type, values[i], exact->values[exact->kept - 1]) == 0)
            continue;
        exact->fields[IS_TOO_LONG].integer |= exact->kept == exact->k;
        if (exact->kept < exact->k) exact->values[exact->kept++] = values[i];
    }
}

static cut_aggregate_result list(cut_exact_aggregate *exact) {
    if (exact->fields[IS_TOO_LONG].integer)
        return (cut_aggregate_result){.failure = "the list would have over 10000 items, the limit; "
                                                 "use top_k, or a shorter window"};
    return (cut_aggregate_result){.items = exact->values, .item_count = exact->kept};
}

static cut_aggregate_result read_list(cut_exact_aggregate *exact, cut_value_counts *counts) {
    for (int64_t seen = 0; seen < exact->total && !exact->fields[IS_TOO_LONG].integer;) {
        size_t rank = cut_value_counts_after(counts, seen);
        add_to_list(exact, &counts->values.distinct[rank], 1);
        seen += cut_value_counts_of(counts, rank);
    }
    return list(exact);
}

static void sum_of_value(cut_type type, cut_cell value, int64_t count, cut_cell *fields) {
    (void)count;
    fields[0] = value;
    if (type != CUT_FLOAT) cut_set_wide_int(fields, value.integer);
}

static cut_aggregate_result sum(cut_exact_aggregate *exact) {
    return cut_sum_finish(exact->aggregate, exact->fields);
}

/* n log n, in units so small that every float from 1 up is a whole number of them. A sum of these
 * is exact, and so does not depend on its order. */
static cut_wide_int weigh_count(int64_t count) {
    return (cut_wide_int)((double)count * log2((double)count) * 0x1p52);
}

static void entropy_of_value(cut_type type, cut_cell value, int64_t count, cut_cell *fields) {
    (void)type, (void)value;
    cut_set_wide_int(fields, weigh_count(count));
}

static void join_entropies(cut_type type, cut_cell *fields, const cut_cell *greater) {
    (void)type;
    cut_sum_merge(CUT_INT, fields, greater);
}

static cut_aggregate_result entropy(cut_exact_aggregate *exact) {
    double bits = (double)(weigh_count(exact->total) - cut_wide_int_in(exact->fields)) * 0x1p-52;
    return (cut_aggregate_result){.value.real = bits / (double)exact->total};
}

static const cut_value_fold summed = {sum_of_value, cut_sum_merge};
static const cut_value_fold weighed = {entropy_of_value, join_entropies};

const cut_aggregate_function cut_distinct_aggregates[] = {
    {"array_agg_distinct", CUT_OF_ANYTHING, CUT_TO_LIST, CUT_WITH_DISTINCT,
     CUT_EXACT_SLIDING(add_to_list, list, read_list, NULL)},
    {"sum_distinct", CUT_OF_AMOUNTS, CUT_TO_SUM, CUT_WITH_DISTINCT, CUT_FOLDED(&summed, sum)},
    {"entropy", CUT_OF_ANYTHING, CUT_TO_FLOAT, CUT_PLAIN, CUT_FOLDED(&weighed, entropy)},
    {0},
};
