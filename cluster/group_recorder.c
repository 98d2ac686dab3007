#include "cluster/group_recorder.h"

#include "base/timestamp.h"
#include "cluster/recorded_entry.h"
#include "cluster/report.h"
#include "engine/load/stored_copies.h"

enum { PATIENCE_MS = 250 };
#define SHOW_US (5 * CUT_SECOND_US)
/* A worker that has missed two heartbeats is not waited for. */
#define SILENCE_US (CUT_SECOND_US + CUT_SECOND_US / 4)

static bool is_beating(const cut_worker *worker, const char *url) {
    json_t *heard = cut_heartbeats_heard(worker->heartbeats);
    bool is_recent =
        cut_report_time(json_object_get(heard, url), "heard") > cut_steady_us() - SILENCE_US;
    json_decref(heard);
    return is_recent;
}

static void wait_for_worker(const cut_group_recorder *self, const char *url, int64_t offset,
                            int64_t deadline_us) {
    cut_buffer answer = {0};
    bool has_timed_out = true;
    cut_question question = {url,
                             CUT_JOURNAL_PATH,
                             {(const char *)&offset, sizeof offset},
                             &(cut_observer){0},
                             .answer = &answer,
                             .patience_ms = PATIENCE_MS,
                             .has_timed_out = &has_timed_out};
    while (has_timed_out && cut_steady_us() < deadline_us && is_beating(self->host->worker, url))
        cut_peers_ask(self->peers, &question, &(cut_error){0});
    cut_buffer_free(&answer);
}

/* They all read the journal meanwhile, so asking them in turn costs little. */
static void wait_for_workers(const cut_group_recorder *self, int64_t offset) {
    const cut_worker *worker = self->host->worker;
    int64_t deadline_us = cut_steady_us() + SHOW_US;
    cut_journal_await(worker->journal, offset, deadline_us);
    json_t *heard = cut_heartbeats_heard(worker->heartbeats);
    for (void *at = json_object_iter(heard); at; at = json_object_iter_next(heard, at)) {
        if (strcmp(json_object_iter_key(at), worker->url) != 0)
            wait_for_worker(self, json_object_iter_key(at), offset, deadline_us);
    }
    json_decref(heard);
}

static cut_status find_stored_events(cut_held_store *copied, const cut_node *node, int64_t offset,
                                     cut_arena *arena, cut_batch *events, cut_error *err) {
    cut_status status = cut_held_store_enter(copied, err);
    if (status != CUT_OK) return status;
    if (copied->journal_reader.position.next > offset) {
        cut_view *view = cut_take_current_view(copied->service_status).view;
        status = cut_replace_by_stored(view->store, node, events, arena, err);
        cut_view_release(view);
    } else {
        status = CUT_FAIL(err, CUT_IO,
                          "the rows are recorded, but this worker has not stored them yet; send "
                          "them again, since an event counts once");
    }
    cut_held_store_leave(copied);
    return status;
}

static cut_status record(const cut_recorder *recorder, const json_t *objects,
                         const cut_request_rows *rows, cut_arena *arena, cut_batch *out,
                         cut_error *err) {
    const cut_group_recorder *self = (const cut_group_recorder *)recorder;
    const cut_worker *worker = self->host->worker;
    int64_t now_us = cut_clock_now(worker->frontend->clock);
    cut_admitted admitted;
    *out = (cut_batch){0};
    cut_status status = cut_admit_to_record(rows, now_us, arena, &admitted, err);
    if (status != CUT_OK || admitted.records.rows == 0) return status;
    cut_buffer entry = {0};
    int64_t offset = 0;
    cut_recorded_entry_encode(rows->node, objects, now_us, &entry);
    status = cut_journal_append(worker->journal, cut_bytes_of(&entry), &offset, err);
    cut_buffer_free(&entry);
    if (status != CUT_OK) return status;
    wait_for_workers(self, offset);
    *out = admitted.records;
    return rows->node->holds_events
               ? find_stored_events(&self->host->copied, rows->node, offset, arena, out, err)
               : CUT_OK;
}

cut_group_recorder cut_group_recorder_of(cut_host *host, cut_peers *peers) {
    return (cut_group_recorder){{record}, host, peers};
}
