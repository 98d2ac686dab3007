/* What a service's log leaves out. */
#include "unit.h"

#include "base/log.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void a_failure_is_logged_though_a_stall_had_the_same_cause(void **state) {
    (void)state;
    FILE *log = tmpfile();
    int standard_error = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    cut_log(CUT_LOG_ERROR, "sink_stalled", NULL, "the disk is full");
    cut_log(CUT_LOG_ERROR, "failed", NULL, "the disk is full");
    dup2(standard_error, STDERR_FILENO);
    close(standard_error);

    char text[1024] = {0};
    assert_true(pread(fileno(log), text, sizeof text - 1, 0) > 0);
    assert_non_null(strstr(text, "\"sink_stalled\""));
    assert_non_null(strstr(text, "\"failed\""));
    assert_int_equal(fclose(log), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_is_logged_though_a_stall_had_the_same_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
