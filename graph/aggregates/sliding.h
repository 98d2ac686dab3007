/* graph/aggregates/sliding.h: aggregates over ranges that overlap, as the windows of one key's
 * events do, at a cost that does not grow with their length.
 *
 * A range is cut in two at a pivot. The states of all that end at the pivot are made once, going
 * backwards, and one state grows forwards from it. A range is then one merge. Once the ranges have
 * passed the pivot, there is a new one. No value is ever subtracted, so none that has left a window
 * can spoil its digits. */
#ifndef CUT_GRAPH_AGGREGATES_SLIDING_H
#define CUT_GRAPH_AGGREGATES_SLIDING_H

#include "graph/aggregates/function.h"

/* Whether the ranges overlap enough, or have a gap or changes. */
bool cut_ranges_should_slide(cut_ranges *ranges);

/* The backward states reach from `first` to the pivot, and the forward one from there to `end`. */
typedef struct {
    uint32_t first, pivot, end;
} cut_slide;

/* Whether a range needs a new pivot, which this then sets. */
static inline bool cut_slide_restarts(cut_slide *slide, const cut_ranges *ranges, size_t range) {
    uint32_t first = ranges->first[range];
    uint32_t end = ranges->end[range];
    if (range > 0 && first >= slide->first && first <= slide->pivot && end >= slide->end)
        return false;
    uint32_t pivot = ranges->gap ? ranges->gap_row : end;
    *slide = (cut_slide){first, pivot, pivot};
    return true;
}

/* cut_aggregate_ranges, by sliding the aggregate's own states. */
cut_ranges_method cut_slide_states;

/* For shortcuts: a state that fits in registers, and whose merge ignores order. */
typedef struct {
    cut_cell first, second;
} cut_small_state;

typedef struct {
    cut_small_state none;
    cut_small_state (*add)(cut_small_state state, cut_cell value);
    cut_small_state (*merge)(cut_small_state a, cut_small_state b);
    bool (*finish)(cut_small_state state, cut_cell *out); /* False if it has no result. */
} cut_small_aggregate;

/* For ranges with changes. Each row is a leaf of a tree, in which node n merges 2n and 2n + 1. */
__attribute__((always_inline)) static inline bool
cut_follow_small(cut_small_aggregate with, const cut_cell *cells, const uint8_t *nulls,
                 const cut_ranges *ranges, cut_small_state gap, cut_cell *out) {
    cut_range_changes changes = ranges->changes;
    size_t leaves = changes.end_row - changes.first_row + 1;
    cut_small_state *tree = cut_resize(NULL, 2 * leaves, sizeof *tree);
    uint8_t *is_in = cut_alloc(leaves, 1);
    for (size_t node = 0; node < 2 * leaves; node++) tree[node] = with.none;
    bool has_results = true;
    for (size_t i = 0; i < ranges->count; i++) {
        for (size_t change = changes.starts[i]; change < changes.starts[i + 1]; change++) {
            size_t row = changes.rows[change];
            size_t node = leaves + row - changes.first_row;
            if (nulls && nulls[row]) continue;
            is_in[node - leaves] ^= 1;
            tree[node] = is_in[node - leaves] ? with.add(with.none, cells[row]) : with.none;
            while (i > 0 && (node /= 2) > 0)
                tree[node] = with.merge(tree[2 * node], tree[2 * node + 1]);
        }
        for (size_t node = leaves; i == 0 && --node > 0;)
            tree[node] = with.merge(tree[2 * node], tree[2 * node + 1]);
        has_results &= with.finish(with.merge(gap, tree[1]), &out[i]);
    }
    free(tree);
    free(is_in);
    return has_results;
}

/* The functions are constants wherever this is inlined, so that it calls none. nulls is NULL if
 * adding a NULL's cell changes nothing. The gap's state is in its first two fields. */
__attribute__((always_inline)) static inline bool
cut_slide_small(cut_small_aggregate with, const cut_cell *cells, const uint8_t *nulls,
                const cut_ranges *ranges, cut_cell *out, cut_arena *arena) {
    cut_small_state seed =
        ranges->gap ? (cut_small_state){ranges->gap->fields[0], ranges->gap->fields[1]} : with.none;
    if (ranges->changes.starts) return cut_follow_small(with, cells, nulls, ranges, seed, out);
    cut_small_state *backward = CUT_ARRAY(arena, cut_small_state, ranges->sliding.longest_rows + 1);
    cut_small_state forward = with.none;
    cut_slide slide = {0};
    bool has_results = true;
    for (size_t i = 0, count = ranges->count; i < count; i++) {
        if (cut_slide_restarts(&slide, ranges, i)) {
            cut_small_state state = backward[0] = seed;
            for (uint32_t row = slide.pivot; row-- > slide.first;) {
                if (!nulls || !nulls[row]) state = with.add(state, cells[row]);
                backward[slide.pivot - row] = state;
            }
            forward = with.none;
        }
        for (uint32_t end = ranges->end[i]; slide.end < end; slide.end++) {
            if (!nulls || !nulls[slide.end]) forward = with.add(forward, cells[slide.end]);
        }
        has_results &=
            with.finish(with.merge(backward[slide.pivot - ranges->first[i]], forward), &out[i]);
    }
    return has_results;
}

#endif
