/* engine/eval/aggregate_long_key.c: aggregates for a key whose rows do not fit in memory. Those
 * with stored states read a few summaries; the other mergeable ones share one scan; and each that
 * needs every value sorts them, on disk if it must. */
#include "engine/eval/scan_long_key.h"
#include "engine/eval/ties.h"
#include "graph/aggregates/exact.h"
#include "state/tables/summarize.h"

typedef struct {
    const cut_program *program;
    const cut_step *step;
    const cut_reduction *reduction;
    cut_long_question question;
    cut_long_window *windows;
    size_t *skipped;                /* For each measure, how many rows it has passed over. */
    cut_running_aggregate *running; /* For each measure; used by those that merge. */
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
    cut_status status = count > 0 && times.first_us <= times.last_us
                            ? cut_summarize(at->question.work->key, times.first_us, times.last_us,
                                            chosen, count, err)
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
    const cut_column *dates = cut_batch_find(&rows, at->reduction->date);
    if (dates) {
        cut_long_window window = at->windows[measure->window];
        size_t first = cut_lower_bound(dates->cells, 0, rows.rows, window.first_us);
        size_t end = cut_lower_bound(dates->cells, first, rows.rows, window.last_us + 1);
        size_t *skipped = &at->skipped[measure - at->reduction->measures.items];
        size_t more = CUT_MIN(window.skipped - *skipped, end - first);
        *skipped += more;
        rows = cut_batch_slice(&rows, first + more, end - first - more, &at->arena);
    }
    *count = rows.rows;
    const cut_aggregate *aggregate = measure->aggregate;
    cut_status status =
        aggregate->argument && rows.rows > 0
            ? cut_expression_evaluate(aggregate->argument, &rows, &at->arena, out, err)
            : CUT_OK;
    if (status != CUT_OK) cut_error_prefix(err, "cannot compute %s", aggregate->where);
    return status;
}

static bool is_scanned(const long_answer *at, const cut_measure *measure) {
    return !uses_summaries(at, measure) && cut_aggregate_merges(measure->aggregate);
}

static cut_status add_to_states(void *context, const cut_batch *rows, cut_error *err) {
    long_answer *at = context;
    CUT_EACH(measure, at->reduction->measures) {
        cut_column values;
        size_t count = 0;
        cut_status status = is_scanned(at, measure)
                                ? evaluate_argument(at, measure, *rows, &values, &count, err)
                                : CUT_OK;
        if (status != CUT_OK) return status;
        if (count == 0) continue;
        cut_value_range all = {.values = measure->aggregate->argument ? &values : NULL,
                               .end = count};
        cut_aggregate_state_add(&at->running[measure - at->reduction->measures.items].state, &all);
    }
    return CUT_OK;
}

/* One aggregate's values, as a table of a single key, so that the tables' sorter can sort them. */
enum { ONLY_KEY = CUT_FIRST_PLAN_COLUMN, VALUE };
typedef struct {
    long_answer *answer;
    const cut_measure *measure;
    cut_column shape[1];
    cut_layout layout;
    cut_sorter *sorter;
    size_t total;
} value_table;

static cut_status add_values(void *context, const cut_batch *rows, cut_error *err) {
    value_table *table = context;
    long_answer *at = table->answer;
    cut_column values = {0};
    size_t count = 0;
    cut_status status = evaluate_argument(at, table->measure, *rows, &values, &count, err);
    if (status != CUT_OK || !values.cells) return status;
    cut_column columns[] = {
        cut_column_new(&at->arena, VALUE, values.type, count),
        cut_column_repeat(&at->arena, ONLY_KEY, CUT_INT, (cut_cell){0}, count),
        cut_column_repeat(&at->arena, CUT_COLUMN_PLACE, CUT_INT, (cut_cell){0}, count),
    };
    cut_batch added = {0, CUT_COUNT_OF(columns), columns};
    for (size_t row = 0; row < count; row++) {
        if (cut_is_null(&values, row)) continue;
        columns[0].cells[added.rows++] = values.cells[row];
        table->total++;
    }
    return cut_sorter_add(table->sorter, &added, err);
}

