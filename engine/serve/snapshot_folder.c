#include "engine/serve/snapshot_folder.h"

#include "base/timestamp.h"
#include "engine/manifest.h"
#include "engine/store_report.h"
#include "engine/writers/folder.h"

typedef struct {
    const cut_snapshot_order *order;
    int64_t rows;
    cut_arena arena;
} writing;

static cut_status fill_folder(void *context, const cut_address *folder, json_t *manifest,
                              cut_error *err) {
    writing *at = context;
    const cut_snapshot_order *order = at->order;
    const char *format = cut_store_plan(order->view->store)->snapshots.format;
    const char *file = cut_arena_printf(&at->arena, "rows.%s", format);
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    /* A quiet node's own watermark stands still, but the graph's has gone on without it. */
    *request = (cut_snapshot_request){.view = cut_view_hold(order->view),
                                      .audience.labels = order->labels,
                                      .has_complete_until = true,
                                      .complete_until_us = order->watermark_us};
    CUT_PUSH(request->cuts, order->cut_us);
    json_object_update_new(manifest, cut_manifest_of_request(request));
    json_object_set_new(manifest, "watermark", cut_json_time(order->watermark_us));
    json_object_del(manifest, "complete_until"); /* That is the watermark. */
    cut_result *result = NULL;
    cut_status status = cut_snapshot_open(request, NULL, &result, err);
    result->manifest = cut_manifest_text(json_incref(manifest));
    if (status == CUT_OK)
        status = cut_folder_add(folder, file, result, format, order->observer, &at->rows, err);
    free(result->manifest);
    result->free(result);
    json_object_update_new(manifest,
                           json_pack("{s:s,s:I}", "file", file, "rows", (json_int_t)at->rows));
    return status;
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
    writing at = {.order = order};
    cut_address kind =
        cut_address_within(order->folder, order->labels ? "labelled" : "features", &at.arena);
    cut_address folder = cut_address_within(&kind, name_of(order->cut_us, &at.arena), &at.arena);
    cut_error_set(&out->path, "%s", folder.shown);
    cut_status status =
        cut_folder_write(&folder, fill_folder, &at, order->observer, &out->is_new, err);
    out->rows = at.rows;
    cut_arena_free(&at.arena);
    return status;
}
