#include "engine/eval/aggregate_keys.h"

#include "engine/eval/bounds.h"
#include "engine/eval/frame_ranges.h"
#include "engine/eval/range_changes.h"
#include "engine/eval/ties.h"
#include "graph/aggregates/grouped_ranges.h"
#include "graph/aggregates/range_tables.h"
#include "graph/aggregates/ranges.h"

static const uint32_t *find_ends(const cut_cell *dates, cut_window window,
                                 const cut_questions *questions, cut_arena *arena) {
    uint32_t *ends = cut_find_bounds(dates, questions, questions->end, window.high + 1, arena);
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
        ranges.first = cut_find_bounds(dates, questions, ranges.end, window.low, arena);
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

static cut_ranges *ranges_of_windows(const cut_reduction *reduction, const cut_batch *rows,
                                     cut_questions questions, cut_arena *arena) {
    const cut_column *dates = cut_batch_find(rows, reduction->date);
    cut_ranges *ranges = CUT_ARRAY(arena, cut_ranges, reduction->windows.count);
    const cut_window *windows = reduction->windows.items;
    if (dates) cut_questions_find_runs(&questions, arena);
    for (size_t i = 0; i < reduction->windows.count; i++) {
        bool has_same_end = i > 0 && windows[i].high == windows[i - 1].high;
        ranges[i] = narrow(dates ? dates->cells : NULL, reduction, i, &questions,
                           has_same_end ? ranges[i - 1].end : NULL, arena);
        if (questions.row_from)
            ranges[i].changes = cut_find_range_changes(&ranges[i], reduction->framed.items[i],
                                                       questions.row_from, questions.row_to, arena);
    }
    return ranges;
}

/* Returns the measures' indexes, with those of one argument together and count(*) first. */
static const uint32_t *order_by_argument(const cut_reduction *reduction, cut_arena *arena) {
    uint32_t *next = CUT_ZEROED(arena, uint32_t, reduction->arguments.count + 2);
    CUT_EACH(measure, reduction->measures)
        next[measure->aggregate->argument ? measure->argument + 2 : 1]++;
    for (size_t i = 0; i < reduction->arguments.count; i++) next[i + 1] += next[i];
    uint32_t *order = CUT_ARRAY(arena, uint32_t, reduction->measures.count);
    for (uint32_t i = 0; i < reduction->measures.count; i++) {
        const cut_measure *measure = &reduction->measures.items[i];
        order[next[measure->aggregate->argument ? measure->argument + 1 : 0]++] = i;
    }
    return order;
}

cut_status cut_aggregate_keys(const cut_reduction *reduction, const cut_batch *rows,
                              const cut_questions *questions, size_t extra, cut_arena *arena,
                              cut_batch *out, cut_error *err) {
    size_t count = questions->count;
    size_t width = reduction->measures.count;
    cut_ranges *ranges = ranges_of_windows(reduction, rows, *questions, arena);
    cut_range_tables no_tables = cut_range_tables_of(
        NULL, &(cut_ranges){.first = questions->first, .end = questions->end, .count = count},
        questions->table_arena ? questions->table_arena : arena);
    *out = (cut_batch){count, width, CUT_ARRAY(arena, cut_column, width + extra)};
    const uint32_t *order = order_by_argument(reduction, arena);
    const cut_expression *evaluated = NULL;
    argument given = {0};
    cut_range_tables tables;
    for (size_t i = 0; i < width; i++) {
        const cut_measure *measure = &reduction->measures.items[order[i]];
        const cut_aggregate *aggregate = measure->aggregate;
        if (aggregate->argument && reduction->arguments.items[measure->argument] != evaluated) {
            evaluated = reduction->arguments.items[measure->argument];
            given.failures = cut_expression_try(evaluated, rows, arena, &given.values);
            if (questions->table_arena) cut_arena_reset(questions->table_arena);
            tables = no_tables;
            tables.values = &given.values;
        }
        ranges[measure->window].tables = evaluated ? &tables : NULL;
        cut_column *column = &out->columns[order[i]];
        *column = cut_column_new(arena, aggregate->id, aggregate->type, count);
        column->nulls = cut_arena_alloc(arena, count);
        cut_status status =
            aggregate_values(aggregate, evaluated ? &given : NULL, &ranges[measure->window],
                             questions->most_list_bytes, column, arena, err);
        if (status != CUT_OK) return status;
    }
    return CUT_OK;
}
