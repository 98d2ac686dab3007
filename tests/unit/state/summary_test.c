/* A window of a long key, read from its summaries, equals the same window of its rows: for every
 * mergeable aggregate in the table, over two runs whose times overlap and tie. */
#include "unit.h"

#include "base/map.h"
#include "state/table.h"
#include "state/tables/merge.h"
#include "state/tables/sorter.h"
#include "state/tables/summarize.h"

#include <math.h>

enum { ROWS = 600, RUNS = 2, ROWS_AT_ONE_TIME = 3, WINDOWS = 60 };

static struct {
    cut_arena arena;
    cut_plan *plan;
    cut_layout layout;
    cut_limits limits;
    cut_batch rows; /* Of one key, in order. */
    cut_spill_page_store blobs;
    cut_run runs[RUNS];
    size_t blobs_read;
    cut_error err;
} the;

#define OK(call) assert_int_equal(call, CUT_OK)

static const char *second_argument(cut_aggregate_form form) {
    switch (form) {
    case CUT_PLAIN:
    case CUT_WITH_DATES:
    case CUT_WITH_DISTINCT: break;
    case CUT_WITH_FRACTION: return ", 0.9";
    case CUT_WITH_K:
    case CUT_WITH_N: return ", 3";
    case CUT_WITH_RANK: return ", b";
    case CUT_WITH_NUMBER: return ", f";
    case CUT_WITH_HALF_LIFE:
    case CUT_WITH_WEIGHTS: return ", interval '50 microseconds'";
    }
    return "";
}

static void add_reductions(const cut_aggregate_function *function, cut_buffer *graph) {
    const char *parameter = second_argument(function->form);
    for (cut_type type = CUT_BOOL; type <= CUT_TIMESTAMP; type++) {
        if (!cut_aggregate_accepts(function, type)) continue;
        char column = "bifst"[type];
        const char *call =
            cut_arena_printf(&the.arena, "%.*s(%c%s) as c%zu", (int)strcspn(function->name, " "),
                             function->name, column, parameter, graph->size);
        cut_buffer_printf(graph, "      - %s\n", call);
        if (type == CUT_INT || type == CUT_TIMESTAMP)
            cut_buffer_printf(graph, "      - select: %s_by\n        by: b\n", call);
    }
}

static void make_plan(void) {
    cut_buffer graph = {0};
    cut_buffer_add_text(&graph, "parent: things\n"
                                "edges: [{from: things.id, to: events.k}]\n"
                                "nodes:\n"
                                "  things: {prefix: p, primary_key: id, columns: {id: int}}\n"
                                "  events:\n"
                                "    source: a.csv\n"
                                "    prefix: e\n"
                                "    date_key: t\n"
                                "    columns: {k: int, b: bool, i: int, f: float, s: string,\n"
                                "              t: timestamp}\n"
                                "    reduce:\n");
    for (size_t i = 0; cut_aggregate_families[i]; i++) {
        for (const cut_aggregate_function *row = cut_aggregate_families[i]; row->name; row++) {
            if (row->mergeable.state) add_reductions(row, &graph);
        }
    }
    if (cut_plan_parse(cut_buffer_text(&graph), "graph.yaml", ".", &the.plan, &the.err) != CUT_OK)
        fail_msg("%s", the.err.message);
    cut_buffer_free(&graph);
}

/* A few strings are too long for a summary, so that some states are unknown. */
static cut_cell draw_value(cut_type type, size_t row) {
    if (type == CUT_FLOAT) return (cut_cell){.real = (double)draw_below(1000) / 7};
    if (type != CUT_STRING)
        return (cut_cell){.integer = (int64_t)draw_below(type == CUT_BOOL ? 2 : 1000)};
    char letters[4000];
    memset(letters, 'a' + (int)draw_below(26), sizeof letters);
    size_t size = row % 250 == 100 ? sizeof letters : draw_below(9);
    return (cut_cell){.string = cut_string_new(&the.arena, letters, size)};
}

