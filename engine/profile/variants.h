/* engine/profile/variants.h: variants of a store's graph, which the one evaluator computes from the
 * same stored rows. A request only names its variant, so each of a group's shards can make it too.
 *
 * CUT_BY_EVENT_TIME has the graph's own columns, as they would be with no known_key. The others
 * have the cut, the key, and then counts of rows, which are totalled up the tree to the entity:
 *
 *     CUT_COUNT_MATCHES       CUT_COUNTS_OF_EDGE for each of cut_audited_edges
 *     CUT_COUNT_FUTURE_TIMES  for each of cut_unvouched_times, the rows where it is after the cut
 *     CUT_COUNT_NODE_ROWS     one node's rows under each key, whether the parent has that or not
 *
 * The first two count something else if the variant names a node below the parent:
 *
 *     CUT_COUNT_MATCHES       the keyed and the matched rows of its edge, in each of
 * cut_recent_days CUT_COUNT_FUTURE_TIMES  CUT_COUNTS_OF_TIME for each of cut_unvouched_times, which
 * are 0 but for the times of the node above it */
#ifndef CUT_ENGINE_PROFILE_VARIANTS_H
#define CUT_ENGINE_PROFILE_VARIANTS_H

#include "engine/query/snapshot.h"

enum {
    CUT_KEYED_ROWS,   /* The rows above the edge that have a key. */
    CUT_MATCHED_ROWS, /* Those of them that find a row below. */
    CUT_REACHED_ROWS, /* The rows that they find. */
    CUT_COUNTS_OF_EDGE,
};

enum {
    CUT_LATER_TIMES,  /* The rows where the time is after the cut, before any post-join filter. */
    CUT_PAST_TIMES,   /* Those where it is before the cut, and that have a row below. */
    CUT_NEWEST_TIMES, /* Those of them where it is the date, or the day, of the newest row below. */
    CUT_COUNTS_OF_TIME,
};

enum { CUT_RECENT_SPANS = 3 };
extern const int cut_recent_days[CUT_RECENT_SPANS]; /* Ascending. */

/* Whether it is a reduced node with a date among its own columns. */
bool cut_is_dated_child(const cut_node *node);
/* The node whose dates say which rows of an edge are recent: the nearest dated child above the
 * edge, or else its lower node. NULL if there is none. */
const cut_node *cut_clock_of_edge(const cut_node *node);

typedef CUT_LIST(const cut_node *) cut_node_list;

/* Both lists live in arena, and have only what the audience's features rest on. */
/* The lower node of each edge. */
cut_node_list cut_audited_edges(const cut_plan *plan, cut_audience audience, cut_arena *arena);
/* The stored timestamps for which nothing in the graph says when they became known. */
cut_column_ids cut_unvouched_times(const cut_plan *plan, cut_audience audience, cut_arena *arena);

/* Takes the request, which has the store's plan. The caller frees *out, which may be set even when
 * this fails. */
cut_status cut_variant_open(cut_snapshot_request *request, cut_result **out, cut_error *err);

#endif
