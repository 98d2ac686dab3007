/* api/rejects.c: cutline_rejects, and who may call it. */
#include "engine/query/rejects.h"
#include "api/output.h"
#include "api/session.h"

/* A bad record is kept whole, with fields that the graph has given to no role. */
static cut_status check_reads_all(const cut_plan *plan, const char *role, cut_error *err) {
    cut_audience audience = {.role = cut_plan_role(plan, role)};
    CUT_EACH(node, plan->nodes) {
        if (cut_check_node_role(audience, *node, err) == CUT_OK) continue;
        cut_error_prefix(err, "quarantined records are only for a role that may read every node");
        return CUT_BAD_REQUEST;
    }
    return CUT_OK;
}

cutline_status cutline_rejects(cutline_session *session, cutline_options *options,
                               struct ArrowArrayStream *out) {
    cut_error *err = cut_thread_error();
    const cut_plan *plan = cut_session_plan(session);
    cut_result *result = NULL;
    cut_status status =
        cut_options_check(&options, CUT_OUTPUT_OPTIONS | CUT_ONLY(ROLE), "rejects", err);
    if (status == CUT_OK) status = check_reads_all(plan, options->values[CUT_OPTION_ROLE], err);
    if (status == CUT_OK) status = cut_rejects_open(session->view, &result, err);
    if (status == CUT_OK)
        status = cut_options_check_output(options, plan, session->view->store, err);
    return cut_deliver(status, result, options, "jsonl", out);
}
