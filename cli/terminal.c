#include "cli/terminal.h"

#include "base/timestamp.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FIRST_SHOWN_US (CUT_SECOND_US / 2)
#define SHOWN_EVERY_US (CUT_SECOND_US / 10)

static atomic_int caught_signal;
static int64_t next_shown_us;
static bool is_shown, shows_progress;

static void note_signal(int number) {
    if (atomic_exchange(&caught_signal, number) == 0) return;
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void cut_terminal_catch_signals(void) {
    struct sigaction action = {.sa_handler = note_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

bool cut_terminal_was_told_to_end(void) { return caught_signal == SIGTERM; }

void cut_terminal_forget_interrupt(void) {
    if (caught_signal == SIGINT) caught_signal = 0;
}

static void clear_progress(void) {
    if (is_shown) (void)fputs("\r\033[K", stderr);
    is_shown = false;
}

static void warn(void *context, const char *message) {
    (void)context;
    clear_progress();
    (void)fprintf(stderr, "cutline: warning: %s\n", message);
}

/* No activity says that a result is about to be printed. */
static bool progress(void *context, const char *activity, int64_t rows, double fraction) {
    (void)context;
    if (!*activity) {
        clear_progress();
    } else if (shows_progress && cut_steady_us() >= next_shown_us) {
        next_shown_us = cut_steady_us() + SHOWN_EVERY_US;
        is_shown = true;
        (void)fprintf(stderr, "\r\033[K%.40s: %ld rows", activity, (long)rows);
        if (fraction >= 0) (void)fprintf(stderr, ", %.0f%%", 100 * fraction);
    }
    return caught_signal == 0;
}

cutline_options *cut_terminal_options(void) {
    shows_progress = isatty(STDERR_FILENO);
    next_shown_us = cut_steady_us() + FIRST_SHOWN_US;
    cutline_options *options = cutline_options_new();
    cutline_options_observe(options, NULL, warn, progress);
    return options;
}

void cut_terminal_hide_progress(void) { shows_progress = false; }

int cut_terminal_finish(cutline_status status) {
    clear_progress();
    if (status == CUTLINE_OK) return 0;
    (void)fprintf(stderr, "cutline: %s\n", cutline_error());
    if (status == CUTLINE_CANCELLED) return 128 + caught_signal;
    return status == CUTLINE_BAD_REQUEST ? 2 : 1;
}
