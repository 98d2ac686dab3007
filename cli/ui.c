/* cli/ui.c: the command that opens the workbench. */
#include "api/requests.h"
#include "base/number_text.h"
#include "cli/command.h"
#include "workbench/workbench.h"

#include <signal.h>

static cut_status read_percent(const char *text, double *out, cut_error *err) {
    if (!text || (cut_float_parse(text, strlen(text), out) && *out >= 0.1 && *out <= 100))
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "--slice-percent: %s is not a number from 0.1 to 100",
                    cut_quote(cut_bytes_of_text(text)).text);
}

/* Closing the terminal is a usual way to stop it, and must leave no preview store behind. */
static void stop_on_hangup(void) {
    struct sigaction on_hangup;
    sigaction(SIGHUP, NULL, &on_hangup);
    if (on_hangup.sa_handler == SIG_IGN) return; /* As under nohup. */
    sigaction(SIGTERM, NULL, &on_hangup);
    sigaction(SIGHUP, &on_hangup, NULL);
}

cutline_status cut_run_ui(const cut_invocation *call) {
    cut_error *err = cut_thread_error();
    const cutline_options *options = call->options;
    cut_workbench_settings settings = {.path =
                                           call->operands.count > 0 ? call->operands.items[0] : ".",
                                       .store = call->store,
                                       .address = options->values[CUT_OPTION_LISTEN],
                                       .memory_bytes = (size_t)call->session_options->memory_bytes,
                                       .observer = &options->observer};
    cut_status status =
        read_percent(options->values[CUT_OPTION_SLICE_PERCENT], &settings.percent, err);
    stop_on_hangup();
    return (cutline_status)(status == CUT_OK ? cut_workbench_run(&settings, err) : status);
}
