/* cli/discover.c: the command that writes a first graph. */
#include "api/discover.h"

#include "base/file.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "engine/output/guard.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Before the sampling, which may take a while. */
static cut_status find_folder(const char *path, cut_arena *arena, const char **out,
                              cut_error *err) {
    struct stat about;
    if (lstat(path, &about) == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s exists, and may hold your edits; remove it, or give another name",
                        path);
    *out = realpath(dirname(cut_arena_printf(arena, "%s", path)), CUT_ARRAY(arena, char, PATH_MAX));
    return *out ? CUT_OK : cut_fail_with_errno(err, "write", path);
}

static cut_status check_place(const char *path, const char *folder, const char *text,
                              cut_error *err) {
    cut_plan *plan = NULL;
    cut_status status = cut_plan_parse(text, path, folder, &plan, err);
    if (status == CUT_OK)
        status =
            cut_guard_data(&(cut_output_place){cut_address_of_path(path), NULL}, plan, NULL, err);
    cut_plan_free(plan);
    return status;
}

static cut_status save_new(const char *path, cut_bytes text, cut_error *err) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return cut_fail_with_errno(err, "write", path);
    cut_status status = cut_file_write(file, text, path, err);
    if (status == CUT_OK && fsync(file) != 0) status = cut_fail_with_errno(err, "write", path);
    close(file);
    if (status == CUT_OK) status = cut_sync_name(path, err);
    if (status != CUT_OK) unlink(path);
    if (status == CUT_OK)
        (void)fprintf(stderr,
                      "wrote %s; next:\n  cutline ingest %s --store features.store\n"
                      "  cutline export --store features.store -o train.csv\n",
                      path, path);
    return status;
}

cutline_status cut_run_discover(const cut_invocation *call) {
    cut_error *err = cut_thread_error();
    const char *path = call->options->values[CUT_OPTION_OUTPUT];
    if (path && strcmp(path, "-") == 0) path = NULL;
    cut_discover_request request;
    cut_buffer graph = {0};
    cut_status status = cut_options_discover_request(call->options, call->operands.items,
                                                     call->operands.count, &request, err);
    if (status == CUT_OK && path)
        status = find_folder(path, &call->options->arena, &request.graph_folder, err);
    if (status == CUT_OK) status = cut_discover(&request, &graph, err);
    if (status == CUT_OK && path)
        status = check_place(path, request.graph_folder, cut_buffer_text(&graph), err);
    if (status == CUT_OK) {
        cut_terminal_finish(CUTLINE_OK);
        status = path ? save_new(path, cut_bytes_of(&graph), err)
                      : (cut_status)cut_print(cut_buffer_text(&graph));
    }
    cut_buffer_free(&graph);
    return (cutline_status)status;
}
