/* engine/served/files.h: the files of the log of served rows. Each is named by the time at which it
 * was begun, starts with a commit, and is only ever appended to, by one service. */
#ifndef CUT_ENGINE_SERVED_FILES_H
#define CUT_ENGINE_SERVED_FILES_H

#include "graph/plan.h"

/* The path of the graph's `log`, which lives in arena. A group has a folder of its name in that. */
cut_status cut_log_folder(const cut_plan *plan, cut_arena *arena, const char **out, cut_error *err);

/* An empty file by which a worker shows the others that it logs to the same folder. */
const char *cut_log_mark_of_worker(const char *folder, const char *url, cut_arena *arena);

typedef struct {
    char text[48];
} cut_log_file_name;
cut_log_file_name cut_log_file_name_at(int64_t time_us);

typedef struct {
    const char *path, *name;
    int64_t bytes, changed_us;
} cut_log_file;
typedef CUT_LIST(cut_log_file) cut_log_files;

/* A folder's files, oldest first; or a file by itself; or none, if nothing is there. They live in
 * arena. */
cut_status cut_list_log_files(const char *path, cut_arena *arena, cut_log_files *out,
                              cut_error *err);

typedef struct {
    cut_bytes text; /* Without its newline. */
    int64_t number; /* From 1. */
    int64_t offset; /* Of its first byte. */
    bool is_torn;   /* It is the last, and has no newline. */
} cut_file_line;
typedef cut_status (*cut_line_visitor)(void *context, const cut_file_line *line, cut_error *err);
/* Lends each line. A file that a service has deleted meanwhile has none. */
cut_status cut_visit_lines(const cut_log_file *file, cut_line_visitor visit, void *context,
                           cut_error *err);

#endif
