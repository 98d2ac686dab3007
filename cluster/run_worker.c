#include "cluster/run_worker.h"

#include "base/log.h"
#include "cluster/backend.h"
#include "cluster/erasure.h"
#include "cluster/report.h"
#include "cluster/routes.h"
#include "cluster/topics.h"
#include "service/frontend.h"
#include "service/http/listener.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    cut_worker worker;
    cut_frontend frontend;
    cut_host host;
    cut_peers *peers;
    cut_membership *membership;
    cut_store_runner copied;
    cut_arena arena;
} worker_process;

static cut_status check_request(const cut_ingest_request *request, const cut_http_settings *http,
                                cut_error *err) {
    if (request->store.slice || request->store.rebuilds || request->keeps_both ||
        request->retries_rejects)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a worker in a group takes no slice, --rebuild, --keep-both or "
                        "--retry-rejects; to read the "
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

static cut_status check_plan(const worker_process *self, cut_error *err) {
    json_t *reports = cut_shard_registry_reports(self->worker.registry);
    cut_status status = cut_reports_check_plan(reports, self->worker.group.plan, err);
    json_decref(reports);
    return status;
}

static cut_status open_copied(worker_process *self, cut_error *err) {
    cut_worker *worker = &self->worker;
    cut_status status = cut_worker_open_store(worker, worker->group.shards, &self->copied,
                                              worker->copied, &self->frontend.observer, err);
    if (status == CUT_OK) return CUT_OK;
    cut_store_runner_stop(&self->copied, status, err);
    cut_store_runner_close(&self->copied);
    return status;
}

static void show_group(worker_process *self) {
    const cut_plan *plan = self->worker.group.plan;
    json_t *reports = cut_shard_registry_reports(self->worker.registry);
    cut_service_status_publish(self->frontend.service_status,
                               cut_cluster_view(cut_shard_map_new(plan, reports, self->peers),
                                                &self->worker.limits.reading));
    cut_reports_show(reports, self->frontend.service_status);
    /* A shard that is restored looks back as far as the sink had got in its checkpoint. */
    int64_t sink_cut_us = cut_reports_earliest(reports, "checkpoint_sink_cut");
    if (plan->sink.uri && self->copied.committer.writer && sink_cut_us != INT64_MIN)
        cut_committer_keep_cuts_from(&self->copied.committer, CUT_NOTE_SINK, sink_cut_us);
    cut_shard_table_clear_out(self->host.shard_table, reports);
    json_decref(reports);
}

/* It would else take shards from workers that can answer for them. */
static cut_status join_if_caught_up(worker_process *self, cut_error *err) {
    if (self->host.has_joined || !self->copied.committer.is_ready) return CUT_OK;
    self->host.has_joined = true;
    cut_log(CUT_LOG_INFO, "joining", NULL, "the group %s", self->worker.group.uri.path);
    return cut_membership_join(self->membership, cut_shard_table_keeper(self->host.shard_table),
                               err);
}

/* The store of the copied nodes is no entity's, so an order to forget one is told the right store.
 */
static cut_status erase_copied(void *context, cut_erasure *what, cut_buffer *report,
                               cut_error *err) {
    worker_process *self = context;
    const cut_group *group = &self->worker.group;
    cut_status status = cut_erasure_check_store(group, group->shards, what, err);
    return status == CUT_OK ? cut_committer_erase(&self->copied.committer, what, report, err)
                            : status;
}

static cut_status tend(void *context, cut_error *err) {
    worker_process *self = context;
    show_group(self);
    cut_status status = cut_worker_tend_store(&self->worker, &self->copied, err);
    if (status == CUT_OK) status = join_if_caught_up(self, err);
    if (status == CUT_OK) status = cut_membership_check(self->membership, err);
    return status == CUT_OK ? cut_frontend_tend(&self->frontend, err) : status;
}

static cut_status take_part(worker_process *self, cut_error *err) {
    cut_worker *worker = &self->worker;
    cut_status status =
        cut_membership_open(&worker->group, &self->frontend.observer, &self->membership, err);
    if (status != CUT_OK) return status;
    worker->consumer = cut_membership_consumer(self->membership);
    worker->timeout_us = cut_membership_timeout_us(self->membership);
    status = keep_trying(self, open_registry, err);
    if (status == CUT_OK) status = check_plan(self, err);
    if (status != CUT_OK) return status;
    show_group(self);
    status = keep_trying(self, open_copied, err);
    if (status != CUT_OK) return status;
    cut_frontend_log_start(&self->frontend, worker->group.folder);
    return cut_store_runner_run(&self->copied, (cut_runner_hooks){self, tend, erase_copied}, err);
}

static cut_status run(worker_process *self, const cut_observer *caller, cut_http_settings http,
                      const cut_worker_settings *settings, cut_error *err) {
    cut_worker *worker = &self->worker;
    const cut_plan *plan = worker->group.plan;
    cut_status status = cut_frontend_open(&self->frontend, plan, &http, caller, err);
    worker->frontend = self->frontend.service_status;
    worker->copied = cut_service_status_new(plan, worker->frontend->clock);
    worker->copied->frontend = worker->frontend;
    if (status == CUT_OK) status = find_url(self, settings->advertised, http.key_file != NULL, err);
    if (status == CUT_OK) {
        cut_peers_add_self(self->peers, worker->url, cut_host_answer_lookup, &self->host);
        status = take_part(self, err);
    }
    cut_membership_free(self->membership);
    status =
        cut_frontend_close(&self->frontend, cut_store_runner_stop(&self->copied, status, err), err);
    cut_store_runner_close(&self->copied);
    cut_shard_registry_free(worker->registry);
    cut_service_status_free(worker->copied);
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
    worker_process self = {.worker = {.memory_bytes = settings->memory_bytes, .stores = 1}};
    cut_worker *worker = &self.worker;
    cut_status status = check_request(request, &http, err);
    if (status == CUT_OK)
        status = cut_service_limits_from_budget(worker->memory_bytes, 1, cut_count_sources(plan),
                                                &worker->limits, err);
    if (status == CUT_OK) status = cut_group_open(plan, request->store.folder, &worker->group, err);
    if (status == CUT_OK)
        status = cut_peers_open(http.token_file, settings->ca_file, http.key_file != NULL,
                                &self.peers, err);
    if (status == CUT_OK) {
        self.host = (cut_host){.plan = plan,
                               .shard_table = cut_shard_table_new(worker),
                               .request_us = (int64_t)worker->limits.reading.request_ms * 1000,
                               .most_parts = CUT_MAX(worker->limits.writing.threads, 2)};
        http.limits = &worker->limits;
        http.more_routes = cut_group_routes;
        http.context = &self.host;
        http.token_taker = (cut_token_taker){self.peers, take_tokens};
        status = run(&self, request->observer, http, settings, err);
    }
    cut_shard_table_free(self.host.shard_table);
    cut_peers_free(self.peers);
    cut_arena_free(&worker->group.arena);
    cut_arena_free(&self.arena);
    return status;
}
