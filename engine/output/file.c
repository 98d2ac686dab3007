/* engine/output/file.c: delivers a result to a file, an address, or standard output. */
#include "base/file.h"
#include "base/partial.h"
#include "base/suggest.h"
#include "engine/output/connector.h"
#include "engine/output/format.h"

#include "ingest/files/file_names.h"
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* One with no encoder is written by a connector. */
static const struct {
    const char *name;
    const cut_format *encoder;
} formats[] = {
    {"csv", &cut_csv_format},   {"jsonl", &cut_json_lines_format},
    {"avro", &cut_avro_format}, {"table", &cut_table_format},
    {"parquet", NULL},          {"arrow", NULL},
};

static int find_format(const char *name, cut_error *err) {
    const char *names[CUT_COUNT_OF(formats) + 1] = {0};
    for (size_t i = 0; i < CUT_COUNT_OF(formats); i++) names[i] = formats[i].name;
    return cut_choose("format", name, names, err);
}

typedef struct {
    const cut_headings *headings;
    const cut_format *format;
    const char *name;
    int file;
    cut_partial_output partial; /* Zeroed unless it is a regular file. */
    cut_buffer header;          /* Held back, so that an early failure prints nothing. */
    size_t unsent_bytes;        /* Written since the disk was last given work. */
    cut_table_text table;
} destination;

static cut_status choose_format(const cut_address *address, const char **format, cut_error *err) {
    const char *path = address->uri.path;
    const char *extension = strrchr(path, '.') ? strrchr(path, '.') + 1 : "";
    if (!*format) *format = cut_settings_find(&address->uri.options, "format");
    if (!*format) *format = cut_columnar_format_of(path);
    for (size_t i = 0; !*format && i < CUT_COUNT_OF(formats); i++) {
        if (strcasecmp(extension, formats[i].name) == 0) *format = formats[i].name;
    }
    if (!*format)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the name %s does not end in .csv, .jsonl, .avro, .parquet or .arrow; "
                        "change it, or give --format",
                        address->shown);
    return CUT_OK;
}

static cut_status check_format(const cut_result *result, const char *format, cut_error *err) {
    if (find_format(format, err) < 0) return CUT_BAD_REQUEST;
    if (result->is_for_spreadsheet && strcmp(format, "csv") != 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "--spreadsheet applies to csv, and not to %s; remove it, or write csv",
                        format);
    return CUT_OK;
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
        return to->file >= 0 ? CUT_OK : cut_fail_with_errno(err, "write", path);
    }
    char *resolved = realpath(path, NULL);
    cut_status status =
        cut_partial_output_open(resolved ? resolved : path, CUT_PARTIAL_FILE,
                                exists ? about.st_mode & 0777 : 0666, &to->partial, err);
    to->file = to->partial.file;
    free(resolved);
    return status;
}

static cut_status close_destination(destination *to, cut_status status, cut_error *err) {
    if (to->partial.path) return cut_partial_output_close(&to->partial, status, err);
    if (to->file >= 0) close(to->file);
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

/* The disk works while we do, and leaves little for the sync at the end. */
static void start_writeback(destination *to, size_t added_bytes) {
    enum { WRITEBACK_BYTES = 4 << 20 };
    to->unsent_bytes += added_bytes;
    if (to->unsent_bytes < WRITEBACK_BYTES) return;
    to->unsent_bytes = 0;
    (void)sync_file_range(to->file, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static cut_status write_bytes(void *context, cut_buffer *bytes, cut_error *err) {
    destination *to = context;
    cut_status status = put(to, cut_bytes_of(&to->header), err);
    to->header.size = 0;
    if (status == CUT_OK) status = put(to, cut_bytes_of(bytes), err);
    if (to->partial.path) start_writeback(to, bytes->size);
    return status;
}

static cut_status write_all(cut_result *result, destination *to, const cut_observer *observer,
                            cut_error *err) {
    cut_status status =
        to->format->begin ? to->format->begin(to->headings, &to->header, err) : CUT_OK;
    if (status == CUT_OK)
        status = result->run(result, &(cut_row_consumer){to, encode, write_bytes}, observer, err);
    if (status == CUT_OK) status = write_bytes(to, &(cut_buffer){0}, err);
    if (status != CUT_OK || to->format != &cut_table_format) return status;
    status = cut_progress(observer, "", 0, 1, err);
    cut_table_text_finish(&to->table, to->headings, &to->header);
    return status == CUT_OK ? cut_file_write(to->file, cut_bytes_of(&to->header), to->name, err)
                            : status;
}

static cut_status write_text(cut_result *result, destination to, const char *format,
                             const cut_observer *observer, cut_error *err) {
    to.headings = &result->headings;
    to.format = result->is_for_spreadsheet ? &cut_spreadsheet_format
                                           : formats[find_format(format, err)].encoder;
    bool opens = to.file < 0;
    cut_status status = opens ? open_destination(&to, to.name, err) : CUT_OK;
    if (status == CUT_OK) status = write_all(result, &to, observer, err);
    if (opens) status = close_destination(&to, status, err);
    cut_buffer_free(&to.header);
    cut_buffer_free(&to.table.lines);
    return status;
}

cut_status cut_result_write_open(cut_result *result, int file, const char *name, const char *format,
                                 const cut_observer *observer, cut_error *err) {
    return write_text(result, (destination){.name = name, .file = file}, format, observer, err);
}

static cut_status print(cut_result *result, const char *format, const cut_observer *observer,
                        cut_error *err) {
    if (check_format(result, format, err) != CUT_OK) return CUT_BAD_REQUEST;
    if (cut_format_is_columnar(format))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is written only to a file; give -o FILE", format);
    return cut_result_write_open(result, STDOUT_FILENO, "the output", format, observer, err);
}

cut_status cut_output_address(const char *written, cut_arena *arena, cut_address *out,
                              cut_error *err) {
    *out = cut_address_of_path(written);
    return strstr(written, "://") || cut_find_options(written)
               ? cut_address_parse(written, ".", arena, out, err)
               : CUT_OK;
}

cut_status cut_result_write(cut_result *result, const char *path, const char *format,
                            const char *usual_format, const cut_observer *observer,
                            cut_error *err) {
    if (!path || is_standard_output(path))
        return print(result, format ? format : usual_format, observer, err);
    cut_arena arena = {0};
    cut_address address;
    cut_status status = cut_output_address(path, &arena, &address, err);
    bool is_path = cut_uri_is_path(&address.uri);
    if (status == CUT_OK && !is_path && !address.kind)
        status = CUT_FAIL(err, CUT_BAD_REQUEST, "%s is not a file; give a path, or one in s3://",
                          address.shown);
    if (status == CUT_OK) status = choose_format(&address, &format, err);
    if (status == CUT_OK) status = check_format(result, format, err);
    if (status == CUT_OK && is_path && !cut_format_is_columnar(format)) {
        status = cut_uri_allow(&address.uri, (const char *const[]){"format", NULL}, err);
        if (status == CUT_OK)
            status = write_text(result, (destination){.name = address.uri.path, .file = -1}, format,
                                observer, err);
    } else if (status == CUT_OK) {
        address.kind = is_path ? format : address.uri.scheme;
        status = cut_result_send(result, &address, format, observer, err);
    }
    cut_arena_free(&arena);
    return status;
}