/* What the aggregate keeps of a piece is copied to each of two arenas in turn. */
static cut_status add_long_key(cut_exact_aggregate *exact, const cut_long_key *key,
                               cut_arena kept[2], cut_error *err) {
    cut_key_stream *stream = NULL;
    cut_batch rows;
    cut_status status = cut_key_stream_open(key, INT64_MIN, INT64_MAX, &stream, err);
    for (int turn = 0;
         status == CUT_OK && (status = cut_key_stream_next(stream, &rows, err)) == CUT_OK &&
         rows.rows > 0;
         turn ^= 1) {
        cut_exact_add(exact, cut_batch_column(&rows, VALUE)->cells, rows.rows);
        cut_arena_reset(&kept[turn]);
        cut_exact_keep(exact, &kept[turn]);
    }
    cut_key_stream_free(stream);
    return status;
}

static cut_status finish_sorted(long_answer *at, const value_table *table, cut_bucket sorted,
                                cut_column *out, size_t row, cut_arena *arena, cut_error *err) {
    cut_arena kept[2] = {0};
    cut_reader *reader = cut_reader_new(&at->program->limits);
    cut_reader_start(reader, sorted,
                     &(cut_column_ids){.items = (cut_column_id[]){VALUE}, .count = 1},
                     at->program->limits.block_rows);
    cut_exact_aggregate exact = cut_exact_new(table->measure->aggregate, &at->arena);
    cut_exact_begin(&exact, table->total);
    cut_block block;
    cut_status status = cut_reader_next(reader, &block, err);
    if (status == CUT_OK && block.long_keys)
        status = add_long_key(&exact, block.long_keys[0], kept, err);
    if (status == CUT_OK && block.rows.rows > 0)
        cut_exact_add(&exact, cut_batch_column(&block.rows, VALUE)->cells, block.rows.rows);
    if (status == CUT_OK) status = cut_exact_finish(&exact, out, row, arena, err);
    if (status == CUT_OK) out->cells[row] = cut_cell_copy(out->type, out->cells[row], arena);
    cut_reader_free(reader);
    cut_arena_free(&kept[0]);
    cut_arena_free(&kept[1]);
    return status;
}

static cut_status answer_by_sorting(long_answer *at, const cut_measure *measure, cut_column *out,
                                    size_t row, cut_arena *arena, cut_error *err) {
    value_table table = {
        .answer = at,
        .measure = measure,
        .shape = {{.id = VALUE, .type = cut_expression_type(measure->aggregate->argument)}}};
    table.layout = (cut_layout){
        .key = ONLY_KEY, .key_type = CUT_INT, .shape = {0, 1, table.shape}, .time = CUT_NO_COLUMN};
    cut_layout_order_by(&table.layout, VALUE);
    table.sorter = cut_sorter_new(&table.layout, false, at->program->spill, &at->program->limits);
    cut_bucket sorted;
    cut_status status = cut_scan_long_key(&at->question, at->windows[measure->window].first_us,
                                          add_values, &table, err);
    if (status == CUT_OK) status = cut_sorter_finish(table.sorter, &sorted, err);
    if (status == CUT_OK) status = finish_sorted(at, &table, sorted, out, row, arena, err);
    cut_sorter_free(table.sorter);
    return status;
}

static cut_status fill_states(long_answer *at, cut_error *err) {
    for (size_t window = 0; window < at->reduction->windows.count; window++) {
        cut_status status = cut_find_long_window(&at->question, window, &at->windows[window], err);
        if (status == CUT_OK) status = summarize_window(at, window, err);
        if (status != CUT_OK) return status;
    }
    int64_t earliest_us = INT64_MAX;
    CUT_EACH(measure, at->reduction->measures) {
        if (is_scanned(at, measure))
            earliest_us = CUT_MIN(earliest_us, at->windows[measure->window].first_us);
    }
    if (earliest_us == INT64_MAX) return CUT_OK;
    return cut_scan_long_key(&at->question, earliest_us, add_to_states, at, err);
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
                      {0}};
    CUT_EACH(measure, reduction->measures)
        at.running[measure - reduction->measures.items] =
            (cut_running_aggregate){measure->definition, {.aggregate = measure->aggregate}};
    cut_status status = fill_states(&at, err);
    for (size_t i = 0; i < reduction->measures.count; i++) {
        const cut_measure *measure = &reduction->measures.items[i];
        cut_column *out = &work->answers->columns[i];
        if (status == CUT_OK && cut_aggregate_merges(measure->aggregate)) {
            status = cut_aggregate_state_finish(&at.running[i].state, out, row, arena, err);
        } else if (status == CUT_OK) {
            status = answer_by_sorting(&at, measure, out, row, arena, err);
        }
        cut_aggregate_state_clear(&at.running[i].state, 0);
    }
    cut_arena_free(&at.arena);
    return status;
}
