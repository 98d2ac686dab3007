/* service/log/log_file.h: appends to the log of served rows, begins new files, and deletes old
 * ones. It belongs to one thread at a time. */
#ifndef CUT_SERVICE_LOG_LOG_FILE_H
#define CUT_SERVICE_LOG_LOG_FILE_H

#include "graph/plan.h"

typedef struct {
    const cut_log_spec *spec;
    const char *folder;
    uint32_t sharers; /* In a group, about how many append in the folder; else 0. */
    cut_buffer path;  /* Empty while no file is open. */
    int file;
    int64_t bytes, begun_us;
} cut_log_appender;

/* lines start with a commit. After a failure the file has none of them, as far as can be helped. */
cut_status cut_log_append(cut_log_appender *appender, cut_bytes lines, int64_t now_us,
                          cut_error *err);
/* Makes the file durable. The next lines begin another. */
cut_status cut_log_end_file(cut_log_appender *appender, cut_error *err);
/* Deletes the files that are past the graph's `keep` or its `megabytes`. */
cut_status cut_log_delete_old_files(cut_log_appender *appender, int64_t now_us, cut_error *err);

#endif
