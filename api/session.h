/* api/session.h: what a session of cutline.h holds. */
#ifndef CUT_API_SESSION_H
#define CUT_API_SESSION_H

#include "api/options.h"
#include "engine/query/freshness.h"

/* The largest answer of a service. */
enum { CUT_LARGEST_ANSWER_BYTES = 16 << 20 };

struct cutline_session {
    char *folder;                /* Or the address of a worker. */
    char *token_file, *ca_file;  /* For that; or NULL. */
    cut_freshness_need need;     /* A store is stale while its ingest has not finished. */
    cut_answer_outcome *outcome; /* In a service, where to note what owners say; else NULL. */
    cut_limits limits;
    cut_view *view;
    cut_slice *slice; /* The default, or NULL. */
    bool has_cut;
    int64_t cut_us;

    /* For get, from its first call on. */
    cut_evaluator *evaluator;
    char *chosen;      /* The "columns" option that it was made for, or NULL. */
    cut_name_set role; /* The same. */
    cut_headings headings;
    cut_buffer json;
    cut_arena scratch;
};

static inline const cut_plan *cut_session_plan(const cutline_session *session) {
    return cut_store_plan(session->view->store);
}
void cut_session_drop_evaluator(cutline_session *session);
/* For a service, whose sessions have a view only while they are in use. It takes the caller's hold
 * on a view, or with NULL lets go of the one that it has. session is NULL for a new one. */
cutline_session *cut_session_switch(cutline_session *session, cut_view *view);

/* Refreshes one that was opened on a worker's address, since shards move. */
cut_status cut_session_keep_up(cutline_session *session);
/* As cutline_get. It gives each key's lines in turn to the write of `lines`; or, if that is NULL,
 * leaves those of its one key in the session's json. */
cut_status cut_session_get_all(cutline_session *session, const cut_names *keys,
                               cutline_options *options, const cut_row_consumer *lines,
                               cut_error *err);
/* The caller frees *out, which may be set even when this fails. */
cut_status cut_session_open_query(cutline_session *session, const char *sql,
                                  cutline_options *options, cut_result **out, cut_error *err);
/* Frees the result, which may be NULL after a failure, or hands it to the stream. */
cutline_status cut_deliver(cut_status status, cut_result *result, const cutline_options *options,
                           const char *usual_format, cut_arrow_stream *out);

#endif
