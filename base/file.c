#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 64 << 10 };

cut_status cut_fail_with_errno(cut_error *err, const char *verb, const char *what) {
    return CUT_FAIL(err, CUT_IO, "cannot %s %s: %s", verb, what, strerror(errno));
}

cut_status cut_file_read(const char *path, size_t most_bytes, cut_buffer *out, cut_error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file) return cut_fail_with_errno(err, "open", path);
    for (size_t size = 1; size > 0 && out->size <= most_bytes; out->size += size) {
        size = fread(cut_buffer_room(out, READ_BYTES), 1, READ_BYTES, file);
    }
    cut_status status = ferror(file) ? cut_fail_with_errno(err, "read", path) : CUT_OK;
    (void)fclose(file);
    if (out->size <= most_bytes) return status;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is over %zu MiB, the limit for such a file", path,
                    most_bytes >> 20);
}

const char *cut_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

cut_status cut_file_open_temporary(int *out, cut_error *err) {
    cut_buffer path = {0};
    cut_buffer_printf(&path, "%s/cutline-XXXXXX", cut_temporary_folder());
    *out = mkostemp(cut_buffer_text(&path), O_CLOEXEC);
    cut_status status = CUT_OK;
    if (*out < 0 || unlink(path.bytes) != 0) {
        status = CUT_FAIL(err, CUT_IO,
                          "cannot make the temporary file %s: %s; set TMPDIR to a folder with room",
                          path.bytes, strerror(errno));
    }
    cut_buffer_free(&path);
    return status;
}

cut_status cut_file_write(int file, cut_bytes bytes, const char *what, cut_error *err) {
    while (bytes.size > 0) {
        ssize_t written = write(file, bytes.bytes, bytes.size);
        if (written < 0 && errno != EINTR) return cut_fail_with_errno(err, "write", what);
        if (written > 0) bytes = (cut_bytes){bytes.bytes + written, bytes.size - (size_t)written};
    }
    return CUT_OK;
}

/* A folder that may be written but not listed cannot be synced, and that is no failure. */
cut_status cut_sync_name(const char *path, cut_error *err) {
    char *copy = cut_copy_text(path);
    const char *parent = dirname(copy);
    cut_status status = access(parent, R_OK) == 0 ? cut_sync_path(parent, err) : CUT_OK;
    free(copy);
    return status;
}

static cut_status make_folder(const char *folder, cut_error *err) {
    if (mkdir(folder, 0777) == 0) return cut_sync_name(folder, err);
    return errno == EEXIST ? CUT_OK : cut_fail_with_errno(err, "make the folder", folder);
}

cut_status cut_make_folders(const char *folder, cut_error *err) {
    char *partial = cut_copy_text(folder);
    cut_status status = CUT_OK;
    for (char *slash = strchr(partial, '/'); status == CUT_OK && slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (slash > partial) status = make_folder(partial, err);
        *slash = '/';
    }
    free(partial);
    return status == CUT_OK ? make_folder(folder, err) : status;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void cut_remove_tree(const char *path) {
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

cut_status cut_sync_path(const char *path, cut_error *err) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    cut_status status =
        file >= 0 && fsync(file) == 0 ? CUT_OK : cut_fail_with_errno(err, "write", path);
    if (file >= 0) close(file);
    return status;
}

cut_status cut_publish_folder(const char *partial, const char *path, cut_error *err) {
    cut_status status = cut_sync_path(partial, err);
    if (status != CUT_OK) return status;
    if (rename(partial, path) != 0) return cut_fail_with_errno(err, "write", path);
    return cut_sync_name(path, err);
}

cut_status cut_file_copy(const char *source, const char *target, const cut_observer *observer,
                         cut_error *err) {
    enum { STEP_BYTES = 64 << 20 };
    int input = open(source, O_RDONLY | O_CLOEXEC);
    if (input < 0) return cut_fail_with_errno(err, "read", source);
    int output = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    cut_status status = CUT_OK;
    ssize_t size = output < 0 ? -1 : 1;
    while (status == CUT_OK && size > 0) {
        size = sendfile(output, input, NULL, STEP_BYTES);
        if (size >= 0) status = cut_progress(observer, "copying", 0, -1, err);
    }
    if (status == CUT_OK && (size < 0 || fsync(output) != 0))
        status = cut_fail_with_errno(err, "write", target);
    if (output >= 0) close(output);
    close(input);
    return status;
}

cut_status cut_file_save(const char *path, cut_bytes bytes, cut_error *err) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0) return cut_fail_with_errno(err, "write", path);
    cut_status status = cut_file_write(file, bytes, path, err);
    if (status == CUT_OK && fsync(file) != 0) status = cut_fail_with_errno(err, "write", path);
    close(file);
    return status;
}

const char *cut_path_within(const char *folder, const char *path, cut_arena *arena) {
    return path[0] == '/' || strcmp(folder, ".") == 0
               ? path
               : cut_arena_printf(arena, "%s/%s", folder, path);
}
