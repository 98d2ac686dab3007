#include "service/service_status.h"

#include "base/log.h"
#include "base/timestamp.h"

#include <sched.h>

#define RATE_EVERY_US (2 * CUT_SECOND_US)

enum { MOST_IDLE_CACHES = 32 };

const int64_t cut_latency_bounds_us[CUT_LATENCY_BOUNDS] = {
    50,    100,   250,    500,    1000,   2500,    5000,    10000,
    25000, 50000, 100000, 250000, 500000, 1000000, 2500000, 10000000};

void cut_latencies_add(cut_latencies *latencies, int64_t duration_us) {
    size_t bucket = 0;
    while (bucket < CUT_LATENCY_BOUNDS && duration_us > cut_latency_bounds_us[bucket]) bucket++;
    latencies->counts[bucket]++;
    latencies->total_us += duration_us;
}

cut_service_status *cut_service_status_new(const cut_plan *plan, const cut_clock *clock) {
    cut_service_status *service_status = cut_alloc(1, sizeof *service_status);
    *service_status =
        (cut_service_status){.plan = plan,
                             .clock = clock,
                             .frontend = service_status,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .watermark_us = INT64_MIN,
                             .nodes = cut_alloc(plan->nodes.count, sizeof(cut_node_status)),
                             .sink.event = "sink",
                             .snapshots.event = "snapshots",
                             .checkpoints.event = "checkpoints",
                             .sink_cut_us = INT64_MIN};
    CUT_EACH(node, plan->nodes)
        service_status->nodes[(*node)->index].health = (cut_health){"source", (*node)->name, NULL};
    service_status->log_counts = &service_status->own_log_counts;
    return service_status;
}

void cut_service_status_free(cut_service_status *service_status) {
    for (size_t i = 0; i < service_status->plan->nodes.count; i++) {
        free(service_status->nodes[i].health.trouble);
        free(service_status->nodes[i].split_states.items);
    }
    free(service_status->nodes);
    free(service_status->idle_caches.items);
    free(service_status->sink.trouble);
    free(service_status->snapshots.trouble);
    free(service_status->checkpoints.trouble);
    free(service_status);
}

void cut_service_status_inherit(cut_service_status *service_status,
                                const cut_service_status *earlier) {
    for (size_t i = 0; i <= CUT_LATENCY_BOUNDS; i++)
        service_status->commits.counts[i] += earlier->commits.counts[i];
    service_status->commits.total_us += earlier->commits.total_us;
    service_status->sink_rows = earlier->sink_rows;
    service_status->sink_skipped = earlier->sink_skipped;
    service_status->snapshot_count = earlier->snapshot_count;
    service_status->snapshot_skipped = earlier->snapshot_skipped;
}

void cut_service_status_publish(cut_service_status *service_status, cut_view *view) {
    /* The last view is withdrawn once no request is left, and its database is about to close. */
    while (!view && service_status->idle_caches.count > 0)
        cut_lookup_cache_clear(
            &service_status->idle_caches.items[--service_status->idle_caches.count].cache);
    pthread_mutex_lock(&service_status->lock);
    cut_view *old_view = service_status->view;
    service_status->view = view;
    pthread_mutex_unlock(&service_status->lock);
    cut_view_release(old_view);
}

void cut_service_status_set_progress(cut_service_status *service_status, int64_t watermark_us,
                                     bool is_ready, int64_t caught_up_us) {
    pthread_mutex_lock(&service_status->lock);
    service_status->watermark_us = CUT_MAX(service_status->watermark_us, watermark_us);
    service_status->is_ready = is_ready;
    service_status->caught_up_us = caught_up_us;
    pthread_mutex_unlock(&service_status->lock);
}

void cut_service_status_set_node(cut_service_status *service_status, const cut_node *node,
                                 const cut_watermark *watermark, int64_t records) {
    cut_node_status *shown = &service_status->nodes[node->index];
    int64_t now_us = cut_clock_steady(service_status->clock);
    pthread_mutex_lock(&service_status->lock);
    shown->split_states.count = 0;
    CUT_EACH(split_state, watermark->split_states) CUT_PUSH(shown->split_states, *split_state);
    if (now_us - shown->counted_us >= RATE_EVERY_US) {
        if (shown->counted_us > 0)
            shown->rate = (double)(records - shown->counted_records) * 1e6 /
                          (double)(now_us - shown->counted_us);
        shown->counted_records = records;
        shown->counted_us = now_us;
    }
    pthread_mutex_unlock(&service_status->lock);
}

/* The lock is held. */
static int64_t age_of(const cut_service_status *service_status) {
    if (!service_status->is_ready) return CUT_NOT_CAUGHT_UP;
    return CUT_MAX(cut_clock_steady(service_status->clock) - service_status->caught_up_us, 0);
}

int64_t cut_service_status_age(cut_service_status *service_status) {
    pthread_mutex_lock(&service_status->lock);
    int64_t age_us = age_of(service_status);
    pthread_mutex_unlock(&service_status->lock);
    return age_us;
}

