#include "unit.h"

#include "base/vocabulary.h"

#include "base/error.h"
#include <string.h>

static cut_term_name name_of(const char *term) {
    static const char *const names[] = {"--rebuild",    "rebuild=",     "--stale", "stale=True",
                                        "cutline plan", "Graph.plan()", NULL};
    return cut_vocabulary_look_up(names, term);
}

#define ASSERT_MESSAGE(expected, ...)                                                              \
    do {                                                                                           \
        cut_error err;                                                                             \
        cut_error_set(&err, __VA_ARGS__);                                                          \
        assert_string_equal(err.message, expected);                                                \
    } while (0)

TEST(terms_get_their_names_and_values) {
    ASSERT_MESSAGE("7% is bad; use rebuild=\"a\" or stale=True (b)",
                   "%d%% is bad; use --rebuild %s or --stale (%s)", 7, "a", "b");
    ASSERT_MESSAGE("rebuild: no; try rebuild=NODE", "--rebuild: no; try --rebuild NODE");
    ASSERT_MESSAGE("see Graph.plan(), 2", "see `cutline plan %s`, %d", "a.yaml", 2);
}

TEST(text_that_fills_the_format_is_never_changed) {
    ASSERT_MESSAGE("--stale; --listen: rebuild=\"`cutline plan`\"", "%s: --rebuild %s",
                   "--stale; --listen", "`cutline plan`");
}

TEST(advice_that_cannot_be_followed_is_left_out) {
    ASSERT_MESSAGE("bad; wait", "bad; wait, or give --listen %s", "a");
    ASSERT_MESSAGE("bad; wait 3", "bad; give --listen %s, or wait %d", "a", 3);
    ASSERT_MESSAGE("bad. Sorry", "bad; see `cutline demo`. Sorry");
    ASSERT_MESSAGE("--listen is bad; wait", "--listen is bad; wait");
}

TEST(a_long_message_is_cut_short) {
    static char text[2 * sizeof(cut_error)];
    memset(text, 'x', sizeof text - 1);
    cut_error err;
    cut_error_set(&err, "--stale: %s; use --rebuild %s", text, text);
    assert_memory_equal(err.message, "stale: xxx", strlen("stale: xxx"));
    assert_true(strlen(err.message) < sizeof err.message);
}

int main(void) {
    cut_vocabulary_set_for_process(name_of);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_get_their_names_and_values),
        cmocka_unit_test(text_that_fills_the_format_is_never_changed),
        cmocka_unit_test(advice_that_cannot_be_followed_is_left_out),
        cmocka_unit_test(a_long_message_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
