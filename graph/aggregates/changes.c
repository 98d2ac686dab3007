#include "graph/aggregates/changes.h"

#include "graph/aggregates/sliding.h"
#include "graph/aggregates/state.h"

/* A run is ranges that each overlap the one before, and go no further back. */
static size_t find_end_of_run(const cut_ranges *ranges, size_t start) {
    const uint32_t *first = ranges->first;
    const uint32_t *end = ranges->end;
    size_t i = start + 1;
    while (i < ranges->count && first[i] >= first[i - 1] && first[i] <= end[i - 1] &&
           end[i] >= end[i - 1] && (ranges->gap || first[i] < end[i - 1]))
        i++;
    return i;
}

static bool is_worth_following(const cut_ranges *ranges, size_t start, size_t stop) {
    enum { COST_OF_A_CHANGE = 4, COST_OF_A_RUN = 64 };
    uint64_t all_rows = 0;
    for (size_t i = start; i < stop; i++) all_rows += ranges->end[i] - ranges->first[i];
    size_t steps = ranges->end[stop - 1] - ranges->first[start] + stop - start;
    return ranges->gap || all_rows > COST_OF_A_CHANGE * steps + COST_OF_A_RUN;
}

static cut_range_changes changes_of_run(const cut_ranges *run, cut_arena *arena) {
    uint32_t first = run->first[0];
    uint32_t end = first;
    uint32_t *rows = CUT_ARRAY(arena, uint32_t, 2 * (size_t)(run->end[run->count - 1] - first));
    uint32_t *starts = CUT_ZEROED(arena, uint32_t, run->count + 1);
    for (uint32_t i = 0, count = 0; i < run->count; starts[++i] = count) {
        while (first < run->first[i]) rows[count++] = first++;
        while (end < run->end[i]) rows[count++] = end++;
    }
    return (cut_range_changes){rows, starts, run->first[0], end};
}

typedef struct {
    const cut_aggregate *aggregate;
    const cut_column *values;
    const cut_ranges *ranges;
    cut_column *out;
    cut_arena *arena;
} work;

static cut_status run_part(const work *at, cut_ranges_method *method, bool follows, size_t start,
                           size_t stop, cut_error *err) {
    if (start == stop) return CUT_OK;
    const cut_ranges *all = at->ranges;
    cut_ranges part = {all->first + start,        all->end + start, stop - start,
                       .cuts = all->cuts + start, .gap = all->gap,  .gap_row = all->gap_row};
    cut_arena scratch = {0};
    if (follows) part.changes = changes_of_run(&part, &scratch);
    cut_column out = {at->out->id, at->out->type, at->out->cells + start, at->out->nulls + start};
    cut_status status = method(at->aggregate, at->values, &part, &out, at->arena, err);
    cut_arena_free(&scratch);
    return status;
}

cut_status cut_ranges_follow_or_not(cut_ranges_methods methods, const cut_aggregate *aggregate,
                                    const cut_column *values, cut_ranges *ranges, cut_column *out,
                                    cut_arena *arena, cut_error *err) {
    if (ranges->changes.starts) return methods.follow(aggregate, values, ranges, out, arena, err);
    work at = {aggregate, values, ranges, out, arena};
    size_t done = 0;
    cut_status status = CUT_OK;
    for (size_t start = 0, stop = 0;
         status == CUT_OK && start < ranges->count && cut_ranges_should_slide(ranges);
         start = stop) {
        stop = find_end_of_run(ranges, start);
        if (!is_worth_following(ranges, start, stop)) continue;
        status = run_part(&at, methods.one_by_one, false, done, start, err);
        if (status == CUT_OK) status = run_part(&at, methods.follow, true, start, stop, err);
        done = stop;
    }
    return status == CUT_OK ? run_part(&at, methods.one_by_one, false, done, ranges->count, err)
                            : status;
}

