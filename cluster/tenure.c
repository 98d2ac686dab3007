#include "cluster/tenure.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cluster/erasure.h"
#include "cluster/report.h"
#include "service/orders.h"
#include "service/schedule.h"
#include "service/sink/mark.h"

#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#define LOOK_EVERY_US (CUT_SECOND_US / 50)
#define TEND_EVERY_US (CUT_SECOND_US / 5)

static cut_tenure *tenure_of(cut_duty *duty) { return ((cut_tenure_duty *)duty)->tenure; }

static cut_status start_duty(cut_tenure *self, cut_tenure_duty *duty, cut_health *health,
                             cut_status (*attempt)(cut_duty *duty, cut_error *err),
                             cut_error *err) {
    *duty = (cut_tenure_duty){{.attempt = attempt, .board = self->board, .health = health}, self};
    return cut_duty_start(&duty->duty, err);
}

static bool is_confirmed(const cut_tenure *self) {
    return !self->fence.is_lost &&
           cut_steady_us() - self->herald.confirmed_us < self->site->timeout_us;
}

static bool is_ready(cut_tenure *self) {
    cut_edition edition = cut_board_edition(self->board);
    cut_view_release(edition.view);
    return edition.is_ready;
}

static cut_status report(cut_tenure *self, cut_error *err) {
    json_t *messages =
        json_pack("{s:o}", CUT_REPORT, cut_report_of_board(self->board, self->site->url));
    cut_bookmark mark;
    if (self->shard == 0 && self->board->plan->snapshots.folder &&
        cut_bookmark_read(self->station.desk.writer, &mark, err) == CUT_OK)
        json_object_set_new(messages, CUT_BOOKMARK, cut_bookmark_json(&mark));
    return cut_herald_publish(&self->herald, messages, err);
}

static cut_status keep_reporting(cut_duty *duty, cut_error *err) {
    cut_tenure *self = tenure_of(duty);
    int64_t every_us =
        CUT_MIN(2000 * (int64_t)self->site->limits.writing.follow_ms, self->site->timeout_us / 4);
    cut_status status = CUT_OK;
    while (status == CUT_OK && !duty->thread.must_stop) {
        bool was_ready = is_ready(self);
        int64_t due_us = cut_steady_us() + every_us;
        status = report(self, err);
        if (status == CUT_OK) cut_duty_succeeds(duty);
        while (
            status == CUT_OK && was_ready == is_ready(self) && cut_steady_us() < due_us &&
            cut_thread_nap(&duty->thread, was_ready ? due_us - cut_steady_us() : LOOK_EVERY_US)) {
        }
    }
    return status;
}

typedef struct {
    cut_herald *herald;
    const char *url, *key;
    int64_t sink_cut_us;
} publication;

static cut_status publish_manifest(void *context, json_t *manifest, cut_error *err) {
    const publication *at = context;
    json_object_update_new(manifest, json_pack("{s:s,s:I}", "worker", at->url, "sink_cut",
                                               (json_int_t)at->sink_cut_us));
    return cut_herald_publish(at->herald, json_pack("{s:O}", at->key, manifest), err);
}

static cut_status checkpoint(cut_tenure *self, uint32_t store, const cut_observer *observer,
                             cut_error *err) {
    publication publication = {&self->herald, self->site->url,
                               store == self->shard ? CUT_CHECKPOINT : CUT_COPIED_CHECKPOINT, 0};
    cut_arena arena = {0};
    cut_checkpoint_places places = cut_site_checkpoint_places(self->site, store, observer, &arena);
    places.drops_earlier = store == self->shard && self->has_erased;
    cut_status status = cut_mark_read_cut(self->station.desk.writer, &publication.sink_cut_us, err);
    if (status == CUT_OK)
        status = cut_checkpoint_save(&places, publish_manifest, &publication, err);
    if (status == CUT_OK && places.drops_earlier) self->has_erased = false;
    json_decref((json_t *)places.published);
    cut_arena_free(&arena);
    return status;
}