static cut_current_view take_own_view(cut_service_status *service_status) {
    pthread_mutex_lock(&service_status->lock);
    cut_current_view current = {service_status->view ? cut_view_hold(service_status->view) : NULL,
                                service_status->watermark_us, service_status->is_ready,
                                age_of(service_status)};
    pthread_mutex_unlock(&service_status->lock);
    return current;
}

cut_current_view cut_take_current_view(cut_service_status *service_status) {
    cut_current_view current = take_own_view(service_status);
    if (!service_status->copied || !current.view) return current;
    cut_current_view copied = take_own_view(service_status->copied);
    /* The copied nodes are all of an event graph, so they answer for any of the group's entities.
     */
    const cut_slice *slice = cut_plan_has_events(service_status->plan)
                                 ? service_status->copied->slice
                                 : cut_store_slice(current.view->store);
    return (cut_current_view){cut_view_join(current.view, copied.view, slice),
                              CUT_MIN(current.watermark_us, copied.watermark_us), current.is_ready,
                              CUT_MAX(current.age_us, copied.age_us)};
}

cut_status cut_take_fresh_view(cut_service_status *service_status, cut_freshness_need need,
                               cut_answer_outcome *outcome, cut_view **out, cut_error *err) {
    cut_current_view current = cut_take_current_view(service_status);
    /* In a group, each owner judges its own shard, and tells how fresh that is. */
    bool asks_owners = cut_service_status_is_of_group(service_status);
    outcome->freshness =
        asks_owners ? CUT_FRESHNESS_OF_NOTHING : cut_current_view_freshness(current);
    cut_status status = current.view ? cut_freshness_check(outcome->freshness, need, err)
                                     : CUT_FAIL(err, CUT_IO, CUT_NOT_OPEN_YET);
    outcome->is_unavailable = status != CUT_OK;
    if (status != CUT_OK) cut_view_release(current.view);
    *out = status == CUT_OK ? current.view : NULL;
    return status;
}

/* One that this core used last is still in its processor's cache. */
static cut_lookup_cache take_idle_cache(cut_service_status *service_status, int core) {
    cut_idle_cache *idle = service_status->idle_caches.items;
    size_t last = --service_status->idle_caches.count;
    size_t chosen = last;
    while (chosen > 0 && idle[chosen].core != core) chosen--;
    if (idle[chosen].core != core) chosen = last;
    cut_lookup_cache cache = idle[chosen].cache;
    idle[chosen] = idle[last];
    return cache;
}

cut_lookup_cache cut_service_status_take_cache(cut_service_status *service_status,
                                               const cut_view *view) {
    cut_lookup_cache cache = {0};
    pthread_mutex_lock(&service_status->lock);
    if (service_status->idle_caches.count > 0)
        cache = take_idle_cache(service_status, sched_getcpu());
    pthread_mutex_unlock(&service_status->lock);
    cut_lookup_cache_move(&cache, view->store);
    return cache;
}

void cut_service_status_return_cache(cut_service_status *service_status, cut_lookup_cache cache) {
    pthread_mutex_lock(&service_status->lock);
    bool is_kept = service_status->idle_caches.count < MOST_IDLE_CACHES;
    if (is_kept) CUT_PUSH(service_status->idle_caches, (cut_idle_cache){cache, sched_getcpu()});
    pthread_mutex_unlock(&service_status->lock);
    if (!is_kept) cut_lookup_cache_clear(&cache);
}

void cut_health_show(cut_health *health, const char *trouble) {
    free(health->trouble);
    health->trouble = trouble ? cut_copy_text(trouble) : NULL;
}

void cut_service_status_set_trouble(cut_service_status *service_status, cut_health *health,
                                    const char *trouble) {
    if (!trouble && !health->trouble) return;
    cut_error event;
    cut_error_set(&event, "%s_%s", health->event, trouble ? "stalled" : "recovered");
    cut_log(trouble ? CUT_LOG_ERROR : CUT_LOG_INFO, event.message, health->node, "%s%s",
            service_status->label, trouble ? trouble : "it works again");
    pthread_mutex_lock(&service_status->lock);
    cut_health_show(health, trouble);
    pthread_mutex_unlock(&service_status->lock);
}

void cut_service_status_fail(cut_service_status *service_status, cut_status status,
                             const cut_error *err) {
    if (service_status->frontend != service_status)
        cut_service_status_fail(service_status->frontend, status, err);
    pthread_mutex_lock(&service_status->lock);
    if (service_status->failure == CUT_OK) {
        service_status->failure = status;
        service_status->failure_message = *err;
    }
    pthread_mutex_unlock(&service_status->lock);
}

cut_status cut_service_status_failure(cut_service_status *service_status, cut_error *err) {
    pthread_mutex_lock(&service_status->lock);
    cut_status status = service_status->failure;
    if (status != CUT_OK) *err = service_status->failure_message;
    pthread_mutex_unlock(&service_status->lock);
    return status;
}
