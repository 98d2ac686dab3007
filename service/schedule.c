#include "service/schedule.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "engine/output/connector.h"
#include "engine/output/folder.h"
#include "engine/output/guard.h"
#include "service/snapshot_folder.h"

#define LOOK_EVERY_US (CUT_SECOND_US / 5)

static cut_status save_progress(cut_committer *committer, const cut_snapshot_progress *progress,
                                cut_error *err) {
    cut_status status = cut_snapshot_progress_write(committer->writer, progress, err);
    if (status == CUT_OK)
        cut_committer_keep_cuts_from(
            committer, CUT_NOTE_SNAPSHOTS,
            cut_snapshot_progress_oldest_cut(committer->service_status->plan, progress));
    return status;
}

cut_status cut_schedule_follow(cut_committer *committer, const cut_snapshot_progress *other,
                               cut_error *err) {
    cut_snapshot_progress own;
    cut_status status = cut_snapshot_progress_read(committer->writer, &own, err);
    bool is_behind = own.done_us[CUT_FEATURES] < other->done_us[CUT_FEATURES] ||
                     own.done_us[CUT_LABELLED] < other->done_us[CUT_LABELLED];
    return status == CUT_OK && own.signature == other->signature && is_behind
               ? save_progress(committer, other, err)
               : status;
}

/* If its rows are gone for good, the later snapshots should not wait for it. */
static bool is_beyond_retention(const cut_snapshot_order *order) {
    const cut_store *store = order->view->store;
    cut_evaluator *evaluator = cut_evaluator_new(store, cut_store_plan(store), NULL,
                                                 (cut_audience){.labels = order->labels});
    cut_error reason;
    bool is_beyond = cut_evaluator_check_cut(
                         evaluator, cut_schedule_first_date(cut_store_plan(store), order->cut_us),
                         &reason) != CUT_OK;
    if (is_beyond) cut_log(CUT_LOG_ERROR, "snapshot_skipped", NULL, "%s", reason.message);
    cut_evaluator_free(evaluator);
    return is_beyond;
}

static void report_snapshot(cut_service_status *service_status,
                            const cut_snapshot_written *written) {
    const cut_skipped_entities *skipped = &written->skipped;
    for (size_t i = 0; i < json_array_size(skipped->named); i++) {
        const json_t *entity = json_array_get(skipped->named, i);
        const json_t *key = json_object_get(entity, "key");
        cut_log(CUT_LOG_ERROR, "snapshot_incomplete", NULL, "%s lacks the rows of %s: %s",
                written->path.message,
                cut_quote((cut_bytes){json_string_value(key), json_string_length(key)}).text,
                json_string_value(json_object_get(entity, "reason")));
    }
    service_status->snapshot_skipped += skipped->count;
    service_status->snapshot_count++;
    cut_error lack = {0};
    if (skipped->count > 0) cut_error_set(&lack, "; entities left out: %ld", (long)skipped->count);
    cut_log(CUT_LOG_INFO, "snapshot_written", NULL, "%s has %ld rows%s", written->path.message,
            (long)written->rows, lack.message);
}

static cut_status write_snapshot(cut_retrying_task *task, const cut_snapshot_order *order,
                                 cut_error *err) {
    if (is_beyond_retention(order)) return CUT_OK;
    cut_snapshot_written written;
    cut_status status = cut_snapshot_folder_write(order, &written, err);
    if (status == CUT_OK && written.is_new) report_snapshot(task->service_status, &written);
    json_decref(written.skipped.named);
    return status;
}

