/* engine/query/request.h: what a caller asks of a view. The command line, the C library, HTTP and
 * workers each read their own syntax into these structs, with the help of the functions below. */
#ifndef CUT_ENGINE_QUERY_REQUEST_H
#define CUT_ENGINE_QUERY_REQUEST_H

#include "engine/query/freshness.h"
#include "graph/audience.h"
#include "ingest/spine.h"
#include "state/view.h"

/* Some entities' features at one cut. It borrows all that it points to. */
typedef struct {
    cut_names keys; /* As users write them. */
    /* In their place, or NULL: rows with the stored columns of an event parent. */
    const cut_batch *requests;
    int64_t cut_us;
    bool has_given_cut;      /* An event graph refuses one. */
    cut_names columns;       /* None stands for all. The cut and the key come first either way. */
    const char *role;        /* Or NULL. */
    cut_freshness_need need; /* For a group's shards to meet. */
    cut_answer_outcome *outcome; /* Where to note what they say; or NULL. */
} cut_lookup;

typedef CUT_LIST(int64_t) cut_times;

typedef struct {
    const char *sql;
    bool history;
    bool has_changed_since;
    int64_t changed_since_us;
} cut_query;

/* Which of an event graph's events are asked for. Zeroed, it is all of them. */
typedef struct {
    bool has_first, has_last;
    int64_t first_us, last_us;
    cut_slice *keys; /* Or NULL. Their primary keys. */
} cut_asked_events;

static inline cut_status cut_asked_events_check(const cut_asked_events *events, cut_error *err) {
    if (!events->has_first || !events->has_last || events->first_us <= events->last_us)
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "--to is before --from; swap them");
}

/* What an audit computes in the place of the graph's own values. See engine/profile/variants.h. */
typedef enum {
    CUT_AS_WRITTEN,
    CUT_BY_EVENT_TIME,
    CUT_COUNT_MATCHES,
    CUT_COUNT_FUTURE_TIMES,
    CUT_COUNT_NODE_ROWS,
    CUT_VARIANT_KINDS,
} cut_variant_kind;

typedef struct {
    cut_variant_kind kind;
    size_t node; /* The index of the one whose rows are counted. */
} cut_variant;

/* An export or a query. It owns all that it points to. */
typedef struct {
    cut_view *view;
    cut_plan *plan; /* NULL for the store's. */
    cut_slice *slice;
    cut_times cuts;      /* Ascending, with none twice. */
    bool has_given_cuts; /* Else it has the default one, which events have no use for. */
    cut_asked_events events;
    cut_spine_reader *spine;      /* Instead of cuts; or NULL. */
    cut_arrow_stream spine_table; /* What the spine reads, if it is not a file. */
    cut_audience audience;        /* Both plans are from one text, so they number roles alike. */
    cut_column_ids columns;       /* Of an export; none stands for all. */
    bool final_only;
    bool lists_keys; /* It then has the rows of cut_evaluator_of_keys. */
    /* If it is given, this time takes the place of every node's watermark for labels. */
    bool has_complete_until;
    int64_t complete_until_us;
    cut_query query; /* That it answers, for a group's shards to answer too. sql may be NULL. */
    cut_variant variant;
    cut_freshness_need need;     /* For a group's shards to meet. */
    cut_answer_outcome *outcome; /* Borrowed: where to note what they say; or NULL. */
    /* For a shard's part of a group's result. Only the whole group knows which labels are final. */
    bool is_part;
    int64_t last_final_us;
    cut_times watermarks; /* For labels, by node. A part is given them, and any other finds them. */

    cut_arena arena; /* Holds the columns. */
} cut_snapshot_request;

/* It holds the view, and has no cut yet. */
cut_snapshot_request *cut_snapshot_request_new(cut_view *view);
void cut_snapshot_request_free(cut_snapshot_request *request);
static inline const cut_plan *cut_request_plan(const cut_snapshot_request *request) {
    return request->plan ? request->plan : cut_store_plan(request->view->store);
}

static inline size_t cut_lookup_count(const cut_lookup *lookup) {
    return lookup->requests ? lookup->requests->rows : lookup->keys.count;
}
/* Refuses requests, unless the graph is of events. */
cut_status cut_check_takes_requests(const cut_plan *plan, cut_error *err);

typedef struct {
    int64_t us;
    bool is_local; /* It had no offset, and was read in the graph's zone. */
} cut_instant;

/* text is a time, or "now". With no plan, one that has no offset is in UTC. */
cut_status cut_instant_parse(const char *text, const cut_plan *plan, cut_instant *out,
                             cut_error *err);
/* Sorts cuts, drops those that are there twice, and refuses too many. */
cut_status cut_cuts_sort(cut_times *cuts, cut_error *err);
/* The cut of an export or a query that names none. */
int64_t cut_default_cut(const cut_plan *plan);
/* role may be NULL. Refuses one that may not see even the plan's parent. */
cut_status cut_audience_of(const cut_plan *plan, bool labels, const char *role, cut_audience *out,
                           cut_error *err);
/* Adds the names in a list that commas separate. */
void cut_names_split(const char *list, cut_names *out, cut_arena *arena);

#endif