/* It is done only once a checkpoint has it, or the shard's next owner would bring the rows back. */
static cut_status forget(void *context, const cut_erasure *what, cut_buffer *report,
                         cut_error *err) {
    cut_tenure *self = context;
    const cut_group *group = &self->site->group;
    cut_status status = cut_erasure_check_store(group, self->shard, what, err);
    if (status == CUT_OK) status = cut_desk_forget(&self->station.desk, what, report, err);
    if (status != CUT_OK) return status;
    self->has_erased = true;
    if (checkpoint(self, self->shard, &self->checkpointer.duty.observer, err) == CUT_OK)
        return cut_erasure_check_whole(group, what, err);
    cut_error reason = *err;
    return CUT_FAIL(err, CUT_IO,
                    "the shard's checkpoint still has the rows: %s. Run the command again",
                    reason.message);
}

/* Orders are taken on this thread, so that no older checkpoint is published after theirs. Returns
 * false when it is to stop. */
static bool take_orders_for(cut_tenure *self, int64_t duration_us) {
    int64_t due_us = cut_steady_us() + duration_us;
    cut_thread *thread = &self->checkpointer.duty.thread;
    do {
        cut_take_order(&self->station.desk, forget, self);
    } while (cut_steady_us() < due_us && cut_thread_nap(thread, TEND_EVERY_US));
    return !thread->must_stop;
}

static cut_status keep_checkpointing(cut_duty *duty, cut_error *err) {
    cut_tenure *self = tenure_of(duty);
    const cut_group *group = &self->site->group;
    int64_t every_us = group->plan->group.checkpoint_every_us;
    cut_status status = CUT_OK;
    while (status == CUT_OK && take_orders_for(self, duty->health->trouble ? 0 : every_us)) {
        status = checkpoint(self, self->shard, &duty->observer, err);
        if (status == CUT_OK && self->shard == 0 && cut_group_has_copied_nodes(group))
            status = checkpoint(self, group->shards, &duty->observer, err);
        if (status == CUT_OK) cut_duty_succeeds(duty);
    }
    return status;
}

/* Once the directory shows this, it shows all that earlier owners will ever have published. */
static cut_status claim(cut_tenure *self, cut_error *err) {
    int64_t number = 0;
    CUT_ASSERT(getrandom(&number, sizeof number, 0) == sizeof number);
    json_t *claiming = cut_report_new(self->board->plan, self->site->url, CUT_RESTORING);
    json_object_set_new(claiming, "claim", json_integer(number));
    cut_status status =
        cut_herald_publish(&self->herald, json_pack("{s:o}", CUT_REPORT, claiming), err);
    for (int64_t deadline_us = cut_steady_us() + 30 * CUT_SECOND_US; status == CUT_OK;) {
        json_t *seen = cut_directory_get(self->site->directory, self->shard, CUT_REPORT);
        bool is_seen = cut_report_time(seen, "claim") == number;
        json_decref(seen);
        if (is_seen) break;
        if (!cut_thread_nap(&self->keeper.duty.thread, LOOK_EVERY_US) ||
            cut_steady_us() > deadline_us)
            status = CUT_FAIL(err, CUT_IO, "its claim does not show in the topic %s",
                              self->site->group.topic);
    }
    return status;
}

static cut_status start_duties(cut_tenure *self, cut_error *err) {
    const cut_plan *plan = self->board->plan;
    cut_station *station = &self->station;
    cut_status status = start_duty(self, &self->reporter, &self->reporting, keep_reporting, err);
    if (status == CUT_OK)
        status = start_duty(self, &self->checkpointer, &self->board->checkpoints,
                            keep_checkpointing, err);
    if (status == CUT_OK && plan->sink.uri)
        status = cut_sink_start(&station->sink, &station->desk, &self->fence, err);
    if (status == CUT_OK && plan->snapshots.folder && self->shard == 0)
        status = cut_schedule_start(&station->schedule, &station->desk, err);
    return status;
}

static cut_status serve(cut_tenure *self, cut_error *err) {
    cut_status status = CUT_OK;
    for (int64_t tend_us = 0; status == CUT_OK && !self->keeper.duty.thread.must_stop;) {
        status = cut_desk_commit_in_time(&self->station.desk, err);
        if (status != CUT_OK || cut_steady_us() < tend_us) continue;
        tend_us = cut_steady_us() + TEND_EVERY_US;
        status = cut_site_tend_store(self->site, &self->station, err);
    }
    return status;
}

