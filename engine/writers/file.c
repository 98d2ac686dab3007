/* engine/writers/file.c: delivers a result to a file, or to standard output. */
#include "base/file.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "engine/writers/format.h"
#include "engine/writers/result.h"

#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const format_names[] = {"csv", "jsonl", "avro", "table", NULL};
static const cut_format *const formats[] = {&cut_csv_format, &cut_json_lines_format,
                                            &cut_avro_format, &cut_table_format};

typedef struct {
    const cut_headings *headings;
    const cut_format *format;
    const char *name;
    int file;
    char *target;       /* With links resolved; NULL unless it is a regular file. */
    cut_buffer partial; /* The name that it has until it is whole. */
    cut_buffer header;  /* Held back, so that an early failure prints nothing. */
    cut_table_text table;
} destination;

static cut_status choose_format(const char *path, const char *name, const cut_format **out,
                                cut_error *err) {
    const char *extension = path && strrchr(path, '.') ? strrchr(path, '.') + 1 : "";
    for (int i = 0; !name && format_names[i]; i++) {
        if (strcasecmp(extension, format_names[i]) == 0) name = format_names[i];
    }
    if (strcasecmp(name ? name : extension, "parquet") == 0) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "Cutline does not write Parquet itself; in Python, give "
                        "Session.export().to_arrow() to pyarrow.parquet.write_table");
    }
    if (!name)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "the name %s does not end in .csv, .jsonl or .avro; change it, or give --format", path);
    int index = cut_choose("format", name, format_names, err);
    *out = formats[CUT_MAX(index, 0)];
    return index < 0 ? CUT_BAD_REQUEST : CUT_OK;
}

/* Replacing the file behind standard output would lose what else is written there. */
static bool is_standard_output(const char *path) {
    struct stat named;
    struct stat output;
    return strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
            named.st_dev == output.st_dev && named.st_ino == output.st_ino);
}

static cut_status open_destination(destination *to, const char *path, cut_error *err) {
    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (exists && !S_ISREG(about.st_mode)) {
        to->file = open(path, O_WRONLY | O_CLOEXEC);
    } else {
        to->target = realpath(path, NULL);
        if (!to->target) to->target = cut_copy_text(path);
        cut_buffer_printf(&to->partial, "%s.%lx.partial", to->target, (unsigned long)cut_now_us());
        to->file = open(cut_buffer_text(&to->partial), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        exists ? about.st_mode & 0777 : 0666);
    }
    return to->file >= 0 ? CUT_OK : cut_fail_with_errno(err, "write", path);
}

static cut_status close_destination(destination *to, cut_status status, cut_error *err) {
    if (to->file < 0) return status;
    if (status == CUT_OK && to->target &&
        (fdatasync(to->file) != 0 || rename(to->partial.bytes, to->target) != 0))
        status = cut_fail_with_errno(err, "write", to->name);
    if (status != CUT_OK && to->target) unlink(to->partial.bytes);
    close(to->file);
    return status;
}

static cut_status encode(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    (void)err;
    const destination *to = context;
    to->format->encode(to->headings, rows, out);
    return CUT_OK;
}

static cut_status put(destination *to, cut_bytes bytes, cut_error *err) {
    if (to->format != &cut_table_format) return cut_file_write(to->file, bytes, to->name, err);
    cut_table_text_add(&to->table, bytes);
    return CUT_OK;
}

static cut_status write_bytes(void *context, const char *bytes, size_t size, cut_error *err) {
    destination *to = context;
    cut_status status = put(to, cut_bytes_of(&to->header), err);
    to->header.size = 0;
    if (status == CUT_OK) status = put(to, (cut_bytes){bytes, size}, err);
    /* The disk works while we do, and leaves little for the sync at the end. */
    if (to->target) (void)sync_file_range(to->file, 0, 0, SYNC_FILE_RANGE_WRITE);
    return status;
}

static cut_status write_all(cut_result *result, destination *to, const cut_observer *observer,
                            cut_error *err) {
    cut_status status =
        to->format->begin ? to->format->begin(to->headings, &to->header, err) : CUT_OK;
    if (status == CUT_OK)
        status = result->run(result, &(cut_sink){to, encode, write_bytes}, observer, err);
    if (status == CUT_OK) status = write_bytes(to, "", 0, err);
    if (status != CUT_OK || to->format != &cut_table_format) return status;
    status = cut_progress(observer, "", 0, 1, err);
    cut_table_text_finish(&to->table, to->headings, &to->header);
    return status == CUT_OK ? cut_file_write(to->file, cut_bytes_of(&to->header), to->name, err)
                            : status;
}

cut_status cut_result_write(cut_result *result, const char *path, const char *format,
                            const char *usual_format, const cut_observer *observer,
                            cut_error *err) {
    if (path && is_standard_output(path)) path = NULL;
    destination to = {.headings = &result->headings,
                      .name = path ? path : "the output",
                      .file = path ? -1 : STDOUT_FILENO};
    cut_status status =
        choose_format(path, format || path ? format : usual_format, &to.format, err);
    if (status == CUT_OK && path) status = open_destination(&to, path, err);
    if (status == CUT_OK) status = write_all(result, &to, observer, err);
    if (path) status = close_destination(&to, status, err);
    free(to.target);
    cut_buffer_free(&to.partial);
    cut_buffer_free(&to.header);
    cut_buffer_free(&to.table.lines);
    return status;
}
