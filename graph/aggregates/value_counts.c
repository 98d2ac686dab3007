#include "graph/aggregates/value_counts.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

size_t cut_value_slot(cut_type type, cut_cell value, int slot_bits) {
    if (type == CUT_FLOAT) value.real += 0.0; /* -0.0 equals 0.0. */
    if (type == CUT_STRING)
        value.integer = (int64_t)XXH3_64bits(value.string->bytes, value.string->size);
    return cut_cell_slot(value, slot_bits);
}

/* Numbers the values as they first come. Few are distinct, as a rule, so only those are sorted. */
static cut_ranked_values number_values(const cut_column *values, size_t first, size_t end,
                                       cut_arena *arena) {
    int slot_bits = 1;
    while ((size_t)1 << slot_bits < 2 * (end - first)) slot_bits++;
    size_t last_slot = ((size_t)1 << slot_bits) - 1;
    uint32_t *after_number = CUT_ZEROED(arena, uint32_t, last_slot + 1);
    cut_ranked_values found = {0, CUT_ARRAY(arena, cut_cell, end - first),
                               CUT_ARRAY(arena, uint32_t, end - first)};
    for (size_t row = first; row < end; row++) {
        found.ranks[row - first] = CUT_NO_ROW;
        if (cut_is_null(values, row)) continue;
        cut_cell value = values->cells[row];
        if (values->type == CUT_FLOAT) value.real += 0.0;
        size_t slot = cut_value_slot(values->type, value, slot_bits);
        while (after_number[slot] &&
               cut_cell_compare(values->type, found.distinct[after_number[slot] - 1], value) != 0)
            slot = (slot + 1) & last_slot;
        if (!after_number[slot]) {
            found.distinct[found.count++] = value;
            after_number[slot] = (uint32_t)found.count;
        }
        found.ranks[row - first] = after_number[slot] - 1;
    }
    return found;
}

cut_ranked_values cut_rank_values(const cut_column *values, size_t first, size_t end,
                                  cut_arena *arena) {
    cut_ranked_values found = number_values(values, first, end, arena);
    uint32_t *by_rank = CUT_ARRAY(arena, uint32_t, found.count);
    uint32_t *rank_of = CUT_ARRAY(arena, uint32_t, found.count);
    for (uint32_t i = 0; i < found.count; i++) by_rank[i] = i;
    cut_order_sort(&(cut_order){1, {{values->type, found.distinct, NULL}}}, by_rank, found.count,
                   rank_of);
    cut_cell *sorted = CUT_ARRAY(arena, cut_cell, found.count);
    for (uint32_t rank = 0; rank < found.count; rank++) {
        sorted[rank] = found.distinct[by_rank[rank]];
        rank_of[by_rank[rank]] = rank;
    }
    for (size_t i = 0; i < end - first; i++) {
        if (found.ranks[i] != CUT_NO_ROW) found.ranks[i] = rank_of[found.ranks[i]];
    }
    found.distinct = sorted;
    return found;
}

cut_value_counts cut_value_counts_new(const cut_column *values, size_t first, size_t end,
                                      const cut_value_fold *fold, cut_arena *arena) {
    cut_value_counts counts = {.type = values->type,
                               .values = cut_rank_values(values, first, end, arena),
                               .is_in = cut_arena_zeroed(arena, end - first),
                               .leaves = 1,
                               .fold = fold};
    while (counts.leaves < counts.values.count) counts.leaves *= 2;
    counts.nodes = CUT_ZEROED(arena, struct cut_count_node, 2 * counts.leaves);
    if (fold) counts.folded = cut_arena_zeroed(arena, 2 * counts.leaves * sizeof *counts.folded);
    return counts;
}

static void change_leaf(cut_value_counts *counts, size_t rank, int64_t more) {
    size_t node = counts->leaves + rank;
    int64_t before = counts->nodes[node].total;
    counts->nodes[node] = (struct cut_count_node){before + more, before + more};
    counts->distinct += (before + more > 0) - (before > 0);
    if (!counts->fold || before + more == 0) return;
    memset(counts->folded[node], 0, sizeof *counts->folded);
    counts->fold->of_value(counts->type, counts->values.distinct[rank], before + more,
                           counts->folded[node]);
}

static inline void refresh(cut_value_counts *counts, size_t node) {
    struct cut_count_node less = counts->nodes[2 * node];
    struct cut_count_node greater = counts->nodes[2 * node + 1];
    counts->nodes[node] =
        (struct cut_count_node){less.total + greater.total, CUT_MAX(less.most, greater.most)};
    if (!counts->fold) return;
    memcpy(counts->folded[node], counts->folded[2 * node + (less.total == 0)],
           sizeof *counts->folded);
    if (less.total > 0 && greater.total > 0)
        counts->fold->join(counts->type, counts->folded[node], counts->folded[2 * node + 1]);
}

void cut_value_counts_add(cut_value_counts *counts, size_t rank, int64_t more) {
    change_leaf(counts, rank, more);
    for (size_t node = (counts->leaves + rank) / 2; node > 0; node /= 2) refresh(counts, node);
}

void cut_value_counts_follow(cut_value_counts *counts, const cut_range_changes *changes,
                             size_t range) {
    enum { USUAL_DEPTH = 8 };
    size_t first = changes->starts[range];
    size_t end = changes->starts[range + 1];
    bool are_many = (end - first) * USUAL_DEPTH > counts->leaves;
    for (size_t change = first; change < end; change++) {
        size_t row = changes->rows[change] - changes->first_row;
        uint32_t rank = counts->values.ranks[row];
        if (rank == CUT_NO_ROW) continue;
        int64_t more = (counts->is_in[row] ^= 1) ? 1 : -1;
        (are_many ? change_leaf : cut_value_counts_add)(counts, rank, more);
    }
    for (size_t node = counts->leaves; are_many && --node > 0;) refresh(counts, node);
}

size_t cut_value_counts_after(const cut_value_counts *counts, int64_t others) {
    size_t node = 1;
    while (node < counts->leaves) {
        int64_t less = counts->nodes[2 * node].total;
        node = 2 * node + (others >= less);
        others -= others >= less ? less : 0;
    }
    return node - counts->leaves;
}

size_t cut_value_counts_commonest(const cut_value_counts *counts) {
    size_t node = 1;
    while (node < counts->leaves)
        node = 2 * node + (counts->nodes[2 * node].most < counts->nodes[node].most);
    return node - counts->leaves;
}
