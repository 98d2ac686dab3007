#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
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

cut_status cut_file_open_temporary(int *out, cut_error *err) {
    const char *folder = getenv("TMPDIR");
    cut_buffer path = {0};
    cut_buffer_printf(&path, "%s/cutline-XXXXXX", folder && *folder ? folder : "/var/tmp");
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
