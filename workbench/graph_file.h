/* workbench/graph_file.h: the one file that the workbench may write. For any thread. */
#ifndef CUT_WORKBENCH_GRAPH_FILE_H
#define CUT_WORKBENCH_GRAPH_FILE_H

#include "graph/plan.h"

#include <pthread.h>

typedef struct {
    const char *folder, *path; /* Absolute. The folder has no links in it. */
    const char *name;          /* Within the folder. */
    pthread_mutex_t saving;
    cut_arena arena;
} cut_graph_file;

/* A hash of what the file holds. It is empty if there is no file. */
typedef struct {
    char text[33];
} cut_file_version;

/* The file need not exist, but its folder must. Close it even after a failure. */
cut_status cut_graph_file_open(const char *path, cut_graph_file *out, cut_error *err);
void cut_graph_file_close(cut_graph_file *file);

/* Appends its text, which is UTF-8 with no NUL. */
cut_status cut_graph_file_read(const cut_graph_file *file, cut_buffer *text,
                               cut_file_version *version, cut_error *err);
/* Plans a text as if the file held it. */
cut_status cut_graph_file_plan(const cut_graph_file *file, const char *text, cut_plan **out,
                               cut_error *err);
/* Replaces the file whole or not at all, and only if it still has the version `expected`. Else it
 * is CUT_CANCELLED. A link to the file stays a link, and the file keeps its permissions. */
cut_status cut_graph_file_save(cut_graph_file *file, const char *text, const char *expected,
                               cut_file_version *saved, cut_error *err);

#endif
