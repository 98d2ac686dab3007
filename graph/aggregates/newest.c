/* The newest k values, newest first. */
#include "graph/aggregates/function.h"

static void add(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    for (size_t i = 0; i < count && exact->kept < exact->k; i++)
        exact->values[exact->kept++] = values[i];
}

static cut_aggregate_result finish(cut_exact_aggregate *exact) {
    return (cut_aggregate_result){.items = exact->values, .item_count = exact->kept};
}

const cut_aggregate_function cut_newest_aggregates[] = {
    {"last_k", CUT_OF_ANYTHING, CUT_TO_LIST, CUT_WITH_K, CUT_EXACT(CUT_NEWEST_FIRST, add, finish)},
    {0},
};