static cut_column draw_column(cut_column_id id, cut_type type) {
    if (id == the.layout.key || id == CUT_COLUMN_PLACE || id == CUT_COLUMN_STREAM)
        return cut_column_repeat(&the.arena, id, type, (cut_cell){0}, ROWS);
    cut_column column = cut_column_of_nulls(&the.arena, id, type, ROWS);
    bool is_order = id == the.layout.time || id == CUT_COLUMN_POSITION;
    for (size_t row = 0; row < ROWS; row++) {
        column.nulls[row] = !is_order && draw_below(3) == 0;
        if (!column.nulls[row]) column.cells[row] = draw_value(type, row);
        if (is_order)
            column.cells[row].integer =
                (int64_t)row / (id == the.layout.time ? ROWS_AT_ONE_TIME : 1);
    }
    if (is_order) column.nulls = NULL;
    return column;
}

static void write_run(size_t run) {
    uint32_t chosen[ROWS / RUNS];
    for (size_t i = 0; i < ROWS / RUNS; i++) chosen[i] = (uint32_t)(i * RUNS + run);
    cut_batch rows = cut_batch_gather(&the.rows, chosen, ROWS / RUNS, &the.arena);
    cut_sorter *sorter = cut_sorter_new(&the.layout, false, the.blobs.spill, &the.limits);
    cut_page_store target = cut_spill_page_store_interface(&the.blobs);
    cut_bucket sorted;
    OK(cut_sorter_add(sorter, &rows, &the.err));
    OK(cut_sorter_finish(sorter, &sorted, &the.err));
    OK(cut_merge_runs(sorted, &target, &the.limits, run, &the.runs[run], &the.err));
    cut_sorter_free(sorter);
}

static int set_up(__attribute__((unused)) void **state) {
    make_plan();
    the.layout =
        cut_table_layout(the.plan, cut_plan_find(the.plan, "events"), CUT_TABLE_ROWS, &the.arena);
    OK(cut_limits_from_budget(0, &the.limits, &the.err));
    the.limits.history_rows = the.limits.chunk_rows = 4;
    the.limits.fanout = 3;
    the.blobs.spill = cut_spill_new(SIZE_MAX / 2);
    cut_builder shape = {0};
    cut_layout_add_loose_columns(&the.layout, &shape);
    the.rows.rows = ROWS;
    for (size_t i = 0; i < shape.batch.width; i++)
        cut_batch_put(&the.rows,
                      draw_column(shape.batch.columns[i].id, shape.batch.columns[i].type),
                      &the.arena);
    cut_builder_free(&shape);
    for (size_t run = 0; run < RUNS; run++) write_run(run);
    return 0;
}

static int tear_down(__attribute__((unused)) void **state) {
    for (size_t run = 0; run < RUNS; run++) free(the.runs[run].pages.items);
    cut_spill_page_store_clear(&the.blobs);
    cut_spill_free(the.blobs.spill);
    cut_plan_free(the.plan);
    cut_arena_free(&the.arena);
    return 0;
}

static cut_status get_and_count(void *context, uint64_t run, uint32_t number, cut_blob *out,
                                cut_error *err) {
    the.blobs_read++;
    return cut_spill_page_store_interface(&the.blobs).get(context, run, number, out, err);
}

/* Sets the first row of out, and counts the blobs that were read for it. */
static void summarize(cut_running_aggregate running, int64_t first_us, int64_t last_us,
                      cut_column *out) {
    cut_page_store source = cut_spill_page_store_interface(&the.blobs);
    source.get = get_and_count;
    cut_column_ids columns = cut_layout_columns(&the.layout, &the.arena);
    cut_reader *reader = cut_reader_new(&the.limits);
    cut_reader_start(reader, (cut_bucket){&the.layout, &source, the.runs, RUNS}, &columns, 1);
    cut_block block;
    OK(cut_reader_next(reader, &block, &the.err));
    const cut_long_key *key = cut_block_long_key(&block, 0);
    assert_non_null(key);
    the.blobs_read = 0;
    OK(cut_summarize(key, (cut_summarized_rows){.first_us = first_us, .last_us = last_us}, &running,
                     1, &the.err));
    OK(cut_aggregate_state_finish(&running.state, out, 0, &the.arena, &the.err));
    cut_aggregate_state_clear(&running.state, 0);
    cut_reader_free(reader);
}

