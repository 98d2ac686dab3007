#include "base/process.h"

#include "base/file.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static cut_status run(char *const *arguments, int input, int output, cut_error *err) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child = 0;
    int failure = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    int ending = 0;
    if (failure != 0 || TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0)
        return cut_fail_with_errno(err, "run", arguments[0]);
    return ending == 0 ? CUT_OK : CUT_FAIL(err, CUT_IO, "%s failed", arguments[0]);
}

/* Files in memory, unlike pipes, never fill up, so neither side waits for the other. */
cut_status cut_run_filter(char *const *arguments, cut_bytes input, cut_buffer *out,
                          cut_error *err) {
    int given = memfd_create("input", MFD_CLOEXEC);
    int printed = memfd_create("output", MFD_CLOEXEC);
    cut_status status = given < 0 || printed < 0 ? cut_fail_with_errno(err, "run", arguments[0])
                                                 : cut_file_write(given, input, arguments[0], err);
    if (status == CUT_OK) {
        lseek(given, 0, SEEK_SET);
        status = run(arguments, given, printed, err);
    }
    char block[4096];
    for (ssize_t at = 0, size = 0;
         status == CUT_OK && (size = pread(printed, block, sizeof block, at)) > 0; at += size)
        cut_buffer_add(out, block, (size_t)size);
    if (given >= 0) close(given);
    if (printed >= 0) close(printed);
    return status;
}
