/* The list, the sum and the entropy of the distinct values. Equal ones come together. */
#include "base/double_double.h"
#include "graph/aggregates/function.h"

#include <string.h>

__extension__ typedef __int128 wide_int;

/* The fields. A sum of either kind fills two. */
enum { SUM = 0, REPEATS = 2, IS_TOO_LONG };

static bool is_new(const cut_exact_aggregate *exact, const cut_cell *values, size_t i) {
    if (i == 0 && exact->seen == 0) return true;
    return cut_cell_compare(exact->type, values[i], i > 0 ? values[i - 1] : exact->previous) != 0;
}

static void add_to_list(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!is_new(exact, values, i)) continue;
        exact->fields[IS_TOO_LONG].integer |= exact->kept == exact->k;
        if (exact->kept < exact->k) exact->values[exact->kept++] = values[i];
    }
    exact->previous = values[count - 1];
}

static cut_aggregate_result list(cut_exact_aggregate *exact) {
    if (exact->fields[IS_TOO_LONG].integer)
        return (cut_aggregate_result){.failure = "the list would have over 10000 items, the limit; "
                                                 "use top_k, or a shorter window"};
    return (cut_aggregate_result){.items = exact->values, .item_count = exact->kept};
}

static void add_real(cut_exact_aggregate *exact, double value) {
    cut_double_double sum;
    memcpy(&sum, &exact->fields[SUM], sizeof sum);
    sum = cut_dd_add_float(sum, value);
    memcpy(&exact->fields[SUM], &sum, sizeof sum);
}

static cut_aggregate_result real_sum(const cut_exact_aggregate *exact) {
    cut_double_double sum = {exact->fields[SUM].real, exact->fields[SUM + 1].real};
    return (cut_aggregate_result){.value.real = cut_dd_round(sum)};
}

static wide_int int_sum(const cut_exact_aggregate *exact) {
    wide_int sum = 0;
    memcpy(&sum, &exact->fields[SUM], sizeof sum);
    return sum;
}

static void add_to_sum(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!is_new(exact, values, i)) continue;
        if (exact->type == CUT_FLOAT) {
            add_real(exact, values[i].real);
        } else {
            wide_int sum = int_sum(exact) + values[i].integer;
            memcpy(&exact->fields[SUM], &sum, sizeof sum);
        }
    }
    exact->previous = values[count - 1];
}

static cut_aggregate_result total(cut_exact_aggregate *exact) {
    if (exact->type == CUT_FLOAT) return real_sum(exact);
    wide_int sum = int_sum(exact);
    if (sum >= INT64_MIN && sum <= INT64_MAX)
        return (cut_aggregate_result){.value.integer = (int64_t)sum};
    return (cut_aggregate_result){.failure =
                                      "the sum is too large for an int; cast its values to float"};
}

static void add_bits_of_previous(cut_exact_aggregate *exact) {
    double share = (double)exact->fields[REPEATS].integer / (double)exact->total;
    if (share > 0) add_real(exact, share * log2(1 / share));
    exact->fields[REPEATS].integer = 0;
}

static void add_to_entropy(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (is_new(exact, values, i)) add_bits_of_previous(exact);
        exact->fields[REPEATS].integer++;
    }
    exact->previous = values[count - 1];
}

static cut_aggregate_result entropy(cut_exact_aggregate *exact) {
    add_bits_of_previous(exact);
    return real_sum(exact);
}

const cut_aggregate_function cut_distinct_aggregates[] = {
    {"array_agg_distinct", CUT_OF_ANYTHING, CUT_TO_LIST, CUT_WITH_DISTINCT,
     CUT_EXACT(add_to_list, list)},
    {"sum_distinct", CUT_OF_NUMBERS, CUT_TO_SAME, CUT_WITH_DISTINCT, CUT_EXACT(add_to_sum, total)},
    {"entropy", CUT_OF_ANYTHING, CUT_TO_FLOAT, CUT_PLAIN, CUT_EXACT(add_to_entropy, entropy)},
    {0},
};
