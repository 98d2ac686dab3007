/* api/session.h: what a session of cutline.h holds. */
#ifndef CUT_API_SESSION_H
#define CUT_API_SESSION_H

#include "api/options.h"
#include "engine/query/lookup.h"

struct cutline_session {
    char *folder;               /* Or the address of a worker. */
    char *token_file, *ca_file; /* For that; or NULL. */
    cut_freshness_need need;    /* A store is stale while its ingest has not finished. */
    cut_limits limits;
    cut_view *view;
    cut_slice *slice; /* The default, or NULL. */
    bool has_cut;
    int64_t cut_us;
    cut_lookup_cache lookups;
    cut_buffer json; /* The last lookup's. */
};

static inline const cut_plan *cut_session_plan(const cutline_session *session) {
    return cut_store_plan(session->view->store);
}

/* Takes a newer view if the backend needs one, as a group does when its shards move. */
cut_status cut_session_keep_up(cutline_session *session, bool *has_changed, cut_error *err);

/* What the options and the session's defaults ask for. The caller owns *out; it is NULL on failure.
 */
cut_status cut_session_request(cutline_session *session, cutline_options *options,
                               cut_snapshot_request **out, cut_error *err);

/* Frees the result, which may be NULL after a failure, or hands it to the stream. */
cutline_status cut_deliver(cut_status status, cut_result *result, const cutline_options *options,
                           const char *usual_format, cut_arrow_stream *out);

/* As cutline_get for each key in turn, at less cost. */
cutline_status cut_session_get_all(cutline_session *session, cut_names keys,
                                   cutline_options *options,
                                   cutline_status (*print)(const char *lines));

#endif
