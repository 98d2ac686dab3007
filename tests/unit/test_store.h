/* tests/unit/test_store.h: a store of events in a temporary folder, and a clock that tests move. */
#ifndef CUT_TESTS_TEST_STORE_H
#define CUT_TESTS_TEST_STORE_H

#include "unit.h"

#include "base/timestamp.h"
#include "state/writer.h"

#include <ftw.h>
#include <stdio.h>

#define OK(call) assert_int_equal(call, CUT_OK)
#define DAYS(count) ((int64_t)(count)*CUT_DAY_US)

typedef struct {
    cut_clock clock;
    _Atomic int64_t time_us;
} test_clock;

static inline int64_t read_test_clock(const cut_clock *clock) {
    return ((const test_clock *)clock)->time_us;
}

static struct {
    char folder[32];
    test_clock time;
    cut_plan *plan;
    const cut_node *events;
    cut_limits limits;
    cut_writer *writer;
    int64_t next_position;
    cut_arena arena;
    cut_error err;
} the;

static inline void open_writer(void) {
    cut_writer_request request = {.folder = the.folder,
                                  .plan = the.plan,
                                  .limits = the.limits,
                                  .cache_bytes = 1 << 20,
                                  .clock = &the.time.clock};
    if (cut_writer_open(&request, &the.writer, &the.err) != CUT_OK) fail_msg("%s", the.err.message);
}

static inline cut_node_state *events_state(void) {
    return cut_writer_node_state(the.writer, the.events);
}

/* The node `events` has a key k and a date t. Each argument adds keys, to the graph or the node. */
static inline void make_reducing_store(const char *graph_keys, const char *node_keys,
                                       const char *reduce) {
    memset(&the, 0, sizeof the);
    the.time = (test_clock){{read_test_clock, read_test_clock}, DAYS(1000)};
    (void)snprintf(the.folder, sizeof the.folder, "/tmp/cutline-unit-XXXXXX");
    assert_non_null(mkdtemp(the.folder));
    const char *graph = cut_arena_printf(
        &the.arena,
        "{parent: things, compute_period: 10d, edges: [{from: things.id, to: events.k}], %s"
        " nodes: {things: {source: a.csv, prefix: p, primary_key: id, columns: {id: int}},"
        " events: {source: b.csv, prefix: e, date_key: t, columns: {k: int, t: timestamp}, %s"
        " reduce: [%s]}}}",
        graph_keys, node_keys, reduce);
    if (cut_plan_parse(graph, "graph.yaml", ".", &the.plan, &the.err) != CUT_OK)
        fail_msg("%s", the.err.message);
    the.events = cut_plan_find(the.plan, "events");
    OK(cut_limits_from_budget(0, &the.limits, &the.err));
    open_writer();
    CUT_PUSH(events_state()->streams, cut_stream_new(cut_copy_text("b.csv"), 0, 0));
}

static inline void make_store(const char *graph_keys, const char *node_keys) {
    make_reducing_store(graph_keys, node_keys, "count(*) as n");
}

/* One event a day, from first_day up to end_day. */
static inline cut_batch daily_events(int64_t first_day, int64_t end_day) {
    cut_batch rows = {.rows = (size_t)(end_day - first_day)};
    CUT_EACH(id, the.events->stored) {
        cut_column column = cut_column_repeat(&the.arena, *id, cut_plan_type(the.plan, *id),
                                              (cut_cell){0}, rows.rows);
        for (size_t row = 0; row < rows.rows; row++) {
            if (*id == the.events->date_key)
                column.cells[row].integer = DAYS(first_day + (int64_t)row);
            if (*id == CUT_COLUMN_POSITION) column.cells[row].integer = the.next_position++;
        }
        cut_batch_put(&rows, column, &the.arena);
    }
    return rows;
}

static inline int remove_entry(const char *path, const struct stat *about, int kind,
                               struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static inline int remove_store(void **state) {
    (void)state;
    cut_writer_free(the.writer);
    cut_plan_free(the.plan);
    cut_arena_free(&the.arena);
    return nftw(the.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define STORE_TEST(name) cmocka_unit_test_teardown(name, remove_store)

#endif
