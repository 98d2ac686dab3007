/* A sink looks at a key again in the round in which time alone ends its session or its period. */
#include "test_store.h"

#include "service/sink/affected_entities.h"

#define HOURS(count) ((int64_t)(count)*3600 * CUT_SECOND_US)

static cut_status count_keys(void *context, const cut_slice *keys, cut_error *err) {
    (void)err;
    *(size_t *)context += keys->key_count;
    return CUT_OK;
}

/* Between two rounds, with no new row. */
static size_t keys_touched(const cut_store *view, int64_t earlier_us, int64_t later_us) {
    cut_node_progress sent = {(const int64_t[]){the.next_position}, 1, 0};
    cut_sink_progress progress = {CUT_PROGRESS_KNOWN, earlier_us,
                                  .nodes = (cut_node_progress[]){sent, sent}};
    cut_spill *spill = cut_spill_new(1 << 20);
    cut_key_bag bags[2] = {0};
    cut_key_bag *bag = &bags[the.events->index];
    *bag = cut_key_bag_empty(CUT_INT, spill, &the.limits);
    cut_timers timers = {0};
    cut_timers_restart(&timers, later_us, CUT_SECOND_US, &the.limits);
    cut_search search = {.view = view,
                         .progress = &progress,
                         .cut_us = later_us,
                         .timers = &timers,
                         .bags = bags,
                         .observer = &(cut_observer){0}};
    size_t count = 0;
    OK(cut_search_own_keys(&search, the.events, true, &the.err));
    OK(cut_key_bag_drain(bag, 1 << 20, count_keys, &count, &the.err));
    cut_key_bag_clear(bag);
    cut_timers_free(&timers);
    cut_spill_free(spill);
    return count;
}

/* The only event is at the start of 1970, on a Thursday, which is 09:00 in Tokyo. */
static void expect_change_at(const char *reduce, int64_t moment_us) {
    make_reducing_store("timezone: Asia/Tokyo,", "", reduce);
    cut_batch rows = daily_events(0, 1);
    OK(cut_writer_go_live(the.writer, &the.limits, &the.err));
    OK(cut_writer_add(the.writer, the.events, &rows, &the.err));
    cut_store *view = NULL;
    OK(cut_writer_publish(the.writer, true, &view, &the.err));
    assert_int_equal(keys_touched(view, moment_us - HOURS(1), moment_us - 1), 0);
    assert_int_equal(keys_touched(view, moment_us - 1, moment_us), 1);
    assert_int_equal(keys_touched(view, moment_us, moment_us + HOURS(1)), 0);
    cut_store_free(view);
}

TEST(a_session_times_out) {
    expect_change_at("{select: count(*) as n, session: 5h, offset: 2h}", HOURS(7));
}

TEST(a_day_ends) { expect_change_at("{select: count(*) as n, since: [week, day]}", HOURS(15)); }

TEST(a_week_ends) {
    expect_change_at("{select: count(*) as n, since: [day, week]}", DAYS(3) + HOURS(15));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_session_times_out),
        STORE_TEST(a_day_ends),
        STORE_TEST(a_week_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
