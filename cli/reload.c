#include "cli/reload.h"

#include "api/requests.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool has_hangup;

static void note_hangup(int number) {
    (void)number;
    has_hangup = true;
}

static bool take_hangup(void) { return atomic_exchange(&has_hangup, false); }

static void free_request(cut_ingest_request *request) {
    cut_options_free_request(request);
    cut_plan_free((cut_plan *)request->store.plan);
}

/* The command's own flags, such as --rebuild, were for its start. */
static cut_status load(const void *context, const cut_reload_order *order, cut_ingest_request *out,
                       cut_error *err) {
    const cut_invocation *call = context;
    cutline_graph *graph = NULL;
    cut_status status = (cut_status)cutline_graph_load(call->operands.items[0], &graph);
    if (status != CUT_OK) {
        *err = *cut_thread_error();
        return status;
    }
    cutline_options *options = cutline_options_new();
    options->rebuilds = order->rebuilds;
    options->keeps_both = order->keeps_both;
    status = cut_options_ingest_request(options, cut_plan_of(graph), call->store, out, err);
    out->observer = NULL;
    cutline_options_free(options);
    if (status != CUT_OK) free_request(out);
    return status;
}

cut_graph_loader cut_reload_on_hangup(const cut_invocation *call) {
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = note_hangup, .sa_flags = SA_RESTART}, NULL);
    return (cut_graph_loader){call, take_hangup, load, free_request};
}
