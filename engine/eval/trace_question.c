#include "engine/eval/trace_question.h"

#include "engine/eval/scan_long_key.h"

typedef struct {
    const cut_trace *trace;
    const cut_reduction *reduction;
    size_t count;
    /* One of each for every aggregate that is wanted. */
    cut_traced_window *windows;
    size_t *indexes; /* Of the reduction's windows. */
    cut_long_window *spans;
    size_t *skipped;
} tracing;

static cut_status trace_short_key(const tracing *at, const cut_batch *rows,
                                  const cut_questions *question, cut_arena *arena, cut_error *err) {
    if (question->first[0] == question->end[0]) return CUT_OK;
    size_t start = question->first[0];
    const cut_column *dates = cut_batch_find(rows, at->reduction->date);
    for (size_t i = 0; i < at->count; i++) {
        cut_ranges range = cut_ranges_in_window(dates ? dates->cells : NULL, at->reduction,
                                                at->indexes[i], question, arena);
        at->windows[i].first = range.first[0] - start;
        at->windows[i].end = range.end[0] - start;
    }
    cut_batch own = cut_batch_slice(rows, start, question->end[0] - start, arena);
    return at->trace->visit(at->trace->context, &own, at->windows, at->count, err);
}

static cut_status trace_chunk(void *context, const cut_batch *rows, cut_error *err) {
    const tracing *at = context;
    if (rows->rows == 0) return CUT_OK;
    for (size_t i = 0; i < at->count; i++)
        cut_long_window_find_rows(&at->spans[i], rows, at->reduction->date, &at->skipped[i],
                                  &at->windows[i].first, &at->windows[i].end);
    return at->trace->visit(at->trace->context, rows, at->windows, at->count, err);
}

static cut_status trace_long_key(tracing *at, const cut_long_key_work *work,
                                 const cut_questions *question, cut_error *err) {
    cut_arena chunk_arena = {0};
    cut_long_question asked = {work, 0, question->cuts[0].integer, question->turns[0].integer,
                               &chunk_arena};
    at->spans = CUT_ARRAY(work->arena, cut_long_window, at->count);
    at->skipped = CUT_ZEROED(work->arena, size_t, at->count);
    int64_t earliest_us = INT64_MAX;
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < at->count; i++) {
        status = cut_find_long_window(&asked, at->indexes[i], &at->spans[i], err);
        earliest_us = CUT_MIN(earliest_us, at->spans[i].first_us);
    }
    if (status == CUT_OK) status = cut_scan_long_key(&asked, earliest_us, trace_chunk, at, err);
    cut_arena_free(&chunk_arena);
    return status;
}

cut_status cut_trace_question(const cut_long_key_work *work, cut_cell key, const cut_batch *rows,
                              const cut_questions *question, cut_error *err) {
    const cut_trace *trace = work->eval_thread->program->trace;
    const cut_reduction *reduction = &work->step->reduction;
    tracing at = {.trace = trace,
                  .reduction = reduction,
                  .windows = CUT_ARRAY(work->arena, cut_traced_window, reduction->measures.count),
                  .indexes = CUT_ARRAY(work->arena, size_t, reduction->measures.count)};
    CUT_EACH(measure, reduction->measures) {
        const cut_aggregate *aggregate = measure->aggregate;
        bool is_of_plan = aggregate->id < trace->first_place;
        if (!is_of_plan || !trace->wants(trace->context, aggregate, key)) continue;
        at.indexes[at.count] = measure->window;
        at.windows[at.count++].aggregate = aggregate;
    }
    if (at.count == 0) return CUT_OK;
    return work->key ? trace_long_key(&at, work, question, err)
                     : trace_short_key(&at, rows, question, work->arena, err);
}
