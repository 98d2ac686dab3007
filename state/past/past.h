/* state/past/past.h: a view of a store as of an earlier commit, under the graph that it had then.
 * It reads today's tables, hides the rows whose places in their sources that commit had not
 * reached, and lays over them those that the store has dropped since, which the journal gives. So
 * moving to another commit costs nothing. It belongs to one thread, and is only for lookups. */
#ifndef CUT_STATE_PAST_PAST_H
#define CUT_STATE_PAST_PAST_H

#include "base/observer.h"
#include "state/past/commit.h"
#include "state/store.h"

/* Why the rows of a commit cannot be had. */
typedef enum {
    CUT_PAST_IS_WHOLE,
    CUT_PAST_OTHER_PLAN,
    CUT_PAST_REBUILT,
    CUT_PAST_NEVER_COMMITTED,
    CUT_PAST_EXPIRED,
    CUT_PAST_REWRITTEN,
    CUT_PAST_RETRIED,
    CUT_PAST_FORGOTTEN,
    CUT_PAST_RETENTION,  /* Only an evaluator can tell. */
    CUT_PAST_OTHER_COPY, /* Of a group's store. */
    CUT_PAST_LOSSES,
} cut_past_loss;

/* A record that came after the commit. */
typedef struct {
    const cut_node *node; /* Whose source has it. */
    int64_t stream, position;
} cut_late_record;
typedef CUT_LIST(cut_late_record) cut_late_records;

typedef struct cut_past cut_past;

/* It serves the commits of one plan that were the newest at some time from since_us on. It borrows
 * `today`, which may join a group's stores. The caller frees *out, even after a failure. */
cut_status cut_past_open(const cut_store *today, const cut_digest *plan, int64_t since_us,
                         const cut_observer *observer, cut_past **out, cut_error *err);
void cut_past_free(cut_past *past);
/* NULL if the plan's nodes stored other rows than today's do. */
cut_store *cut_past_store(const cut_past *past);

/* In a group: whether this copy of the node's store has been through that commit itself. */
bool cut_past_has_been_through(const cut_past *past, const cut_node *node,
                               cut_commit_origin origin);

/* Borrows a commit, which was the newest at current_us. Unless it is whole, nothing may be read. */
cut_past_loss cut_past_move(cut_past *past, const cut_commit *commit, int64_t current_us);

/* Which of the later records the view shows. */
typedef struct {
    bool shows_all;
    const cut_late_record *exception; /* Or NULL. With it, it is the other way round. */
    /* Or NULL. It gets those that are read and may count at cut_us, up to most_listed of them. */
    cut_late_records *listed;
    size_t most_listed;
    int64_t cut_us;
} cut_past_reading;

/* Starts a reading. An evaluator of the view must then be moved to it again. */
void cut_past_begin(cut_past *past, cut_past_reading reading);

/* What the reading has come across so far. */
typedef struct {
    bool has_late_records;
    bool has_erased_keys;      /* Or a key whose hash is near that of one. */
    bool has_unsettled_events; /* Another copy had an event in a state that this one never had. */
    /* Why another copy may rightly have given another row; or CUT_PAST_IS_WHOLE. */
    cut_past_loss doubt;
} cut_past_findings;
cut_past_findings cut_past_found(const cut_past *past);

#endif
