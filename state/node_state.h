/* state/node_state.h: what a store knows of each node and of itself, beside its rows. */
#ifndef CUT_STATE_NODE_STATE_H
#define CUT_STATE_NODE_STATE_H

#include "base/error.h"
#include "base/latest_dates.h"
#include "base/log_place.h"
#include "base/stream.h"
#include "state/sharing.h"

/* Which entities' rows a node has. It stays with a node that leaves the graph. */
enum {
    CUT_HOLDS_UNKNOWN, /* In format 1. */
    CUT_HOLDS_ALL,
    CUT_HOLDS_SLICE, /* At least those of the store's slice. */
    CUT_HOLDS_LESS,  /* The slice was widened without it. */
};

/* What has been done to a node's pages since they were written. */
typedef struct {
    int64_t removed_rows;
    int64_t swept_us;           /* Retention was last applied up to here; or INT64_MIN. */
    int64_t dropped_us;         /* The latest date of a row that it dropped; or INT64_MIN. */
    int64_t has_lost_keys;      /* 1 if it may have dropped every row of a key. */
    uint64_t summary_signature; /* Of the aggregates that its histories have; to time a sweep. */
    int64_t repeats;            /* Of the removed rows, those that were equal to another. */
    int64_t swept_streams;      /* How many had been retired when their rows were last removed. */
    int64_t holds;              /* One of CUT_HOLDS_. */
} cut_upkeep;

/* How far a versioned node's table of latest rows can be trusted. Zeroed, not at all. */
typedef struct {
    int64_t buckets;    /* It has the rows whose primary keys lie in the first so many. */
    int64_t change_us;  /* When the last of all their versions takes effect. */
    uint64_t signature; /* Of the aggregates in its summaries; to time making it again. */
    bool is_behind;     /* Rows have been added to the node since. */
    bool is_barred;     /* Some row lacks a value, or takes it from another key. */
} cut_latest_rows;

/* What tells whether a node's rows are still those of an earlier commit, plus later ones. */
typedef struct {
    /* A random number, which stands for as long as the rows are not rebuilt and the store keeps a
     * journal (journal.h). It is 0 where the store keeps none. */
    int64_t id;
    int64_t retries;  /* How often quarantined records have been stored after all. */
    int64_t erasures; /* How many have taken rows of it. */
} cut_lineage;

/* What the store holds for one node, as of its last commit. */
typedef struct {
    int64_t records;     /* Read from the source. */
    int64_t rows;        /* Stored. */
    int64_t rejects;     /* Quarantined. */
    int64_t late;        /* Of the rows, those that came after the watermark had passed them. */
    int64_t keyless;     /* Records with no value for their edge's key, which join nothing. */
    int64_t recorded;    /* Of the records, those that were given to a service over HTTP. */
    int64_t retractions; /* Of the rows, those that take back another. */
    /* A release of format 1 may have dropped records with no key, and did not count them. */
    bool may_have_uncounted_keyless;
    bool is_unsettled; /* Of an event parent: some events may still have a row for each record. */
    int64_t newest_us; /* The latest event time that is believed, or INT64_MIN. */
    int64_t watermark_us; /* No more records are expected from before it; or INT64_MIN. */
    cut_latest_dates dates;
    cut_upkeep upkeep;
    cut_latest_rows latest;
    cut_lineage lineage;
    cut_streams streams;
    cut_log_places truncates; /* The events by which a change stream has emptied its table. */
} cut_node_state;

#define CUT_EMPTY_NODE_STATE                                                                       \
    ((cut_node_state){.newest_us = INT64_MIN,                                                      \
                      .watermark_us = INT64_MIN,                                                   \
                      .upkeep = {.swept_us = INT64_MIN, .dropped_us = INT64_MIN}})

/* A node with `rows` has its own rows, and its base's place in the sources and in time. */
static inline cut_node_state cut_state_of_sharer(const cut_node_state *own,
                                                 const cut_node_state *base) {
    cut_node_state state = *base;
    state.records = state.rejects = state.late = 0;
    state.rows = own->rows;
    state.keyless = own->keyless;
    state.retractions = own->retractions;
    state.upkeep = own->upkeep;
    state.latest = own->latest;
    state.lineage = own->lineage;
    return state;
}

/* Those that count. A retraction and its row are stored until they meet in a merge. */
static inline int64_t cut_count_rows(const cut_node_state *state) {
    int64_t unmerged = state->retractions > 0 ? 2 * state->retractions - state->upkeep.repeats : 0;
    return state->rows - state->upkeep.removed_rows - unmerged;
}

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

typedef cut_status (*cut_reject_visitor)(void *context, const cut_reject *reject, cut_error *err);

#endif
