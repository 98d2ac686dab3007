/* Times calls inside one open session, through cutline.h, and prints their median in seconds.
 *
 *     session_timer STORE CUT get FILE               each key of the file
 *     session_timer STORE CUT query SQL PERCENT...   a line for each percent; all rows are read
 *     session_timer STORE CUT history SQL PERCENT... */
#include "base/arrow.h"
#include "bench/laps.h"
#include "cutline.h"

enum { QUERY_ROUNDS = 9 };

static void check(int status) {
    if (status == 0) return;
    (void)fprintf(stderr, "session_timer: %s\n", cutline_error());
    exit(1);
}

static void get(void *session, const char *key) {
    const char *json = NULL;
    check(cutline_get(session, key, NULL, &json));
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

static void time_query(cutline_session *session, const char *kind, const char *sql,
                       const char *percent) {
    cutline_options *options = cutline_options_new();
    if (strcmp(kind, "history") == 0) check(cutline_options_set(options, "history", NULL));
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
        time_keys(arguments[4], get, session);
    } else {
        for (int i = 5; i < count; i++)
            time_query(session, arguments[3], arguments[4], arguments[i]);
    }
    cutline_options_free(defaults);
    cutline_session_free(session);
    return 0;
}
