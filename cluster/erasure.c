#include "cluster/erasure.h"

#include "base/log.h"
#include "cluster/erasure_entry.h"
#include "cluster/group_log.h"
#include "cluster/report.h"
#include "cluster/shard_reach.h"
#include "engine/load/forget.h"
#include "engine/served/erasure.h"

#include <unistd.h>

enum { LOOK_EVERY_US = 50000 };

static cut_status append_order(const cut_worker *worker, const cut_shard_map *map, cut_bytes order,
                               const cut_observer *observer, cut_erasure *what, int64_t *offset,
                               cut_error *err) {
    const cut_plan *plan = worker->group.plan;
    cut_slice **reach = cut_reach_new(plan);
    cut_buffer entry = {0};
    cut_status status = cut_ask_for_reach(map, order, reach, observer, err);
    if (status == CUT_IO) cut_error_prefix(err, "nothing was erased");
    cut_wire_add(&entry, CUT_ENTRY_ERASURE);
    cut_wire_add_bytes(&entry, order.bytes, order.size);
    cut_wire_add_reach(&entry, plan, reach);
    if (status == CUT_OK)
        status = cut_journal_append(worker->journal, cut_bytes_of(&entry), offset, err);
    what->parent_keys = cut_slice_copy(reach[0]);
    cut_buffer_free(&entry);
    cut_reach_free(plan, reach);
    return status;
}

static bool have_workers_applied(const cut_worker *worker, int64_t offset) {
    json_t *heard = cut_heartbeats_heard(worker->heartbeats);
    const char *url = NULL;
    json_t *heartbeat = NULL;
    bool have_all = json_object_get(heard, worker->url) != NULL;
    json_object_foreach(heard, url, heartbeat) have_all &=
        cut_report_time(heartbeat, "journal") > offset;
    json_decref(heard);
    return have_all;
}

static cut_status check_checkpoints(const cut_worker *worker, int64_t offset, bool *are_past,
                                    cut_error *err) {
    json_t *reports = cut_shard_registry_reports(worker->registry);
    cut_status status = CUT_OK;
    *are_past = true;
    for (size_t shard = 0; shard < json_array_size(reports); shard++) {
        const json_t *report = json_array_get(reports, shard);
        if (cut_report_time(report, "checkpointed") > offset) continue;
        *are_past = false;
        if (cut_report_is_ready(report) && *cut_report_text(report, "checkpoints"))
            status = CUT_FAIL(err, CUT_IO,
                              "a checkpoint still has the rows: %s. The workers finish the erasure "
                              "once that is mended",
                              cut_report_text(report, "checkpoints"));
    }
    json_decref(reports);
    return status;
}

static cut_status wait_until_erased(const cut_worker *worker, int64_t offset,
                                    const cut_observer *observer, cut_error *err) {
    cut_journal_await(worker->journal, offset, 0);
    for (;; usleep(LOOK_EVERY_US)) {
        bool are_past = false;
        cut_status status = check_checkpoints(worker, offset, &are_past, err);
        if (status != CUT_OK || (are_past && have_workers_applied(worker, offset))) return status;
        if (cut_progress(observer, "erasing", 0, -1, err) != CUT_OK)
            return CUT_FAIL(err, CUT_IO,
                            "this worker is stopping, and the others go on with the erasure; run "
                            "the command again to wait for it");
    }
}

/* False if a store was restarted meanwhile, and so no longer knows its counts. */
static bool add_up_outcomes(const cut_worker *worker, int64_t offset, cut_erasure *total) {
    const cut_plan *plan = worker->group.plan;
    total->erased_rows = cut_alloc(plan->nodes.count, sizeof(int64_t));
    for (size_t i = 0; i < plan->nodes.count; i++) total->erased_rows[i] = CUT_ROWS_KEPT;
    bool has_all = true;
    for (uint32_t store = 0; store < worker->group.shards + cut_worker_checkpoints_copied(worker);
         store++) {
        json_t *manifest = cut_worker_manifest(worker, store);
        has_all &=
            cut_erasure_add_outcome(plan, json_object_get(manifest, "erasures"), offset, total);
        json_decref(manifest);
    }
    return has_all;
}

