#include "cluster/run_worker.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cluster/backend.h"
#include "cluster/group_recorder.h"
#include "cluster/orders.h"
#include "cluster/report.h"
#include "cluster/routes.h"
#include "cluster/topics.h"
#include "service/frontend.h"
#include "service/http/listener.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define HEARTBEAT_US (CUT_SECOND_US / 2)
#define LONGEST_WARMING_US (60 * CUT_SECOND_US)

typedef struct {
    cut_worker worker;
    cut_frontend frontend;
    cut_host host;
    cut_peers *peers;
    cut_membership *membership;
    cut_orders orders;
    cut_group_recorder recorder;
    int64_t caught_up_us; /* When its copied nodes first had, by cut_steady_us; or 0. */
    bool must_order_retry;
    cut_arena arena;
} worker_process;

static cut_status check_request(const cut_ingest_request *request, const cut_http_settings *http,
                                cut_error *err) {
    if (request->store.rebuilds || request->keeps_both)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a worker in a group takes no --rebuild or --keep-both; to read the "
                        "sources afresh, give the group a new name");
    return http->token_file
               ? CUT_OK
               : CUT_FAIL(err, CUT_BAD_REQUEST,
                          "workers authenticate to each other; give each the same --token-file");
}

static cut_status find_url(worker_process *self, const char *advertised, bool has_tls,
                           cut_error *err) {
    const char *address = advertised ? advertised : cut_http_address(self->frontend.server);
    const char *port = strrchr(address, ':');
    if (!port || port == address || !port[1] || port[1 + strspn(port + 1, "0123456789")] ||
        strpbrk(address, "/@?# ") || !cut_bytes_are_utf8(cut_bytes_of_text(address)))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "--advertise: %s is not an address; write HOST:PORT",
                        cut_quote(cut_bytes_of_text(address)).text);
    char host[HOST_NAME_MAX + 1] = "";
    bool is_any = strncmp(address, "0.0.0.0:", strlen("0.0.0.0:")) == 0 ||
                  strncmp(address, "[::]:", strlen("[::]:")) == 0;
    if (is_any) gethostname(host, sizeof host - 1);
    self->worker.url = cut_arena_printf(&self->arena, "%s://%s%s", has_tls ? "https" : "http", host,
                                        is_any ? port : address);
    cut_log(CUT_LOG_INFO, "advertised", NULL, "%s", self->worker.url);
    if (cut_host_is_loopback(address))
        cut_log(CUT_LOG_WARNING, "loopback", NULL,
                "only workers on this machine can reach this one; for others, add --listen "
                "0.0.0.0:PORT");
    return CUT_OK;
}

/* Kafka or the checkpoints may be out of reach for a while. */
static cut_status keep_trying(worker_process *self,
                              cut_status (*step)(worker_process *self, cut_error *err),
                              cut_error *err) {
    cut_status status = step(self, err);
    while (status == CUT_IO) {
        cut_log(CUT_LOG_ERROR, "group_stalled", NULL, "%s", err->message);
        sleep(1);
        status = cut_frontend_tend(&self->frontend, err);
        if (status != CUT_OK) break;
        status = step(self, err);
    }
    return status;
}

static cut_status open_registry(worker_process *self, cut_error *err) {
    cut_worker *worker = &self->worker;
    cut_status status = cut_group_make_topics(&worker->group, worker->consumer, err);
    if (status == CUT_IO)
        rd_kafka_poll(worker->consumer, 0); /* It logs a login that was refused. */
    return status == CUT_OK
               ? cut_shard_registry_open(&worker->group, worker->timeout_us,
                                         &self->frontend.observer, &worker->registry, err)
               : status;
}

static cut_status check_shards(const worker_process *self, cut_error *err) {
    json_t *reports = cut_shard_registry_reports(self->worker.registry);
    cut_status status = cut_reports_check(reports, &self->worker.group, err);
    json_decref(reports);
    return status;
}

static cut_status open_copied(worker_process *self, cut_error *err) {
    cut_status status = cut_held_store_open(&self->host.copied, &self->frontend.observer, err);
    return status == CUT_OK ? CUT_OK : cut_held_store_close(&self->host.copied, status, err);
}

/* Returns the shards' reports, which the caller releases. */
static json_t *show_group(worker_process *self) {
    const cut_worker *worker = &self->worker;
    json_t *reports = cut_shard_registry_reports(worker->registry);
    cut_heartbeats_add_standbys(worker->heartbeats, reports);
    cut_service_status_publish(
        worker->frontend,
        cut_cluster_view(cut_shard_map_new(&worker->group, worker->url, reports, self->peers),
                         &worker->limits.reading));
    cut_reports_show(reports, worker->frontend);
    return reports;
}

static bool keeps_standbys(const worker_process *self) {
    return self->caught_up_us > 0 && cut_group_count_standbys(&self->worker.group) > 0;
}

