/* engine/load/pipeline.h: moves records from a graph's sources into a store. */
#ifndef CUT_ENGINE_LOAD_PIPELINE_H
#define CUT_ENGINE_LOAD_PIPELINE_H

#include "ingest/source.h"
#include "state/writer.h"

/* What one run added, over all nodes. */
typedef struct {
    int64_t records, rows, rejects, keyless;
} cut_ingest_totals;

typedef struct {
    cut_writer_request store;
    bool retries_rejects;
    const bool *keeps_both; /* For each node, as in cut_source_options; or NULL. */
    const cut_observer *observer;
    cut_arrow_stream **tables; /* For each node, records to read instead of its source; or NULL. */
    const char *table_name;
    /* Or 0. For a trial: each source is left after about so many, and is told of no commit. */
    int64_t most_records;
    /* Or NULL. For a copy of a service's store, which gets most of its new rows from this. */
    struct cut_catch_up_log *catch_up_log;
} cut_ingest_request;

/* Reads every source to its present end, creating the store if the folder is missing or empty.
 * However it ends, a rerun loses and repeats nothing. With no slice, a store keeps the one it has;
 * a wider one first reads the missing entities again; any other is CUT_BAD_REQUEST. */
cut_status cut_pipeline_ingest(const cut_ingest_request *request, cut_ingest_totals *totals,
                               cut_error *err);

/* For a service: opens the store, and does what the request asks before reading on. */
cut_status cut_pipeline_prepare(const cut_ingest_request *request, cut_writer **out,
                                cut_error *err);
/* Opens one of a node's sources. History that has been handed over from may be gone by now; then it
 * only warns, and *out is NULL. */
cut_status cut_pipeline_open_source(const cut_plan *plan, const cut_node *node,
                                    cut_streams *streams, const cut_source_options *options,
                                    cut_source **out, cut_error *err);

#endif