/* Every running worker has done this already. One that failed, or has another folder, has not told.
 */
static cut_status erase_from_log(const cut_worker *worker, int64_t offset, cut_erasure *what,
                                 cut_buffer *report, cut_error *err) {
    const cut_plan *plan = worker->group.plan;
    if (!plan->log.folder || what->kind != CUT_ERASE_ENTITIES) return CUT_OK;
    cut_status status =
        cut_erase_from_group_log((cut_group_erasure){plan, what, offset}, report, err);
    if (status != CUT_OK) return status;
    status = cut_check_log_is_shared(worker, err);
    if (status != CUT_OK)
        cut_error_prefix(
            err, "the stores' rows are erased, but perhaps not all in the log of served rows");
    return status;
}

static cut_status report_outcome(const cut_worker *worker, int64_t offset, cut_erasure *what,
                                 cut_buffer *report, cut_error *err) {
    bool has_counts = add_up_outcomes(worker, offset, what);
    if (has_counts) {
        cut_erasure_describe(worker->group.plan, what, report);
    } else {
        cut_buffer_add_text(report,
                            "erased; a shard moved meanwhile, so the counts are not known\n");
    }
    cut_status status = erase_from_log(worker, offset, what, report, err);
    if (status != CUT_OK) return status;
    if (has_counts && cut_forget_check_outcome(what, err) != CUT_OK) return CUT_BAD_DATA;
    what->kind == CUT_ERASE_ENTITIES
        ? cut_log(CUT_LOG_INFO, "forgotten", NULL, "%zu erased", what->entities->key_count)
        : cut_log(CUT_LOG_INFO, "rejects_cleared", NULL, "the quarantine is empty");
    return CUT_OK;
}

cut_status cut_erase_from_group(const cut_worker *worker, cut_bytes order,
                                const cut_observer *observer, cut_buffer *report, cut_error *err) {
    cut_view *view = cut_take_current_view(worker->frontend).view;
    if (!view)
        return CUT_FAIL(err, CUT_IO, "the worker has not reached its group yet; try again shortly");
    cut_erasure what;
    int64_t offset = 0;
    cut_status status = cut_forget_read_order(worker->group.plan, order, &what, err);
    if (status == CUT_OK)
        status = append_order(worker, cut_shard_map_of(view), order, observer, &what, &offset, err);
    cut_view_release(view);
    if (status == CUT_OK) status = wait_until_erased(worker, offset, observer, err);
    if (status == CUT_OK) status = report_outcome(worker, offset, &what, report, err);
    cut_erasure_free(&what);
    return status;
}

static cut_status read_answer(const char *url, cut_bytes answer, cut_buffer *report,
                              cut_error *err) {
    for (cut_wire wire = {.rest = answer};;) {
        uint64_t kind = cut_wire_number(&wire);
        cut_bytes frame = cut_wire_bytes(&wire);
        if (wire.damaged) return cut_frames_are_cut_short(url, err);
        if (kind == CUT_FRAME_END) return cut_frame_outcome(frame, err);
        if (kind == CUT_FRAME_BYTES) cut_buffer_add(report, frame.bytes, frame.size);
    }
}

cut_status cut_ask_group_to_erase(const char *url, const char *token_file, const char *ca_file,
                                  cut_bytes order, const cut_observer *observer, cut_buffer *report,
                                  cut_error *err) {
    cut_shard_map *map = NULL;
    cut_status status = cut_shard_map_fetch(url, token_file, ca_file, &map, err);
    if (status != CUT_OK) return status;
    cut_buffer answer = {0};
    status = cut_peers_ask(
        map->peers,
        &(cut_question){map->worker, CUT_ERASURE_PATH, order, observer, .answer = &answer}, err);
    if (status == CUT_OK)
        status = read_answer(map->worker, (cut_bytes){cut_buffer_text(&answer), answer.size},
                             report, err);
    cut_buffer_free(&answer);
    map->remote.free(&map->remote);
    return status;
}
