/* engine/pipeline.h: moves records from a graph's sources into a store. */
#ifndef CUT_ENGINE_PIPELINE_H
#define CUT_ENGINE_PIPELINE_H

#include "base/arrow.h"
#include "base/observer.h"
#include "graph/plan.h"
#include "slices/slice.h"
#include "state/limits.h"

/* What one run added, over all nodes. */
typedef struct {
    int64_t records, rows, rejects;
} cut_ingest_totals;

typedef struct {
    const char *folder;
    const cut_slice *slice;
    cut_limits limits;
    const cut_observer *observer;
    cut_arrow_stream **tables; /* For each node, records to read instead of its source; or NULL. */
    const char *table_name;
} cut_ingest_request;

/* Reads every source to its present end, creating the store if the folder is missing or empty.
 * However it ends, a rerun loses and repeats nothing. With no slice, a store keeps the one it has;
 * a wider one first reads the missing entities again; any other is CUT_BAD_REQUEST. */
cut_status cut_pipeline_ingest(const cut_plan *plan, const cut_ingest_request *request,
                               cut_ingest_totals *totals, cut_error *err);

#endif
