/* service/service_status.h: what a service shows to its other threads: the latest view of the
 * store, and how each part is doing. Its lock is only ever held briefly, so that no lookup waits
 * for a disk. */
#ifndef CUT_SERVICE_SERVICE_STATUS_H
#define CUT_SERVICE_SERVICE_STATUS_H

#include "engine/query/lookup.h"
#include "service/log/served_log.h"
#include "service/lookup_pool.h"
#include "service/progress_history.h"
#include "service/watermark.h"

#include <pthread.h>

#define CUT_NOT_OPEN_YET "the store is still being opened or rebuilt; try again later"

enum { CUT_LATENCY_BOUNDS = 16 };
extern const int64_t cut_latency_bounds_us[CUT_LATENCY_BOUNDS];

typedef struct {
    cut_lookup_cache cache;
    int core; /* On which it was last used. */
} cut_idle_cache;

typedef struct {
    _Atomic int64_t counts[CUT_LATENCY_BOUNDS + 1];
    _Atomic int64_t total_us;
} cut_latencies;

void cut_latencies_add(cut_latencies *latencies, int64_t duration_us);

/* A thread that reaches outside the process, and tries again when that fails. */
typedef struct {
    const char *event; /* The start of its events' names: "source". */
    const char *node;  /* Or NULL. */
    char *trouble;     /* Why it is held up; or NULL. */
} cut_health;

typedef struct {
    cut_health health;
    CUT_LIST(cut_split_state) split_states;
    double rate; /* Records a second. */
    int64_t counted_records, counted_us;
} cut_node_status;

typedef struct cut_service_status cut_service_status;
struct cut_service_status {
    const cut_plan *plan;
    const cut_clock *clock;
    /* A worker in a group has a service status for each of its stores, and a frontend one for the
     * whole group. In a service by itself, a service status is its own frontend. */
    cut_service_status *frontend;
    cut_service_status
        *copied;    /* For a shard, the service status whose nodes complete its own; else NULL. */
    char label[24]; /* What its lines in the log start with: "shard 3: ". */
    cut_lookup_pool *lookup_pool;            /* Only a frontend has one. */
    struct cut_drift_monitor *drift_monitor; /* The same. */
    cut_progress_history *history;           /* The same. */
    cut_log_counts *log_counts; /* Its own, or a frontend's, which outlast a change of plan. */
    /* What records rows, from when a service by itself has opened its store; else NULL. */
    struct cut_committer *_Atomic committer;
    const struct cut_recorder *_Atomic recorder; /* The same for a worker's frontend. */
    const cut_slice *slice;     /* Of the copied nodes' service status: the whole group's. */
    cut_served_log *served_log; /* Or NULL. It is set before the first view is published. */

    pthread_mutex_t lock;
    cut_view *view;       /* NULL until the store is open. */
    int64_t watermark_us; /* The graph's. The view has all that was read up to it. */
    bool is_ready;        /* The view has all that the sources had when the service started. */
    int64_t
        caught_up_us; /* It has all that they had at this cut_steady_us; INT64_MAX for always. */
    CUT_LIST(cut_idle_cache) idle_caches;
    cut_node_status *nodes; /* As in the plan. */
    cut_health sink, snapshots, checkpoints;
    cut_status failure; /* One that ends the service. */
    cut_error failure_message;

    /* These need no lock. */
    cut_latencies commits;
    atomic_size_t requests; /* Those that are using it now. */
    cut_log_counts own_log_counts;
    _Atomic int64_t sink_rows, sink_skipped, sink_cut_us, snapshot_count, snapshot_skipped,
        running_queries, running_inspections;
};

/* Borrows its arguments. The store that it shows is opened with the same clock. */
cut_service_status *cut_service_status_new(const cut_plan *plan, const cut_clock *clock);
void cut_service_status_free(cut_service_status *service_status);

/* Counts on from where an earlier plan's committer, sink and snapshots have stopped. */
void cut_service_status_inherit(cut_service_status *service_status,
                                const cut_service_status *earlier);

/* Takes the caller's hold on the view, which is NULL to withdraw it. */
void cut_service_status_publish(cut_service_status *service_status, cut_view *view);
void cut_service_status_set_progress(cut_service_status *service_status, int64_t watermark_us,
                                     bool is_ready, int64_t caught_up_us);
void cut_service_status_set_node(cut_service_status *service_status, const cut_node *node,
                                 const cut_watermark *watermark, int64_t records);

typedef struct {
    cut_view *view; /* The caller releases it. */
    int64_t watermark_us;
    bool is_ready;
    int64_t age_us; /* As in cut_freshness. */
} cut_current_view;

cut_current_view cut_take_current_view(cut_service_status *service_status);
/* That of its own store alone, for one who may not hold a view of it. */
int64_t cut_service_status_age(cut_service_status *service_status);
static inline cut_freshness cut_current_view_freshness(cut_current_view current) {
    return (cut_freshness){current.watermark_us, current.age_us};
}
/* Its view then has no rows, and requests go to the shards' owners. */
static inline bool cut_service_status_is_of_group(const cut_service_status *service_status) {
    return service_status->plan->group.uri && service_status->frontend == service_status;
}
/* The current view, which the caller releases; or CUT_IO if it is not fresh enough. Either way it
 * fills in *outcome. */
cut_status cut_take_fresh_view(cut_service_status *service_status, cut_freshness_need need,
                               cut_answer_outcome *outcome, cut_view **out, cut_error *err);
/* Lends a cache for lookups in one of its views. Return it before releasing the view. */
cut_lookup_cache cut_service_status_take_cache(cut_service_status *service_status,
                                               const cut_view *view);
void cut_service_status_return_cache(cut_service_status *service_status, cut_lookup_cache cache);

/* Logs and shows what holds a thread up or, with NULL, that nothing does. Only that thread calls
 * it. */
void cut_service_status_set_trouble(cut_service_status *service_status, cut_health *health,
                                    const char *trouble);
/* The same, but for another process's thread, which has logged it. The lock is held. */
void cut_health_show(cut_health *health, const char *trouble);
/* Ends the service. The first failure is the one that it reports. */
void cut_service_status_fail(cut_service_status *service_status, cut_status status,
                             const cut_error *err);
cut_status cut_service_status_failure(cut_service_status *service_status, cut_error *err);

#endif
