#include "engine/inspect/inspection.h"

#include "base/number_text.h"
#include "engine/inspect/report_cuts.h"
#include "engine/query/backend.h"

cut_status cut_inspect(const cut_inspector *inspector, const cut_inspection *inspection,
                       json_t **report, cut_error *err) {
    cut_snapshot_request request = *inspection->request;
    cut_inspection in_data = *inspection;
    int64_t cut_us = 0;
    if (inspector->takes & CUT_TAKES_CUTS &&
        cut_choose_cut_in_data(&request, inspection->observer, &cut_us)) {
        request.cuts = (cut_times){&cut_us, 1, 1};
        request.has_given_cuts = true;
        in_data.request = &request;
    }
    const cut_backend *backend = cut_backend_of(inspection->request->view);
    return (inspector->is_of_one_entity || inspector->merge) && backend->inspect
               ? backend->inspect(inspector->name, &in_data, report, err)
               : inspector->run(&in_data, report, err);
}

cut_snapshot_request *cut_inspection_request(const cut_inspection *inspection) {
    const cut_snapshot_request *asked = inspection->request;
    cut_snapshot_request *copy = cut_snapshot_request_new(asked->view);
    copy->slice = cut_slice_copy(asked->slice);
    CUT_EACH(cut, asked->cuts) CUT_PUSH(copy->cuts, *cut);
    copy->has_given_cuts = asked->has_given_cuts;
    copy->events = asked->events;
    copy->events.keys = cut_slice_copy(asked->events.keys);
    copy->audience = asked->audience;
    CUT_EACH(id, asked->columns) CUT_ARENA_PUSH(&copy->arena, copy->columns, *id);
    copy->has_complete_until = asked->has_complete_until;
    copy->complete_until_us = asked->complete_until_us;
    copy->need = asked->need;
    copy->outcome = asked->outcome;
    return copy;
}

cut_status cut_inspection_check_is_local(const cut_inspection *inspection, const char *command,
                                         cut_error *err) {
    if (!inspection->request->view->remote) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s reads stored rows, which a group of workers does not hand out; ingest the "
                    "entities in question into a store of their own, and ask that",
                    command);
}

cut_status cut_limit_parse(const char *text, size_t *out, cut_error *err) {
    int64_t limit = CUT_USUAL_LISTED;
    if (text &&
        (!cut_int_parse(text, strlen(text), &limit) || limit < 0 || limit > CUT_MOST_LISTED))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is not a limit; give --limit from 0 to %d",
                        cut_quote(cut_bytes_of_text(text)).text, CUT_MOST_LISTED);
    *out = (size_t)limit;
    return CUT_OK;
}
