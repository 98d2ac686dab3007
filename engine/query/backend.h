/* engine/query/backend.h: where a view's rows are computed: in this process, or by the workers of a
 * group (cluster/backend.h). Requests are checked and planned in the same way for both, and only
 * these steps differ. A backend has no state of its own, so any thread may use it. */
#ifndef CUT_ENGINE_QUERY_BACKEND_H
#define CUT_ENGINE_QUERY_BACKEND_H

#include "engine/output/result.h"
#include "engine/query/lookup.h"

#include <jansson.h>

/* An export or a query that is ready to run. It borrows all of these. */
typedef struct {
    const cut_snapshot_request *request;
    cut_evaluator *evaluator;
    const cut_headings *headings;
    const cut_spine *spine; /* Or NULL, for the request's cuts. */
    int64_t last_cut_us;    /* Later cuts are left out. */
    const cut_row_consumer *consumer;
    const cut_observer *observer;
} cut_snapshot_run;

typedef struct {
    const char *folder, *format;
    bool is_for_spreadsheet;
} cut_shard_files;

#define CUT_PER_SHARD_NEEDS                                                                        \
    "--per-shard needs a worker's address as the store, a folder as -o, and no spine"

struct cut_inspection;

typedef struct cut_backend {
    /* Call it through cut_look_up. */
    cut_status (*look_up)(const cut_view *view, const cut_lookup *lookup, cut_lookup_cache *cache,
                          const cut_lookup_consumer *consumer, const cut_observer *observer,
                          cut_error *err);
    cut_status (*run)(const cut_snapshot_run *run, cut_error *err);
    /* Whether the rows of run have been through a query's select, where and --changed-since. */
    bool applies_queries;
    /* The request has no spine, and the folder must not be there yet. */
    cut_status (*write_per_shard)(const cut_snapshot_request *request, const cut_shard_files *files,
                                  const cut_observer *observer, cut_error *err);
    /* As cut_store_rejects. It may stop after the first `most`. */
    cut_status (*visit_rejects)(const cut_view *view, const cut_node *node, int64_t most,
                                cut_reject_visitor visit, void *context,
                                const cut_observer *observer, cut_error *err);
    /* Has the stores with the rows run the inspector of this name. NULL if the view has them. */
    cut_status (*inspect)(const char *name, const struct cut_inspection *inspection,
                          json_t **report, cut_error *err);
    /* For a status and a manifest. The caller owns each, and it is NULL if there is no such thing.
     */
    json_t *(*describe_shards)(const cut_view *view);
    json_t *(*describe_positions)(const cut_view *view);
    /* Sets *out to a newer view if requests need one; else leaves it. */
    cut_status (*refresh)(const cut_view *view, cut_view **out, cut_error *err);
} cut_backend;

const cut_backend *cut_backend_of(const cut_view *view);

/* The cache is empty, or was last used for this view or moved to it. */
cut_status cut_look_up(const cut_view *view, const cut_lookup *lookup, cut_lookup_cache *cache,
                       const cut_lookup_consumer *consumer, const cut_observer *observer,
                       cut_error *err);

#endif
