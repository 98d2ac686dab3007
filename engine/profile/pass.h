/* engine/profile/pass.h: one pass of the evaluator over what a request asks for, on any backend.
 * A profile or an audit makes many, so these borrow the request, and keep its warnings back. */
#ifndef CUT_ENGINE_PROFILE_PASS_H
#define CUT_ENGINE_PROFILE_PASS_H

#include "engine/query/request.h"

typedef struct {
    const cut_snapshot_request *request; /* Its own columns are ignored. */
    const cut_observer *observer;        /* Or NULL. */
    cut_variant variant;
} cut_pass;

/* A cut or, in an event graph, the events from one time up to another. */
typedef struct {
    int64_t cut_us, until_us; /* For events, either is INT64_MIN where there is no bound. */
} cut_period;

/* A copy that asks for only that period. It borrows from both, and must not be freed. */
cut_snapshot_request cut_request_in_period(const cut_snapshot_request *request, cut_period *period);

/* The columns that the request names, or else all that its audience sees; never the cut or the key.
 */
cut_column_ids cut_requested_values(const cut_snapshot_request *request, cut_arena *arena);

typedef struct {
    void *context;
    /* One call at a time, in no fixed order. `keys` has the cut, and then the parts of the key. */
    void (*take)(void *context, const cut_batch *keys, const cut_batch *values);
    int64_t *last_final_us; /* Or NULL. For each column, gets the last cut at which it is final. */
} cut_pass_consumer;

/* Computes some of the graph's outputs. For a variant that counts, columns is empty. */
cut_status cut_pass_run(const cut_pass *pass, const cut_column_ids *columns,
                        cut_pass_consumer consumer, cut_error *err);
/* Adds up each of the columns of a variant that counts. totals start at 0. */
cut_status cut_pass_total(const cut_pass *pass, int64_t *totals, cut_error *err);

#endif
