#include "engine/serve/snapshot_folder.h"

#include "base/file.h"
#include "base/timestamp.h"
#include "engine/store_report.h"

#include <unistd.h>

/* A result that counts another's rows. */
typedef struct {
    cut_result result;
    cut_result *inner;
    const cut_sink *sink;
    _Atomic int64_t rows;
} counted;

static cut_status encode(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    counted *self = context;
    self->rows += (int64_t)rows->rows;
    return self->sink->encode(self->sink->context, rows, out, err);
}

static cut_status write_bytes(void *context, const char *bytes, size_t size, cut_error *err) {
    const cut_sink *sink = ((const counted *)context)->sink;
    return sink->write(sink->context, bytes, size, err);
}

static cut_status run(cut_result *result, const cut_sink *sink, const cut_observer *observer,
                      cut_error *err) {
    counted *self = (counted *)result;
    self->sink = sink;
    return self->inner->run(self->inner, &(cut_sink){self, encode, write_bytes}, observer, err);
}

static cut_status write_rows(const cut_snapshot_order *order, const char *path, int64_t *rows,
                             cut_error *err) {
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    *request = (cut_snapshot_request){.view = cut_view_hold(order->view),
                                      .audience.labels = order->labels};
    CUT_PUSH(request->cuts, order->cut_us);
    counted self = {.result.run = run};
    cut_status status = cut_snapshot_open(request, NULL, &self.inner, err);
    self.result.headings = self.inner->headings;
    if (status == CUT_OK)
        status = cut_result_write(&self.result, path, NULL, NULL, order->observer, err);
    self.inner->free(self.inner);
    *rows = self.rows;
    return status;
}

static cut_status write_manifest(const cut_snapshot_order *order, const char *path,
                                 const char *file, int64_t rows, cut_error *err) {
    const cut_store *store = order->view->store;
    json_t *report = cut_store_report(store);
    json_t *positions = json_object();
    const json_t *nodes = json_object_get(report, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        json_object_set(positions, json_string_value(json_object_get(node, "name")),
                        json_object_get(node, "streams"));
    }
    json_t *manifest =
        json_pack("{s:o,s:b,s:s,s:I,s:s,s:O,s:o,s:o,s:o}", "cut", cut_json_time(order->cut_us),
                  "labels", order->labels, "file", file, "rows", (json_int_t)rows, "plan_digest",
                  cut_store_plan(store)->digest.text, "slice", json_object_get(report, "slice"),
                  "watermark", cut_json_time(order->watermark_us), "written",
                  cut_json_time(cut_now_us()), "positions", positions);
    char *json = json_dumps(manifest, JSON_INDENT(2));
    cut_buffer text = {0};
    cut_buffer_printf(&text, "%s\n", json);
    cut_status status = cut_file_save(path, cut_bytes_of(&text), err);
    cut_buffer_free(&text);
    free(json);
    json_decref(manifest);
    json_decref(report);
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
    cut_arena arena = {0};
    const char *kind =
        cut_arena_printf(&arena, "%s/%s", order->folder, order->labels ? "labelled" : "features");
    const char *partial = cut_arena_printf(&arena, "%s/.partial", kind);
    const char *path = cut_arena_printf(&arena, "%s/%s", kind, name_of(order->cut_us, &arena));
    const char *file =
        cut_arena_printf(&arena, "rows.%s", cut_store_plan(order->view->store)->snapshots.format);
    *out = (cut_snapshot_written){.is_new = access(path, F_OK) != 0};
    cut_error_set(&out->path, "%s", path);
    cut_status status = CUT_OK;
    if (out->is_new) {
        cut_remove_tree(partial);
        status = cut_make_folders(partial, err);
        if (status == CUT_OK)
            status = write_rows(order, cut_arena_printf(&arena, "%s/%s", partial, file), &out->rows,
                                err);
        if (status == CUT_OK)
            status = write_manifest(order, cut_arena_printf(&arena, "%s/manifest.json", partial),
                                    file, out->rows, err);
        if (status == CUT_OK) status = cut_publish_folder(partial, path, err);
        if (status != CUT_OK) cut_remove_tree(partial);
    }
    cut_arena_free(&arena);
    return status;
}