/* Node n merges 2n and 2n + 1, and each of the last half stands for a few rows. */
enum { ROWS_IN_A_LEAF = 8 };

typedef struct {
    const cut_column *values;
    const cut_ranges *ranges;
    size_t leaves;
    cut_aggregate_state *nodes;
    uint8_t *is_stale; /* For each node. If it is, so are those above it. */
    uint8_t *is_in;    /* For each row, from the changes' first. */
} state_tree;

static void add_rows_that_are_in(const state_tree *tree, cut_aggregate_state *state, size_t first,
                                 size_t end) {
    size_t first_row = tree->ranges->changes.first_row;
    for (size_t stop = first; first < end; first = ++stop) {
        while (stop < end && tree->is_in[stop - first_row]) stop++;
        if (stop > first)
            cut_aggregate_state_add(
                state, &(cut_value_range){.values = tree->values, .first = first, .end = stop});
    }
}

static void refresh_leaf(const state_tree *tree, size_t node) {
    const cut_ranges *ranges = tree->ranges;
    cut_aggregate_state *state = &tree->nodes[node];
    size_t first = ranges->changes.first_row + (node - tree->leaves) * ROWS_IN_A_LEAF;
    size_t end = first + ROWS_IN_A_LEAF;
    bool has_gap = ranges->gap && ranges->gap_row >= first && ranges->gap_row < end;
    state->count = 0;
    state->bytes = NULL;
    add_rows_that_are_in(tree, state, first, has_gap ? ranges->gap_row : end);
    if (!has_gap) return;
    cut_aggregate_state_merge(state, ranges->gap);
    add_rows_that_are_in(tree, state, ranges->gap_row, end);
}

static void refresh(const state_tree *tree, size_t node) {
    if (!tree->is_stale[node]) return;
    tree->is_stale[node] = 0;
    if (node >= tree->leaves) {
        refresh_leaf(tree, node);
        return;
    }
    refresh(tree, 2 * node);
    refresh(tree, 2 * node + 1);
    cut_aggregate_state_copy(&tree->nodes[node], &tree->nodes[2 * node]);
    cut_aggregate_state_merge(&tree->nodes[node], &tree->nodes[2 * node + 1]);
}

static void mark_stale(const state_tree *tree, size_t row) {
    size_t node = tree->leaves + (row - tree->ranges->changes.first_row) / ROWS_IN_A_LEAF;
    for (; node > 0 && !tree->is_stale[node]; node /= 2) tree->is_stale[node] = 1;
}

cut_status cut_follow_states(const cut_aggregate *aggregate, const cut_column *values,
                             const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                             cut_error *err) {
    cut_range_changes changes = ranges->changes;
    size_t leaves = 1;
    while (leaves * ROWS_IN_A_LEAF <= changes.end_row - changes.first_row) leaves *= 2;
    state_tree tree = {values,
                       ranges,
                       leaves,
                       cut_alloc(2 * leaves, sizeof *tree.nodes),
                       cut_alloc(2 * leaves, 1),
                       cut_alloc(leaves, ROWS_IN_A_LEAF)};
    for (size_t node = 0; node < 2 * leaves; node++) tree.nodes[node].aggregate = aggregate;
    if (ranges->gap) mark_stale(&tree, ranges->gap_row);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ranges->count; i++) {
        for (size_t change = changes.starts[i]; change < changes.starts[i + 1]; change++) {
            tree.is_in[changes.rows[change] - changes.first_row] ^= 1;
            mark_stale(&tree, changes.rows[change]);
        }
        refresh(&tree, 1);
        tree.nodes[1].cut_us = ranges->cuts[i].integer;
        status = cut_aggregate_state_finish(&tree.nodes[1], out, i, arena, err);
    }
    for (size_t node = 0; node < 2 * leaves; node++) free(tree.nodes[node].room.bytes);
    free(tree.nodes);
    free(tree.is_stale);
    free(tree.is_in);
    return status;
}
