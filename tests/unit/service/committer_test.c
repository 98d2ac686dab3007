/* What readers see of a service's commits: readiness, age, rows, and the watermarks of a topic with
 * two partitions. */
#include "test_store.h"

#include "service/committer.h"

#define LATENESS_US (60 * CUT_SECOND_US)

static cut_service_status *service_status;
static cut_committer committer;
static cut_streams streams;
static cut_source_split splits[2];

static int start(void **state) {
    (void)state;
    make_store("", "");
    CUT_PUSH(events_state()->streams, cut_stream_new(cut_copy_text("b.csv"), 1, 0));
    OK(cut_writer_go_live(the.writer, &the.limits, &the.err));
    service_status = cut_service_status_new(the.plan, &the.time.clock);
    OK(cut_committer_open(&committer, service_status, the.writer, &the.err));
    cut_committer_skip_node(&committer, cut_plan_parent(the.plan));
    cut_committer_copy_streams(&committer, the.events, &streams);
    for (int64_t i = 0; i < 2; i++) splits[i] = (cut_source_split){.stream = i};
    return 0;
}

static int stop(void **state) {
    cut_streams_free(&streams);
    cut_committer_close(&committer);
    the.writer = NULL;
    cut_service_status_free(service_status);
    return remove_store(state);
}

/* Hands in a batch from one partition, a millisecond after the last. */
static void read_days(size_t partition, int64_t first_day, int64_t end_day) {
    the.time.time_us += 1000;
    cut_source_batch batch = {.rows = daily_events(first_day, end_day),
                              .records = end_day - first_day,
                              .lateness_us = LATENESS_US,
                              .splits = {splits, 2, 2}};
    for (int64_t day = first_day; day < end_day; day++) {
        cut_latest_dates_add(&batch.dates, DAYS(day));
        streams.items[partition].newest_us = DAYS(day);
        streams.items[partition].changed = true;
    }
    OK(cut_committer_add(&committer, the.events, &batch, &streams, true, &the.err));
}

static void catch_up(size_t partition) {
    splits[partition].caught_up_us = the.time.time_us;
    read_days(partition, 0, 0);
}

static cut_current_view commit_and_look(void) {
    OK(cut_committer_commit(&committer, &the.err));
    cut_current_view current = cut_take_current_view(service_status);
    cut_view_release(current.view);
    return current;
}

static int64_t visible_rows(void) {
    cut_view *view = cut_take_current_view(service_status).view;
    int64_t rows = cut_store_node_state(view->store, the.events)->rows;
    cut_view_release(view);
    return rows;
}

TEST(it_is_ready_once_every_partition_has_caught_up_and_then_ages) {
    catch_up(0);
    assert_int_equal(commit_and_look().age_us, CUT_NOT_CAUGHT_UP);
    catch_up(1);
    assert_true(commit_and_look().is_ready);
    assert_int_equal(commit_and_look().age_us, 2000);
    the.time.time_us += DAYS(1);
    catch_up(1);
    assert_int_equal(commit_and_look().age_us, DAYS(1) + 3000);
    catch_up(0);
    assert_int_equal(commit_and_look().age_us, 2000);
}

TEST(rows_show_at_a_commit_which_a_busy_reader_makes_itself) {
    read_days(0, 0, 3);
    assert_int_equal(visible_rows(), 0);
    commit_and_look();
    read_days(0, 3, 4);
    assert_int_equal(visible_rows(), 3);
    the.time.time_us += CUT_SECOND_US / 5;
    read_days(0, 4, 5);
    assert_int_equal(visible_rows(), 5);
}

TEST(a_partition_with_a_backlog_holds_the_watermark) {
    read_days(0, 0, 30);
    assert_int_equal(commit_and_look().watermark_us, INT64_MIN);
    read_days(1, 0, 10);
    the.time.time_us += DAYS(1);
    catch_up(0);
    assert_int_equal(commit_and_look().watermark_us, DAYS(9) - LATENESS_US);
}

TEST(a_quiet_partition_follows_once_it_is_seen_to_be_caught_up_after_the_others_rows) {
    splits[1].caught_up_us = the.time.time_us;
    read_days(0, 0, 30);
    assert_int_equal(commit_and_look().watermark_us, INT64_MIN);
    catch_up(1);
    assert_int_equal(commit_and_look().watermark_us, DAYS(29) - LATENESS_US);
}

TEST(one_date_far_ahead_moves_no_watermark_and_a_late_row_is_counted) {
    read_days(0, 0, 30);
    read_days(1, 0, 30);
    read_days(0, 900, 901);
    for (int look = 0; look < 2; look++) {
        catch_up(0);
        catch_up(1);
    }
    assert_int_equal(commit_and_look().watermark_us, DAYS(29) - LATENESS_US);
    int64_t late = events_state()->late;
    read_days(0, 28, 30);
    assert_int_equal(events_state()->late, late + 1);
}

#define SERVICE_TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        SERVICE_TEST(it_is_ready_once_every_partition_has_caught_up_and_then_ages),
        SERVICE_TEST(rows_show_at_a_commit_which_a_busy_reader_makes_itself),
        SERVICE_TEST(a_partition_with_a_backlog_holds_the_watermark),
        SERVICE_TEST(
            a_quiet_partition_follows_once_it_is_seen_to_be_caught_up_after_the_others_rows),
        SERVICE_TEST(one_date_far_ahead_moves_no_watermark_and_a_late_row_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
