#include "cluster/archive.h"

#include "ingest/connectors/job.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

static cut_status list_local(const char *folder, json_t *out, cut_error *err) {
    cut_status status = cut_make_folders(folder, err);
    DIR *entries = status == CUT_OK ? opendir(folder) : NULL;
    if (!entries) return status == CUT_OK ? cut_fail_with_errno(err, "read", folder) : status;
    for (const struct dirent *entry = NULL; (entry = readdir(entries));) {
        if (entry->d_name[0] != '.') json_object_set_new(out, entry->d_name, json_true());
    }
    closedir(entries);
    return CUT_OK;
}

cut_status cut_archive_list(const cut_archive *archive, json_t **out, cut_error *err) {
    *out = json_object();
    if (!archive->folder.kind) return list_local(archive->folder.uri.path, *out, err);
    json_t *answer = NULL;
    cut_status status = cut_connector_ask(&archive->folder, json_pack("{s:s}", "action", "list"),
                                          NULL, archive->observer, &answer, err);
    const json_t *names = json_object_get(answer, "names");
    for (size_t i = 0; i < json_array_size(names); i++)
        json_object_set_new(*out, json_string_value(json_array_get(names, i)), json_true());
    json_decref(answer);
    return status;
}

static cut_status transfer(const cut_archive *archive, const char *name, const char *path,
                           bool is_upload, cut_error *err) {
    cut_arena arena = {0};
    cut_address file = cut_address_within(&archive->folder, name, &arena);
    const char *from = is_upload ? path : file.uri.path;
    const char *to = is_upload ? file.uri.path : path;
    cut_status status =
        file.kind ? cut_connector_ask(&file,
                                      json_pack("{s:s,s:s}", "action",
                                                is_upload ? "upload" : "download", "file", path),
                                      NULL, archive->observer, NULL, err)
                  : cut_file_copy(from, to, archive->observer, err);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_archive_put(const cut_archive *archive, const char *name, const char *path,
                           cut_error *err) {
    cut_status status = transfer(archive, name, path, true, err);
    return status == CUT_OK && !archive->folder.kind ? cut_sync_path(archive->folder.uri.path, err)
                                                     : status;
}

cut_status cut_archive_get(const cut_archive *archive, const char *name, const char *path,
                           cut_error *err) {
    cut_status status = transfer(archive, name, path, false, err);
    return status == CUT_OK && archive->folder.kind ? cut_sync_path(path, err) : status;
}

cut_status cut_archive_remove(const cut_archive *archive, json_t *names, cut_error *err) {
    if (archive->folder.kind && json_array_size(names) > 0)
        return cut_connector_ask(&archive->folder,
                                 json_pack("{s:s,s:O}", "action", "remove", "names", names), NULL,
                                 archive->observer, NULL, err);
    cut_arena arena = {0};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < json_array_size(names); i++) {
        const char *path = cut_address_within(&archive->folder,
                                              json_string_value(json_array_get(names, i)), &arena)
                               .uri.path;
        if (unlink(path) != 0 && errno != ENOENT) status = cut_fail_with_errno(err, "delete", path);
    }
    cut_arena_free(&arena);
    return status;
}
