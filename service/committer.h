/* service/committer.h: the one writer of a service, which its threads take turns at. It commits
 * the added batches, then publishes the new view to readers. */
#ifndef CUT_SERVICE_COMMITTER_H
#define CUT_SERVICE_COMMITTER_H

#include "engine/load/recorded_rows.h"
#include "engine/load/stored_history.h"
#include "service/service_status.h"

typedef struct cut_committer {
    cut_service_status *service_status;
    cut_writer *writer;
    pthread_mutex_t lock; /* For the writer, but for its notes, and for all below. */
    pthread_cond_t has_news;
    cut_watermark *watermarks; /* As in the plan. */
    const bool *keeps_both; /* As in cut_ingest_request. Set it before any source reader starts. */
    bool is_dirty, is_ready, is_broken;
    bool is_replaced; /* By that of a new plan. Adding or recording is then CUT_CANCELLED. */
    struct cut_catch_up_log *catch_up_log; /* While a new plan is being built; else NULL. */
    size_t waiting_rows;                   /* For the next commit. */
    size_t stores;        /* How many its service has. They commit less often for it. */
    int64_t commit_us;    /* When the last began, by cut_steady_us. */
    int64_t next_date_us; /* The earliest that a recorded row with no date may be given. */
    /* In a group, the store has all that the journal had at this cut_steady_us, or 0. Else
     * INT64_MAX. */
    _Atomic int64_t journal_caught_up_us;
    bool
        has_unpublished[CUT_BUCKETS]; /* Whether a recorded row with a key in it awaits a commit. */
} cut_committer;

/* Takes a writer that has gone live, and publishes its first view. Close it even after a failure.
 */
cut_status cut_committer_open(cut_committer *committer, cut_service_status *service_status,
                              cut_writer *writer, cut_error *err);
void cut_committer_close(cut_committer *committer);

/* The caller keeps streams for its source to change, and they are copied from the store here. */
void cut_committer_copy_streams(cut_committer *committer, const cut_node *node,
                                cut_streams *streams);
/* A failure of any of these ends the service. */
cut_status cut_committer_add(cut_committer *committer, const cut_node *node,
                             const cut_source_batch *batch, cut_streams *streams, bool is_followed,
                             cut_error *err);
/* Returns once the rows are durable, and in the current view. *out has them as they were added,
 * and lives in arena. Bad rows are CUT_BAD_REQUEST, which stores none and ends nothing. */
cut_status cut_committer_record(cut_committer *committer, const cut_request_rows *rows,
                                cut_arena *arena, cut_batch *out, cut_error *err);
/* For a group, whose journal gives rows their position and their time. It adds them unless the
 * store has had that position, and does not commit. */
cut_status cut_committer_add_recorded(cut_committer *committer, const cut_request_rows *rows,
                                      int64_t position, int64_t now_us, cut_error *err);
/* Lets `change` use the writer, and commits. */
cut_status cut_committer_change(cut_committer *committer,
                                cut_status (*change)(void *context, cut_writer *writer,
                                                     cut_error *err),
                                void *context, cut_error *err);
/* The store has all that its sources had at this cut_steady_us; or 0. */
int64_t cut_committer_sources_caught_up(cut_committer *committer);
/* Says that a node has no source to follow. */
void cut_committer_skip_node(cut_committer *committer, const cut_node *node);
cut_status cut_committer_commit(cut_committer *committer, cut_error *err);
/* Commits, and then calls `work` while no other thread can add or commit. */
cut_status cut_committer_hold(cut_committer *committer,
                              cut_status (*work)(void *context, cut_error *err), void *context,
                              cut_error *err);
/* For such work: it has left the writer unfit to go on, which ends the service. */
void cut_committer_break(cut_committer *committer, cut_status status, const cut_error *err);
/* It commits whenever a view is taken. */
cut_view_source cut_committer_views(cut_committer *committer);
/* Waits, for less than a second, until a commit is worth making, and makes it. */
cut_status cut_committer_commit_when_due(cut_committer *committer, cut_error *err);
cut_status cut_committer_erase(cut_committer *committer, cut_erasure *what, cut_buffer *report,
                               cut_error *err);
/* For a group: takes in the latest event times of all its stores, so that one with no news of its
 * own does not hold the watermark back. */
void cut_committer_merge_watermarks(cut_committer *committer, const cut_store *group);
/* Gives a node that is dated by a lookup its latest dates. Its watermark then follows as usual. */
void cut_committer_borrow_dates(cut_committer *committer, const cut_node *node,
                                const cut_latest_dates *dates);
/* For a group: gives it its share among so many stores. */
void cut_committer_resize(cut_committer *committer, size_t stores,
                          const cut_service_limits *limits);
/* Returns once the service status shows every change that has left a note. */
void cut_committer_wait_until_published(cut_committer *committer);
void cut_committer_keep_cuts_from(cut_committer *committer, cut_note_kind keeper, int64_t cut_us);

#endif
