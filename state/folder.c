#include "state/folder.h"

#include "base/file.h"
#include "base/number_text.h"
#include "base/timestamp.h"
#include "state/location.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARKER_START "cutline store format "

typedef struct {
    char text[PATH_MAX];
} path;

static path path_in(const char *folder, const char *name) {
    path joined;
    /* A path that is too long becomes one that names nothing. */
    if (snprintf(joined.text, sizeof joined.text, "%s/%s", folder, name) >= PATH_MAX)
        joined.text[0] = '\0';
    return joined;
}

static cut_status no_store(const char *folder, cut_error *err) {
    return CUT_FAIL(err, CUT_IO,
                    "there is no store in %s; make one with `cutline ingest GRAPH --store %s`",
                    folder, folder);
}

/* An empty marker belongs to a store that is still being made. */
static cut_status check_marker(const char *folder, int marker, bool may_be_empty, cut_error *err) {
    char text[64] = {0};
    ssize_t size = pread(marker, text, sizeof text - 1, 0);
    if (size < 0) return cut_fail_with_errno(err, "read", path_in(folder, "CUTLINE").text);
    if (size == 0) return may_be_empty ? CUT_OK : no_store(folder, err);
    const char *number = text + strlen(MARKER_START);
    int64_t format = 0;
    if (strncmp(text, MARKER_START, strlen(MARKER_START)) != 0 ||
        !cut_int_parse(number, strcspn(number, "\n"), &format) || format < 1) {
        return CUT_FAIL(err, CUT_CORRUPT, "%s/CUTLINE is damaged; ingest into a new store", folder);
    }
    if (format > CUT_STORE_FORMAT) {
        return CUT_FAIL(
            err, CUT_IO,
            "the store %s has format %ld, and this Cutline reads up to format %d; upgrade Cutline",
            folder, (long)format, CUT_STORE_FORMAT);
    }
    return CUT_OK;
}

cut_status cut_folder_in_use(const char *folder, cut_error *err) {
    return CUT_FAIL(
        err, CUT_IO,
        "another process is writing to the store %s; wait for it to end, or stop it, and try again",
        folder);
}

static cut_status keep_if_sound(cut_status status, int *lock) {
    if (status != CUT_OK) {
        close(*lock);
        *lock = -1;
    }
    return status;
}

cut_status cut_folder_lock_to_read(const char *folder, int *lock, cut_error *err) {
    *lock = open(path_in(folder, "CUTLINE").text, O_RDONLY | O_CLOEXEC);
    if (*lock < 0)
        return errno == ENOENT || errno == ENOTDIR
                   ? no_store(folder, err)
                   : cut_fail_with_errno(err, "open the store", folder);
    cut_status status = check_marker(folder, *lock, false, err);
    if (status == CUT_OK && flock(*lock, LOCK_SH | LOCK_NB) == 0) return CUT_OK;
    close(*lock);
    *lock = -1;
    return status;
}

/* Calls visit for each entry that matches, and returns the sum of its results. */
static int64_t for_entries(const char *folder, const char *pattern,
                           int64_t (*visit)(const char *path)) {
    DIR *entries = opendir(folder);
    int64_t sum = 0;
    for (const struct dirent *entry = NULL; entries && (entry = readdir(entries));) {
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
            sum += visit(path_in(folder, entry->d_name).text);
    }
    if (entries) closedir(entries);
    return sum;
}

/* A new file system has this folder, and is still a fine place for a store. */
static int64_t count_entry(const char *entry) {
    return strcmp(strrchr(entry, '/'), "/lost+found") != 0;
}
static int64_t remove_entry(const char *entry) { return unlink(entry); }
static int64_t size_of_entry(const char *entry) {
    struct stat about;
    return stat(entry, &about) == 0 ? about.st_size : 0;
}

/* Readers hold the lock only while they open the store, so they are worth waiting for. */
static bool lock_alone(int marker) {
    int64_t deadline_us = cut_steady_us() + 30 * CUT_SECOND_US;
    while (flock(marker, LOCK_EX | LOCK_NB) != 0) {
        if (flock(marker, LOCK_SH | LOCK_NB) != 0 || cut_steady_us() > deadline_us) return false;
        flock(marker, LOCK_UN);
        usleep(10000);
    }
    return true;
}

cut_status cut_folder_lock_to_write(const char *folder, int *lock, cut_error *err) {
    *lock = -1;
    cut_status status = cut_make_folders(folder, err);
    if (status != CUT_OK) return status;
    path marker = path_in(folder, "CUTLINE");
    if (for_entries(folder, "*", count_entry) > 0 && access(marker.text, F_OK) != 0) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s holds other files and is not a store; name a new or an empty folder",
                        folder);
    }
    *lock = open(marker.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (*lock < 0) return cut_fail_with_errno(err, "write to", folder);
    status =
        lock_alone(*lock) ? check_marker(folder, *lock, true, err) : cut_folder_in_use(folder, err);
    if (status == CUT_OK) for_entries(folder, "*.partial", remove_entry);
    if (status == CUT_OK) status = cut_location_reset(folder, err);
    return keep_if_sound(status, lock);
}

cut_status cut_folder_mark(const char *folder, int lock, cut_error *err) {
    char text[64];
    int size = snprintf(text, sizeof text, MARKER_START "%d\n", CUT_STORE_FORMAT);
    if (pwrite(lock, text, (size_t)size, 0) != size || fsync(lock) != 0)
        return cut_fail_with_errno(err, "write to", folder);
    return cut_sync_path(folder, err);
}

int64_t cut_folder_bytes(const char *folder) {
    char *location = NULL;
    if (cut_location_find(folder, &location, &(cut_error){0}) != CUT_OK) return 0;
    int64_t bytes = for_entries(path_in(location, "db").text, "*", size_of_entry);
    free(location);
    return bytes;
}
