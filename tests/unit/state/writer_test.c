/* When a writer commits, flushes and applies retention, and what its catalog keeps. */
#include "test_store.h"

#include "state/holds.h"
#include "state/snapshot_progress.h"

static void add_days(int64_t first_day, int64_t end_day) {
    cut_batch rows = daily_events(first_day, end_day);
    OK(cut_writer_add(the.writer, the.events, &rows, &the.err));
    events_state()->watermark_us = DAYS(end_day);
}

static void commit(void) { OK(cut_writer_commit(the.writer, &(bool){false}, &the.err)); }

static void reopen(void) {
    cut_writer_free(the.writer);
    open_writer();
}

static int64_t rows_after_finishing(void) {
    OK(cut_writer_finish(the.writer, &the.err));
    return events_state()->rows - events_state()->upkeep.removed_rows;
}

TEST(a_commit_falls_due_by_the_clock) {
    make_store("", "");
    int64_t every_us = (int64_t)the.limits.commit_ms * 1000;
    for (int round = 0; round < 2; round++) {
        add_days(round, round + 1);
        the.time.time_us += every_us - 1;
        assert_false(cut_writer_wants_commit(the.writer));
        the.time.time_us += 1;
        assert_true(cut_writer_wants_commit(the.writer));
        commit();
    }
}

TEST(a_quiet_service_flushes_its_tail_within_an_hour) {
    make_store("", "");
    OK(cut_writer_go_live(the.writer, &the.limits, &the.err));
    add_days(0, 3);
    cut_store *view = NULL;
    OK(cut_writer_publish(the.writer, true, &view, &the.err));
    assert_int_equal(cut_store_measure(view).commit_us, the.time.time_us);
    cut_store_free(view);
    the.time.time_us += 3599 * CUT_SECOND_US;
    assert_false(cut_writer_needs_tending(the.writer));
    the.time.time_us += CUT_SECOND_US;
    assert_true(cut_writer_needs_tending(the.writer));
}

TEST(retention_goes_by_the_watermark_an_eighth_at_a_time) {
    make_store("", "retention: 80d,");
    add_days(0, 100);
    assert_int_equal(rows_after_finishing(), 80);
    assert_int_equal(events_state()->upkeep.dropped_us, DAYS(19));
    the.time.time_us += DAYS(500);
    add_days(100, 109);
    assert_int_equal(rows_after_finishing(), 89);
    add_days(109, 110);
    assert_int_equal(rows_after_finishing(), 80);
}

TEST(a_sink_holds_the_rows_that_are_still_in_a_window_by_the_clock) {
    make_store("sink: {to: 'kafka://broker/features', every: 1d},", "retention: 20d,");
    the.time.time_us = DAYS(51);
    OK(cut_writer_place_holds(the.writer, &the.err));
    add_days(0, 100);
    assert_int_equal(rows_after_finishing(), 60); /* From ten days before its cut of day 50. */
    cut_writer_keep_cuts_from(the.writer, CUT_NOTE_SINK, DAYS(100));
    assert_int_equal(rows_after_finishing(), 20);
}

TEST(a_sink_holds_the_rows_of_a_month_that_outreaches_the_compute_period) {
    make_reducing_store("sink: {to: 'kafka://broker/features', every: 1d},", "retention: 32d,",
                        "{select: count(*) as n, since: month}");
    the.time.time_us = DAYS(51);
    OK(cut_writer_place_holds(the.writer, &the.err));
    add_days(0, 100);
    assert_int_equal(rows_after_finishing(), 100 - (50 - 32));
}

TEST(snapshots_hold_their_rows_until_they_are_written) {
    make_store("snapshots: {to: out, every: 1d, from: '1970-01-31'},", "retention: 20d,");
    OK(cut_writer_place_holds(the.writer, &the.err));
    add_days(0, 100);
    assert_int_equal(rows_after_finishing(), 80);

    cut_snapshot_progress progress;
    OK(cut_snapshot_progress_read(the.writer, &progress, &the.err));
    progress.done_us[CUT_FEATURES] = DAYS(69);
    OK(cut_snapshot_progress_write(the.writer, &progress, &the.err));
    reopen();
    OK(cut_writer_place_holds(the.writer, &the.err));
    assert_int_equal(rows_after_finishing(), 40);
}

static void reject(int64_t position) {
    cut_writer_reject(the.writer, the.events,
                      &(cut_reject){.position = position,
                                    .where = "b.csv",
                                    .reason = "bad",
                                    .record = "x",
                                    .record_size = 1});
}

static cut_status add_position(void *context, const cut_reject *reject, cut_error *err) {
    (void)err;
    *(int64_t *)context += reject->position;
    return CUT_OK;
}

static int64_t sum_of_rejected_positions(void) {
    int64_t sum = 0;
    OK(cut_writer_rejects(the.writer, the.events, add_position, &sum, &the.err));
    return sum;
}

static void read_up_to(int64_t next) {
    events_state()->streams.items[0].next = next;
    events_state()->streams.items[0].changed = true;
}

TEST(the_catalog_has_all_of_a_commit_and_nothing_after_it) {
    make_store("", "");
    add_days(0, 5);
    reject(5);
    read_up_to(6);
    commit();
    add_days(5, 7);
    reject(8);
    read_up_to(9);
    reopen();
    const cut_node_state *kept = events_state();
    assert_int_equal(kept->rows, 5);
    assert_int_equal(kept->watermark_us, DAYS(5));
    assert_string_equal(kept->streams.items[0].name, "b.csv");
    assert_int_equal(kept->streams.items[0].next, 6);
    assert_int_equal(kept->rejects, 1);
    assert_int_equal(sum_of_rejected_positions(), 5);
}

TEST(clearing_the_rejects_leaves_the_rest_of_the_catalog) {
    make_store("", "");
    add_days(0, 5);
    reject(5);
    read_up_to(6);
    commit();
    cut_buffer report = {0};
    OK(cut_writer_erase(the.writer, &(cut_erasure){.kind = CUT_ERASE_REJECTS}, &report, &the.err));
    cut_buffer_free(&report);
    reopen();
    assert_int_equal(events_state()->rejects + sum_of_rejected_positions(), 0);
    assert_int_equal(events_state()->rows, 5);
    assert_int_equal(events_state()->streams.items[0].next, 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_commit_falls_due_by_the_clock),
        STORE_TEST(a_quiet_service_flushes_its_tail_within_an_hour),
        STORE_TEST(retention_goes_by_the_watermark_an_eighth_at_a_time),
        STORE_TEST(a_sink_holds_the_rows_that_are_still_in_a_window_by_the_clock),
        STORE_TEST(a_sink_holds_the_rows_of_a_month_that_outreaches_the_compute_period),
        STORE_TEST(snapshots_hold_their_rows_until_they_are_written),
        STORE_TEST(the_catalog_has_all_of_a_commit_and_nothing_after_it),
        STORE_TEST(clearing_the_rejects_leaves_the_rest_of_the_catalog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
