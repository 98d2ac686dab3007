/* engine/eval/aggregate_long_key.c: aggregates for a key whose rows do not fit in memory. Those
 * with stored states read a few summaries; all the others share one scan. */
#include "engine/eval/scan_long_key.h"
#include "engine/eval/side.h"
#include "engine/eval/sorted_values.h"
#include "engine/eval/ties.h"
#include "state/tables/summarize.h"

typedef struct {
    const cut_program *program;
    const cut_step *step;
    const cut_reduction *reduction;
    cut_long_question question;
    cut_long_window *windows;
    size_t *skipped;                /* For each measure, how many rows it has passed over. */
    cut_running_aggregate *running; /* For each measure; used by those that merge. */
    cut_sorted_values **sorted;     /* The same for the exact ones, unless they share another's. */
    size_t *owners;                 /* For each measure, the one whose values it uses. */
    cut_arena arena;
} long_answer;

/* No stored state ends within an instant. */
static bool uses_summaries(const long_answer *at, const cut_measure *measure) {
    return measure->is_summarized && !cut_side_has_turns(at->program, at->step->side);
}

static cut_status summarize_window(long_answer *at, size_t window, cut_error *err) {
    const cut_reduction *reduction = at->reduction;
    cut_running_aggregate *chosen =
        CUT_ARRAY(&at->arena, cut_running_aggregate, reduction->measures.count);
    size_t count = 0;
    CUT_EACH(measure, reduction->measures) {
        if (uses_summaries(at, measure) && measure->window == window)
            chosen[count++] = at->running[measure - reduction->measures.items];
    }
    cut_long_window times = at->windows[window];
    const cut_side *side = at->step->side;
    cut_summarized_rows rows = {times.first_us, times.last_us, cut_side_rows_come_and_go(side),
                                at->question.cut_us + side->timing.as_of};
    cut_status status = count > 0 && times.first_us <= times.last_us
                            ? cut_summarize(at->question.work->key, rows, chosen, count, err)
                            : CUT_OK;
    CUT_EACH(measure, reduction->measures) {
        if (uses_summaries(at, measure) && measure->window == window)
            at->running[measure - reduction->measures.items] = *chosen++;
    }
    return status;
}

/* Of those of the rows that are in the measure's window. */
static cut_status evaluate_argument(long_answer *at, const cut_measure *measure, cut_batch rows,
                                    cut_column *out, size_t *count, cut_error *err) {
    size_t first = 0;
    size_t end = 0;
    cut_long_window_find_rows(&at->windows[measure->window], &rows, at->reduction->date,
                              &at->skipped[measure - at->reduction->measures.items], &first, &end);
    rows = cut_batch_slice(&rows, first, end - first, &at->arena);
    *count = rows.rows;
    const cut_aggregate *aggregate = measure->aggregate;
    cut_status status =
        aggregate->argument && rows.rows > 0
            ? cut_expression_evaluate(aggregate->argument, &rows, &at->arena, out, err)
            : CUT_OK;
    if (status != CUT_OK) cut_error_prefix(err, "cannot compute %s", aggregate->where);
    return status;
}

static bool is_scanned(const long_answer *at, size_t index) {
    return !uses_summaries(at, &at->reduction->measures.items[index]) && at->owners[index] == index;
}

static cut_status add_to_measures(void *context, const cut_batch *rows, cut_error *err) {
    long_answer *at = context;
    for (size_t i = 0; i < at->reduction->measures.count; i++) {
        const cut_measure *measure = &at->reduction->measures.items[i];
        cut_column values;
        size_t count = 0;
        cut_status status = is_scanned(at, i)
                                ? evaluate_argument(at, measure, *rows, &values, &count, err)
                                : CUT_OK;
        if (status == CUT_OK && count > 0 && at->sorted[i])
            status = cut_sorted_values_add(at->sorted[i], &values, count, &at->arena, err);
        if (status != CUT_OK) return status;
        if (count == 0 || at->sorted[i]) continue;
        cut_value_range all = {.values = measure->aggregate->argument ? &values : NULL,
                               .end = count};
        cut_aggregate_state_add(&at->running[i].state, &all);
    }
    return CUT_OK;
}

