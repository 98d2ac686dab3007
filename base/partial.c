#include "base/partial.h"

#include "base/file.h"
#include "base/timestamp.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The time in microseconds, in hexadecimal. */
#define FOUR_DIGITS "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define STAMP "[0-9a-f]" FOUR_DIGITS FOUR_DIGITS FOUR_DIGITS

static bool is_partial_name(const char *name) {
    return fnmatch("?*." STAMP ".partial", name, 0) == 0 ||
           fnmatch(".partial.?*." STAMP, name, 0) == 0;
}

static char *name_beside(const char *target, cut_partial_kind kind) {
    cut_arena arena = {0};
    const char *folder = dirname(cut_arena_printf(&arena, "%s", target));
    const char *name = basename(cut_arena_printf(&arena, "%s", target));
    cut_buffer path = {0};
    cut_buffer_printf(
        &path, kind == CUT_PARTIAL_HIDDEN_FOLDER ? "%s/.partial.%s.%013lx" : "%s/%s.%013lx.partial",
        folder, name, (unsigned long)cut_now_us());
    cut_arena_free(&arena);
    return cut_buffer_text(&path);
}

/* It is first renamed, in one step. Where locks do not reach other machines, its writer may only be
 * frozen, and could else publish what is left of it. */
static void remove_if_abandoned(const char *folder, const char *name, cut_arena *arena) {
    const char *path = cut_arena_printf(arena, "%s/%s", folder, name);
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return;
    char *doomed =
        name_beside(cut_arena_printf(arena, "%s/abandoned", folder), CUT_PARTIAL_HIDDEN_FOLDER);
    if (flock(file, LOCK_SH | LOCK_NB) == 0 && rename(path, doomed) == 0) cut_remove_tree(doomed);
    free(doomed);
    close(file);
}

void cut_clear_leftovers(const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries) return;
    cut_arena arena = {0};
    for (const struct dirent *entry = NULL; (entry = readdir(entries));) {
        if (is_partial_name(entry->d_name)) remove_if_abandoned(folder, entry->d_name, &arena);
    }
    cut_arena_free(&arena);
    closedir(entries);
}

/* Returns a descriptor; or -1, with errno EEXIST if another name is worth a try. */
static int make_and_lock(const char *path, cut_partial_kind kind, mode_t mode) {
    bool is_file = kind == CUT_PARTIAL_FILE;
    if (!is_file && mkdir(path, mode) != 0) return -1;
    int file = open(path, O_CLOEXEC | (is_file ? O_WRONLY | O_CREAT | O_EXCL : O_RDONLY), mode);
    if (file < 0 && (is_file || errno != ENOENT)) return -1;
    /* A file system with no locks refuses them to those who clear leftovers too. */
    if (file >= 0) (void)flock(file, LOCK_EX);
    /* Until it was locked, another run could take it for a leftover. */
    if (access(path, F_OK) == 0) return file;
    if (file >= 0) close(file);
    errno = EEXIST;
    return -1;
}

cut_status cut_partial_output_open(const char *target, cut_partial_kind kind, mode_t mode,
                                   cut_partial_output *out, cut_error *err) {
    *out = (cut_partial_output){.target = cut_copy_text(target)};
    char *folder = cut_copy_text(target);
    cut_clear_leftovers(dirname(folder));
    free(folder);
    do {
        free(out->path);
        out->path = name_beside(target, kind);
        out->file = make_and_lock(out->path, kind, mode);
    } while (out->file < 0 && errno == EEXIST);
    return out->file >= 0 ? CUT_OK : cut_fail_with_errno(err, "write", target);
}

cut_status cut_partial_output_close(cut_partial_output *output, cut_status status, cut_error *err) {
    if (status == CUT_OK && (fsync(output->file) != 0 || rename(output->path, output->target) != 0))
        status = cut_fail_with_errno(err, "write", output->target);
    if (status == CUT_OK) {
        status = cut_sync_name(output->target, err);
        if (status != CUT_OK)
            cut_error_prefix(err, "%s is whole, but may not outlast a power cut", output->target);
    } else {
        cut_remove_tree(output->path);
    }
    if (output->file >= 0) close(output->file);
    free(output->path);
    free(output->target);
    return status;
}