static bool is_still_owned(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return is_confirmed(context);
}

/* The next owner then has little to read again. If this fails, it only has more. */
static void hand_over(cut_tenure *self) {
    cut_error err;
    cut_status status =
        is_confirmed(self) ? cut_desk_commit(&self->station.desk, &err) : CUT_CANCELLED;
    if (status == CUT_OK)
        status = checkpoint(self, self->shard, &(cut_observer){self, NULL, is_still_owned}, &err);
    if (status != CUT_OK && status != CUT_CANCELLED)
        cut_log(CUT_LOG_WARNING, "checkpoints", NULL, "%s%s", self->board->label, err.message);
}

static void close_to_requests(cut_tenure *self) {
    self->is_open = false;
    while (self->guests > 0) usleep(LOOK_EVERY_US);
}

static cut_status end_work(cut_tenure *self, cut_status status, cut_error *err) {
    cut_thread_stop(&self->checkpointer.duty.thread);
    if (status == CUT_OK) hand_over(self);
    close_to_requests(self);
    cut_thread_stop(&self->reporter.duty.thread);
    status = cut_station_stop(&self->station, status, err);
    cut_station_close(&self->station);
    return status;
}

static cut_status keep(cut_duty *duty, cut_error *err) {
    cut_tenure *self = tenure_of(duty);
    cut_status status = claim(self, err);
    if (status == CUT_OK)
        status = cut_site_open_store(self->site, self->shard, &self->station, self->board,
                                     &duty->observer, err);
    if (status == CUT_OK) {
        cut_duty_succeeds(duty);
        self->is_open = true;
        status = start_duties(self, err);
        if (status == CUT_OK) status = serve(self, err);
        if (status != CUT_OK) cut_board_fail(self->board, status, err);
    }
    return end_work(self, status, err);
}

cut_tenure *cut_tenure_start(const cut_site *site, uint32_t shard) {
    cut_tenure *self = cut_alloc(1, sizeof *self);
    *self = (cut_tenure){.site = site,
                         .shard = shard,
                         .fence = {site->consumer, site->group.topic, (int32_t)shard, false},
                         .herald = {&site->group, &self->fence, .lock = PTHREAD_MUTEX_INITIALIZER},
                         .board = cut_board_new(site->group.plan),
                         .keeping.event = "shard",
                         .reporting.event = "reports"};
    self->board->front = site->front;
    self->board->copied = site->copied;
    (void)snprintf(self->board->label, sizeof self->board->label, "shard %u: ", shard);
    cut_error err;
    cut_status status = start_duty(self, &self->keeper, &self->keeping, keep, &err);
    if (status != CUT_OK) cut_board_fail(self->board, status, &err);
    return self;
}

/* A worker that was frozen has yet to learn that it has lost the shard. But its last report is then
 * long past, too. */
cut_status cut_tenure_enter(cut_tenure *tenure, cut_error *err) {
    tenure->guests++;
    const char *why = !tenure->is_open        ? "is moving"
                      : !is_confirmed(tenure) ? "is on a worker that is out of touch with Kafka"
                                              : NULL;
    if (!why) return CUT_OK;
    tenure->guests--;
    return CUT_FAIL(err, CUT_IO, "shard %u %s; try again shortly", tenure->shard, why);
}

void cut_tenure_leave(cut_tenure *tenure) { tenure->guests--; }

void cut_tenure_tell_to_end(cut_tenure *tenure, bool is_lost) {
    tenure->fence.is_lost = is_lost;
    cut_thread_tell_to_stop(&tenure->keeper.duty.thread);
}

void cut_tenure_wait(cut_tenure *tenure) { cut_thread_stop(&tenure->keeper.duty.thread); }

void cut_tenure_free(cut_tenure *tenure) {
    cut_error ignored; /* The others would notice its silence anyway. */
    if (is_confirmed(tenure))
        cut_herald_publish(
            &tenure->herald,
            json_pack("{s:o}", CUT_REPORT, cut_report_new(tenure->board->plan, NULL, CUT_UNOWNED)),
            &ignored);
    cut_herald_close(&tenure->herald);
    cut_board_free(tenure->board);
    free(tenure->keeping.trouble);
    free(tenure->reporting.trouble);
    free(tenure);
}