static bool can_share_values(const cut_measure *a, const cut_measure *b) {
    return !cut_aggregate_merges(a->aggregate) && !cut_aggregate_merges(b->aggregate) &&
           a->window == b->window && a->argument == b->argument;
}

static void start_sorting(long_answer *at) {
    const cut_measure *measures = at->reduction->measures.items;
    size_t sorts = 0;
    for (size_t i = 0; i < at->reduction->measures.count; i++) {
        size_t owner = cut_aggregate_merges(measures[i].aggregate) ? i : 0;
        while (owner < i && !can_share_values(&measures[owner], &measures[i])) owner++;
        at->owners[i] = owner;
        sorts += owner == i && !cut_aggregate_merges(measures[i].aggregate);
    }
    for (size_t i = 0; i < at->reduction->measures.count; i++) {
        if (at->owners[i] == i && !cut_aggregate_merges(measures[i].aggregate))
            at->sorted[i] = cut_sorted_values_new(at->program, measures[i].aggregate, sorts);
    }
}

static cut_status fill_states(long_answer *at, cut_error *err) {
    for (size_t window = 0; window < at->reduction->windows.count; window++) {
        cut_status status = cut_find_long_window(&at->question, window, &at->windows[window], err);
        if (status == CUT_OK) status = summarize_window(at, window, err);
        if (status != CUT_OK) return status;
    }
    int64_t earliest_us = INT64_MAX;
    CUT_EACH(measure, at->reduction->measures) {
        if (!uses_summaries(at, measure))
            earliest_us = CUT_MIN(earliest_us, at->windows[measure->window].first_us);
    }
    if (earliest_us == INT64_MAX) return CUT_OK;
    return cut_scan_long_key(&at->question, earliest_us, add_to_measures, at, err);
}

cut_status cut_aggregate_long_key(const cut_long_key_work *work, int64_t position, int64_t turn,
                                  size_t row, cut_error *err) {
    const cut_reduction *reduction = &work->step->reduction;
    const cut_program *program = work->eval_thread->program;
    cut_arena *arena = work->arena;
    long_answer at = {program,
                      work->step,
                      reduction,
                      {work, position, cut_axis_time(&program->axis, position), turn, &at.arena},
                      CUT_ARRAY(arena, cut_long_window, reduction->windows.count),
                      CUT_ZEROED(arena, size_t, reduction->measures.count),
                      CUT_ARRAY(arena, cut_running_aggregate, reduction->measures.count),
                      CUT_ZEROED(arena, cut_sorted_values *, reduction->measures.count),
                      CUT_ARRAY(arena, size_t, reduction->measures.count),
                      {0}};
    CUT_EACH(measure, reduction->measures)
        at.running[measure - reduction->measures.items] =
            (cut_running_aggregate){measure->definition, {.aggregate = measure->aggregate}};
    start_sorting(&at);
    cut_status status = fill_states(&at, err);
    for (size_t i = 0; i < reduction->measures.count; i++) {
        const cut_measure *measure = &reduction->measures.items[i];
        cut_column *out = &work->answers->columns[i];
        if (status == CUT_OK && cut_aggregate_merges(measure->aggregate)) {
            at.running[i].state.cut_us = at.question.cut_us;
            status = cut_aggregate_state_finish(&at.running[i].state, out, row, arena, err);
        } else if (status == CUT_OK) {
            status = cut_sorted_values_finish(at.sorted[at.owners[i]], measure->aggregate, out, row,
                                              arena, err);
        }
        cut_aggregate_state_clear(&at.running[i].state, 0);
    }
    for (size_t i = 0; i < reduction->measures.count; i++) cut_sorted_values_free(at.sorted[i]);
    cut_arena_free(&at.arena);
    return status;
}
