/* Times calls inside one open session, through cutline.h, and prints their median in seconds.
 *
 *     session_timer STORE CUT get KEY...             each key once
 *     session_timer STORE CUT query SQL PERCENT...   a line for each percent; all rows are read */
#include "base/arrow.h"
#include "cutline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { QUERY_ROUNDS = 9 };

static void check(int status) {
    if (status == 0) return;
    (void)fprintf(stderr, "session_timer: %s\n", cutline_error());
    exit(1);
}

static double now_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void print_median(double *seconds, size_t count) {
    qsort(seconds, count, sizeof *seconds, ascending);
    printf("%.9f\n", seconds[count / 2]);
}

static void time_lookups(cutline_session *session, char **keys, size_t count) {
    double *seconds = calloc(count, sizeof *seconds);
    for (size_t i = 0; i < count; i++) {
        const char *json = NULL;
        double start = now_seconds();
        check(cutline_get(session, keys[i], NULL, &json));
        seconds[i] = now_seconds() - start;
    }
    print_median(seconds, count);
    free(seconds);
}

static void drain(struct ArrowArrayStream *stream) {
    for (;;) {
        struct ArrowArray batch;
        check(stream->get_next(stream, &batch));
        if (!batch.release) break;
        batch.release(&batch);
    }
    stream->release(stream);
}

static void time_query(cutline_session *session, const char *sql, const char *percent) {
    cutline_options *options = cutline_options_new();
    check(cutline_options_set(options, "slice-percent", percent));
    double seconds[QUERY_ROUNDS];
    for (size_t round = 0; round < QUERY_ROUNDS; round++) {
        struct ArrowArrayStream stream;
        double start = now_seconds();
        check(cutline_query(session, sql, options, &stream));
        drain(&stream);
        seconds[round] = now_seconds() - start;
    }
    print_median(seconds, QUERY_ROUNDS);
    cutline_options_free(options);
}

int main(int count, char **arguments) {
    if (count < 5) return 2;
    cutline_session *session = NULL;
    cutline_options *defaults = cutline_options_new();
    check(cutline_options_set(defaults, "cut", arguments[2]));
    check(cutline_session_open(arguments[1], NULL, &session));
    check(cutline_session_set_defaults(session, defaults));
    if (strcmp(arguments[3], "get") == 0) {
        time_lookups(session, arguments + 4, (size_t)count - 4);
    } else {
        for (int i = 5; i < count; i++) time_query(session, arguments[4], arguments[i]);
    }
    cutline_options_free(defaults);
    cutline_session_free(session);
    return 0;
}
