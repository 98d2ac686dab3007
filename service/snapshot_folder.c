#include "service/snapshot_folder.h"

#include "base/json.h"
#include "base/timestamp.h"
#include "engine/output/folder.h"
#include "engine/query/manifest.h"

typedef struct {
    const cut_snapshot_order *order;
    cut_snapshot_written *written;
    cut_arena arena;
} writing;

static void describe_order(const cut_snapshot_order *order, json_t *manifest) {
    cut_snapshot_request *request = cut_request_of_order(order);
    json_object_update_new(manifest, cut_manifest_of_request(request));
    json_object_set_new(manifest, "watermark", cut_json_time(order->watermark_us));
    json_object_del(manifest, "complete_until"); /* That is the watermark. */
    cut_snapshot_request_free(request);
}

static cut_status write_rows(writing *at, const cut_address *folder, bool skips_failures,
                             json_t *manifest, cut_error *err) {
    const cut_snapshot_order *order = at->order;
    cut_snapshot_written *written = at->written;
    const char *format = cut_store_plan(order->view->store)->snapshots.format;
    const char *file = cut_arena_printf(&at->arena, "rows.%s", format);
    cut_result *result = NULL;
    cut_status status = skips_failures
                            ? cut_open_computable_rows(order, &written->skipped, &result, err)
                            : cut_snapshot_open(cut_request_of_order(order), NULL, &result, err);
    json_object_set_new(manifest, "skipped", json_integer(written->skipped.count));
    if (written->skipped.count > 0)
        json_object_set(manifest, "skipped_entities", written->skipped.named);
    result->manifest = cut_manifest_text(json_incref(manifest));
    if (status == CUT_OK)
        status = cut_folder_add(folder, file, result, format, order->observer, &written->rows, err);
    free(result->manifest);
    result->free(result);
    if (status == CUT_OK)
        json_object_update_new(
            manifest, json_pack("{s:s,s:I}", "file", file, "rows", (json_int_t)written->rows));
    return status;
}

/* A value that cannot be computed would fail at every attempt, and hold up all later snapshots. */
static cut_status fill_folder(void *context, const cut_address *folder, json_t *manifest,
                              cut_error *err) {
    writing *at = context;
    describe_order(at->order, manifest);
    cut_status status = write_rows(at, folder, false, manifest, err);
    return status == CUT_BAD_DATA ? write_rows(at, folder, true, manifest, err) : status;
}

/* 20250131T120000Z: some file systems and tools take no colon. */
static const char *name_of(int64_t cut_us, cut_arena *arena) {
    cut_time_text time = cut_time_text_of(cut_us);
    char *name = cut_arena_zeroed(arena, sizeof time.text);
    for (size_t from = 0, to = 0; time.text[from]; from++) {
        if (!strchr("-:", time.text[from])) name[to++] = time.text[from];
    }
    return name;
}

cut_status cut_snapshot_folder_write(const cut_snapshot_order *order, cut_snapshot_written *out,
                                     cut_error *err) {
    *out = (cut_snapshot_written){.skipped.named = json_array()};
    writing at = {.order = order, .written = out};
    cut_address kind =
        cut_address_within(order->folder, order->labels ? "labelled" : "features", &at.arena);
    cut_address folder = cut_address_within(&kind, name_of(order->cut_us, &at.arena), &at.arena);
    cut_error_set(&out->path, "%s", folder.shown);
    cut_status status =
        cut_folder_write(&folder, fill_folder, &at, order->observer, &out->is_new, err);
    cut_arena_free(&at.arena);
    return status;
}
