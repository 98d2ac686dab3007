/* Distinct counts and the commonest values. The values are sorted, so equal ones come together. */
#include "graph/aggregates/function.h"

/* The fields: how often the previous value has come so far, and how many values came before it. */
enum { REPEATS, DISTINCT };

/* Enters the previous value among the k commonest. It passes only those with a lower count, so a
 * tie goes to the smaller value. */
static void rank_previous(cut_exact_aggregate *exact, int64_t repeats) {
    size_t place = exact->kept;
    for (; place > 0 && exact->counts[place - 1] < repeats; place--) {
        if (place == exact->k) continue;
        exact->values[place] = exact->values[place - 1];
        exact->counts[place] = exact->counts[place - 1];
    }
    if (place == exact->k) return;
    exact->values[place] = exact->previous;
    exact->counts[place] = repeats;
    exact->kept = CUT_MIN(exact->kept + 1, exact->k);
}

static void add(cut_exact_aggregate *exact, const cut_cell *values, size_t count) {
    bool ranks = exact->aggregate->function->output != CUT_TO_COUNT;
    int64_t repeats = exact->fields[REPEATS].integer;
    for (size_t i = 0; i < count; i++, repeats++) {
        if (repeats > 0 && cut_cell_compare(exact->type, values[i], exact->previous) != 0) {
            if (ranks) rank_previous(exact, repeats);
            exact->fields[DISTINCT].integer++;
            repeats = 0;
        }
        exact->previous = values[i];
    }
    exact->fields[REPEATS].integer = repeats;
}

static cut_aggregate_result count_distinct(cut_exact_aggregate *exact) {
    return (cut_aggregate_result){.value.integer = exact->fields[DISTINCT].integer + 1};
}

static cut_aggregate_result mode(cut_exact_aggregate *exact) {
    rank_previous(exact, exact->fields[REPEATS].integer);
    return (cut_aggregate_result){.value = exact->values[0]};
}

static cut_aggregate_result top_k(cut_exact_aggregate *exact) {
    rank_previous(exact, exact->fields[REPEATS].integer);
    return (cut_aggregate_result){.items = exact->values, .item_count = exact->kept};
}

const cut_aggregate_function cut_frequency_aggregates[] = {
    {"count_distinct", CUT_OF_ANYTHING, CUT_TO_COUNT, CUT_WITH_DISTINCT,
     CUT_EXACT(CUT_ASCENDING, add, count_distinct)},
    {"mode", CUT_OF_ANYTHING, CUT_TO_SAME, CUT_PLAIN, CUT_EXACT(CUT_ASCENDING, add, mode)},
    {"top_k", CUT_OF_ANYTHING, CUT_TO_LIST, CUT_WITH_K, CUT_EXACT(CUT_ASCENDING, add, top_k)},
    {0},
};
