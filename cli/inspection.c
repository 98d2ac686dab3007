/* cli/inspection.c: runs any of the commands that look into values. */
#include "api/inspection.h"
#include "cli/command.h"
#include "cli/terminal.h"

static cutline_status inspect(const cut_invocation *call, cut_inspection given) {
    cutline_session *session = NULL;
    char *text = NULL;
    bool has_fault = false;
    cutline_status status = cutline_session_open(call->store, call->session_options, &session);
    if (status == CUTLINE_OK)
        status = cut_session_inspect(session, call->name, given, call->options, &text, &has_fault);
    cut_terminal_finish(CUTLINE_OK);
    if (status == CUTLINE_OK) status = cut_print(text);
    cutline_text_free(text);
    cutline_session_free(session);
    return status == CUTLINE_OK && has_fault ? CUTLINE_BAD_DATA : status;
}

cutline_status cut_run_inspection(const cut_invocation *call) {
    cut_inspection given = {0};
    for (size_t i = 0; i < call->operands.count; i++) given.operands[i] = call->operands.items[i];
    cutline_graph *graph = NULL;
    cutline_status status = cut_inspector_find(call->name)->takes & CUT_TAKES_GRAPH
                                ? cutline_graph_load(given.operands[0], &graph)
                                : CUTLINE_OK;
    given.graph = cut_plan_of(graph);
    if (status == CUTLINE_OK) status = inspect(call, given);
    cutline_graph_free(graph);
    return status;
}
