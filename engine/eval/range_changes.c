#include "engine/eval/range_changes.h"

#include "engine/eval/axis.h"

/* A row is in the window while it holds, and lies from `start` up to `end`. */
typedef struct {
    const cut_ranges *ranges;
    const cut_aggregate *feature;
    uint32_t first_row; /* What the next two start at. */
    uint8_t *holds, *is_changed;
    uint32_t start, end;
    int64_t count; /* Of the rows that are in. */
    CUT_LIST(uint32_t) changes;
    cut_arena *arena;
} window;

static bool holds(const window *at, uint32_t row) { return at->holds[row - at->first_row]; }

static void note(window *at, uint32_t row, int64_t more) {
    CUT_ARENA_PUSH(at->arena, at->changes, row);
    at->count += more;
}

static void move_start(window *at, uint32_t start) {
    for (; at->start < start; at->start++) {
        if (holds(at, at->start)) note(at, at->start, -1);
    }
    while (at->start > start) {
        if (holds(at, --at->start)) note(at, at->start, 1);
    }
}

static void move_edges(window *at, uint32_t first, uint32_t end) {
    move_start(at, CUT_MAX(at->start, CUT_MIN(first, at->end)));
    if (at->end < first) at->start = at->end = first;
    for (; at->end < end; at->end++) {
        if (holds(at, at->end)) note(at, at->end, 1);
    }
}

static void flip(window *at, uint32_t row) {
    bool enters = at->holds[row - at->first_row] ^= 1;
    if (row >= at->start && row < at->end) note(at, row, enters ? 1 : -1);
}

static void keep_newest(window *at, uint32_t first) {
    while (at->count > at->feature->frame.rows) move_start(at, at->start + 1);
    while (at->count < at->feature->frame.rows && at->start > first) move_start(at, at->start - 1);
}

/* The last row before `row` that holds and is dated after after_us; or CUT_NO_ROW. */
static uint32_t find_previous(const window *at, uint32_t first, uint32_t row, int64_t after_us) {
    while (row > first && at->ranges->dates[row - 1].integer > after_us) {
        if (holds(at, --row)) return row;
    }
    return CUT_NO_ROW;
}

static uint32_t find_neighbour(const window *at, uint32_t first, uint32_t row) {
    return find_previous(at, first, row,
                         at->ranges->dates[row].integer - at->feature->frame.gap.us);
}

/* A gap can only have opened where a row came or went, so only those places are looked at. */
static void keep_session(window *at, size_t range, size_t first_change) {
    uint32_t first = at->ranges->first[range];
    int64_t timed_out_us = at->ranges->cuts[range].integer - cut_session_timeout_us(at->feature);
    uint32_t newest = find_previous(at, first, at->end, timed_out_us);
    if (newest == CUT_NO_ROW) {
        move_start(at, at->end);
        return;
    }
    uint32_t start = CUT_MIN(at->start, newest);
    for (size_t i = first_change; i < at->changes.count; i++) {
        uint32_t row = at->changes.items[i];
        if (row < start || row > newest) continue;
        while (!holds(at, row)) row++;
        if (find_neighbour(at, first, row) == CUT_NO_ROW) start = row;
    }
    while (!holds(at, start)) start++;
    for (uint32_t row = 0; (row = find_neighbour(at, first, start)) != CUT_NO_ROW;) start = row;
    move_start(at, start);
}

/* Leaves out the rows that came and went within one range, since they must not make it fail. */
static void drop_undone(window *at, size_t first_change) {
    uint32_t *rows = at->changes.items;
    size_t end = at->changes.count;
    for (size_t i = first_change; i < end; i++) at->is_changed[rows[i] - at->first_row] ^= 1;
    at->changes.count = first_change;
    for (size_t i = first_change; i < end; i++) {
        uint8_t *is_changed = &at->is_changed[rows[i] - at->first_row];
        if (*is_changed) rows[at->changes.count++] = rows[i];
        *is_changed = 0;
    }
}

/* The rows that begin or cease to hold at each range's cut: those of range i are from starts[i]. */
static cut_range_changes list_flips(const cut_ranges *ranges, const cut_cell *from,
                                    const cut_cell *to, cut_arena *arena) {
    uint32_t first = ranges->first[0];
    size_t rows = ranges->end[ranges->count - 1] - first;
    uint32_t *when = CUT_ARRAY(arena, uint32_t, 2 * rows);
    uint32_t *starts = CUT_ZEROED(arena, uint32_t, ranges->count + 3);
    int64_t first_us = ranges->cuts[0].integer;
    int64_t last_us = ranges->cuts[ranges->count - 1].integer;
    for (size_t i = 0; i < 2 * rows; i++) {
        int64_t time_us = (i % 2 ? to : from)[first + i / 2].integer;
        when[i] = (uint32_t)(time_us <= first_us ? 0
                             : time_us > last_us
                                 ? ranges->count
                                 : cut_lower_bound(ranges->cuts, 0, ranges->count, time_us));
        if (i % 2 && when[i] <= when[i - 1]) when[i] = when[i - 1] = (uint32_t)ranges->count;
    }
    for (size_t i = 0; i < 2 * rows; i++) starts[when[i] + 2]++;
    for (size_t i = 0; i <= ranges->count; i++) starts[i + 2] += starts[i + 1];
    uint32_t *flipped = CUT_ARRAY(arena, uint32_t, 2 * rows);
    for (size_t i = 0; i < 2 * rows; i++)
        flipped[starts[when[i] + 1]++] = first + (uint32_t)(i / 2);
    return (cut_range_changes){flipped, starts, first, first + (uint32_t)rows};
}

cut_range_changes cut_find_range_changes(const cut_ranges *ranges, const cut_aggregate *feature,
                                         const cut_cell *from, const cut_cell *to,
                                         cut_arena *arena) {
    cut_arena scratch = {0};
    cut_range_changes flips = list_flips(ranges, from, to, &scratch);
    window at = {ranges,
                 feature,
                 flips.first_row,
                 cut_arena_zeroed(&scratch, flips.end_row - flips.first_row),
                 cut_arena_zeroed(&scratch, flips.end_row - flips.first_row),
                 flips.first_row,
                 flips.first_row,
                 .arena = arena};
    bool has_frame =
        feature->frame.kind == CUT_LAST_ROWS || feature->frame.kind == CUT_LAST_SESSION;
    uint32_t *starts = CUT_ZEROED(arena, uint32_t, ranges->count + 1);
    for (size_t i = 0; i < ranges->count; starts[++i] = (uint32_t)at.changes.count) {
        for (size_t each = flips.starts[i]; each < flips.starts[i + 1]; each++)
            flip(&at, flips.rows[each]);
        /* A frame finds its own start, going back from the end. */
        if (i == 0 && has_frame) at.start = at.end = ranges->end[0];
        move_edges(&at, ranges->first[i], ranges->end[i]);
        if (feature->frame.kind == CUT_LAST_ROWS) keep_newest(&at, ranges->first[i]);
        if (feature->frame.kind == CUT_LAST_SESSION) keep_session(&at, i, starts[i]);
        drop_undone(&at, starts[i]);
    }
    cut_arena_free(&scratch);
    return (cut_range_changes){at.changes.items, starts, flips.first_row, flips.end_row};
}
