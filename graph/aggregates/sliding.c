#include "graph/aggregates/sliding.h"

#include "graph/aggregates/state.h"

/* Sliding passes each row about twice, and merges once for each range. */
bool cut_ranges_should_slide(cut_ranges *ranges) {
    if (ranges->changes.starts) return true;
    if (ranges->sliding.was_measured) return ranges->sliding.pays;
    uint64_t all_rows = 0;
    uint64_t new_rows = 0;
    uint32_t longest = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        uint32_t first = ranges->first[i];
        uint32_t end = ranges->end[i];
        bool goes_on = i > 0 && first >= ranges->first[i - 1] && end >= ranges->end[i - 1];
        all_rows += end - first;
        new_rows += end - (goes_on ? CUT_MAX(first, ranges->end[i - 1]) : first);
        longest = CUT_MAX(longest, end - first);
    }
    ranges->sliding.was_measured = true;
    ranges->sliding.longest_rows = longest;
    return ranges->sliding.pays = ranges->gap || all_rows > 2 * (new_rows + ranges->count);
}

/* A state without its room. Its bytes lie in an arena. */
typedef struct {
    int64_t count;
    cut_cell fields[CUT_STATE_FIELDS];
    const cut_string *bytes;
} kept_state;

static kept_state keep(const cut_aggregate_state *state, const kept_state *before,
                       cut_arena *arena) {
    kept_state kept = {.count = state->count};
    memcpy(kept.fields, state->fields, sizeof kept.fields);
    if (!state->bytes) return kept;
    bool is_same = before && before->bytes && cut_string_compare(before->bytes, state->bytes) == 0;
    kept.bytes =
        is_same ? before->bytes : cut_string_new(arena, state->bytes->bytes, state->bytes->size);
    return kept;
}

static cut_aggregate_state borrow(const cut_aggregate *aggregate, const kept_state *kept) {
    cut_aggregate_state state = {
        .aggregate = aggregate, .count = kept->count, .bytes = kept->bytes};
    memcpy(state.fields, kept->fields, sizeof state.fields);
    return state;
}

typedef struct {
    const cut_column *values;
    kept_state *backward;
    cut_aggregate_state forward, whole;
    cut_arena bytes;
} sliding_states;

/* Leaves its memory, unlike cut_aggregate_state_clear. */
static void empty(cut_aggregate_state *state) {
    state->count = 0;
    state->bytes = NULL;
}

static void go_backward(sliding_states *at, cut_slide slide, const cut_aggregate_state *gap) {
    cut_arena_reset(&at->bytes);
    at->backward[0] = gap ? keep(gap, NULL, &at->bytes) : (kept_state){0};
    for (uint32_t row = slide.pivot; row-- > slide.first;) {
        kept_state *later = &at->backward[slide.pivot - row - 1];
        cut_aggregate_state rest = borrow(at->whole.aggregate, later);
        empty(&at->whole);
        cut_aggregate_state_add(
            &at->whole, &(cut_value_range){.values = at->values, .first = row, .end = row + 1});
        cut_aggregate_state_merge(&at->whole, &rest);
        later[1] = keep(&at->whole, later, &at->bytes);
    }
    empty(&at->forward);
}

cut_status cut_slide_states(const cut_aggregate *aggregate, const cut_column *values,
                            const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                            cut_error *err) {
    sliding_states at = {.values = values,
                         .backward =
                             cut_resize(NULL, ranges->sliding.longest_rows + 1, sizeof(kept_state)),
                         .forward.aggregate = aggregate,
                         .whole.aggregate = aggregate};
    cut_slide slide = {0};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ranges->count; i++) {
        if (cut_slide_restarts(&slide, ranges, i)) go_backward(&at, slide, ranges->gap);
        cut_value_range added = {.values = values, .first = slide.end, .end = ranges->end[i]};
        cut_aggregate_state_add(&at.forward, &added);
        slide.end = ranges->end[i];
        cut_aggregate_state earlier =
            borrow(aggregate, &at.backward[slide.pivot - ranges->first[i]]);
        cut_aggregate_state_copy(&at.whole, &earlier);
        cut_aggregate_state_merge(&at.whole, &at.forward);
        at.whole.cut_us = ranges->cuts[i].integer;
        status = cut_aggregate_state_finish(&at.whole, out, i, arena, err);
    }
    cut_aggregate_state_clear(&at.forward, 0);
    cut_aggregate_state_clear(&at.whole, 0);
    cut_arena_free(&at.bytes);
    free(at.backward);
    return status;
}
