#include "cluster/member.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cluster/erasure.h"
#include "cluster/report.h"
#include "cluster/roster.h"
#include "cluster/routes.h"
#include "cluster/topics.h"
#include "service/front.h"
#include "service/http/listener.h"
#include "service/orders.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define CHORES_EVERY_US (CUT_SECOND_US / 10)

typedef struct {
    cut_site site;
    cut_front front;
    cut_host host;
    cut_peers *peers;
    cut_membership *membership;
    cut_station copied;
    cut_arena arena;
} member;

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

static cut_status find_url(member *self, const char *advertised, bool has_tls, cut_error *err) {
    const char *address = advertised ? advertised : cut_http_address(self->front.server);
    const char *port = strrchr(address, ':');
    if (!port || port == address || !port[1] || port[1 + strspn(port + 1, "0123456789")] ||
        strpbrk(address, "/@?# ") || !cut_bytes_are_utf8(cut_bytes_of_text(address)))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "--advertise: %s is not an address; write HOST:PORT",
                        cut_quote(cut_bytes_of_text(address)).text);
    char host[HOST_NAME_MAX + 1] = "";
    bool is_any = strncmp(address, "0.0.0.0:", strlen("0.0.0.0:")) == 0 ||
                  strncmp(address, "[::]:", strlen("[::]:")) == 0;
    if (is_any) gethostname(host, sizeof host - 1);
    self->site.url = cut_arena_printf(&self->arena, "%s://%s%s", has_tls ? "https" : "http", host,
                                      is_any ? port : address);
    cut_log(CUT_LOG_INFO, "advertised", NULL, "%s", self->site.url);
    if (cut_host_is_loopback(address))
        cut_log(CUT_LOG_WARNING, "loopback", NULL,
                "only workers on this machine can reach this one; for others, add --listen "
                "0.0.0.0:PORT");
    return CUT_OK;
}

/* Kafka or the checkpoints may be out of reach for a while. */
static cut_status keep_trying(member *self, cut_status (*step)(member *self, cut_error *err),
                              cut_error *err) {
    cut_status status = step(self, err);
    while (status == CUT_IO) {
        cut_log(CUT_LOG_ERROR, "group_stalled", NULL, "%s", err->message);
        sleep(1);
        status = cut_front_tend(&self->front, err);
        if (status != CUT_OK) break;
        status = step(self, err);
    }
    return status;
}

static cut_status open_directory(member *self, cut_error *err) {
    cut_site *site = &self->site;
    cut_status status = cut_group_make_topics(&site->group, site->consumer, err);
    if (status == CUT_IO) rd_kafka_poll(site->consumer, 0); /* It logs a login that was refused. */
    return status == CUT_OK ? cut_directory_open(&site->group, site->timeout_us,
                                                 &self->front.observer, &site->directory, err)
                            : status;
}

static cut_status check_plan(const member *self, cut_error *err) {
    json_t *reports = cut_directory_reports(self->site.directory);
    cut_status status = cut_reports_check_plan(reports, self->site.group.plan, err);
    json_decref(reports);
    return status;
}

static cut_status open_copied(member *self, cut_error *err) {
    cut_site *site = &self->site;
    cut_status status = cut_site_open_store(site, site->group.shards, &self->copied, site->copied,
                                            &self->front.observer, err);
    if (status == CUT_OK) return CUT_OK;
    cut_station_stop(&self->copied, status, err);
    cut_station_close(&self->copied);
    return status;
}

static void show_group(member *self) {
    const cut_plan *plan = self->site.group.plan;
    json_t *reports = cut_directory_reports(self->site.directory);
    cut_board_publish(self->front.board,
                      cut_roster_view(plan, reports, self->peers, &self->site.limits.reading));
    cut_reports_show(reports, self->front.board);
    /* A shard that is restored looks back as far as the sink had got in its checkpoint. */
    int64_t sink_cut_us = cut_reports_earliest(reports, "checkpoint_sink_cut");
    if (plan->sink.uri && self->copied.desk.writer && sink_cut_us != INT64_MIN)
        cut_desk_keep_cuts_from(&self->copied.desk, CUT_NOTE_SINK, sink_cut_us);
    cut_holdings_clear_out(self->host.holdings, reports);
    json_decref(reports);
}

/* It would else take shards from workers that can answer for them. */
static cut_status join_if_caught_up(member *self, cut_error *err) {
    if (self->host.has_joined || !self->copied.desk.is_ready) return CUT_OK;
    self->host.has_joined = true;
    cut_log(CUT_LOG_INFO, "joining", NULL, "the group %s", self->site.group.uri.path);
    return cut_membership_join(self->membership, cut_holdings_keeper(self->host.holdings), err);
}

