#include "service/log/log_file.h"

#include "base/file.h"
#include "engine/served/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file has at most this part of the log's size, and of its time. */
enum { FILES_PER_LOG = 8 };

static bool is_open(const cut_log_appender *appender) { return appender->path.size > 0; }

cut_status cut_log_end_file(cut_log_appender *appender, cut_error *err) {
    if (!is_open(appender)) return CUT_OK;
    const char *path = cut_buffer_text(&appender->path);
    cut_status status =
        fsync(appender->file) == 0 ? CUT_OK : cut_fail_with_errno(err, "write", path);
    close(appender->file);
    if (appender->bytes == 0) unlink(path);
    cut_buffer_free(&appender->path);
    return status;
}

static bool is_old(const cut_log_appender *appender, int64_t now_us) {
    return is_open(appender) &&
           now_us - appender->begun_us >= appender->spec->keep_us / FILES_PER_LOG;
}

/* A group erases lines in place, which changes a file's time. Its name says when it ended at the
 * latest. */
static bool has_expired(const cut_log_appender *appender, const cut_log_file *file,
                        int64_t now_us) {
    int64_t keep_us = appender->spec->keep_us;
    if (file->changed_us < now_us - keep_us) return true;
    int64_t begun_us = now_us - keep_us - keep_us / FILES_PER_LOG;
    return appender->sharers > 0 && begun_us > 0 &&
           strcmp(file->name, cut_log_file_name_at(begun_us).text) < 0;
}

/* Room is left for the open file to grow. */
cut_status cut_log_delete_old_files(cut_log_appender *appender, int64_t now_us, cut_error *err) {
    const cut_log_spec *spec = appender->spec;
    cut_arena arena = {0};
    cut_log_files files = {0};
    cut_status status = is_old(appender, now_us) ? cut_log_end_file(appender, err) : CUT_OK;
    if (status == CUT_OK) status = cut_list_log_files(appender->folder, &arena, &files, err);
    int64_t bytes = spec->most_bytes / FILES_PER_LOG;
    for (size_t i = files.count; status == CUT_OK && i-- > 0;) {
        const cut_log_file *file = &files.items[i];
        if (strcmp(file->path, appender->folder) == 0 ||
            cut_bytes_equal(cut_bytes_of_text(file->path), cut_bytes_of(&appender->path)))
            continue;
        bytes += file->bytes;
        if ((bytes > spec->most_bytes || has_expired(appender, file, now_us)) &&
            unlink(file->path) != 0 && errno != ENOENT)
            status = cut_fail_with_errno(err, "delete", file->path);
    }
    cut_arena_free(&arena);
    return status;
}

static cut_status begin_file(cut_log_appender *appender, int64_t now_us, cut_error *err) {
    cut_status status = cut_make_folders(appender->folder, err);
    if (status == CUT_OK) status = cut_log_delete_old_files(appender, now_us, err);
    if (status != CUT_OK) return status;
    int64_t name_us = now_us;
    do { /* Another worker may begin one in the same microsecond. */
        appender->path.size = 0;
        cut_buffer_printf(&appender->path, "%s/%s", appender->folder,
                          cut_log_file_name_at(name_us++).text);
        appender->file =
            open(cut_buffer_text(&appender->path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (appender->file < 0 && errno == EEXIST);
    appender->bytes = 0;
    appender->begun_us = now_us;
    if (appender->file >= 0) return CUT_OK;
    cut_buffer_free(&appender->path);
    return cut_fail_with_errno(err, "write in", appender->folder);
}

/* Lines that went to a file which someone has deleted would be lost unnoticed. */
static bool has_room(const cut_log_appender *appender, size_t size) {
    struct stat about;
    int64_t most_bytes =
        appender->spec->most_bytes / FILES_PER_LOG / CUT_MAX(appender->sharers, 1U);
    return appender->bytes + (int64_t)size <= most_bytes && fstat(appender->file, &about) == 0 &&
           about.st_nlink > 0;
}

cut_status cut_log_append(cut_log_appender *appender, cut_bytes lines, int64_t now_us,
                          cut_error *err) {
    cut_status status = CUT_OK;
    if (is_open(appender) && (is_old(appender, now_us) || !has_room(appender, lines.size)))
        status = cut_log_end_file(appender, err);
    if (status == CUT_OK && !is_open(appender)) status = begin_file(appender, now_us, err);
    if (status != CUT_OK) return status;
    status = cut_file_write(appender->file, lines, appender->folder, err);
    if (status == CUT_OK) {
        appender->bytes += (int64_t)lines.size;
        return CUT_OK;
    }
    /* If this fails too, the file ends with a torn line, which readers allow. */
    if (ftruncate(appender->file, appender->bytes) != 0) appender->bytes++;
    cut_log_end_file(appender, &(cut_error){0});
    return status;
}
