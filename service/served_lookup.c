#include "service/served_lookup.h"

typedef struct {
    cut_served_lookup *lookup;
    size_t first_size; /* Of its answer. */
} attempt;

static cut_status look_up(void *context, bool is_heavy, const cut_observer *observer,
                          cut_error *err) {
    const attempt *at = context;
    cut_served_lookup *lookup = at->lookup;
    lookup->options->observer = *observer;
    cutline_session *session = NULL;
    cut_status status = cut_service_status_borrow_session(lookup->service_status, lookup->need,
                                                          &lookup->outcome, &session, err);
    if (status != CUT_OK) return status;
    status = cut_session_get_all(session, &lookup->keys, lookup->options, &lookup->lines, err);
    if (is_heavy || status == CUT_CANCELLED) cut_session_drop_evaluator(session);
    cut_service_status_return_session(lookup->service_status, session);
    if (status != CUT_OK) lookup->answer->size = at->first_size;
    return status;
}

cut_status cut_serve_lookup(cut_served_lookup *lookup, cut_error *err) {
    attempt at = {lookup, lookup->answer->size};
    /* A lookup that is forwarded takes no place here, or two workers could wait for each other. */
    if (cut_service_status_is_of_group(lookup->service_status))
        return look_up(&at, false, lookup->caller, err);
    bool is_busy = false;
    cut_status status = cut_lookup_pool_run(
        lookup->service_status->frontend->lookup_pool,
        &(cut_lookup_task){&at, look_up, lookup->keys.count, lookup->caller}, &is_busy, err);
    lookup->outcome.is_busy = is_busy;
    return status;
}

cut_status cut_check_answer_size(size_t bytes, cut_error *err) {
    if (bytes <= CUT_LARGEST_ANSWER_BYTES) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "the answer is over %d MiB, the limit; ask for fewer rows or columns",
                    CUT_LARGEST_ANSWER_BYTES >> 20);
}
