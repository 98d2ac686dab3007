#include "engine/output/folder.h"

#include "base/partial.h"
#include "engine/output/connector.h"
#include "ingest/connectors/job.h"

#include <libgen.h>
#include <unistd.h>

#define MANIFEST "manifest.json"

cut_status cut_folder_address(const char *written, const char *base, cut_arena *arena,
                              cut_address *out, cut_error *err) {
    const char *path = NULL;
    cut_status status = cut_expand_variables(written, arena, &path, err);
    if (status != CUT_OK) return status;
    if (!strstr(path, "://")) {
        path = cut_path_within(base, path, arena);
        *out = (cut_address){{.scheme = "", .host = "", .path = path}, base, path, NULL};
        return CUT_OK;
    }
    status = cut_address_parse(written, base, arena, out, err);
    if (status == CUT_OK && strcmp(out->uri.scheme, "s3") != 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s must be the path of a folder, or in s3://",
                        out->shown);
    return status;
}

/* A result that counts another's rows. */
typedef struct {
    cut_result result;
    cut_result *inner;
    const cut_row_consumer *consumer;
    _Atomic int64_t rows;
} counted;

static cut_status encode(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    counted *self = context;
    self->rows += (int64_t)rows->rows;
    return self->consumer->encode(self->consumer->context, rows, out, err);
}

static cut_status write_bytes(void *context, cut_buffer *bytes, cut_error *err) {
    const cut_row_consumer *consumer = ((const counted *)context)->consumer;
    return consumer->write(consumer->context, bytes, err);
}

static cut_status run(cut_result *result, const cut_row_consumer *consumer,
                      const cut_observer *observer, cut_error *err) {
    counted *self = (counted *)result;
    self->consumer = consumer;
    return self->inner->run(self->inner, &(cut_row_consumer){self, encode, write_bytes}, observer,
                            err);
}

cut_status cut_folder_add(const cut_address *folder, const char *name, cut_result *result,
                          const char *format, const cut_observer *observer, int64_t *rows,
                          cut_error *err) {
    counted self = {.result = *result, .inner = result};
    self.result.run = run;
    cut_arena arena = {0};
    cut_address file = cut_address_within(folder, name, &arena);
    cut_status status =
        file.kind ? cut_result_send(&self.result, &file, format, observer, err)
                  : cut_result_write(&self.result, file.uri.path, format, NULL, observer, err);
    if (status == CUT_OK && !file.kind && cut_format_is_columnar(format))
        status = cut_sync_path(file.uri.path, err);
    cut_arena_free(&arena);
    *rows = self.rows;
    return status;
}

typedef struct {
    cut_folder_filler fill;
    void *context;
    const cut_observer *observer;
    cut_arena arena;
} writing;

static cut_status fill_folder(writing *at, const cut_address *folder, cut_error *err) {
    json_t *manifest = json_object();
    cut_status status = at->fill(at->context, folder, manifest, err);
    char *json = json_dumps(manifest, JSON_INDENT(2));
    cut_bytes text = cut_bytes_of_text(cut_arena_printf(&at->arena, "%s\n", json));
    cut_address file = cut_address_within(folder, MANIFEST, &at->arena);
    if (status == CUT_OK)
        status = file.kind ? cut_bytes_send(text, &file, at->observer, err)
                           : cut_file_save(file.uri.path, text, err);
    free(json);
    json_decref(manifest);
    return status;
}

static cut_status write_locally(writing *at, const cut_address *folder, bool *is_new,
                                cut_error *err) {
    const char *path = folder->uri.path;
    const char *above = dirname(cut_arena_printf(&at->arena, "%s", path));
    *is_new = access(path, F_OK) != 0;
    if (!*is_new) return CUT_OK;
    cut_status status = cut_make_folders(above, err);
    if (status != CUT_OK) return status;
    cut_partial_output partial;
    status = cut_partial_output_open(path, CUT_PARTIAL_HIDDEN_FOLDER, 0777, &partial, err);
    cut_address staged = *folder;
    staged.shown = staged.uri.path = partial.path;
    if (status == CUT_OK) status = fill_folder(at, &staged, err);
    return cut_partial_output_close(&partial, status, err);
}

/* An object store renames no folder, so there the manifest, which comes last, says it is whole. */
static cut_status write_remotely(writing *at, const cut_address *folder, bool *is_new,
                                 cut_error *err) {
    cut_address manifest = cut_address_within(folder, MANIFEST, &at->arena);
    json_t *answer = NULL;
    cut_status status = cut_connector_ask(&manifest, json_pack("{s:s}", "action", "exists"), NULL,
                                          at->observer, &answer, err);
    *is_new = !json_is_true(json_object_get(answer, "exists"));
    json_decref(answer);
    return status == CUT_OK && *is_new ? fill_folder(at, folder, err) : status;
}

cut_status cut_folder_write(const cut_address *folder, cut_folder_filler fill, void *context,
                            const cut_observer *observer, bool *is_new, cut_error *err) {
    writing at = {.fill = fill, .context = context, .observer = observer};
    cut_status status = (folder->kind ? write_remotely : write_locally)(&at, folder, is_new, err);
    cut_arena_free(&at.arena);
    return status;
}