/* Writes the next snapshot of each kind that is due. */
static cut_status write_due(cut_retrying_task *task, const cut_address *folder,
                            const cut_current_view *current, cut_snapshot_progress *progress,
                            bool *has_written, cut_error *err) {
    const cut_plan *plan = task->service_status->plan;
    /* A group computes nothing while one of its shards is moving. */
    if (plan->group.uri && !current->is_ready) return CUT_OK;
    if (progress->done_us[CUT_FEATURES] == INT64_MIN) {
        if (!current->is_ready || current->watermark_us == INT64_MIN) return CUT_OK;
        progress->done_us[CUT_FEATURES] = progress->done_us[CUT_LABELLED] =
            current->watermark_us - 1;
        cut_status status = save_progress(task->committer, progress, err);
        if (status == CUT_OK)
            cut_log(CUT_LOG_INFO, "snapshots_scheduled", NULL, "the first cut is %s",
                    cut_time_text_of(cut_snapshot_progress_oldest_cut(plan, progress)).text);
        return status;
    }
    cut_observer quiet = {task->observer.context, NULL, task->observer.progress};
    cut_status status = CUT_OK;
    for (int kind = 0; status == CUT_OK && kind < cut_schedule_kinds(plan); kind++) {
        cut_snapshot_order order = {
            .folder = folder,
            .view = current->view,
            .cut_us = cut_schedule_next_cut(&plan->snapshots, progress->done_us[kind]),
            .labels = kind == CUT_LABELLED,
            .watermark_us = current->watermark_us,
            .observer = &quiet};
        if (current->watermark_us <= order.cut_us + (order.labels ? plan->label_period.us : 0))
            continue;
        status = write_snapshot(task, &order, err);
        progress->done_us[kind] = order.cut_us;
        if (status == CUT_OK) status = save_progress(task->committer, progress, err);
        *has_written = true;
    }
    return status;
}

static cut_status parse_folder(const cut_plan *plan, cut_arena *arena, cut_address *out,
                               cut_error *err) {
    cut_status status = cut_folder_address(plan->snapshots.folder, plan->folder, arena, out, err);
    const char *format = status == CUT_OK ? cut_settings_find(&out->uri.options, "format") : NULL;
    if (format && strcmp(format, plan->snapshots.format) != 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "`to` and `format` disagree; give just `format`");
    return status;
}

static cut_status guard_folder(const cut_plan *plan, const cut_address *folder, cut_arena *arena,
                               cut_error *err) {
    cut_output_place place = {*folder, cut_arena_printf(arena, "features/20250101T000000Z/rows.%s",
                                                        plan->snapshots.format)};
    return cut_guard_data(&place, plan, NULL, err);
}

static cut_status find_folder(const cut_plan *plan, cut_arena *arena, cut_address *out,
                              cut_error *err) {
    cut_status status = parse_folder(plan, arena, out, err);
    if (status == CUT_OK) status = guard_folder(plan, out, arena, err);
    if (status == CUT_OK && (out->kind || cut_format_is_columnar(plan->snapshots.format))) {
        cut_address files = *out;
        files.kind = out->kind ? out->kind : plan->snapshots.format;
        status = cut_connector_find(&files, &(cut_connector){0}, err);
    }
    if (status != CUT_OK) {
        cut_error_prefix(err, "%s:%d: snapshots", plan->path, plan->snapshots.line);
        return status;
    }
    return out->kind ? CUT_OK : cut_make_folders(out->uri.path, err);
}

cut_status cut_schedule_check(const cut_plan *plan, cut_error *err) {
    cut_arena arena = {0};
    cut_address folder;
    cut_status status = find_folder(plan, &arena, &folder, err);
    cut_arena_free(&arena);
    return status;
}

static cut_status attempt(cut_retrying_task *task, cut_error *err) {
    cut_arena arena = {0};
    cut_address folder;
    cut_snapshot_progress progress;
    cut_status status = find_folder(task->service_status->plan, &arena, &folder, err);
    if (status == CUT_OK)
        status = cut_snapshot_progress_read(task->committer->writer, &progress, err);
    for (bool has_written = true;
         status == CUT_OK && cut_thread_nap(&task->thread, has_written ? 0 : LOOK_EVERY_US);) {
        cut_current_view current = cut_take_current_view(task->service_status->frontend);
        has_written = false;
        status = write_due(task, &folder, &current, &progress, &has_written, err);
        cut_view_release(current.view);
        if (status == CUT_OK) cut_retrying_task_succeeds(task);
    }
    cut_arena_free(&arena);
    return status;
}

cut_status cut_schedule_start(cut_retrying_task *task, cut_committer *committer, cut_error *err) {
    *task = (cut_retrying_task){.attempt = attempt,
                                .can_wait = true,
                                .service_status = committer->service_status,
                                .committer = committer,
                                .health = &committer->service_status->snapshots};
    return cut_retrying_task_start(task, err);
}
