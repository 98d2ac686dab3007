#include "service/schedule.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "engine/output/connector.h"
#include "engine/output/folder.h"
#include "engine/output/guard.h"
#include "service/bookmark.h"
#include "service/snapshot_folder.h"

#define LOOK_EVERY_US (CUT_SECOND_US / 5)

/* If its rows are gone for good, the later snapshots should not wait for it. */
static bool is_beyond_retention(const cut_snapshot_order *order) {
    const cut_store *store = order->view->store;
    cut_evaluator *evaluator = cut_evaluator_new(store, cut_store_plan(store), NULL,
                                                 (cut_audience){.labels = order->labels});
    cut_error reason;
    bool is_beyond = cut_evaluator_check_cut(evaluator, order->cut_us, &reason) != CUT_OK;
    if (is_beyond) cut_log(CUT_LOG_ERROR, "snapshot_skipped", NULL, "%s", reason.message);
    cut_evaluator_free(evaluator);
    return is_beyond;
}

static void report_snapshot(cut_board *board, const cut_snapshot_written *written) {
    const cut_skipped_entities *skipped = &written->skipped;
    for (size_t i = 0; i < json_array_size(skipped->named); i++) {
        const json_t *entity = json_array_get(skipped->named, i);
        const json_t *key = json_object_get(entity, "key");
        cut_log(CUT_LOG_ERROR, "snapshot_incomplete", NULL, "%s lacks the rows of %s: %s",
                written->path.message,
                cut_quote((cut_bytes){json_string_value(key), json_string_length(key)}).text,
                json_string_value(json_object_get(entity, "reason")));
    }
    board->snapshot_skipped += skipped->count;
    board->snapshot_count++;
    cut_error lack = {0};
    if (skipped->count > 0) cut_error_set(&lack, "; entities left out: %ld", (long)skipped->count);
    cut_log(CUT_LOG_INFO, "snapshot_written", NULL, "%s has %ld rows%s", written->path.message,
            (long)written->rows, lack.message);
}

static cut_status write_snapshot(cut_duty *duty, const cut_snapshot_order *order, cut_error *err) {
    if (is_beyond_retention(order)) return CUT_OK;
    cut_snapshot_written written;
    cut_status status = cut_snapshot_folder_write(order, &written, err);
    if (status == CUT_OK && written.is_new) report_snapshot(duty->board, &written);
    json_decref(written.skipped.named);
    return status;
}

/* Writes the next snapshot of each kind that is due. */
static cut_status write_due(cut_duty *duty, const cut_address *folder, const cut_edition *edition,
                            cut_bookmark *mark, bool *has_written, cut_error *err) {
    const cut_plan *plan = duty->board->plan;
    /* A group computes nothing while one of its shards is moving. */
    if (edition->view->roster && !edition->is_ready) return CUT_OK;
    if (mark->done_us[CUT_FEATURES] == INT64_MIN) {
        if (!edition->is_ready || edition->watermark_us == INT64_MIN) return CUT_OK;
        mark->done_us[CUT_FEATURES] = mark->done_us[CUT_LABELLED] = edition->watermark_us - 1;
        cut_status status = cut_bookmark_save(duty->desk, mark, err);
        if (status == CUT_OK)
            cut_log(CUT_LOG_INFO, "snapshots_scheduled", NULL, "the first cut is %s",
                    cut_time_text_of(cut_bookmark_oldest_cut(plan, mark)).text);
        return status;
    }
    cut_observer quiet = {duty->observer.context, NULL, duty->observer.progress};
    cut_status status = CUT_OK;
    for (int kind = 0; status == CUT_OK && kind < cut_schedule_kinds(plan); kind++) {
        cut_snapshot_order order = {
            .folder = folder,
            .view = edition->view,
            .cut_us = cut_schedule_next_cut(&plan->snapshots, mark->done_us[kind]),
            .labels = kind == CUT_LABELLED,
            .watermark_us = edition->watermark_us,
            .observer = &quiet};
        if (edition->watermark_us <= order.cut_us + (order.labels ? plan->label_period.us : 0))
            continue;
        status = write_snapshot(duty, &order, err);
        mark->done_us[kind] = order.cut_us;
        if (status == CUT_OK) status = cut_bookmark_save(duty->desk, mark, err);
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

static cut_status attempt(cut_duty *duty, cut_error *err) {
    cut_arena arena = {0};
    cut_address folder;
    cut_bookmark mark;
    cut_status status = find_folder(duty->board->plan, &arena, &folder, err);
    if (status == CUT_OK) status = cut_bookmark_read(duty->desk->writer, &mark, err);
    for (bool has_written = true;
         status == CUT_OK && cut_thread_nap(&duty->thread, has_written ? 0 : LOOK_EVERY_US);) {
        cut_edition edition = cut_board_edition(duty->board->front);
        has_written = false;
        status = write_due(duty, &folder, &edition, &mark, &has_written, err);
        cut_view_release(edition.view);
        if (status == CUT_OK) cut_duty_succeeds(duty);
    }
    cut_arena_free(&arena);
    return status;
}

cut_status cut_schedule_start(cut_duty *duty, cut_desk *desk, cut_error *err) {
    *duty = (cut_duty){.attempt = attempt,
                       .can_wait = true,
                       .board = desk->board,
                       .desk = desk,
                       .health = &desk->board->snapshots};
    return cut_duty_start(duty, err);
}
