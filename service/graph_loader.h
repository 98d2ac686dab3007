/* service/graph_loader.h: how a service reads its graph again. The program supplies it. */
#ifndef CUT_SERVICE_GRAPH_LOADER_H
#define CUT_SERVICE_GRAPH_LOADER_H

#include "engine/load/pipeline.h"
#include "service/reloads.h"

typedef struct {
    const void *context;
    /* Whether a signal has asked for a reload since the last call. */
    bool (*take_signal)(void);
    /* Fills in *out, with its plan. After a failure there is nothing to free. */
    cut_status (*load)(const void *context, const cut_reload_order *order, cut_ingest_request *out,
                       cut_error *err);
    void (*free)(cut_ingest_request *request);
} cut_graph_loader;

/* Whether a request that was loaded asks for nothing but this plan. */
static inline bool cut_request_keeps_plan(const cut_ingest_request *request, const cut_plan *plan) {
    return !request->store.rebuilds && !request->keeps_both &&
           strcmp(request->store.plan->text, plan->text) == 0;
}

#endif
