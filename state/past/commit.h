/* state/past/commit.h: what must be known of a commit to read a store as of it later. */
#ifndef CUT_STATE_PAST_COMMIT_H
#define CUT_STATE_PAST_COMMIT_H

#include "graph/plan.h"
#include "state/store.h"

/* Each copy of a group's store lists its streams in its own order, so a commit there names them. */
typedef struct {
    int64_t source;
    const char *name;
    int64_t number, next;
    int64_t content; /* A hash of what was read; 0 for a topic, whose offsets say that. */
} cut_named_stream;

/* Which writer of a store made a commit, and when. */
typedef struct {
    int64_t opened_us, commit_us;
} cut_commit_origin;

/* Of the part of a view that has the node. */
cut_commit_origin cut_commit_origin_of(const cut_store *store, const cut_node *node);
/* Of a view that joins a group's stores: the shard that it answers for. 0 in an event graph. */
uint32_t cut_joined_shard(const cut_store *store);

typedef struct {
    cut_lineage lineage;
    int64_t recorded, retractions, retired_streams;
    CUT_LIST(int64_t) next; /* Of each stream. A node with `rows` has none. */

    /* Only in a group, where `next` is worked out from the streams for the copy that is read. */
    CUT_LIST(cut_named_stream) streams;
    cut_commit_origin origin;
    int64_t rejects;
    int64_t skipped; /* How far its positions were ahead of its count of records. */
} cut_committed_node;

typedef struct {
    int64_t time_us;
    cut_digest plan;
    CUT_LIST(cut_committed_node) nodes; /* As in that plan. */

    bool is_of_group;
    int64_t shard;
    int64_t caught_up_us; /* It had all that its sources had at this time; or INT64_MIN. */
} cut_commit;

#endif
