#include "cluster/shard_files.h"

#include "base/parallel.h"
#include "base/suggest.h"
#include "cluster/fan_out.h"
#include "engine/output/folder.h"
#include "engine/query/manifest.h"

typedef struct {
    const cut_snapshot_request *request;
    const cut_shard_files *files;
    const cut_group_spec *group;
    const cut_address *folder;
    char *manifest; /* For the files' own metadata. */
    const char **names;
    int64_t *rows;
    cut_shared_observer shared;
    cut_arena arena;
} writing;

static cut_snapshot_request *request_for(const writing *at, uint32_t shard) {
    const cut_snapshot_request *whole = at->request;
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    *request = (cut_snapshot_request){
        .view = cut_view_hold(whole->view),
        .slice = cut_slice_in_partition(
            whole->slice ? whole->slice : cut_store_slice(whole->view->store),
            (cut_shard){shard, at->group->shards}, at->group->partitioner),
        .has_given_cuts = whole->has_given_cuts,
        .events = whole->events,
        .audience = whole->audience,
        .need = whole->need,
        .final_only = whole->final_only,
        .has_complete_until = whole->has_complete_until,
        .complete_until_us = whole->complete_until_us};
    request->events.keys = cut_slice_copy(whole->events.keys);
    CUT_EACH(id, whole->columns) CUT_ARENA_PUSH(&request->arena, request->columns, *id);
    CUT_EACH(cut, whole->cuts) CUT_PUSH(request->cuts, *cut);
    return request;
}

static cut_status write_shard(void *context, size_t thread, size_t shard, cut_error *err) {
    (void)thread;
    writing *at = context;
    cut_result *result = NULL;
    cut_status status = cut_snapshot_open(request_for(at, (uint32_t)shard), NULL, &result, err);
    result->manifest = at->manifest;
    result->is_for_spreadsheet = at->files->is_for_spreadsheet;
    if (status == CUT_OK)
        status = cut_folder_add(at->folder, at->names[shard], result, at->files->format,
                                &at->shared.observer, &at->rows[shard], err);
    at->shared.rows += at->rows[shard];
    result->free(result);
    return status;
}

static cut_status fill_folder(void *context, const cut_address *folder, json_t *manifest,
                              cut_error *err) {
    writing *at = context;
    json_object_update_new(manifest, cut_manifest_of_request(at->request));
    at->folder = folder;
    at->manifest = cut_manifest_text(json_incref(manifest));
    size_t threads = CUT_MIN(cut_fan_threads(cut_shard_map_of(at->request->view)),
                             2 * cut_store_limits(at->request->view->store)->threads);
    cut_status status = cut_parallel_run(threads, at->group->shards, write_shard, at, err);
    json_t *files = json_array();
    json_int_t total = 0;
    for (uint32_t shard = 0; shard < at->group->shards; shard++) {
        json_array_append_new(files, json_pack("{s:s,s:I}", "file", at->names[shard], "rows",
                                               (json_int_t)at->rows[shard]));
        total += at->rows[shard];
    }
    json_object_update_new(manifest, json_pack("{s:o,s:I}", "files", files, "rows", total));
    free(at->manifest);
    return status;
}

static cut_status check_files(const cut_shard_files *files, cut_error *err) {
    static const char *const formats[] = {"csv", "jsonl", "avro", "parquet", "arrow", NULL};
    static const char *const for_spreadsheet[] = {"csv", NULL};
    return cut_choose("format", files->format,
                      files->is_for_spreadsheet ? for_spreadsheet : formats, err) < 0
               ? CUT_BAD_REQUEST
               : CUT_OK;
}

cut_status cut_shard_files_write(const cut_snapshot_request *request, const cut_shard_files *files,
                                 const cut_observer *observer, cut_error *err) {
    writing at = {
        .request = request, .files = files, .group = &cut_store_plan(request->view->store)->group};
    at.names = CUT_ARRAY(&at.arena, const char *, at.group->shards);
    at.rows = CUT_ZEROED(&at.arena, int64_t, at.group->shards);
    cut_shared_observer_open(&at.shared, observer);
    for (uint32_t shard = 0; shard < at.group->shards; shard++)
        at.names[shard] = cut_arena_printf(&at.arena, "shard-%04u.%s", shard, files->format);
    cut_address folder;
    bool is_new = true;
    cut_status status = check_files(files, err);
    if (status == CUT_OK) status = cut_folder_address(files->folder, ".", &at.arena, &folder, err);
    if (status == CUT_OK)
        status = cut_folder_write(&folder, fill_folder, &at, &at.shared.observer, &is_new, err);
    if (status == CUT_OK && !is_new)
        status =
            CUT_FAIL(err, CUT_BAD_REQUEST,
                     "%s is there already; name a new folder, or delete that one", folder.shown);
    cut_shared_observer_close(&at.shared);
    cut_arena_free(&at.arena);
    return status;
}
