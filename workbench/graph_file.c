#include "workbench/graph_file.h"

#include "base/file.h"
#include "graph/file/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

cut_status cut_graph_file_open(const char *path, cut_graph_file *out, cut_error *err) {
    *out = (cut_graph_file){.saving = PTHREAD_MUTEX_INITIALIZER};
    cut_arena *arena = &out->arena;
    const char *folder = dirname(cut_arena_printf(arena, "%s", path));
    out->folder = realpath(folder, CUT_ARRAY(arena, char, PATH_MAX));
    if (!out->folder) return cut_fail_with_errno(err, "open", folder);
    out->name = basename(cut_arena_printf(arena, "%s", path));
    out->path = cut_path_within(out->folder, out->name, arena);
    return CUT_OK;
}

void cut_graph_file_close(cut_graph_file *file) { cut_arena_free(&file->arena); }

static cut_file_version version_of(cut_bytes text) {
    cut_file_version version;
    XXH128_hash_t hash = XXH3_128bits(text.bytes, text.size);
    (void)snprintf(version.text, sizeof version.text, "%016lx%016lx", (unsigned long)hash.high64,
                   (unsigned long)hash.low64);
    return version;
}

cut_status cut_graph_file_read(const cut_graph_file *file, cut_buffer *text,
                               cut_file_version *version, cut_error *err) {
    *version = (cut_file_version){0};
    if (access(file->path, F_OK) != 0 && errno == ENOENT) return CUT_OK;
    cut_status status = cut_file_read(file->path, CUT_LARGEST_GRAPH_BYTES, text, err);
    if (status != CUT_OK) return status;
    if (strlen(cut_buffer_text(text)) != text->size || !cut_bytes_are_utf8(cut_bytes_of(text)))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s is not text in UTF-8; give a graph's YAML file, a store or a folder",
                        file->path);
    *version = version_of(cut_bytes_of(text));
    return CUT_OK;
}

cut_status cut_graph_file_plan(const cut_graph_file *file, const char *text, cut_plan **out,
                               cut_error *err) {
    return cut_plan_parse(text, file->name, file->folder, out, err);
}

static cut_status check_is_unchanged(const cut_graph_file *file, const char *expected,
                                     cut_error *err) {
    cut_buffer text = {0};
    cut_file_version version;
    cut_status status = cut_graph_file_read(file, &text, &version, err);
    cut_buffer_free(&text);
    if (status != CUT_OK || strcmp(version.text, expected) == 0) return status;
    return CUT_FAIL(err, CUT_CANCELLED, "%s has changed on disk since it was opened", file->name);
}

/* `earlier` describes the file that it is to replace; or is NULL. */
static cut_status write_partial(const char *path, cut_bytes text, const struct stat *earlier,
                                cut_error *err) {
    int partial = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, earlier ? 0600 : 0666);
    if (partial < 0) return cut_fail_with_errno(err, "write", path);
    /* Only some users may give a file away. For the others it is theirs, as with any editor. */
    if (earlier && fchown(partial, earlier->st_uid, earlier->st_gid) != 0)
        (void)!fchown(partial, (uid_t)-1, earlier->st_gid);
    cut_status status = cut_file_write(partial, text, path, err);
    if (status == CUT_OK &&
        ((earlier && fchmod(partial, earlier->st_mode & ACCESSPERMS) != 0) || fsync(partial) != 0))
        status = cut_fail_with_errno(err, "write", path);
    close(partial);
    return status;
}

static cut_status replace(const cut_graph_file *file, cut_bytes text, const char *expected,
                          cut_arena *arena, cut_error *err) {
    const char *resolved = realpath(file->path, CUT_ARRAY(arena, char, PATH_MAX));
    const char *target = resolved ? resolved : file->path;
    struct stat earlier;
    bool exists = stat(target, &earlier) == 0;
    if (exists && access(target, W_OK) != 0) return cut_fail_with_errno(err, "write", target);
    /* The dot keeps a source that is this folder from taking it for data. */
    const char *partial = cut_arena_printf(
        arena, "%s/.cutline-%d.partial", dirname(cut_arena_printf(arena, "%s", target)), getpid());
    unlink(partial);
    cut_status status = write_partial(partial, text, exists ? &earlier : NULL, err);
    /* This comes after the slow steps, to leave another program the least time in between. */
    if (status == CUT_OK) status = check_is_unchanged(file, expected, err);
    if (status == CUT_OK && rename(partial, target) != 0)
        status = cut_fail_with_errno(err, "write", target);
    if (status != CUT_OK) unlink(partial);
    return status == CUT_OK ? cut_sync_name(target, err) : status;
}

cut_status cut_graph_file_save(cut_graph_file *file, const char *text, const char *expected,
                               cut_file_version *saved, cut_error *err) {
    cut_arena arena = {0};
    pthread_mutex_lock(&file->saving);
    cut_status status = replace(file, cut_bytes_of_text(text), expected, &arena, err);
    pthread_mutex_unlock(&file->saving);
    cut_arena_free(&arena);
    *saved = version_of(cut_bytes_of_text(text));
    return status;
}