/* The store of the copied nodes is no entity's, so an order to forget one is told the right store.
 */
static cut_status erase_copied(void *context, const cut_erasure *what, cut_buffer *report,
                               cut_error *err) {
    member *self = context;
    const cut_group *group = &self->site.group;
    cut_status status = cut_erasure_check_store(group, group->shards, what, err);
    return status == CUT_OK ? cut_desk_forget(&self->copied.desk, what, report, err) : status;
}

static cut_status serve(member *self, cut_error *err) {
    cut_status status = CUT_OK;
    for (int64_t chores_due_us = 0; status == CUT_OK;) {
        status = cut_desk_commit_in_time(&self->copied.desk, err);
        if (status != CUT_OK || cut_steady_us() < chores_due_us) continue;
        chores_due_us = cut_steady_us() + CHORES_EVERY_US;
        show_group(self);
        cut_take_order(&self->copied.desk, erase_copied, self);
        status = cut_site_tend_store(&self->site, &self->copied, err);
        if (status == CUT_OK) status = join_if_caught_up(self, err);
        if (status == CUT_OK) status = cut_membership_check(self->membership, err);
        if (status == CUT_OK) status = cut_front_tend(&self->front, err);
    }
    return status == CUT_CANCELLED ? CUT_OK : status;
}

static cut_status take_part(member *self, cut_error *err) {
    cut_site *site = &self->site;
    cut_status status =
        cut_membership_open(&site->group, &self->front.observer, &self->membership, err);
    if (status != CUT_OK) return status;
    site->consumer = cut_membership_consumer(self->membership);
    site->timeout_us = cut_membership_timeout_us(self->membership);
    status = keep_trying(self, open_directory, err);
    if (status == CUT_OK) status = check_plan(self, err);
    if (status != CUT_OK) return status;
    show_group(self);
    status = keep_trying(self, open_copied, err);
    if (status != CUT_OK) return status;
    cut_front_log_start(&self->front, site->group.folder);
    return serve(self, err);
}

static cut_status run(member *self, const cut_observer *caller, cut_http_settings http,
                      const cut_member_settings *settings, cut_error *err) {
    cut_site *site = &self->site;
    const cut_plan *plan = site->group.plan;
    cut_status status = cut_front_open(&self->front, plan, &http, caller, err);
    site->front = self->front.board;
    site->copied = cut_board_new(plan);
    site->copied->front = site->front;
    if (status == CUT_OK) status = find_url(self, settings->advertised, http.key_file != NULL, err);
    if (status == CUT_OK) {
        cut_peers_add_self(self->peers, site->url, cut_host_answer_lookup, &self->host);
        status = take_part(self, err);
    }
    cut_membership_free(self->membership);
    status = cut_front_close(&self->front, cut_station_stop(&self->copied, status, err), err);
    cut_station_close(&self->copied);
    cut_directory_free(site->directory);
    cut_board_free(site->copied);
    cut_board_publish(site->front, NULL);
    cut_board_free(site->front);
    return status;
}

cut_status cut_member_run(const cut_ingest_request *request, cut_http_settings http,
                          const cut_member_settings *settings, cut_error *err) {
    const cut_plan *plan = request->store.plan;
    member self = {.site = {.memory_bytes = settings->memory_bytes, .stores = 1}};
    cut_site *site = &self.site;
    cut_status status = check_request(request, &http, err);
    if (status == CUT_OK)
        status = cut_service_limits_from_budget(site->memory_bytes, 1, cut_count_sources(plan),
                                                &site->limits, err);
    if (status == CUT_OK) status = cut_group_open(plan, request->store.folder, &site->group, err);
    if (status == CUT_OK)
        status = cut_peers_open(http.token_file, settings->ca_file, http.key_file != NULL,
                                &self.peers, err);
    if (status == CUT_OK) {
        self.host = (cut_host){.plan = plan,
                               .holdings = cut_holdings_new(site),
                               .request_us = (int64_t)site->limits.reading.request_ms * 1000,
                               .most_parts = CUT_MAX(site->limits.writing.threads, 2)};
        http.limits = &site->limits;
        http.more_routes = cut_group_routes;
        http.context = &self.host;
        status = run(&self, request->observer, http, settings, err);
    }
    cut_holdings_free(self.host.holdings);
    cut_peers_free(self.peers);
    cut_arena_free(&site->group.arena);
    cut_arena_free(&self.arena);
    return status;
}