static bool are_same(const cut_column *column, size_t i, size_t j) {
    cut_cell a = column->cells[i];
    cut_cell b = column->cells[j];
    if (cut_is_null(column, i) || cut_is_null(column, j))
        return cut_is_null(column, i) == cut_is_null(column, j);
    return column->type == CUT_FLOAT ? fabs(a.real - b.real) <= 1e-9 * (1 + fabs(a.real))
                                     : cut_cell_compare(column->type, a, b) == 0;
}

static void check_window(const cut_aggregate *aggregate, cut_bytes definition, size_t first_us,
                         size_t last_us) {
    cut_column results = cut_column_of_nulls(&the.arena, 0, aggregate->type, 2);
    summarize((cut_running_aggregate){definition, {.aggregate = aggregate}}, (int64_t)first_us,
              (int64_t)last_us, &results);
    cut_batch rows = cut_batch_slice(&the.rows, first_us * ROWS_AT_ONE_TIME,
                                     (last_us + 1 - first_us) * ROWS_AT_ONE_TIME, &the.arena);
    cut_aggregate_state plain = {.aggregate = aggregate};
    OK(cut_aggregate_state_add_rows(&plain, &rows, the.layout.time, &the.arena, &the.err));
    OK(cut_aggregate_state_finish(&plain, &results, 1, &the.arena, &the.err));
    cut_aggregate_state_clear(&plain, 0);

    bool is_same = are_same(&results, 0, 1);
    if (cut_type_is_map(aggregate->type)) {
        cut_flat_maps flat = cut_maps_flatten(&results, 2, &the.arena);
        is_same = 2 * flat.starts[1] == flat.starts[2];
        for (size_t i = 0; is_same && i < flat.starts[1]; i++)
            is_same = are_same(&flat.keys, i, flat.starts[1] + i) &&
                      are_same(&flat.values, i, flat.starts[1] + i);
    }
    if (!is_same) fail_msg("%s differs from %zu to %zu", aggregate->where, first_us, last_us);
}

enum { TIMES = ROWS / ROWS_AT_ONE_TIME };

TEST(a_window_from_summaries_equals_the_same_from_rows) {
    const cut_node *events = cut_plan_find(the.plan, "events");
    assert_true(events->features.aggregates.count > 0);
    CUT_EACH(aggregate, events->features.aggregates) {
        cut_bytes definition = cut_aggregate_state_define(aggregate, &the.arena);
        check_window(aggregate, definition, 0, TIMES - 1);
        /* With no stored state, the top summary of each run would not have been enough. */
        if (cut_type_innermost(aggregate->type) != CUT_STRING &&
            !cut_aggregate_merges_in_order(aggregate))
            assert_int_equal(the.blobs_read, RUNS);
        for (int i = 0; i < WINDOWS; i++) {
            size_t first_us = draw_below(TIMES);
            check_window(aggregate, definition, first_us, first_us + draw_below(TIMES - first_us));
        }
    }
}

TEST(an_aggregate_that_the_summaries_lack_is_read_from_rows) {
    for (size_t i = 0; i < the.layout.summarized_count; i++) {
        check_window(the.layout.summarized[i], cut_bytes_of_text("another"), 0, TIMES - 1);
        assert_true(the.blobs_read > ROWS / the.limits.chunk_rows);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_from_summaries_equals_the_same_from_rows),
        cmocka_unit_test(an_aggregate_that_the_summaries_lack_is_read_from_rows),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
