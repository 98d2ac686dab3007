/* state/store.h: one view of a store, which never changes, and which any number of threads may
 * use. Any number of processes may read a store, beside the one that writes it. */
#ifndef CUT_STATE_STORE_H
#define CUT_STATE_STORE_H

#include "base/stream.h"
#include "slices/slice.h"
#include "state/limits.h"
#include "state/sharing.h"
#include "state/table.h"

typedef struct cut_store cut_store;

/* What has been done to a node's pages since they were written. */
typedef struct {
    int64_t removed_rows;
    int64_t swept_us;           /* Retention was last applied up to here; or INT64_MIN. */
    int64_t dropped_us;         /* The latest date of a row that it dropped; or INT64_MIN. */
    int64_t has_lost_keys;      /* 1 if it may have dropped every row of a key. */
    uint64_t summary_signature; /* Of the aggregates that its histories have; to time a sweep. */
    int64_t repeats;            /* Of the removed rows, those that were equal to another. */
    int64_t swept_streams;      /* How many had been retired when their rows were last removed. */
} cut_upkeep;

/* What the store holds for one node, as of its last commit. */
typedef struct {
    int64_t records;      /* Read from the source. */
    int64_t rows;         /* Stored. */
    int64_t rejects;      /* Quarantined. */
    int64_t late;         /* Of the rows, those that came after the watermark had passed them. */
    int64_t keyless;      /* Records with no value for their edge's key, which join nothing. */
    int64_t newest_us;    /* The latest event time that is believed, or INT64_MIN. */
    int64_t watermark_us; /* No more records are expected from before it; or INT64_MIN. */
    cut_latest_dates dates;
    cut_upkeep upkeep;
    cut_streams streams;
    cut_log_places truncates; /* The events by which a change stream has emptied its table. */
} cut_node_state;

#define CUT_EMPTY_NODE_STATE                                                                       \
    ((cut_node_state){.newest_us = INT64_MIN,                                                      \
                      .watermark_us = INT64_MIN,                                                   \
                      .upkeep = {.swept_us = INT64_MIN, .dropped_us = INT64_MIN}})

cut_status cut_store_open(const char *folder, const cut_limits *limits, cut_store **out,
                          cut_error *err);
/* A view of a group's shard that also has the nodes which its worker keeps whole. It borrows both.
 */
cut_store *cut_store_join(const cut_store *shard, const cut_store *copied);
/* Refuses what would need all the nodes of a store that has this slice, if it is a group's. */
cut_status cut_check_is_alone(const cut_slice *slice, cut_error *err);
void cut_store_free(cut_store *store);

const cut_plan *cut_store_plan(const cut_store *store);
const cut_slice *cut_store_slice(const cut_store *store); /* NULL when it holds every entity. */
const cut_limits *cut_store_limits(const cut_store *store);
const cut_node_state *cut_store_node_state(const cut_store *store, const cut_node *node);
/* node is the store's own, or one of another plan that has the same name and definition.
 * A node that the store does not know has an empty table. The layout lives in arena. */
cut_table cut_store_table(const cut_store *store, const cut_plan *plan, const cut_node *node,
                          cut_table_kind kind, cut_arena *arena);
/* Makes a table from another view read this one. */
void cut_store_point_table(const cut_store *store, const cut_node *node, cut_table_kind kind,
                           cut_table *table);
/* A part of a node's rows that has all those which `earlier`, a view from the same writer, lacks.
 * A change stream's are as they are stored. */
cut_table cut_store_newer_rows(const cut_store *store, const cut_store *earlier,
                               const cut_node *node, cut_arena *arena);

typedef struct {
    int64_t tail_rows; /* Committed, and not yet flushed into pages. */
    int64_t most_runs; /* In any one bucket. */
    int64_t commit_us; /* When it was last written. */
    bool is_finished;  /* Whether the last writer reached the end of every source. */
    cut_writer_kind writer;
    /* It rises when results change by other means than reading on: widening, a rebuild, a retry,
     * another graph. */
    uint64_t epoch;
} cut_store_shape;

cut_store_shape cut_store_measure(const cut_store *store);
int64_t cut_store_disk_bytes(const cut_store *store);
/* A view that describes rows which lie elsewhere, and has none. It borrows plan, and copies the
 * states, which are as in the plan and have no streams. */
cut_store *cut_store_of_metadata(const cut_plan *plan, const cut_limits *limits,
                                 const cut_node_state *states, cut_store_shape shape,
                                 int64_t disk_bytes);

/* Visits a node's quarantined records by stream and position, lending each for the call. Not for
 * a view that a writer published. */
typedef cut_status (*cut_reject_visitor)(void *context, const cut_reject *reject, cut_error *err);
cut_status cut_store_rejects(const cut_store *store, const cut_node *node, cut_reject_visitor visit,
                             void *context, cut_error *err);

#endif
