/* A sink's timers fire each key once, at the first cut that is not before its moment. */
#include "unit.h"

#include "service/sink/timers.h"

enum { KEYS = 20000, CUTS = 8, START_US = 5000, EVERY_US = 100 };

static int64_t moments_us[KEYS];

typedef struct {
    int64_t cut_us, earlier_cut_us;
    size_t count;
} firing;

static cut_status check_keys(void *context, const cut_slice *keys, cut_error *err) {
    (void)err;
    firing *fired = context;
    for (size_t i = 0; i < keys->key_count; i++)
        assert_in_range(moments_us[keys->keys[i].integer], fired->earlier_cut_us + 1,
                        fired->cut_us);
    fired->count += keys->key_count;
    return CUT_OK;
}

TEST(each_key_fires_at_its_cut_even_from_disk_or_after_a_skipped_round) {
    cut_limits limits;
    cut_error err;
    assert_int_equal(cut_limits_from_budget(0, &limits, &err), CUT_OK);
    limits.timer_cuts = CUTS;
    limits.lookup_bytes = 0;
    cut_timers timers = {0};
    assert_false(cut_timers_reaches(&timers, START_US));
    cut_timers_restart(&timers, START_US, EVERY_US, &limits);
    assert_true(cut_timers_reaches(&timers, START_US + CUTS * EVERY_US));
    assert_false(cut_timers_reaches(&timers, START_US + CUTS * EVERY_US + 1));
    for (int64_t key = 0; key < KEYS; key++) {
        moments_us[key] = START_US + 1 + (int64_t)draw_below((size_t)CUTS * EVERY_US);
        assert_int_equal(
            cut_timers_add(&timers, moments_us[key], 0, CUT_INT, (cut_cell){.integer = key}, &err),
            CUT_OK);
    }

    cut_spill *spill = cut_spill_new(1 << 20);
    cut_key_bag bag = cut_key_bag_empty(CUT_INT, spill, &limits);
    firing fired = {.cut_us = START_US};
    static const int64_t rounds[] = {1, 2, 2, 5, CUTS};
    for (size_t i = 0; i < CUT_COUNT_OF(rounds); i++) {
        fired.earlier_cut_us = fired.cut_us;
        fired.cut_us = START_US + rounds[i] * EVERY_US;
        assert_int_equal(cut_timers_fire(&timers, fired.cut_us, &bag, &err), CUT_OK);
        assert_int_equal(cut_key_bag_drain(&bag, 1 << 20, check_keys, &fired, &err), CUT_OK);
    }
    assert_int_equal(fired.count, KEYS);
    cut_key_bag_clear(&bag);
    cut_spill_free(spill);
    cut_timers_free(&timers);
}

TEST(a_later_key_comes_back_once_the_timers_reach_its_moment) {
    cut_limits limits;
    cut_error err;
    assert_int_equal(cut_limits_from_budget(0, &limits, &err), CUT_OK);
    limits.timer_cuts = CUTS;
    limits.lookup_bytes = 0;
    cut_timers timers = {0};
    cut_timers_restart(&timers, START_US, EVERY_US, &limits);
    firing fired = {.cut_us = START_US + CUTS * EVERY_US};
    for (int64_t key = 0; key < KEYS; key++) {
        moments_us[key] = fired.cut_us + 1 + (int64_t)draw_below((size_t)1 << draw_below(20));
        assert_int_equal(
            cut_timers_add(&timers, moments_us[key], 0, CUT_INT, (cut_cell){.integer = key}, &err),
            CUT_OK);
    }

    cut_spill *spill = cut_spill_new(1 << 20);
    cut_key_bag bag = cut_key_bag_empty(CUT_INT, spill, &limits);
    while (fired.cut_us < 1 << 20) {
        int64_t start_us = fired.cut_us + EVERY_US * (1 + (int64_t)draw_below(30));
        fired.earlier_cut_us = fired.cut_us;
        fired.cut_us = start_us + CUTS * EVERY_US;
        assert_int_equal(cut_timers_move_on(&timers, start_us, &bag, &err), CUT_OK);
        assert_int_equal(cut_key_bag_drain(&bag, 1 << 20, check_keys, &fired, &err), CUT_OK);
        assert_int_equal(timers.later_count, KEYS - fired.count);
    }
    assert_int_equal(fired.count, KEYS);
    cut_key_bag_clear(&bag);
    cut_spill_free(spill);
    cut_timers_free(&timers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_key_fires_at_its_cut_even_from_disk_or_after_a_skipped_round),
        cmocka_unit_test(a_later_key_comes_back_once_the_timers_reach_its_moment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
