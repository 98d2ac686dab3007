#include "state/copy.h"

#include "base/file.h"
#include "base/partial.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>

typedef struct {
    const cut_observer *observer;
    cut_arena arena;
} copying;

static cut_status copy_file(copying *at, const char *from, const char *to, const char *name,
                            cut_error *err) {
    return cut_file_copy(cut_arena_printf(&at->arena, "%s/%s", from, name),
                         cut_arena_printf(&at->arena, "%s/%s", to, name), at->observer, err);
}

static cut_status copy_database(copying *at, const char *from, const char *to, cut_error *err) {
    DIR *entries = opendir(from);
    if (!entries) return cut_fail_with_errno(err, "read", from);
    cut_status status = cut_make_folders(to, err);
    for (const struct dirent *entry = NULL; status == CUT_OK && (entry = readdir(entries));) {
        if (entry->d_name[0] != '.') status = copy_file(at, from, to, entry->d_name, err);
    }
    closedir(entries);
    return status == CUT_OK ? cut_sync_path(to, err) : status;
}

static cut_status copy_files(copying *at, const char *source, const char *target, cut_error *err) {
    cut_read_lease lease;
    cut_status status = cut_read_lease_take(source, &lease, err);
    if (status != CUT_OK) return status;
    status = copy_database(at, cut_arena_printf(&at->arena, "%s/db", lease.folder),
                           cut_arena_printf(&at->arena, "%s/db", target), err);
    cut_read_lease_return(&lease);
    return status == CUT_OK ? copy_file(at, source, target, "CUTLINE", err) : status;
}

static cut_status check_target(const char *target, cut_error *err) {
    DIR *entries = opendir(target);
    if (!entries) return errno == ENOENT ? CUT_OK : cut_fail_with_errno(err, "write", target);
    size_t count = 0;
    while (readdir(entries)) count++;
    closedir(entries);
    return count <= 2 /* . and .. */
               ? CUT_OK
               : CUT_FAIL(err, CUT_BAD_REQUEST,
                          "%s is not empty; name a new folder, or move that one aside", target);
}

static cut_status copy_and_verify(copying *at, const char *source, const char *folder,
                                  const cut_limits *limits, cut_verified *out, cut_error *err) {
    cut_store *copy = NULL;
    cut_status status = copy_files(at, source, folder, err);
    if (status == CUT_OK) status = cut_store_open(folder, limits, &copy, err);
    if (status == CUT_OK) status = cut_store_verify(copy, at->observer, out, err);
    cut_store_free(copy);
    if (status == CUT_CORRUPT) cut_error_prefix(err, "%s is not copied", source);
    return status;
}

cut_status cut_store_copy(const char *source, const char *target, const cut_limits *limits,
                          const cut_observer *observer, cut_verified *out, cut_error *err) {
    copying at = {.observer = observer};
    cut_status status = check_target(target, err);
    if (status == CUT_OK)
        status = cut_make_folders(dirname(cut_arena_printf(&at.arena, "%s", target)), err);
    if (status == CUT_OK) {
        cut_partial_output partial;
        status = cut_partial_output_open(target, CUT_PARTIAL_FOLDER, 0777, &partial, err);
        if (status == CUT_OK) status = copy_and_verify(&at, source, partial.path, limits, out, err);
        status = cut_partial_output_close(&partial, status, err);
    }
    cut_arena_free(&at.arena);
    return status;
}
