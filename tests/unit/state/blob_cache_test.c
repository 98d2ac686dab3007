#include "unit.h"

#include "state/blob_cache.h"

enum { BLOB_BYTES = 1000, CACHE_BYTES = 200 * BLOB_BYTES };

static size_t live_blobs;

static void free_bytes(void *bytes) {
    live_blobs--;
    free(bytes);
}

/* Its first bytes say which it is. */
static cut_blob new_blob(uint64_t run, uint32_t number) {
    char *bytes = cut_alloc(BLOB_BYTES, 1);
    memcpy(bytes, (uint64_t[]){run, number}, 2 * sizeof(uint64_t));
    live_blobs++;
    return (cut_blob){{bytes, BLOB_BYTES}, bytes, free_bytes};
}

static void expect_and_release(cut_blob blob, uint64_t run, uint32_t number) {
    const uint64_t wanted[] = {run, number};
    assert_memory_equal(blob.bytes.bytes, wanted, sizeof wanted);
    cut_blob_release(&blob);
}

/* Returns whether it was in the cache. */
static bool read_through(cut_blob_cache *cache, uint64_t run, uint32_t number) {
    cut_blob blob;
    bool was_found = cut_blob_cache_find(cache, run, number, &blob);
    if (!was_found) blob = cut_blob_cache_add(cache, run, number, new_blob(run, number));
    expect_and_release(blob, run, number);
    return was_found;
}

TEST(it_gives_the_blob_that_was_asked_for_and_keeps_its_bound) {
    cut_blob_cache *cache = cut_blob_cache_new(CACHE_BYTES);
    size_t found = 0;
    for (int round = 0; round < 50000; round++) {
        found += read_through(cache, draw_below(20), (uint32_t)draw_below(20));
        assert_true(live_blobs * BLOB_BYTES <= CACHE_BYTES);
    }
    assert_in_range(found, 10000, 25000);
    cut_blob_cache_resize(cache, CACHE_BYTES / 4);
    assert_true(live_blobs * BLOB_BYTES <= CACHE_BYTES / 4);
    cut_blob_cache_free(cache);
    assert_int_equal(live_blobs, 0);
}

TEST(a_blob_that_is_read_often_outlasts_those_that_are_read_once) {
    cut_blob_cache *cache = cut_blob_cache_new(CACHE_BYTES);
    assert_false(read_through(cache, 1, 0));
    for (uint32_t number = 0; number < 5000; number++) {
        assert_false(read_through(cache, 2, number));
        assert_true(read_through(cache, 1, 0));
    }
    cut_blob_cache_free(cache);
}

TEST(a_blob_in_use_lasts_after_it_has_left) {
    cut_blob_cache *cache = cut_blob_cache_new(CACHE_BYTES);
    cut_blob first = cut_blob_cache_add(cache, 7, 8, new_blob(7, 8));
    /* As when two threads both missed it. */
    cut_blob second = cut_blob_cache_add(cache, 7, 8, new_blob(7, 8));
    cut_blob_cache_resize(cache, 0);
    assert_false(read_through(cache, 7, 8));
    assert_false(read_through(cache, 7, 8));
    expect_and_release(first, 7, 8);
    expect_and_release(second, 7, 8);
    assert_int_equal(live_blobs, 0);
    cut_blob_cache_free(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_the_blob_that_was_asked_for_and_keeps_its_bound),
        cmocka_unit_test(a_blob_that_is_read_often_outlasts_those_that_are_read_once),
        cmocka_unit_test(a_blob_in_use_lasts_after_it_has_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