/* It tells of an erasure only once the stores that it no longer runs are rid of the rows too. */
static void tell_others(worker_process *self, const json_t *reports) {
    const cut_worker *worker = &self->worker;
    int64_t applied = cut_journal_applied(worker->journal);
    cut_shard_table_clear_out(self->host.shard_table, reports,
                              cut_journal_reader_saved(worker->copied_reader).last_erasure);
    cut_heartbeats_say(worker->heartbeats,
                       json_pack("{s:I,s:b,s:o}", "journal", (json_int_t)applied, "can_stand_by",
                                 keeps_standbys(self), "standbys",
                                 cut_standbys_describe(self->host.standbys)));
}

static bool has_silent_shard(const json_t *reports) {
    bool has_one = false;
    for (size_t i = 0; i < json_array_size(reports); i++)
        has_one |= strcmp(cut_report_text(json_array_get(reports, i), "state"), CUT_SILENT) == 0;
    return has_one;
}

/* Returns whether it may join. Its standbys are to answer for the shards that then move, and at
 * first every owner seems silent. */
static bool tend_standbys(worker_process *self, const json_t *reports) {
    if (!keeps_standbys(self)) return self->caught_up_us > 0;
    bool are_ready = cut_standbys_tend(self->host.standbys, reports);
    int64_t waited_us = cut_steady_us() - self->caught_up_us;
    if (has_silent_shard(reports) && waited_us < self->worker.timeout_us / 2) return false;
    return are_ready || waited_us > LONGEST_WARMING_US;
}

/* It joins only once it has caught up, or it would take shards from workers that can answer. */
static cut_status join(worker_process *self, cut_error *err) {
    self->worker.frontend->recorder = &self->recorder.recorder;
    self->host.has_joined = true;
    cut_log(CUT_LOG_INFO, "joining", NULL, "the group %s", self->worker.group.uri.path);
    return cut_membership_join(self->membership, cut_shard_table_keeper(self->host.shard_table),
                               err);
}

/* A shard whose owner still has the earlier graph would only find the same records bad. */
static void order_retry_if_due(worker_process *self, const json_t *reports) {
    bool is_due = self->must_order_retry;
    for (size_t i = 0; is_due && i < json_array_size(reports); i++) {
        const json_t *report = json_array_get(reports, i);
        is_due = cut_report_is_ready(report) && strcmp(cut_report_text(report, "plan_digest"),
                                                       self->worker.group.plan->digest.text) == 0;
    }
    if (!is_due) return;
    uint64_t entry = CUT_ENTRY_RETRY;
    cut_error err;
    self->must_order_retry =
        cut_journal_append(self->worker.journal, (cut_bytes){(const char *)&entry, sizeof entry},
                           &(int64_t){0}, &err) != CUT_OK;
    self->must_order_retry ? cut_log(CUT_LOG_WARNING, "group", NULL, "%s", err.message)
                           : cut_log(CUT_LOG_INFO, "retry_ordered", NULL,
                                     "every store is to try its quarantined records again");
}

static cut_status tend(void *context, cut_error *err) {
    worker_process *self = context;
    if (!self->caught_up_us && cut_service_status_age(self->worker.copied) != CUT_NOT_CAUGHT_UP)
        self->caught_up_us = cut_steady_us();
    json_t *reports = show_group(self);
    bool may_join = tend_standbys(self, reports);
    tell_others(self, reports);
    order_retry_if_due(self, reports);
    json_decref(reports);
    cut_status status = may_join && !self->host.has_joined ? join(self, err) : CUT_OK;
    if (status == CUT_OK) status = cut_membership_check(self->membership, err);
    return status == CUT_OK ? cut_frontend_tend(&self->frontend, err) : status;
}

static cut_status open_membership(worker_process *self, cut_error *err) {
    cut_worker *worker = &self->worker;
    cut_status status =
        cut_membership_open(&worker->group, &self->frontend.observer, &self->membership, err);
    worker->consumer = cut_membership_consumer(self->membership);
    if (!worker->timeout_us) worker->timeout_us = cut_membership_timeout_us(self->membership);
    return status;
}

static void leave_group(worker_process *self) {
    self->host.has_joined = false;
    self->caught_up_us = 0;
    cut_membership_free(self->membership);
    self->membership = NULL;
    cut_standbys_end_all(self->host.standbys);
}

/* Before the others hear of this worker, and before it has a view to answer from. */
static cut_status open_log(cut_worker *worker, cut_error *err) {
    cut_served_log *log = cut_served_log_new(
        worker->group.plan, worker->limits.reading.budget_bytes, worker->frontend->log_counts);
    worker->frontend->served_log = log;
    return log ? cut_served_log_join(log, worker->url, worker->timeout_us, err) : CUT_OK;
}

/* Only the copied nodes know which erasures this worker has applied before. */
static cut_status start_log(const cut_worker *worker, cut_error *err) {
    cut_served_log *log = worker->frontend->served_log;
    if (!log) return CUT_OK;
    cut_served_log_require_erasure(log,
                                   cut_journal_reader_saved(worker->copied_reader).last_erasure);
    return cut_served_log_start(log, err);
}

