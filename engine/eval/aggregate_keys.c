#include "engine/eval/aggregate_keys.h"

#include "engine/eval/frame_ranges.h"
#include "engine/eval/range_changes.h"
#include "engine/eval/ties.h"
#include "graph/aggregates/grouped_ranges.h"
#include "graph/aggregates/ranges.h"

enum { NEAR_ROWS = 2 };

/* For each question, the first row before its end that is dated at or after its cut plus offset.
 * From one cut of a key to the next, that mostly moves by a row or two at most. */
static uint32_t *find_bounds(const cut_cell *dates, const cut_questions *questions,
                             const uint32_t *ends, int64_t offset_us, cut_arena *arena) {
    uint32_t *bounds = CUT_ARRAY(arena, uint32_t, questions->count);
    const uint32_t *first = questions->first;
    const cut_cell *cuts = questions->cuts;
    for (size_t i = 0, bound = 0, count = questions->count; i < count; i++) {
        int64_t time_us = cuts[i].integer + offset_us;
        bool slides = i > 0 && first[i] == first[i - 1] && cuts[i].integer >= cuts[i - 1].integer;
        if (!slides) bound = first[i];
        for (int step = 0; step < NEAR_ROWS; step++)
            bound += bound < ends[i] && dates[bound].integer < time_us;
        if (bound < ends[i] && dates[bound].integer < time_us)
            bound = cut_lower_bound(dates, bound, ends[i], time_us);
        bounds[i] = (uint32_t)bound;
    }
    return bounds;
}

static const uint32_t *find_ends(const cut_cell *dates, cut_window window,
                                 const cut_questions *questions, cut_arena *arena) {
    uint32_t *ends = find_bounds(dates, questions, questions->end, window.high + 1, arena);
    for (size_t i = 0; questions->row_turns && window.high == 0 && i < questions->count; i++)
        ends[i] =
            (uint32_t)cut_end_at_turn(dates, questions->row_turns, questions->first[i], ends[i],
                                      questions->cuts[i].integer, questions->turns[i].integer);
    return ends;
}

/* Each question's rows within a window. Most windows end at the cut, so known_ends, unless it is
 * NULL, gives the ends that were found for the window before. */
static cut_ranges narrow(const cut_cell *dates, const cut_reduction *reduction, size_t index,
                         const cut_questions *questions, const uint32_t *known_ends,
                         cut_arena *arena) {
    cut_ranges ranges = {.first = questions->first,
                         .end = questions->end,
                         .count = questions->count,
                         .dates = dates,
                         .cuts = questions->cuts};
    if (!dates) return ranges;
    cut_window window = reduction->windows.items[index];
    ranges.end = known_ends ? known_ends : find_ends(dates, window, questions, arena);
    if (window.low != -CUT_FAR_US)
        ranges.first = find_bounds(dates, questions, ranges.end, window.low, arena);
    const cut_aggregate *framed = reduction->framed.items[index];
    if (!questions->row_from || framed->frame.kind == CUT_THIS_PERIOD)
        cut_ranges_apply_frame(&ranges, framed, questions->cuts, arena);
    return ranges;
}

cut_ranges cut_ranges_in_window(const cut_cell *dates, const cut_reduction *reduction,
                                size_t window, const cut_questions *questions, cut_arena *arena) {
    return narrow(dates, reduction, window, questions, NULL, arena);
}

typedef struct {
    cut_column values;
    const char *const *failures;
} argument;

/* An argument is evaluated for all rows at once, but only a row in a window can make it fail. */
static cut_status check_failures(const cut_aggregate *aggregate, const char *const *failures,
                                 cut_ranges ranges, cut_error *err) {
    cut_range_changes changes = ranges.changes;
    for (size_t i = 0; failures && i < ranges.count; i++) {
        size_t end = changes.starts ? changes.starts[i + 1] : ranges.end[i];
        size_t first = changes.starts ? changes.starts[i] : ranges.first[i];
        if (!changes.starts && i > 0 && first >= ranges.first[i - 1])
            first = CUT_MAX(first, ranges.end[i - 1]);
        for (; first < end; first++) {
            const char *failure = failures[changes.starts ? changes.rows[first] : first];
            if (failure)
                return CUT_FAIL(err, CUT_BAD_DATA, "cannot compute %s: %s", aggregate->where,
                                failure);
        }
    }
    return CUT_OK;
}

/* given is NULL for count(*). */
static cut_status aggregate_values(const cut_aggregate *aggregate, const argument *given,
                                   cut_ranges *ranges, size_t most_list_bytes, cut_column *out,
                                   cut_arena *arena, cut_error *err) {
    cut_status status = check_failures(aggregate, given ? given->failures : NULL, *ranges, err);
    if (status != CUT_OK) return status;
    if (cut_type_is_nested(aggregate->type) && most_list_bytes > 0)
        arena->most_bytes = arena->used_bytes + most_list_bytes;
    status = (aggregate->inner ? cut_grouped_ranges : cut_aggregate_ranges)(
        aggregate, given ? &given->values : NULL, ranges, out, arena, err);
    arena->most_bytes = 0;
    return status;
}

cut_status cut_aggregate_rows(const cut_aggregate *aggregate, const cut_batch *rows,
                              cut_ranges *ranges, size_t most_list_bytes, cut_column *out,
                              cut_arena *arena, cut_error *err) {
    if (!aggregate->argument) return aggregate_values(aggregate, NULL, ranges, 0, out, arena, err);
    argument given;
    given.failures = cut_expression_try(aggregate->argument, rows, arena, &given.values);
    return aggregate_values(aggregate, &given, ranges, most_list_bytes, out, arena, err);
}

cut_status cut_aggregate_keys(const cut_reduction *reduction, const cut_batch *rows,
                              const cut_questions *questions, size_t extra, cut_arena *arena,
                              cut_batch *out, cut_error *err) {
    size_t count = questions->count;
    const cut_column *dates = cut_batch_find(rows, reduction->date);
    cut_ranges *ranges = CUT_ARRAY(arena, cut_ranges, reduction->windows.count);
    const cut_window *windows = reduction->windows.items;
    for (size_t i = 0; i < reduction->windows.count; i++) {
        bool has_same_end = i > 0 && windows[i].high == windows[i - 1].high;
        ranges[i] = narrow(dates ? dates->cells : NULL, reduction, i, questions,
                           has_same_end ? ranges[i - 1].end : NULL, arena);
        if (questions->row_from)
            ranges[i].changes =
                cut_find_range_changes(&ranges[i], reduction->framed.items[i], questions->row_from,
                                       questions->row_to, arena);
    }
    argument *arguments = CUT_ARRAY(arena, argument, reduction->arguments.count);
    for (size_t i = 0; i < reduction->arguments.count; i++)
        arguments[i].failures =
            cut_expression_try(reduction->arguments.items[i], rows, arena, &arguments[i].values);

    *out = (cut_batch){count, 0, CUT_ARRAY(arena, cut_column, reduction->measures.count + extra)};
    CUT_EACH(measure, reduction->measures) {
        const cut_aggregate *aggregate = measure->aggregate;
        const argument *given = aggregate->argument ? &arguments[measure->argument] : NULL;
        cut_column *column = &out->columns[out->width++];
        *column = cut_column_new(arena, aggregate->id, aggregate->type, count);
        column->nulls = cut_arena_alloc(arena, count);
        cut_status status = aggregate_values(aggregate, given, &ranges[measure->window],
                                             questions->most_list_bytes, column, arena, err);
        if (status != CUT_OK) return status;
    }
    return CUT_OK;
}
