/* engine/query/snapshot.h: a result that the evaluator computes: at some cuts, or along a spine. */
#ifndef CUT_ENGINE_QUERY_SNAPSHOT_H
#define CUT_ENGINE_QUERY_SNAPSHOT_H

#include "engine/eval/evaluator.h"
#include "engine/output/result.h"
#include "engine/query/freshness.h"
#include "ingest/spine.h"
#include "state/view.h"

typedef CUT_LIST(int64_t) cut_times;

typedef struct {
    const char *sql;
    bool history;
    bool has_changed_since;
    int64_t changed_since_us;
} cut_query;

/* It owns all that it points to. */
typedef struct {
    cut_view *view;
    cut_plan *plan; /* NULL for the store's. */
    cut_slice *slice;
    cut_times cuts;               /* Ascending, with none twice. */
    cut_spine_reader *spine;      /* Instead of cuts; or NULL. */
    cut_arrow_stream spine_table; /* What the spine reads, if it is not a file. */
    cut_audience audience;        /* Both plans are from one text, so they number roles alike. */
    bool final_only;
    bool lists_keys; /* It then has the rows of cut_evaluator_of_keys. */
    /* If it is given, this time takes the place of every node's watermark for labels. */
    bool has_complete_until;
    int64_t complete_until_us;
    cut_query query; /* That it answers, for a group's shards to answer too. sql may be NULL. */
    cut_freshness_need need;     /* For a group's shards to meet. */
    cut_answer_outcome *outcome; /* Borrowed: where to note what they say; or NULL. */
    /* For a shard's part of a group's result. Only the whole group knows which labels are final. */
    bool is_part;
    int64_t last_final_us;
    cut_times watermarks; /* For labels, by node. A part is given them, and any other finds them. */
} cut_snapshot_request;

void cut_snapshot_request_free(cut_snapshot_request *request);
static inline const cut_plan *cut_request_plan(const cut_snapshot_request *request) {
    return request->plan ? request->plan : cut_store_plan(request->view->store);
}

/* Takes the request, which is from malloc. columns is as for cut_evaluator_new. It sets *out even
 * when it fails, for the caller to free. */
cut_status cut_snapshot_open(cut_snapshot_request *request, const cut_column_ids *columns,
                             cut_result **out, cut_error *err);

/* Lends the last cut at which each column of the request's plan is final. */
const int64_t *cut_snapshot_final_cuts(const cut_result *result);

/* Adds a spine's other columns to those of the snapshot, and refuses a name that is taken. */
cut_status cut_add_passed_headings(const cut_headings *passed, cut_headings *headings,
                                   cut_arena *arena, cut_error *err);
void cut_warn_if_role_changes_rows(cut_audience audience, const cut_plan *plan,
                                   const cut_observer *observer);

#endif