/* Until it is to stop, or its copied nodes are outdated. All its other stores rest on those. */
static cut_status take_part(worker_process *self, cut_error *err) {
    cut_status status = self->membership ? CUT_OK : open_membership(self, err);
    if (status == CUT_OK) status = keep_trying(self, open_copied, err);
    if (status != CUT_OK) return status;
    cut_frontend_log_start(&self->frontend, self->worker.group.folder);
    status = start_log(&self->worker, err);
    if (status == CUT_OK) status = cut_held_store_run(&self->host.copied, tend, self, err);
    leave_group(self);
    return cut_held_store_close(&self->host.copied, status, err);
}

static cut_status reach_group(worker_process *self, cut_error *err) {
    cut_worker *worker = &self->worker;
    cut_status status = open_membership(self, err);
    if (status == CUT_OK) status = open_log(worker, err);
    if (status == CUT_OK) status = keep_trying(self, open_registry, err);
    if (status == CUT_OK) status = check_shards(self, err);
    if (status != CUT_OK) return status;
    cut_standbys_end_all(self->host.standbys);
    cut_heartbeat_setup setup = {&worker->group,
                                 worker->journal,
                                 worker->url,
                                 worker->frontend,
                                 CUT_MIN(HEARTBEAT_US, worker->timeout_us / 4),
                                 worker->timeout_us};
    status = cut_heartbeats_start(&setup, &worker->heartbeats, err);
    if (status == CUT_OK) status = cut_orders_start(&self->orders, worker, err);
    if (status == CUT_OK) json_decref(show_group(self));
    return status;
}

static cut_status serve(worker_process *self, cut_error *err) {
    cut_peers_add_self(self->peers, self->worker.url, cut_host_answer_lookup, &self->host);
    cut_status status = reach_group(self, err);
    if (status != CUT_OK) return status;
    do {
        status = take_part(self, err);
    } while (status == CUT_OK && cut_held_store_is_outdated(&self->host.copied));
    return status;
}

static cut_status run(worker_process *self, const cut_observer *caller, cut_http_settings http,
                      const cut_worker_settings *settings, cut_error *err) {
    cut_worker *worker = &self->worker;
    cut_held_store *copied = &self->host.copied;
    cut_status status = cut_frontend_open(&self->frontend, worker->group.plan, &http, caller, err);
    worker->frontend = self->frontend.service_status;
    cut_held_store_init(copied, worker, worker->group.shards, false);
    worker->copied = copied->service_status;
    worker->copied_reader = &copied->journal_reader;
    if (status == CUT_OK) status = find_url(self, settings->advertised, http.key_file != NULL, err);
    self->host.is_set_up = status == CUT_OK;
    if (status == CUT_OK) status = serve(self, err);
    cut_membership_free(self->membership);
    cut_orders_stop(&self->orders);
    status = cut_frontend_close(&self->frontend, status, err);
    cut_served_log_free(worker->frontend->served_log);
    cut_heartbeats_free(worker->heartbeats);
    cut_shard_registry_free(worker->registry);
    cut_held_store_destroy(copied);
    cut_service_status_publish(worker->frontend, NULL);
    cut_service_status_free(worker->frontend);
    return status;
}

static cut_status take_tokens(void *peers, const cut_tokens *tokens, cut_error *err) {
    return cut_peers_take_tokens(peers, tokens, err);
}

cut_status cut_run_worker(const cut_ingest_request *request, cut_http_settings http,
                          const cut_worker_settings *settings, cut_error *err) {
    const cut_plan *plan = request->store.plan;
    worker_process self = {.worker.memory_bytes = settings->memory_bytes,
                           .must_order_retry = request->retries_rejects};
    cut_worker *worker = &self.worker;
    cut_status status = check_request(request, &http, err);
    if (status == CUT_OK)
        status = cut_service_limits_from_budget(worker->memory_bytes, 1, cut_count_sources(plan),
                                                &worker->limits, err);
    if (status == CUT_OK)
        status =
            cut_group_open(plan, request->store.slice, request->store.folder, &worker->group, err);
    if (status == CUT_OK)
        status = cut_peers_open(http.token_file, settings->ca_file, http.key_file != NULL,
                                &self.peers, err);
    if (status == CUT_OK) {
        self.host = (cut_host){.worker = worker,
                               .shard_table = cut_shard_table_new(worker),
                               .request_us = (int64_t)worker->limits.reading.request_ms * 1000,
                               .most_parts = CUT_MAX(worker->limits.writing.threads, 2)};
        self.host.standbys = cut_standbys_new(worker, self.host.shard_table);
        self.recorder = cut_group_recorder_of(&self.host, self.peers);
        worker->journal = cut_journal_new(&worker->group);
        http.limits = &worker->limits;
        http.more_routes = cut_group_routes;
        http.context = &self.host;
        http.token_taker = (cut_token_taker){self.peers, take_tokens};
        status = run(&self, request->observer, http, settings, err);
    }
    cut_journal_free(worker->journal);
    cut_standbys_free(self.host.standbys);
    cut_shard_table_free(self.host.shard_table);
    cut_peers_free(self.peers);
    cut_arena_free(&worker->group.arena);
    cut_arena_free(&self.arena);
    return status;
}
