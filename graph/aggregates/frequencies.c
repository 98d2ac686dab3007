/* Distinct counts and the commonest values. The values are sorted, so equal ones come together. */
#include "graph/aggregates/function.h"
#include "graph/aggregates/value_counts.h"

#include <string.h>
#include <xxhash.h>

enum { DISTINCT }; /* The field: how many values came before the previous one. */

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
    int64_t repeats = exact->repeats;
    for (size_t i = 0; i < count; i++, repeats++) {
        if (repeats > 0 && cut_cell_compare(exact->type, values[i], exact->previous) != 0) {
            if (ranks) rank_previous(exact, repeats);
            exact->fields[DISTINCT].integer++;
            repeats = 0;
        }
        exact->previous = values[i];
    }
    exact->repeats = repeats;
}

static cut_aggregate_result count_distinct(cut_exact_aggregate *exact) {
    return (cut_aggregate_result){.value.integer = exact->fields[DISTINCT].integer + 1};
}

/* For each of some rows, the nearest rows with its value. A NULL seems to have one wherever
 * it is asked. */
typedef struct {
    uint32_t *after_previous; /* The row after the one before it; or 0. */
    uint32_t *next;           /* Or UINT32_MAX. */
} equal_rows;

static equal_rows link_equal_rows(const cut_column *values, uint32_t first, uint32_t end,
                                  cut_arena *arena) {
    int slot_bits = 1;
    while ((size_t)1 << slot_bits < 2 * (size_t)(end - first)) slot_bits++;
    size_t last_slot = ((size_t)1 << slot_bits) - 1;
    uint32_t *after_latest = CUT_ZEROED(arena, uint32_t, last_slot + 1);
    equal_rows links = {CUT_ARRAY(arena, uint32_t, end - first + 1),
                        CUT_ARRAY(arena, uint32_t, end - first + 1)};
    for (uint32_t row = first; row < end; row++) {
        links.after_previous[row - first] = UINT32_MAX;
        links.next[row - first] = cut_is_null(values, row) ? 0 : UINT32_MAX;
        if (cut_is_null(values, row)) continue;
        cut_cell value = values->cells[row];
        size_t slot = cut_value_slot(values->type, value, slot_bits);
        while (after_latest[slot] &&
               cut_cell_compare(values->type, values->cells[after_latest[slot] - 1], value) != 0)
            slot = (slot + 1) & last_slot;
        links.after_previous[row - first] = after_latest[slot];
        if (after_latest[slot]) links.next[after_latest[slot] - 1 - first] = row;
        after_latest[slot] = row + 1;
    }
    return links;
}

/* A row that enters a range adds a value if none before it has that, and one that leaves takes its
 * value away if none after it has. */
static void slide_distinct(const cut_column *values, const cut_ranges *ranges, cut_column *out,
                           cut_arena *arena) {
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        lowest = CUT_MIN(lowest, ranges->first[i]);
        highest = CUT_MAX(highest, ranges->end[i]);
    }
    equal_rows links = link_equal_rows(values, lowest, highest, arena);
    int64_t distinct = 0;
    for (uint32_t i = 0, first = lowest, end = lowest; i < ranges->count; i++) {
        if (ranges->first[i] < first || ranges->first[i] >= end || ranges->end[i] < end) {
            first = end = ranges->first[i];
            distinct = 0;
        }
        for (; first < ranges->first[i]; first++) distinct -= links.next[first - lowest] >= end;
        for (; end < ranges->end[i]; end++) distinct += links.after_previous[end - lowest] <= first;
        out->cells[i].integer = distinct;
    }
    memset(out->nulls, 0, ranges->count);
}

static cut_aggregate_result mode(cut_exact_aggregate *exact) {
    rank_previous(exact, exact->repeats);
    return (cut_aggregate_result){.value = exact->values[0]};
}

static cut_aggregate_result top_k(cut_exact_aggregate *exact) {
    rank_previous(exact, exact->repeats);
    return (cut_aggregate_result){.items = exact->values, .item_count = exact->kept};
}

static cut_aggregate_result read_distinct(cut_exact_aggregate *exact, cut_value_counts *counts) {
    (void)exact;
    return (cut_aggregate_result){.value.integer = counts->distinct};
}

static cut_aggregate_result read_mode(cut_exact_aggregate *exact, cut_value_counts *counts) {
    (void)exact;
    return (cut_aggregate_result){.value =
                                      counts->values.distinct[cut_value_counts_commonest(counts)]};
}

/* Each is taken out, so that the next shows, and all are put back. */
static cut_aggregate_result read_top_k(cut_exact_aggregate *exact, cut_value_counts *counts) {
    size_t ranks[CUT_LARGEST_K];
    size_t count = CUT_MIN(exact->k, (size_t)counts->distinct);
    for (size_t i = 0; i < count; i++) {
        ranks[i] = cut_value_counts_commonest(counts);
        exact->values[i] = counts->values.distinct[ranks[i]];
        exact->counts[i] = cut_value_counts_of(counts, ranks[i]);
        cut_value_counts_add(counts, ranks[i], -exact->counts[i]);
    }
    for (size_t i = 0; i < count; i++) cut_value_counts_add(counts, ranks[i], exact->counts[i]);
    return (cut_aggregate_result){.items = exact->values, .item_count = count};
}

const cut_aggregate_function cut_frequency_aggregates[] = {
    {"count_distinct", CUT_OF_ANYTHING, CUT_TO_COUNT, CUT_WITH_DISTINCT,
     CUT_EXACT_SLIDING(add, count_distinct, read_distinct, slide_distinct)},
    {"mode", CUT_OF_ANYTHING, CUT_TO_SAME, CUT_PLAIN,
     CUT_EXACT_SLIDING(add, mode, read_mode, NULL)},
    {"top_k", CUT_OF_ANYTHING, CUT_TO_LIST, CUT_WITH_K,
     CUT_EXACT_SLIDING(add, top_k, read_top_k, NULL)},
    {0},
};
