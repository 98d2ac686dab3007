/* state/store.h: a store on disk. Any number of processes may read it, or one may write it. */
#ifndef CUT_STATE_STORE_H
#define CUT_STATE_STORE_H

#include "base/stream.h"
#include "graph/plan.h"
#include "slices/slice.h"
#include "state/folder.h"
#include "state/limits.h"
#include "state/table.h"

typedef struct cut_store cut_store;

/* What the store holds for one node, as of its last commit. */
typedef struct {
    int64_t records;   /* Read from the source. */
    int64_t rows;      /* Stored. */
    int64_t rejects;   /* Quarantined. */
    int64_t newest_us; /* The watermark: the latest date key read, or INT64_MIN. */
    cut_streams streams;
} cut_node_state;

/* Opens a store to read. It never changes afterwards, and any number of threads may use it. */
cut_status cut_store_open(const char *folder, const cut_limits *limits, cut_store **out,
                          cut_error *err);
void cut_store_free(cut_store *store);

const cut_plan *cut_store_plan(const cut_store *store);
const cut_slice *cut_store_slice(const cut_store *store); /* NULL when it holds every entity. */
const cut_limits *cut_store_limits(const cut_store *store);
const cut_node_state *cut_store_node_state(const cut_store *store, const cut_node *node);
/* node is the store's own, or one of another plan that has the same name and stored_signature.
 * A node that the store does not know has an empty table. The layout lives in arena. */
cut_table cut_store_table(const cut_store *store, const cut_plan *plan, const cut_node *node,
                          cut_table_kind kind, cut_arena *arena);

typedef struct {
    int64_t disk_bytes;
    int64_t tail_rows; /* Committed, and not yet folded into pages. */
    int64_t most_runs; /* In any one bucket. */
    int64_t commit_us; /* When it was last written. */
    bool is_finished;  /* Whether the last ingest reached the end of every source. */
} cut_store_shape;
cut_store_shape cut_store_measure(const cut_store *store);

/* Visits a node's quarantined records by stream and position, lending each for the call. Those
 * two fields are not filled in. */
typedef cut_status (*cut_reject_visitor)(void *context, const cut_reject *reject, cut_error *err);
cut_status cut_store_rejects(const cut_store *store, const cut_node *node, cut_reject_visitor visit,
                             void *context, cut_error *err);

#endif
